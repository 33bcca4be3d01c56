"""Jobs on two real one-thread nodes, against two threads of one process."""

import filecmp
import json
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from bench_tracing import Flow
from harness import Row, check

JOB_SECONDS = 11
THROTTLE_PERIOD = 0.04
THROTTLED_SHARE = 0.25


class Grid:
    def __init__(self, bench, folder, stack):
        self.bench, self.folder, self.file = bench, folder, folder / "grid.json"
        up = ["grid", "up", "--local", "2", "--threads", "1", "--dir", folder]
        stack.callback(self.command, "grid", "down")
        self.command(*up)

    def command(self, *arguments):
        command = [self.bench.codims, *arguments, "--grid", self.file]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def run(self, *arguments):
        return self.bench.run(*arguments, "--grid", self.file)

    def processes_of(self, number):
        node = json.loads(self.command("grid", "status", "--json"))[number]["pid"]
        lists = Path(f"/proc/{node}/task").glob("*/children")
        return [node, *(int(pid) for path in lists for pid in path.read_text().split())]

    def processor_seconds(self):
        """Of both nodes and their workers, so far."""
        pids = self.processes_of(0) + self.processes_of(1)
        states = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
        return sum(int(ticks) for state in states for ticks in state[11:15]) / os.sysconf(
            "SC_CLK_TCK"
        )


@contextmanager
def two_nodes(bench):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=bench.scratch)))
        yield Grid(replace(bench, threads=2), folder, stack)


@contextmanager
def throttled_after(grid, delay):
    """Lets the last node and its workers run for only a share of each period."""
    done = threading.Event()

    def throttle():
        if done.wait(delay):
            return
        processes = grid.processes_of(1)
        while not done.is_set():
            for number, share in (
                (signal.SIGSTOP, 1 - THROTTLED_SHARE),
                (signal.SIGCONT, THROTTLED_SHARE),
            ):
                for pid in processes:
                    with suppress(ProcessLookupError):
                        os.kill(pid, number)
                time.sleep(share * THROTTLE_PERIOD)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def sized_for_a_long_job(grid, command, count):
    """The command for a count at which it takes long enough locally, and that local run."""
    wanted = 0.5 if grid.bench.quick else JOB_SECONDS
    while True:
        run = grid.bench.run(*command(count, "local"))
        if run.seconds >= wanted * 10 / 11:
            return command(count, "grid"), run
        count = round(count * wanted / run.seconds) + 1


def compare(what, grid, arguments, local, answer, at_most):
    """The first run ships the data and starts the workers, and is counted."""
    seconds = grid.run(*arguments).seconds
    against = f"{local.seconds:.3g} s, two threads"
    ratio = seconds / local.seconds
    yield Row(f"{what}, time", f"{seconds:.3g} s", against, ratio, "x", answer(), at_most=at_most)

    whole = grid.run(*arguments).seconds
    with throttled_after(grid, whole / 2):
        seconds = grid.run(*arguments).seconds
    allowed = whole / 2 + whole / (1 + THROTTLED_SHARE)
    against, ratio = f"{allowed:.3g} s, by capacity", seconds / allowed
    yield Row(
        f"{what} throttled, time", f"{seconds:.3g} s", against, ratio, "x", answer(), at_most=1.2
    )


def grid_tracing(bench):
    flow = Flow(bench, "steady-tets")
    with two_nodes(bench) as grid:

        def command(steps, name):
            options = ["--field", flow.field, "--dt", flow.dt, "--steps", steps, "--ends"]
            return [
                "trace",
                flow.data,
                "--seeds",
                flow.seeds,
                *options,
                "-o",
                grid.folder / f"{name}.csv",
            ]

        def answer():
            same = filecmp.cmp(grid.folder / "local.csv", grid.folder / "grid.csv", shallow=False)
            check(same, "the end points differ from the local ones")
            return "the local bytes"

        yield from compare(
            "grid tracing", grid, *sized_for_a_long_job(grid, command, 2000), answer, 1.2
        )


