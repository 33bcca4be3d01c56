"""The Python package against the command line, and against PyVista's streamlines."""

import json
from functools import partial

import numpy as np

from bench_tracing import PEER_PARTICLES, Flow
from harness import Row, check, speedup

ORBIT_FRAMES = 8
PATH_STEPS = 100


def in_python(bench, *arguments):
    """The best of several first calls, each in a new process."""
    reports = [
        bench.script("python_call.py", bench.threads, *arguments, python=bench.pyvista_python)
        for _ in range(bench.repeats)
    ]
    return min(reports, key=lambda report: report["seconds"])


def call(bench, command, *arguments, **options):
    return in_python(bench, "command", command, json.dumps([arguments, options], default=str))


def beside_command_line(what, report, run, answer):
    ours, against = f"{report['seconds']:.3g} s", f"{run.seconds:.3g} s, the command line"
    ratio = report["seconds"] / run.seconds
    return Row(f"python, {what}, time", ours, against, ratio, "x", answer, at_most=1.05)


def tracing(bench):
    flow = Flow(bench, "steady-tets")
    options = {"field": flow.field, "dt": flow.dt}
    ours, theirs = bench.scratch / "python.csv", bench.scratch / "command.csv"
    run = bench.best(*flow.arguments(), "--ends", "-o", theirs)
    report = call(
        bench, "trace", flow.data, flow.seeds, **options, steps=flow.steps, ends=True, output=ours
    )
    check(ours.read_bytes() == theirs.read_bytes(), "the ends differ from the command line's")
    yield beside_command_line("ends", report, run, "the same bytes")

    theirs = bench.scratch / "paths.npy"
    flow.steps = PATH_STEPS
    run = bench.best(*flow.arguments(), "-o", theirs)
    report = call(bench, "trace", flow.data, flow.seeds, **options, steps=flow.steps)
    expected = np.load(theirs, mmap_mode="r")["x"]
    check(report["rows"] == len(expected), f"Python has {report['rows']} rows")
    check(np.isclose(report["sum_of_x"], expected.sum(), rtol=1e-12), "the paths differ")
    theirs.unlink()
    yield beside_command_line("paths as arrays", report, run, f"{len(expected):,} rows, as .npy")


def rendering(bench):
    folder = bench.workload("volumes.py", "supernova", ["--size", 48])
    inputs = (folder / "volume.nhdr", folder / "view.xml")
    ours, theirs = (str(bench.scratch / f"{name}_{{frame}}.png") for name in ("python", "command"))
    run = bench.best("render", *inputs, "--orbit", ORBIT_FRAMES, "-o", theirs)
    report = call(bench, "render", *inputs, orbit=ORBIT_FRAMES, output=ours)
    for frame in range(ORBIT_FRAMES):
        with open(ours.format(frame=frame), "rb") as a, open(theirs.format(frame=frame), "rb") as b:
            check(a.read() == b.read(), f"frame {frame} differs from the command line's")
    yield beside_command_line("orbit", report, run, "the same bytes")


def streamlines(name, seed_counts, bench):
    flow = Flow(bench, name)
    marks = bench.scratch / "marks.npy"

    def peer(count):
        reports = [
            in_python(bench, "pyvista", flow.folder, count, marks, locator)
            for locator in ("point", "cell")
        ]
        return min(report["seconds"] for report in reports), f"PyVista {reports[0]['version']}"

    few = seed_counts[0]
    for_few, peer_name = peer(few)
    for count in (min(count, flow.particles) for count in seed_counts):
        seconds = for_few
        if count > few:
            # Its time beyond that for a few seeds is scaled from a share of them.
            share = min(count, PEER_PARTICLES // 4)
            seconds += (peer(share)[0] - for_few) * (count - few) / (share - few)
        report = in_python(bench, "codims", flow.folder, count, marks)
        answer = f"error: median {report['median']:.1e}, 99% {report['high']:.1e}"
        check(report["lines"] == count, f"there are {report['lines']} lines for {count} seeds")
        check(report["median"] <= 1e-4 and report["high"] <= 1e-3, answer)
        what = f"python, {name}, {count:,} seeds, speed-up"
        yield speedup(what, report["seconds"], (seconds, peer_name), answer, 2)


BENCHMARKS = {
    "python-tracing": tracing,
    "python-rendering": rendering,
    "python-tets": partial(streamlines, "steady-tets", [100, 100_000]),
    "python-hexes": partial(streamlines, "steady-hexes", [100]),
    "python-grid": partial(streamlines, "steady-grid", [100]),
}
