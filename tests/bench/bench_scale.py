"""Each kind of job at two sizes, ten times apart: time and memory must not outgrow the work."""

import math

import numpy as np

from bench_tracing import Flow
from harness import Row, check, quoted

GROWTH = 10


def growth(what, run_at, work=GROWTH):
    """`run_at` takes a factor on the size, checks the answer, and returns the run."""
    small, large = run_at(1), run_at(GROWTH)
    ours = f"{large.seconds:.3g} s, {large.megabytes:.0f} MB"
    against = f"{small.seconds:.3g} s, {small.megabytes:.0f} MB, a tenth"
    worse = max(large.seconds / small.seconds, large.megabytes / small.megabytes)
    return Row(f"{what}, growth", ours, against, worse, "x", "counts and sums", at_most=work)


def answers(bench, query, expected):
    run = bench.best("query", query)
    found = run.output.splitlines()[1]
    check(found == str(expected), f"{query} gives {found}, not {expected}")
    return run


def scale_of_tracing(bench):
    flow = Flow(bench, "steady-tets")

    def traced(particles, steps):
        seeds = f"(SELECT * FROM particles({quoted(flow.seeds)}), range({particles}))"
        seeds = f"(SELECT part_id * {particles} + i AS part_id, point FROM {seeds})"
        options = f"field => {quoted(flow.field)}, dt => {flow.dt}, steps => {steps}, ends => true"
        query = f"SELECT sum(step) FROM trace({quoted(flow.data)}, seeds => {seeds}, {options})"
        return answers(bench, query, flow.particles * particles * steps)

    yield growth("particles", lambda factor: traced(factor, flow.steps))
    yield growth("steps", lambda factor: traced(1, factor * flow.steps))


def scale_of_volumes(bench):
    path = bench.scratch / "waves.nrrd"
    side, layers = (64, 8) if bench.quick else (512, 128)

    def write_waves(factor):
        plane = np.sin(np.arange(side) / 9)[:, None] * np.cos(np.arange(side) / 11)
        header = f"NRRD0004\ntype: float\ndimension: 3\nsizes: {side} {side} {layers * factor}\n"
        with path.open("wb") as file:
            file.write(f"{header}endian: little\nencoding: raw\n\n".encode())
            for layer in range(layers * factor):
                file.write((plane * math.cos(layer / 13)).astype("<f4").tobytes())

    def written(factor, command, *options, name):
        write_waves(factor)
        output = bench.scratch / name
        run = bench.best(command, path, *options, "-o", output)
        check(output.stat().st_size > 1000, f"{name} is empty")
        output.unlink()
        return run

    yield growth("voxels rendered", lambda factor: written(factor, "render", name="a.png"))
    yield growth(
        "voxels of an isosurface",
        lambda factor: written(factor, "isosurface", "--value", 0.8, name="a.ply"),
    )
    path.unlink()


def scale_of_queries(bench):
    rows = 20_000 if bench.quick else 2_000_000
    scrambled = "(SELECT i * 7919 % {n} AS k FROM range({n}))"
    queries = {
        "groups": f"SELECT count(*) FROM (SELECT k, count(*) FROM {scrambled} GROUP BY k)",
        "rows joined": f"SELECT count(*) FROM {scrambled} a JOIN {scrambled} b ON a.k = b.k",
        "rows sorted": f"SELECT max(r) FROM (SELECT rank() OVER (ORDER BY k) r FROM {scrambled})",
    }
    for what, query in queries.items():
        work = GROWTH * (math.log(GROWTH * rows, rows) if what == "rows sorted" else 1)
        yield growth(
            what,
            lambda factor, text=query: answers(bench, text.format(n=factor * rows), factor * rows),
            round(work, 1),
        )

    def read_table(factor):
        table, count = quoted(bench.scratch / "table.csv"), factor * rows
        bench.run("query", f"COPY (SELECT i, i / 7.0 AS x FROM range({count})) TO {table}")
        return answers(bench, f"SELECT sum(i) FROM {table} WHERE x >= 0", count * (count - 1) // 2)

    yield growth("rows of CSV read", read_table)
    (bench.scratch / "table.csv").unlink()


BENCHMARKS = {
    "scale-tracing": scale_of_tracing,
    "scale-volumes": scale_of_volumes,
    "scale-queries": scale_of_queries,
}
