"""Whole paths written to files: .vtp against VTK, CSV against DuckDB, and a picture."""

import itertools
import re

import numpy as np
from PIL import Image

from bench_tracing import Flow, read_columns
from harness import Row, Run, check, peak_memory, speedup

# The peers hold all their rows in memory, so they take this many particles and are scaled.
PEER_PARTICLES = 10_000


def best_to_new_file(bench, flow, output):
    """Replacing a file would add the time that the file system takes to drop the old one."""
    runs = []
    for _ in range(bench.repeats):
        output.unlink(missing_ok=True)
        runs.append(bench.run(*flow.arguments(), "-o", output))
    return Run(min(run.seconds for run in runs), max(run.megabytes for run in runs), None)


def check_ends(flow, ends):
    """`ends` holds the last points of the first particles."""
    expected = read_columns(flow.vtk_ends(), (0, 1, 2, 3))
    expected = expected[expected[:, 0] < len(ends)]
    errors = np.linalg.norm(ends[expected[:, 0].astype(int)] - expected[:, 1:], axis=1)
    median, high = np.percentile(errors, [50, 99])
    answer = f"{flow.rows:,} rows; error: median {median:.1e}, 99% {high:.1e}"
    check(median <= 1e-5 and high <= 1e-4, answer)
    return answer


def points_in(path):
    """The points are the first appended array, after its size in bytes."""
    with path.open("rb") as file:
        start = re.search(rb'<AppendedData encoding="raw">\s*_', file.read(1 << 16)).end()
    size = int(np.fromfile(path, "<u8", 1, offset=start)[0])
    return np.memmap(path, "<f8", "r", start + 8, (size // 24, 3))


def paths_to_vtp(bench):
    flow = Flow(bench, "steady-tets")
    output = bench.scratch / "paths.vtp"
    ours = best_to_new_file(bench, flow, output)
    points = points_in(output)
    check(len(points) == flow.rows, f"the .vtp has {len(points)} points, not {flow.rows}")
    answer = check_ends(flow, np.array(points[flow.steps :: flow.steps + 1]))
    del points
    output.unlink()

    def seconds(report):
        work = flow.particles * flow.steps / report["steps_per_s"]
        return report["load_s"] + report["index_s"] + work

    arguments = (flow.folder, output, "--particles", PEER_PARTICLES)
    peer = bench.faster_peer("peer_paths.py", ["vtk"], seconds, *arguments)
    yield speedup("paths to .vtp, speed-up", ours.seconds, peer, answer, 15)
    yield peak_memory("paths to .vtp, memory", ours, "as above", 400)


def paths_to_csv(bench):
    flow = Flow(bench, "steady-tets")
    output, sample = bench.scratch / "paths.csv", bench.scratch / "sample.csv"
    ours = best_to_new_file(bench, flow, output)
    with output.open("rb") as source, sample.open("wb") as copy:
        copy.writelines(itertools.islice(source, 1 + PEER_PARTICLES * (flow.steps + 1)))
        rest = sum(block.count(b"\n") for block in iter(lambda: source.read(1 << 24), b""))
    output.unlink()
    with sample.open() as lines:
        ends = itertools.islice(lines, 0, None, flow.steps + 1)
        answer = check_ends(flow, read_columns(ends, (3, 4, 5)))
    options = ("--threads", bench.threads, "--repeats", bench.repeats)
    report = bench.script("peer_csv.py", sample, *options, python=bench.duckdb_python)
    sample.unlink()
    check(report["rows"] + rest == flow.rows, f"the CSV has {report['rows'] + rest} rows")
    peer = (report["seconds"] * flow.rows / report["rows"], f"DuckDB {report['version']}")
    yield speedup("paths to CSV, speed-up", ours.seconds, peer, answer, 1)
    yield peak_memory("paths to CSV, memory", ours, "as above", 400)


def paths_to_picture(bench):
    flow = Flow(bench, "steady-tets")
    picture, file = bench.scratch / "paths.png", bench.scratch / "paths.csv"
    drawn, written = (best_to_new_file(bench, flow, output).seconds for output in (picture, file))
    file.unlink()
    pixels = np.asarray(Image.open(picture).convert("RGB")).astype(int)
    share = np.mean(np.ptp(pixels, axis=2) > 15)
    check(share > 0.2, f"paths cover only {share:.0%} of the picture")
    against, answer = f"{written:.3g} s, CSV", f"{share:.0%} of the pixels coloured"
    ours = f"{drawn:.3g} s"
    yield Row("paths to a picture, time", ours, against, drawn / written, "x", answer, at_most=1)


BENCHMARKS = {
    "paths-vtp": paths_to_vtp,
    "paths-csv": paths_to_csv,
    "paths-png": paths_to_picture,
}
