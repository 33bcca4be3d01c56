"""Time VTK on a real flow, or hold our paths' ends against VTK's interpolation.

    python peer_flow.py FILE SEEDS FIELD --dt X --steps N [--length L | --ends CSV]

With --length, vtkStreamTracer takes up to N RK4 steps of that length from each seed.
With --ends, the seeds take N RK4 steps of dt with the weights of VTK's cells, and one is dropped
as soon as a stage is outside. Distances are shares of the mesh's width. Prints one JSON line.
"""

import argparse
import csv
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import reference, vtkPoints, vtkSMPTools, vtkVersion
from vtkmodules.vtkCommonDataModel import vtkGenericCell, vtkPolyData, vtkStaticCellLocator
from vtkmodules.vtkFiltersCore import vtkCellDataToPointData, vtkImplicitPolyDataDistance
from vtkmodules.vtkFiltersFlowPaths import vtkStreamTracer
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter
from vtkmodules.vtkIOLegacy import vtkDataSetReader
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

Array = NDArray[Any]


def read(path: Path) -> Any:
    reader = vtkDataSetReader() if path.suffix == ".vtk" else vtkXMLGenericDataObjectReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def cloud(positions: Array) -> Any:
    points, data = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(np.ascontiguousarray(positions), deep=True))
    data.SetPoints(points)
    return data


def stream(mesh: Any, seeds: Array, length: float, steps: int) -> None:
    tracer = vtkStreamTracer()
    tracer.SetInputData(mesh)
    tracer.SetSourceData(cloud(seeds))
    tracer.SetIntegratorType(tracer.RUNGE_KUTTA4)
    tracer.SetComputeVorticity(False)
    tracer.SetIntegrationStepUnit(tracer.LENGTH_UNIT)
    tracer.SetInitialIntegrationStep(length)
    tracer.SetMaximumPropagation(1e30)
    tracer.SetMaximumNumberOfSteps(steps - 1)
    tracer.Update()


def reference_ends(mesh: Any, field: str, seeds: Array, dt: float, steps: int) -> Array:
    """NaN for a particle that was dropped.

    vtkProbeFilter would not do: it takes a point beyond a wedge's slanted side to be inside.
    """
    values = vtk_to_numpy(mesh.GetPointData().GetArray(field)).astype(float)
    locator, cell, weights = vtkStaticCellLocator(), vtkGenericCell(), [0.0] * mesh.GetMaxCellSize()
    locator.SetDataSet(mesh)
    locator.BuildLocator()

    def velocity(points: Array) -> Array:
        found = np.full(points.shape, np.nan)
        for i in np.flatnonzero(~np.isnan(points[:, 0])):
            if locator.FindCell(points[i], 0, cell, reference(0), [0, 0, 0], weights) >= 0:
                ids = [cell.GetPointId(k) for k in range(cell.GetNumberOfPoints())]
                found[i] = weights[: len(ids)] @ values[ids]
        return found

    points = seeds
    for _ in range(steps):
        a = velocity(points)
        b = velocity(points + dt / 2 * a)
        c = velocity(points + dt / 2 * b)
        points = points + dt / 6 * (a + 2 * b + 2 * c + velocity(points + dt * c))
    return points


def compare(mesh: Any, expected: Array, ours: Path) -> dict[str, list[Any]]:
    with ours.open() as file:
        rows = list(csv.DictReader(file))
    ends = np.array([[float(row[axis]) for axis in "xyz"] for row in rows])
    width = np.ptp(np.reshape(mesh.GetBounds(), (3, 2)), axis=1).max()
    surface = vtkDataSetSurfaceFilter()
    surface.SetInputData(mesh)
    surface.Update()
    distance = vtkImplicitPolyDataDistance()
    distance.SetInput(surface.GetOutput())
    exits = ends[[row["status"] == "left_domain" for row in rows]]
    apart = np.linalg.norm(ends - expected, axis=1) / width
    return {
        "from_vtk": apart[~np.isnan(apart)].tolist(),
        "exits_from_surface": [abs(distance.EvaluateFunction(*end)) / width for end in exits],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Run VTK on a real flow.")
    for name, kind in (("file", Path), ("seeds", Path), ("field", str)):
        parser.add_argument(name, type=kind)
    for name, number in (("--dt", float), ("--steps", int), ("--length", float)):
        parser.add_argument(name, type=number)
    parser.add_argument("--ends", type=Path, help="ours, in the order of the seeds")
    parser.add_argument("--peer", choices=["vtk"], default="vtk")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    vtkSMPTools.SetBackend("TBB")
    vtkSMPTools.Initialize(args.threads)
    seeds = np.loadtxt(args.seeds, delimiter=",", skiprows=1, usecols=(1, 2, 3))

    start = time.perf_counter()
    mesh = read(args.file)
    if not mesh.GetPointData().HasArray(args.field):
        mesh = vtkCellDataToPointData()(mesh)
    mesh.GetPointData().SetActiveVectors(args.field)
    if args.ends:
        expected = reference_ends(mesh, args.field, seeds, args.dt, args.steps)
        print(json.dumps(compare(mesh, expected, args.ends)))
    else:
        stream(mesh, seeds, args.length, args.steps)
        seconds = time.perf_counter() - start
        print(json.dumps({"peer": "vtk", "version": vtkVersion.GetVTKVersion(), "s": seconds}))


if __name__ == "__main__":
    main()
