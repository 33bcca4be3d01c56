"""Particle tracing: accuracy, speed against VTK and Viskores, and memory."""

import io
import json
import os
import subprocess
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np

from harness import Row, check, peak_memory, quoted, speedup

PEER_PARTICLES = 20_000
PROCEDURE_STEPS = 100
LARGE = ["--cells", 10_000_000, "--particles", 1_000_000]
VARIANTS = {  # name: (workload, options of flows.py)
    "steady-shuffled": ("steady-tets", ["--shuffle", "--seed", 1]),
    "unsteady-shuffled": ("unsteady-tets", ["--shuffle", "--seed", 2]),
    "steady-large": ("steady-tets", [*LARGE, "--seed", 3]),
    "unsteady-large": ("unsteady-tets", [*LARGE, "--seed", 4]),
}

VIEWS = """
CREATE VIEW Particles AS SELECT * FROM particles({seeds});
CREATE VIEW Geometry AS SELECT * FROM cells({data});
CREATE VIEW Velocity AS SELECT * FROM velocities({data}, field => {field});
"""
PROCEDURE = """
Begin TCP procedure
  for i = 1 to number-iterations do
    select part-id, trajectory(p.part-id, p.point, v.velocity)
    from Particles p, Geometry g, Velocity v
    where contains(p.point, g.tetrahedron) and
          matches(g.tetrahedron, v.point, p.time-instant){condition}
end TCP procedure
"""


def read_columns(source, columns):
    return np.loadtxt(source, delimiter=",", skiprows=1, usecols=columns, ndmin=2)


