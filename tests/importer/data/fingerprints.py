"""Prints fingerprints.txt: sums over what VTK itself reads from the shared files.

Usage: python fingerprints.py ../shared/data > fingerprints.txt
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import vtk
from vtk.util.numpy_support import vtk_to_numpy

READERS = {
    ".vtk": vtk.vtkDataSetReader,
    ".vtu": vtk.vtkXMLUnstructuredGridReader,
    ".vtm": vtk.vtkXMLMultiBlockDataReader,
    ".ex2": vtk.vtkExodusIIReader,
    ".case": vtk.vtkGenericEnSightReader,
    ".foam": vtk.vtkOpenFOAMReader,
}
FLOWS = """carotid.vtk office.binary.vtk RectGrid2.vtk disk_out_ref.ex2 disk_tets.vtu
cylinder_Re35/cylinder_Re35.case multicomb/multicomb.vtm cavity/case.foam pitzDaily/pitz_282.vtm
elbow/elbow.vtm.series buildings.vtu buildings_v23.vtu"""


def snapshots(path: Path) -> Iterator[tuple[float, Any]]:
    if path.suffix == ".series":
        for entry in json.loads(path.read_text())["files"]:
            yield entry["time"], next(snapshots(path.parent / entry["name"]))[1]
        return
    reader = READERS[path.suffix]()
    (reader.SetCaseFileName if path.suffix == ".case" else reader.SetFileName)(str(path))
    reader.UpdateInformation()
    if path.suffix == ".ex2":
        reader.SetAllArrayStatus(reader.NODAL, 1)
        reader.SetGenerateObjectIdCellArray(0)
    times = [0.0]
    if path.suffix == ".foam":
        reader.CreateCellToPointOff()
        times = vtk_to_numpy(reader.GetTimeValues()).tolist()
    for time in times:
        reader.UpdateTimeStep(time)
        yield time, reader.GetOutputDataObject(0)


def domain_of(data: Any) -> list[Any]:
    blocks = list(data) if data.IsA("vtkCompositeDataSet") else [data]
    blocks = [block for block in blocks if block and block.GetNumberOfCells()]
    dimension = max(block.GetCell(0).GetCellDimension() for block in blocks)
    return [block for block in blocks if block.GetCell(0).GetCellDimension() == dimension]


def fingerprint(values: Any) -> float:
    """A sum that changes when values change places."""
    flat = np.abs(np.concatenate([np.ravel(part) for part in values]).astype(float))
    return float(flat @ (1 + np.arange(flat.size) % 97))


def corners_of(block: Any) -> list[tuple[float, float, float]]:
    corners = []
    ids = vtk.vtkIdList()
    for cell in range(block.GetNumberOfCells()):
        block.GetCellPoints(cell, ids)
        corners += [block.GetPoint(ids.GetId(i)) for i in range(ids.GetNumberOfIds())]
    return corners


def sums_of(blocks: list[Any]) -> Iterator[tuple[str, float]]:
    points = ([block.GetPoint(i) for i in range(block.GetNumberOfPoints())] for block in blocks)
    yield "points", fingerprint(points)
    if not blocks[0].IsA("vtkImageData"):
        yield "corners", fingerprint(map(corners_of, blocks))
    for kind, place in enumerate(("point", "cell")):
        first = blocks[0].GetAttributes(kind)
        for name in map(first.GetArrayName, range(first.GetNumberOfArrays())):
            arrays = (block.GetAttributes(kind).GetArray(name) for block in blocks)
            yield f"{place}:{name}", fingerprint(map(vtk_to_numpy, arrays))


def main() -> None:
    for name in FLOWS.split():
        for time, data in snapshots(Path(sys.argv[1]) / "flows" / name):
            for what, total in sums_of(domain_of(data)):
                print(name, time, what, f"{total:.12g}")


if __name__ == "__main__":
    main()
