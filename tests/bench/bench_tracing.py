"""Particle tracing: accuracy, speed against VTK and Viskores, and memory."""

import io
import json
import re
import subprocess
from functools import partial

import numpy as np

from harness import Row, check, peak_memory, quoted, speedup

PEER_PARTICLES = 20_000
PROCEDURE_STEPS = 100

PROCEDURE = """
CREATE VIEW Particles AS SELECT * FROM particles({seeds});
CREATE VIEW Geometry AS SELECT * FROM cells({data});
CREATE VIEW Velocity AS SELECT * FROM velocities({data}, field => {field});
Begin TCP procedure
  for i = 1 to number-iterations do
    select part-id, trajectory(p.part-id, p.point, v.velocity)
    from Particles p, Geometry g, Velocity v
    where contains(p.point, g.tetrahedron) and
          matches(g.tetrahedron, v.point, p.time-instant)
end TCP procedure
"""


def read_columns(source, columns):
    return np.loadtxt(source, delimiter=",", skiprows=1, usecols=columns, ndmin=2)


class Flow:
    def __init__(self, bench, name):
        self.bench = bench
        self.folder = bench.workload("flows.py", name, ["--cells", 20_000, "--particles", 1000])
        spec = json.loads((self.folder / "workload.json").read_text())
        self.data, self.seeds = self.folder / spec["data"], self.folder / spec["seeds"]
        self.field, self.dt = spec["field"], spec["dt"]
        self.steps, self.particles = spec["steps"], spec["particles"]
        self.rows = self.particles * (self.steps + 1)

    def arguments(self):
        options = ["--field", self.field, "--dt", self.dt, "--steps", self.steps]
        return ["trace", self.data, "--seeds", self.seeds, *options]

    def table(self, steps):
        return (
            f"trace({quoted(self.data)}, seeds => {quoted(self.seeds)}, "
            f"field => {quoted(self.field)}, dt => {self.dt!r}, steps => {steps})"
        )

    def trace_ends(self, reference):
        """Our run, and how far each end point in the reference is from ours."""
        output = self.bench.scratch / "ends.csv"
        run = self.bench.best(*self.arguments(), "--ends", "-o", output)
        ends = read_columns(output, (0, 1, 3, 4, 5))
        ends = ends[np.argsort(ends[:, 0])]
        check(np.array_equal(ends[:, 0], np.arange(self.particles)), "not one row for each seed")
        lost = np.count_nonzero(ends[:, 1] != self.steps)
        check(lost == 0, f"{lost} particles were lost")
        expected = read_columns(reference, (0, 1, 2, 3))
        return run, np.linalg.norm(ends[expected[:, 0].astype(int), 2:] - expected[:, 1:], axis=1)

    def vtk_ends(self):
        path = self.folder / "vtk_ends.csv"
        if not path.exists():
            draft = path.with_suffix(".draft")
            self.bench.script(
                "peer_trace.py", self.folder, "--particles", PEER_PARTICLES, "--ends", draft
            )
            draft.rename(path)
        return path

    def peer_seconds(self, report):
        work = self.particles * self.steps / report["steps_per_s"]
        return report["load_s"] + report["index_s"] + work


def rotation(bench):
    flow = Flow(bench, "rotation")
    run, errors = flow.trace_ends(flow.folder / "exact.csv")
    check(errors.max() <= 1e-5, f"an end point is {errors.max():.1e} from the exact one")
    ours = f"{run.seconds:.3g} s"
    yield Row(
        "rotation, largest error", ours, "exact.csv", errors.max(), "", "none lost", None, 1e-5
    )


def against_peers(name, at_least, bench):
    flow = Flow(bench, name)
    run, errors = flow.trace_ends(flow.vtk_ends())
    median, high = np.percentile(errors, [50, 99])
    answer = f"error: median {median:.1e}, 99% {high:.1e}"
    check(median <= 1e-5 and high <= 1e-4, answer)
    peers = ["vtk"] if bench.quick else ["vtk", "viskores"]  # Viskores takes minutes to compile.
    peer = bench.faster_peer(
        "peer_trace.py", peers, flow.peer_seconds, flow.folder, "--particles", PEER_PARTICLES
    )
    yield speedup(f"{name}, speed-up", run.seconds, peer, answer, at_least)
    if name == "steady-tets":
        yield peak_memory(f"{name} ends, memory", run, "as above", 200)


