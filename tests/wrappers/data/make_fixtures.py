"""Writes the VTK files of this folder with VTK itself. With --all, writes every encoding.

The values follow formulas, which vtk_xml_test.cpp checks.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkDataArray, vtkIdList, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkDataSet, vtkImageData, vtkUnstructuredGrid
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter, vtkXMLUnstructuredGridWriter, vtkXMLWriter

EVERY_ENCODING = list(
    itertools.product(
        ["ascii", "inline", "raw", "base64"],
        ["None", "ZLib", "LZ4", "LZMA"],
        ["UInt32", "UInt64"],
        ["LittleEndian", "BigEndian"],
    )
)
CHOSEN_ENCODINGS = [
    ("ascii", "None", "UInt32", "LittleEndian"),
    ("inline", "None", "UInt32", "BigEndian"),
    ("inline", "ZLib", "UInt64", "LittleEndian"),
    ("raw", "None", "UInt64", "BigEndian"),
    ("raw", "LZ4", "UInt32", "LittleEndian"),
    ("base64", "None", "UInt64", "LittleEndian"),
    ("base64", "LZMA", "UInt32", "BigEndian"),
]


def named(name: str, values: np.ndarray) -> vtkDataArray:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    return array


def add_fields(data: vtkDataSet) -> vtkDataSet:
    points = np.array([data.GetPoint(i) for i in range(data.GetNumberOfPoints())])
    data.GetPointData().AddArray(named("twice", (2 * points).astype("f4")))
    data.GetPointData().SetVectors(named("U", points + 0.5))
    data.GetPointData().AddArray(named("vtkGhostType", np.zeros(len(points), "u1")))
    data.GetCellData().AddArray(named("n", (300 - np.arange(data.GetNumberOfCells())).astype("i2")))
    return data


def mesh() -> vtkDataSet:
    """A hexahedron, a tetrahedron, and a pyramid stored as a polyhedron."""
    corners = [(x, y, z) for z in (0, 1) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]]
    grid = vtkUnstructuredGrid()
    points = vtkPoints()
    points.SetData(numpy_to_vtk(np.array([*corners, (0.5, 0.5, 2), (2, 0, 0)], "f4"), deep=True))
    grid.SetPoints(points)
    grid.InsertNextCell(12, 8, range(8))
    faces = [5, 4, 7, 6, 5, 4, 3, 4, 5, 8, 3, 5, 6, 8, 3, 6, 7, 8, 3, 7, 4, 8]
    insert_polyhedron(grid, faces)
    grid.InsertNextCell(10, 4, [1, 9, 2, 5])
    return add_fields(grid)


def insert_polyhedron(grid: vtkUnstructuredGrid, faces: list[int]) -> None:
    ids = vtkIdList()
    for value in faces:
        ids.InsertNextId(value)
    grid.InsertNextCell(42, ids)


def image() -> vtkDataSet:
    """Turned by a quarter about z, with an extent that does not start at zero."""
    grid = vtkImageData()
    grid.SetExtent(2, 4, -1, 2, 0, 1)
    grid.SetOrigin(10, 20, 30)
    grid.SetSpacing(0.5, 2, 4)
    grid.SetDirectionMatrix(0, -1, 0, 1, 0, 0, 0, 0, 1)
    return add_fields(grid)


def write(writer: vtkXMLWriter, data: vtkDataSet, path: Path, encoding: tuple[str, ...]) -> None:
    mode, compressor, header, order = encoding
    writer.SetInputData(data)
    writer.SetFileName(str(path))
    writer.SetDataMode({"ascii": 0, "inline": 1}.get(mode, 2))
    writer.SetEncodeAppendedData(mode == "base64")
    writer.SetBlockSize(64)
    getattr(writer, f"SetCompressorTypeTo{compressor}")()
    getattr(writer, f"SetHeaderTypeTo{header}")()
    getattr(writer, f"SetByteOrderTo{order}")()
    writer.Write()


def main() -> None:
    folder = Path(__file__).parent
    everything = "--all" in sys.argv
    for i, encoding in enumerate(EVERY_ENCODING if everything else CHOSEN_ENCODINGS):
        name = "_".join(encoding).lower()
        write(vtkXMLUnstructuredGridWriter(), mesh(), folder / f"{name}.vtu", encoding)
        if everything or i % 3 == 0:
            write(vtkXMLImageDataWriter(), image(), folder / f"{name}.vti", encoding)


if __name__ == "__main__":
    main()
