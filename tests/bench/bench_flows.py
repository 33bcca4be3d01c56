"""Particle tracing through real files, large ones as users save them, and long series."""

import csv
import io
import sys
from typing import NamedTuple

import numpy as np

import flows
from bench_tracing import Flow, read_columns
from harness import HERE, Row, check, speedup

FLOWS = HERE.parents[2] / "shared" / "data" / "flows"


class RealFlow(NamedTuple):
    file: str
    field: str
    dt: float
    steps: int
    agreement: float  # the furthest that an end may be from VTK's, as a share of the width


# Polyhedra are interpolated in another way than VTK's, which moves the paths in `buildings`.
REAL_FLOWS = {
    "carotid": RealFlow("carotid.vtk", "vectors", 0.02, 1000, 1e-4),
    "office": RealFlow("office.binary.vtk", "vectors", 0.1, 2000, 1e-4),
    "disk_tets": RealFlow("disk_tets.vtu", "V", 0.005, 2000, 1e-4),
    "pitzDaily": RealFlow("pitzDaily/pitz_282/internal.vtu", "U", 2e-5, 2500, 1e-4),
    "elbow": RealFlow("elbow/elbow_200/internal.vtu", "U", 0.05, 200, 1e-4),
    "buildings": RealFlow("buildings.vtu", "U", 0.1, 1000, 3e-3),
}


# The workload that each is saved from, and its agreement. VTK takes a plain mean of the cells
# around a point, and we weigh them by distance.
SAVED_FLOWS = {
    "compressed.vtu": ("steady-hexes", 1e-4),
    "on_cells.vtu": ("steady-hexes", 5e-3),
    "binary.vtk": ("steady-hexes", 1e-4),
    "graded.vtr": ("steady-grid", 1e-4),
}
SAVED_SEEDS, SAVED_STEPS = 100, 200


def real_flow(bench, name, flow, path, seeds):
    steps = ["--dt", flow.dt, "--steps", flow.steps]
    trace = ["trace", path, "--seeds", seeds, "--field", flow.field, *steps]
    ends = bench.scratch / "ends.csv"
    bench.run(*trace, "--ends", "-o", ends)
    found = bench.script("peer_flow.py", path, seeds, flow.field, *steps, "--ends", ends)
    inside = max(found["exits_from_surface"], default=0)
    check(inside <= 1e-5, f"in {name}, a particle left {inside:.1e} widths from the boundary")
    kept, worst = len(found["from_vtk"]), max(found["from_vtk"])
    answer = f"the {kept} that VTK keeps are within {worst:.1e} widths"
    check(worst <= flow.agreement, f"in {name}, {answer}")

    # VTK steps by length, so it gets our mean step, and only as many as we take on average.
    ids, *axes = read_columns(io.StringIO(bench.run(*trace).output), (0, 3, 4, 5)).T
    lengths = np.linalg.norm(np.diff(axes), axis=0)[np.diff(ids) == 0]
    work = ["--length", lengths.mean(), "--steps", len(lengths) // len(set(ids))]
    peer = bench.faster_peer(
        "peer_flow.py", ["vtk"], lambda report: report["s"], path, seeds, flow.field, *work
    )
    ours = bench.best_of_short(*trace, output=bench.scratch / "real.vtp")
    imported = path.suffix == ".vtk"
    return speedup(f"{name}, speed-up", ours, peer, answer, 1 if imported else 2)


def real_flows(bench):
    if not FLOWS.exists():
        print(f"Skipped, since there is no {FLOWS}", file=sys.stderr)
        return
    for name, flow in REAL_FLOWS.items():
        yield real_flow(bench, name, flow, FLOWS / flow.file, FLOWS / f"{name}.seeds.csv")


def saved_flows(bench):
    """A few streamlines in a large flow, where reading and indexing are nearly all of the work."""
    seeds = bench.scratch / "few.csv"
    for name, (workload, agreement) in SAVED_FLOWS.items():
        source, path = Flow(bench, workload), bench.scratch / name
        bench.script("saved_flows.py", source.data, path)
        seeds.write_text("".join(source.seeds.read_text().splitlines(True)[: 1 + SAVED_SEEDS]))
        flow = RealFlow(name, source.field, source.dt, SAVED_STEPS, agreement)
        yield real_flow(bench, name, flow, path, seeds)
        path.unlink()


def write_series(folder, count):
    """A rotation whose snapshots, 0.01 apart, have the speeds 1 and 2 in turn."""
    points = flows.lattice(32)
    text = '<VTKFile type="Collection" version="0.1">\n<Collection>\n'
    for k in range(count):
        if k < 2:
            velocity = (1 + k) * flows.spin(points) * [1, 1, 0]
            flows.write_vti(folder / f"{k}.vti", 32, velocity.astype(np.float32))
        else:
            (folder / f"{k}.vti").hardlink_to(folder / f"{k % 2}.vti")
        text += f'<DataSet timestep="{k / 100}" file="{k}.vti"/>\n'
    (folder / "flow.pvd").write_text(text + "</Collection>\n</VTKFile>\n")
    return folder / "flow.pvd"


def trace_series(bench, count):
    folder = bench.scratch / f"series-{count}"
    folder.mkdir()
    seeds = "line:0.6,0.5,0.1:0.9,0.5,0.9:5000"
    run = bench.best(
        "trace", write_series(folder, count), "--seeds", seeds, "--dt", 0.001, "--ends"
    )
    rows = csv.DictReader(io.StringIO(run.output))
    ends = np.array([float(row["x"]) - 0.5 + 1j * (float(row["y"]) - 0.5) for row in rows])
    exact = np.linspace(0.1, 0.4, 5000) * np.exp(1.5j * flows.SPIN * (count - 1) / 100)
    error = np.abs(ends - exact).max()
    check(error <= 1e-5, f"after {count} snapshots, an end is {error:.1e} from the exact one")
    return run


def long_series(bench):
    few, many = 20, 200 if bench.quick else 2000
    short, long = trace_series(bench, few), trace_series(bench, many)
    answer = "within 1e-5 of the exact ends"
    for what, unit, ours, against in (
        ("memory", "MB", long.megabytes, short.megabytes),
        ("time for each", "ms", 1000 * long.seconds / many, 1000 * short.seconds / few),
    ):
        figures = (f"{ours:.3g} {unit}", f"{against:.3g} {unit}, with {few}")
        yield Row(f"{many:,} snapshots, {what}", *figures, ours / against, "x", answer, at_most=1.2)


BENCHMARKS = {"real-flows": real_flows, "saved-flows": saved_flows, "long-series": long_series}