class Flow:
    def __init__(self, bench, name):
        self.bench = bench
        workload, options = VARIANTS.get(name, (name, []))
        # VTK is slow in polyhedra, and errs in large wedges.
        cells = {"polyhedra": 2000, "steady-hexes": 200_000}.get(name, 20_000)
        small = ["--cells", cells, "--particles", 1000]
        small += ["--steps", 120]  # They are longer, and the flow is chaotic.
        self.folder = bench.workload("flows.py", workload, small, [name, *options])
        self.peer_particles = 100 if name == "polyhedra" else PEER_PARTICLES
        spec = json.loads((self.folder / "workload.json").read_text())
        self.data, self.seeds = self.folder / spec["data"], self.folder / spec["seeds"]
        self.field, self.dt = spec["field"], spec["dt"]
        self.steps, self.particles = spec["steps"], spec["particles"]
        self.rows = self.particles * (self.steps + 1)

    def arguments(self):
        options = ["--field", self.field, "--dt", self.dt, "--steps", self.steps]
        return ["trace", self.data, "--seeds", self.seeds, *options]

    def table(self, steps, options=""):
        return (
            f"trace({quoted(self.data)}, seeds => {quoted(self.seeds)}, "
            f"field => {quoted(self.field)}, dt => {self.dt!r}, steps => {steps}{options})"
        )

    def looped(self, query, steps, condition=""):
        """The arguments for a query in which {} stands for the procedure."""
        names = {"seeds": self.seeds, "data": self.data, "field": self.field}
        text = VIEWS.format(**{key: quoted(value) for key, value in names.items()})
        text += query.format(PROCEDURE.format(condition=condition))
        return ["query", text, "-p", f"number-iterations={steps}", "-p", f"dt={self.dt!r}"]

    def trace_ends(self, reference, *options):
        """Our run, and how far each end point in the reference is from ours."""
        output = self.bench.scratch / "ends.csv"
        run = self.bench.best(*self.arguments(), *options, "--ends", "-o", output)
        ends = read_columns(output, (0, 1, 3, 4, 5))
        ends = ends[np.argsort(ends[:, 0])]
        check(np.array_equal(ends[:, 0], np.arange(self.particles)), "not one row for each seed")
        lost = np.count_nonzero(ends[:, 1] != self.steps)
        check(lost == 0, f"{lost} particles were lost")
        expected = read_columns(reference, (0, 1, 2, 3))
        return run, np.linalg.norm(ends[expected[:, 0].astype(int), 2:] - expected[:, 1:], axis=1)

    def checked_run(self, *options, refine=1):
        """Our run, and how well it agrees with the exact ends if there are any, or with VTK's."""
        exact = self.folder / "exact.csv"
        reference = exact if exact.exists() else self.vtk_ends(refine)
        run, errors = self.trace_ends(reference, *options)
        median, high = np.percentile(errors, [50, 99])
        answer = f"error: median {median:.1e}, 99% {high:.1e}"
        check(median <= 1e-5 and high <= 1e-4, answer)
        return run, answer

    def vtk_ends(self, refine=1):
        path = self.folder / ("vtk_ends.csv" if refine == 1 else f"vtk_ends_{refine}.csv")
        if not path.exists():
            draft = path.with_suffix(".draft")
            options = ["--particles", self.peer_particles // refine, "--refine", refine]
            self.bench.script("peer_trace.py", self.folder, *options, "--ends", draft)
            draft.rename(path)
        return path

    def peer(self, peers, *options, steps=None):
        """The faster peer's time for so many steps in all, and its name."""

        def seconds(report):
            work = (steps or self.particles * self.steps) / report["steps_per_s"]
            return report["load_s"] + report["index_s"] + work

        options = (self.folder, "--particles", self.peer_particles, *options)
        return self.bench.faster_peer("peer_trace.py", peers, seconds, *options)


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
    run, answer = flow.checked_run()
    # Viskores takes minutes to compile, and has no polyhedra.
    peers = ["vtk"] if bench.quick or name == "polyhedra" else ["vtk", "viskores"]
    yield speedup(f"{name}, speed-up", run.seconds, flow.peer(peers), answer, at_least)
    if name == "steady-tets":
        yield peak_memory(f"{name} ends, memory", run, "as above", 200)


def rk45(bench):
    flow = Flow(bench, "steady-tets")
    # The field has sharper kinks between the large cells of the quick workload.
    tolerance = ["--tolerance", 1e-9] if bench.quick else []
    run, answer = flow.checked_run("--method", "rk45", *tolerance, refine=8)
    yield speedup("rk45, speed-up", run.seconds, flow.peer(["vtk"], "--adaptive"), answer, 15)


def sampled(bench):
    """VTK's stream tracer interpolates every field at each of its points."""
    flow = Flow(bench, "steady-tets")
    weight = f"CASE WHEN step = 0 OR step = {flow.steps} THEN 0.5 ELSE 1 END"
    sums = ", ".join(f"sum(weight * {flow.field}.{axis})" for axis in "xyz")
    table = flow.table(flow.steps, f", sample => {quoted(flow.field)}")
    query = f"SELECT part_id, {sums} FROM (SELECT *, {weight} AS weight FROM {table}) GROUP BY 1"
    run = bench.best("query", query)
    integrals = read_columns(io.StringIO(run.output), range(4))
    ends = read_columns(flow.seeds, (1, 2, 3))
    ends[integrals[:, 0].astype(int)] += flow.dt * integrals[:, 1:]
    expected = read_columns(flow.vtk_ends(), range(4))
    error = np.median(np.linalg.norm(ends[expected[:, 0].astype(int)] - expected[:, 1:], axis=1))
    answer = f"the integral misses VTK's end by a median of {error:.1e}"
    check(error <= 10 * flow.dt**2, answer)  # the trapezoid rule is of second order
    yield speedup("sampled field, speed-up", run.seconds, flow.peer(["vtk"]), answer, 15)


def stop_condition(bench):
    """VTK is charged only for the steps that are taken, and nothing for the condition."""
    flow = Flow(bench, "steady-tets")
    rounds = "SELECT part_id, max(i) FROM ({}) GROUP BY part_id"
    run = bench.best(*flow.looped(rounds, flow.steps, " and p.point.z > 0.1"))
    failures = f"SELECT part_id, min(step) FROM {flow.table(flow.steps)} WHERE point.z <= 0.1"
    taken, expected = np.zeros(flow.particles), np.full(flow.particles, float(flow.steps))
    for steps, result in ((taken, run), (expected, bench.run("query", f"{failures} GROUP BY 1"))):
        ids, counts = read_columns(io.StringIO(result.output), (0, 1)).T
        steps[ids.astype(int)] = counts
    check(np.array_equal(taken, expected), "a particle did not stop at its first failing point")
    answer = f"{np.count_nonzero(taken < flow.steps):,} stop where whole paths say"
    peer = flow.peer(["vtk"], steps=taken.sum())
    yield speedup("stop condition, speed-up", run.seconds, peer, answer, 15)


def held_to_avx2(bench):
    for name in ("steady-tets", "unsteady-tets", "steady-grid", "steady-hexes"):
        flow = Flow(bench, name)
        widest, _ = flow.checked_run()
        with mock.patch.dict(os.environ, CODIMS_SIMD="avx2"):
            run, answer = flow.checked_run()
        times = (f"{run.seconds:.3g} s", f"{widest.seconds:.3g} s, the widest")
        ratio = run.seconds / widest.seconds
        yield Row(f"{name}, time with AVX2", *times, ratio, "x", answer, at_most=1.6)


def two_threads(bench):
    for name in ("steady-tets", "steady-hexes"):
        runs, ends = [], []
        for threads in (1, 2):
            runs.append(Flow(replace(bench, threads=threads), name).checked_run()[0])
            ends.append((bench.scratch / "ends.csv").read_bytes())
        check(ends[0] == ends[1], "the ends depend on the number of threads")
        one = (runs[0].seconds, "one thread")
        yield speedup(f"{name}, two threads", runs[1].seconds, one, "the same bytes", 1.85)


def many_particles(bench):
    flow = Flow(bench, "steady-tets")
    count = 20_000 if bench.quick else 10_000_000
    seeds = f"seed_box(vec3(0.02, 0.02, 0.02), vec3(0.98, 0.98, 0.98), {count})"
    table = flow.table(flow.steps, ", ends => true").replace(quoted(flow.seeds), seeds)
    output = bench.scratch / "many.csv"
    run = bench.run("query", f"SELECT * FROM {table}", "-o", output)
    with output.open("rb") as file:
        done = sum(line.rstrip().endswith(b"done") for line in file)
    output.unlink()
    check(done == count, f"{count - done} particles were lost")
    yield peak_memory(f"{count:,} particles, memory", run, "none lost", 1000)


def rows_in_any_order(bench, arguments):
    """The count of a query's lines, and a sum that does not depend on their order."""
    count = digest = 0
    with subprocess.Popen(bench.command(*arguments), stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            count, digest = count + 1, digest + hash(line)
    return count, digest


def procedure(bench):
    flow = Flow(bench, "steady-tets")
    looped = flow.looped("{}", PROCEDURE_STEPS)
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
    **{
        name: partial(against_peers, name, 70)
        for name in ("steady-tets", "unsteady-tets", *VARIANTS)
    },
    "steady-grid": partial(against_peers, "steady-grid", 12),
    "steady-hexes": partial(against_peers, "steady-hexes", 20),
    "polyhedra": partial(against_peers, "polyhedra", 20),
    "rk45": rk45,
    "sampled": sampled,
    "stop-condition": stop_condition,
    "tracing-avx2": held_to_avx2,
    "tracing-threads": two_threads,
    "many-particles": many_particles,
    "procedure": procedure,
    "grouped-paths": grouped_paths,
}
