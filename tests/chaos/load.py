"""Many clients on a grid of four nodes, and then both main jobs on a crowd of nodes."""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import Lab, children, require
from workload import Workload

SAMPLES = 60
SHORTEST_TELLING_SECONDS = 600  # a node's pools and warm workers take minutes to fill


def start_grid(lab, data, blocks):
    lab.start_anew()
    lab.ok("upload", data.volume, "--blocks", blocks, "--grid", lab.grid, "-o", "ball.xnd")


def trace(lab, data, name):
    lab.ok(*data.trace, "--grid", lab.grid, "-o", f"{name}.csv")
    data.check_ends(lab.work / f"{name}.csv")


def render(lab, data, name):
    lab.ok("render", "ball.xnd", data.view, "--grid", lab.grid, "-o", f"{name}.png")
    data.check_picture(lab.work / f"{name}.png")


def store(lab, data, name):
    lab.ok("upload", data.volume, "--grid", lab.grid, "-o", f"{name}.xnd")
    lab.ok("download", f"{name}.xnd", "-o", f"{name}.raw")
    data.check_values(lab.work / f"{name}.raw")
    lab.ok("rm", f"{name}.xnd")
    (lab.work / f"{name}.xnd").unlink()


def add_up(lab, _, __):
    total = lab.ok("query", "SELECT sum(i) AS s FROM range(1000001)", "--grid", lab.grid)
    require(total == "s\n500000500000\n", f"the sum is {total}")


def client(lab, data, number, end, rest):
    """Returns the seconds that each of its jobs took."""
    chance, waits = random.Random(number), []
    while not waits or time.monotonic() < end:
        time.sleep(chance.uniform(0, 2 * rest))
        begin = time.monotonic()
        chance.choice((trace, render, store, add_up))(lab, data, f"client{number}")
        waits.append(time.monotonic() - begin)
    return waits


def usage(lab):
    """Of all nodes together: resident megabytes, descriptors and workers."""
    pids = [node.process.pid for node in lab.nodes]
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return (
        pages * os.sysconf("SC_PAGESIZE") / 1e6,
        sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids),
        sum(len(children(pid)) for pid in pids),
    )


def serve_clients(lab, data, given):
    start_grid(lab, data, 16)
    end, samples = time.monotonic() + given.seconds, []
    with ThreadPoolExecutor(given.clients) as threads:
        numbers = range(given.clients)
        clients = [threads.submit(client, lab, data, n, end, given.rest) for n in numbers]
        for _ in range(SAMPLES):
            time.sleep(given.seconds / SAMPLES)
            samples.append(usage(lab))
        waits = [one.result() for one in clients]
    counts, times = [len(own) for own in waits], [wait for own in waits for wait in own]
    print(
        f"{sum(counts)} jobs, {min(counts)} to {max(counts)} for each client; "
        f"median {statistics.median(times):.2f} s, longest {max(times):.1f} s"
    )
    third = SAMPLES // 3
    for column, name in enumerate(("MB", "descriptors", "workers")):
        values = [sample[column] for sample in samples]
        middle, last = statistics.median(values[third:-third]), statistics.median(values[-third:])
        print(f"{name} of the nodes: {middle:.0f} in the middle third, {last:.0f} in the last")
        if given.seconds >= SHORTEST_TELLING_SECONDS:
            require(last <= 1.2 * middle, f"the nodes' {name} grow")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("codims", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seconds", type=float, default=1800)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument(
        "--rest", type=float, default=0, help="mean seconds between a client's jobs"
    )
    parser.add_argument("--crowd", type=int, default=100, help="nodes of the large grid")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Workload(given.codims, Path(folder))
        with Lab(given.codims, data.folder / "four", 4) as lab:
            serve_clients(lab, data, given)
        with Lab(given.codims, data.folder / "crowd", given.crowd) as lab:
            start_grid(lab, data, 4 * given.crowd)
            for job in (trace, render):
                begin = time.monotonic()
                job(lab, data, "crowd")
                print(f"{job.__name__} on {given.crowd} nodes: {time.monotonic() - begin:.2f} s")


if __name__ == "__main__":
    sys.exit(main())