def grid_rendering(bench):
    folder = bench.workload("volumes.py", "supernova", ["--size", 48])
    with two_nodes(bench) as grid:
        exnode = grid.folder / "volume.xnd"
        grid.command(
            "upload", folder / "volume.nhdr", "--blocks", "64", "--replicas", "2", "-o", exnode
        )

        def command(frames, name):
            data = [exnode] if name == "grid" else [folder / "volume.nhdr", "--blocks", 64]
            output = grid.folder / f"{name}_{{frame}}.png"
            return ["render", *data, folder / "view.xml", "--orbit", frames, "-o", output]

        def answer():
            levels = 0
            for path in grid.folder.glob("grid_*.png"):
                local = path.with_name(path.name.replace("grid", "local"))
                ours, theirs = (np.asarray(Image.open(p), dtype=int) for p in (path, local))
                levels = max(levels, np.abs(ours - theirs).max())
            check(levels <= 2, f"a picture is {levels} levels from the local one")
            return f"within {levels} of 255 levels"

        yield from compare(
            "grid rendering", grid, *sized_for_a_long_job(grid, command, 10), answer, 1.5
        )


def grid_latency(bench):
    with two_nodes(bench) as grid:
        runs = [grid.run("query", "SELECT sum(i) AS s FROM range(1001)") for _ in range(21)][1:]
    check(all(run.output == "s\n500500\n" for run in runs), "a wrong sum")
    seconds = float(np.median([run.seconds for run in runs]))
    yield Row(
        "trivial query on a grid",
        f"{seconds:.3g} s",
        "",
        seconds * 1e3,
        " ms",
        "the sum",
        at_most=50,
    )


def client_capacity(what, grid, command, count):
    """Start-up is left out by taking the difference between a job and one five times as long."""
    profile = grid.folder / "profile.json"

    def costs(size):
        before = sum(os.times()[2:4])
        grid.run(*command(size), "--profile", profile)
        client = sum(os.times()[2:4]) - before
        report = json.loads(profile.read_text())["statements"][-1]["grid"]
        counts = [sum(node[key] for node in report["nodes"]) for key in ("tasks", "messages")]
        return np.array([client, grid.processor_seconds(), *counts])

    earlier = costs(count)
    short = costs(count)
    long = costs(5 * count)
    client, _, tasks, messages = long - short
    nodes = long[1] - 2 * short[1] + earlier[1]
    client, tasks = max(client, 1 / os.sysconf("SC_CLK_TCK")), max(tasks, 1)
    simulator = grid.bench.codims.parent / "tests/scheduler/scheduler_benchmark"
    simulation = [simulator, "capacity", str(nodes / tasks), str(client / tasks)]
    busy = int(subprocess.run(simulation, check=True, capture_output=True).stdout)
    ours = f"{1e3 * client / tasks:.2g} ms a task"
    against = f"{1e3 * nodes / tasks:.3g} ms on a node"
    answer = f"simulated; {messages / tasks:.1f} messages a task"
    return Row(f"{what}, cores that one client core keeps busy", ours, against, busy, "", answer)


def grid_capacity(bench):
    flow = Flow(bench, "steady-tets")
    folder = bench.workload("volumes.py", "fog", ["--size", 48])
    with two_nodes(bench) as grid:
        exnode, frames = grid.folder / "volume.xnd", grid.folder / "{frame}.png"
        grid.command("upload", folder / "volume.nhdr", "--blocks", "64", "-o", exnode)
        render = ["render", exnode, folder / "view.xml", "-o", frames, "--orbit"]
        trace = ["trace", flow.data, "--seeds", flow.seeds, "--dt", flow.dt, "--ends", "--steps"]
        yield client_capacity("rendering", grid, lambda count: [*render, count], 3)
        yield client_capacity("tracing", grid, lambda count: [*trace, count], 1000)


BENCHMARKS = {
    "grid-tracing": grid_tracing,
    "grid-rendering": grid_rendering,
    "grid-latency": grid_latency,
    "grid-capacity": grid_capacity,
}
