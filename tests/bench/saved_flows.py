"""Save a workload's flow again, in one of the forms that users bring.

python saved_flows.py SOURCE OUT     the name of OUT is one of FORMS
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkRectilinearGrid
from vtkmodules.vtkFiltersCore import vtkPointDataToCellData
from vtkmodules.vtkIOLegacy import vtkDataSetWriter
from vtkmodules.vtkIOXML import vtkXMLDataSetWriter

import flows
from peer_flow import read


def on_cells(mesh: Any) -> Any:
    return vtkPointDataToCellData()(mesh)


def graded(image: Any) -> Any:
    """As many points, three times closer at the walls than at the centre."""
    size = image.GetDimensions()[0]
    axis = np.linspace(0, 1, size)
    axis -= np.sin(2 * np.pi * axis) / (4 * np.pi)
    grid = vtkRectilinearGrid(dimensions=(size, size, size))
    for setter in (grid.SetXCoordinates, grid.SetYCoordinates, grid.SetZCoordinates):
        setter(numpy_to_vtk(axis, deep=True))
    points = axis[np.indices((size, size, size)).reshape(3, -1).T[:, ::-1]]
    velocity = numpy_to_vtk(flows.swirl(points), deep=True)
    velocity.SetName(flows.FIELD)
    grid.GetPointData().AddArray(velocity)
    return grid


FORMS: dict[str, Callable[[Any], Any]] = {
    "compressed.vtu": lambda mesh: mesh,
    "on_cells.vtu": on_cells,
    "binary.vtk": lambda mesh: mesh,
    "graded.vtr": graded,
}


def main() -> None:
    source, out = map(Path, sys.argv[1:])
    if out.suffix == ".vtk":
        writer = vtkDataSetWriter()
        writer.SetFileTypeToBinary()
    else:
        writer = vtkXMLDataSetWriter(compression_level=1)
    writer.SetFileName(str(out))
    writer.SetInputData(FORMS[out.name](read(source)))
    writer.Write()


if __name__ == "__main__":
    main()
