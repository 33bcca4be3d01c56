"""Time VTK on tracing whole paths through a steady workload and writing them to a .vtp file.

    python peer_paths.py WORKLOAD_DIR OUT.vtp --particles N --threads N

Prints one JSON line. The tracer is set up as in peer_trace.py. The writer has its quickest
settings: raw appended arrays, with no compression.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkSMPTools, vtkVersion
from vtkmodules.vtkCommonDataModel import vtkPolyData, vtkStaticCellLocator
from vtkmodules.vtkFiltersFlowPaths import vtkStreamTracer
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from peer_trace import load, morton_order


def main() -> None:
    parser = argparse.ArgumentParser(description="Time VTK on writing whole paths.")
    parser.add_argument("workload", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--peer", choices=("vtk",), default="vtk")
    parser.add_argument("--particles", type=int, required=True)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    vtkSMPTools.SetBackend("TBB")
    vtkSMPTools.Initialize(args.threads)

    spec = json.loads((args.workload / "workload.json").read_text())
    rows = np.loadtxt(args.workload / spec["seeds"], delimiter=",", skiprows=1, ndmin=2)
    places = rows[: args.particles, 1:]
    points, seeds = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(places[morton_order(places)], deep=True))
    seeds.SetPoints(points)

    start = time.perf_counter()
    mesh, _ = load(args.workload / spec["data"], spec["field"])
    loaded = time.perf_counter()
    locator = vtkStaticCellLocator()
    locator.SetDataSet(mesh)
    locator.BuildLocator()
    locator.UseExistingSearchStructureOn()
    mesh.SetCellLocator(locator)
    indexed = time.perf_counter()

    tracer = vtkStreamTracer()
    tracer.SetInputData(mesh)
    tracer.SetSourceData(seeds)
    tracer.SetCellLocator(locator)
    tracer.SetComputeVorticity(False)
    tracer.SetIntegratorType(tracer.RUNGE_KUTTA4)
    tracer.SetIntegrationStepUnit(tracer.LENGTH_UNIT)
    tracer.SetInitialIntegrationStep(spec["mean_step_length"])
    tracer.SetMaximumPropagation(1e30)
    tracer.SetMaximumNumberOfSteps(spec["steps"] - 1)
    writer = vtkXMLPolyDataWriter()
    writer.SetInputConnection(tracer.GetOutputPort())
    writer.SetFileName(str(args.output))
    writer.SetCompressorTypeToNone()
    writer.EncodeAppendedDataOff()
    writer.Write()
    seconds = time.perf_counter() - indexed
    args.output.unlink()

    steps = tracer.GetOutput().GetNumberOfPoints() - tracer.GetOutput().GetNumberOfLines()
    report = {
        "peer": args.peer,
        "version": vtkVersion.GetVTKVersion(),
        "load_s": loaded - start,
        "index_s": indexed - loaded,
        "steps_per_s": steps / seconds,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
