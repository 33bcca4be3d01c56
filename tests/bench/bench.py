"""Check CoDIMS's answers on the workloads, and print one table of figures and their targets.

`./run bench` sets up the peers and calls this. A wrong answer fails the run; a missed target is
only shown. docs/performance.md says what is measured.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import bench_depots
import bench_flows
import bench_grid
import bench_paths
import bench_python
import bench_queries
import bench_rendering
import bench_scale
import bench_tracing
import bench_viewer
import bench_volumes
from chart import chart_svg
from harness import Bench, WrongAnswerError

GROUPS = {
    "tracing": bench_tracing.BENCHMARKS | bench_flows.BENCHMARKS,
    "output": bench_paths.BENCHMARKS,
    "rendering": bench_rendering.BENCHMARKS,
    "viewer": bench_viewer.BENCHMARKS,
    "queries": bench_queries.BENCHMARKS,
    "scale": bench_scale.BENCHMARKS,
    "files": bench_volumes.BENCHMARKS,
    "depots": bench_depots.BENCHMARKS,
    "grid": bench_grid.BENCHMARKS,
    "python": bench_python.BENCHMARKS,
}
BENCHMARKS = {name: run for group in GROUPS.values() for name, run in group.items()}
HEADER = ["Benchmark", "CoDIMS", "Against", "Figure", "Target", "Result", "Answer"]


def parse_arguments():
    names = "\n".join(f"  {name}: {', '.join(group)}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="./run bench",
        epilog=f"A name is a group or one of its benchmarks:\n{names}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(GROUPS))
    parser.add_argument("--quick", action="store_true", help="small inputs, only to check answers")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--peer-repeats", type=int, default=3, help="runs of each slow peer")
    parser.add_argument("--chart", type=Path, help="draw the speed-ups in this .svg file")
    for option in ("--codims", "--duckdb-python", "--workloads"):
        parser.add_argument(option, type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--pyvista-python", default=sys.executable, help=argparse.SUPPRESS)
    args = parser.parse_args()
    args.names = [name for given in args.names for name in GROUPS.get(given, [given])]
    for name in args.names:
        if name not in BENCHMARKS:
            parser.error(f'no benchmark is named "{name}"; the choices are\n{names}')
    return args


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(HEADER, *rows, strict=True)]
    for cells in (HEADER, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, cells, widths)), "|")


def main():
    args = parse_arguments()
    rows, wrong = [], {}
    with tempfile.TemporaryDirectory(prefix="codims-bench-") as scratch:
        os.environ["CODIMS_HOME"] = scratch
        paths = (args.codims.resolve(), args.duckdb_python, args.workloads, Path(scratch))
        ours, theirs = (1, 1) if args.quick else (3, args.peer_repeats)
        bench = Bench(*paths, args.threads, ours, args.quick, theirs)
        bench.pyvista_python = args.pyvista_python
        os.environ["PYTHONPATH"] = str(bench.codims.parent / "python")
        for name in args.names:
            print(f"Running {name}", file=sys.stderr)
            try:
                for row in BENCHMARKS[name](bench):
                    rows.append(row)
                    print(" ", *row.cells(), sep=" | ", file=sys.stderr)
            except WrongAnswerError as error:
                wrong[name] = error
    print(f"\nThreads: {args.threads}")
    if args.quick:
        print("The inputs were small, so the figures say little about speed.")
    failures = [[name, "", "", "", "", "WRONG", ""] for name in wrong]
    print_table([row.cells() for row in rows] + failures)
    if wrong:
        sys.exit("\nWrong answers:\n" + "\n".join(f"{name}: {why}" for name, why in wrong.items()))
    if args.chart:
        args.chart.write_text(chart_svg(rows))


if __name__ == "__main__":
    main()