def rows_in_any_order(bench, arguments):
    """The count of a query's lines, and a sum that does not depend on their order."""
    count = digest = 0
    with subprocess.Popen(bench.command(*arguments), stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            count, digest = count + 1, digest + hash(line)
    return count, digest


def procedure(bench):
    flow = Flow(bench, "steady-tets")
    names = {"seeds": flow.seeds, "data": flow.data, "field": flow.field}
    text = PROCEDURE.format(**{key: quoted(value) for key, value in names.items()})
    looped = ["query", text, "-p", f"number-iterations={PROCEDURE_STEPS}", "-p", f"dt={flow.dt!r}"]
    direct = [
        "query",
        "SELECT step AS i, part_id, time AS time_instant, point "
        f"FROM {flow.table(PROCEDURE_STEPS)} WHERE step > 0",
    ]
    ours, theirs = (bench.best(*q, stdout=subprocess.DEVNULL).seconds for q in (looped, direct))
    lines, digest = rows_in_any_order(bench, looped)
    check(lines - 1 == flow.particles * PROCEDURE_STEPS, f"the procedure gave {lines - 1} rows")
    check((lines, digest) == rows_in_any_order(bench, direct), "the rows differ from trace()'s")
    against, answer = f"{theirs:.3g} s, trace()", f"the same {lines - 1:,} rows"
    yield Row("procedure, time", f"{ours:.3g} s", against, ours / theirs, "x", answer, at_most=1.1)


def paths(bench):
    flow = Flow(bench, "steady-tets")
    with subprocess.Popen(["wc", "-l"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as counter:
        run = bench.run(*flow.arguments(), stdout=counter.stdin)
        rows = int(counter.communicate()[0]) - 1
    check(rows == flow.rows, f"the CSV has {rows} rows, not {flow.rows}")
    yield peak_memory("paths to CSV, memory", run, f"{rows:,} rows", 400)

    output = bench.scratch / "paths.vtp"
    run = bench.run(*flow.arguments(), "-o", output)
    with output.open("rb") as file:
        points = sum(map(int, re.findall(rb'NumberOfPoints="\s*(\d+)', file.read(1 << 16))))
    output.unlink()
    check(points == flow.rows, f"the .vtp has {points} points, not {flow.rows}")
    yield peak_memory("paths to .vtp, memory", run, f"{points:,} points", 400)


def grouped_paths(bench):
    flow = Flow(bench, "steady-tets")
    query = (
        "SELECT part_id, count(*), max(time), avg(point.z) "
        f"FROM {flow.table(flow.steps)} GROUP BY part_id"
    )
    run = bench.best("query", query)
    ids, counts, times, heights = read_columns(io.StringIO(run.output), range(4)).T
    check(np.array_equal(np.sort(ids), np.arange(flow.particles)), "not one group for each seed")
    check(np.all(counts == flow.steps + 1), "a group has the wrong number of rows")
    check(np.allclose(times, flow.steps * flow.dt), "a group has the wrong last time")
    check(np.all((heights >= 0) & (heights <= 1)), "a mean height is outside the domain")
    yield peak_memory("paths grouped, memory", run, f"{flow.rows:,} rows counted", 500)


BENCHMARKS = {
    "rotation": rotation,
    "steady-tets": partial(against_peers, "steady-tets", 40),
    "unsteady-tets": partial(against_peers, "unsteady-tets", 40),
    "steady-grid": partial(against_peers, "steady-grid", 8),
    "steady-hexes": partial(against_peers, "steady-hexes", 12),
    "procedure": procedure,
    "paths": paths,
    "grouped-paths": grouped_paths,
}
