"""Harms a grid of four nodes during uploads, repairs, downloads, tracing and rendering.

A schedule's seed picks the job, its faults and their times. Faults strike two nodes at most, and
blocks have three replicas, so a job that only reads must succeed. A job that needs three depots,
or whose client is killed, may fail; it must then leave its output alone, and succeed once the
faults are over.
"""

import argparse
import collections
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import faults
from lab import Failure, Lab, adopt_orphans, children, enter_namespaces, eventually, finish, require
from workload import Workload

EARLIER = b"an earlier result"


@dataclass
class Job:
    arguments: list
    output: str
    check: object = None
    needs_three_depots: bool = False


def jobs_of(data):
    upload = ["upload", data.volume, "--blocks", "16", "-o", "ball.xnd"]
    return {
        "upload": Job(upload, "ball.xnd", needs_three_depots=True),
        "repair": Job(["repair", "ball.xnd"], "ball.xnd", needs_three_depots=True),
        "download": Job(["download", "ball.xnd", "-o", "a.raw"], "a.raw", data.check_values),
        "trace": Job([*data.trace, "-o", "a.csv"], "a.csv", data.check_ends),
        "render": Job(
            ["render", "ball.xnd", data.view, "-o", "a.png"], "a.png", data.check_picture
        ),
    }


class Schedule:
    def __init__(self, seed, lab, data, usual_seconds):
        self.chance = chance = random.Random(seed)
        self.lab, self.data, self.jobs = lab, data, jobs_of(data)
        self.name = chance.choice([*self.jobs, "trace", "render"])
        self.job = self.jobs[self.name]
        self.usual_seconds = usual_seconds
        self.victims = chance.sample(lab.nodes, 2)
        kinds = faults.OF_PROCESSES + ([] if lab.subnet is None else faults.OF_LINKS_AND_DISKS)
        # A fault's start is a share of the job's usual time. Some outlast the patience of a
        # connection, and some the job.
        self.plans = [
            [
                (chance.choice(kinds), chance.uniform(0, 0.7), chance.choice((0, 0.1, 1, 6, None)))
                for _ in range(count)
            ]
            for count in (chance.randint(1, 2), chance.randint(0, 2))
        ]
        self.client_dies_at = chance.random() if chance.random() < 0.2 else None
        self.ended = threading.Event()
        self.struck = []

    def __str__(self):
        harms = [
            f"{fault.__name__} on {node.name} for {'ever' if length is None else length}"
            for node, plan in zip(self.victims, self.plans, strict=True)
            for fault, _, length in plan
        ]
        return ", ".join([self.name, *harms, *["client killed"] * bool(self.client_dies_at)])

    def pause(self, share):
        return self.ended.wait(share * self.usual_seconds.get(self.name, 0.1))

    def harm(self, node, plan, seed):
        chance = random.Random(seed)
        for fault, start, length in plan:
            if not self.pause(start):
                self.struck.append(fault.__name__)
            with fault(node, chance):
                self.ended.wait(length)

    def run_under_faults(self, threads):
        begin = time.monotonic()
        client = self.lab.launch(*self.job.arguments, "--grid", self.lab.grid)
        harms = [
            threads.submit(self.harm, node, plan, self.chance.random())
            for node, plan in zip(self.victims, self.plans, strict=True)
        ]
        try:
            if self.client_dies_at:
                self.pause(self.client_dies_at)
                client.kill()
            status, _, err = finish(client)
            seconds = time.monotonic() - begin
        finally:
            self.ended.set()
            for harm in harms:
                harm.result()
        if status == -signal.SIGKILL and self.client_dies_at:
            self.struck.append("client_killed")
            return False
        if (status == 0 and not self.struck) or seconds < self.usual_seconds.get(self.name, 1):
            self.usual_seconds[self.name] = seconds
        named = status == 1 and self.job.needs_three_depots and "error" in err
        require(status == 0 or named, f"it ended with status {status}: {err}")
        return status == 0

    def run(self, threads):
        lab, job = self.lab, self.job
        on_grid = ["--grid", lab.grid]
        output = lab.work / job.output
        lab.start_anew()
        if self.name != "upload":
            lab.ok(*self.jobs["upload"].arguments, *on_grid)
        if self.name == "repair":
            with faults.blocks_corrupted(self.victims[0], self.chance):
                pass
        if job.check:
            output.write_bytes(EARLIER)
        succeeded = self.run_under_faults(threads)
        lab.write_grid()
        if job.check and (succeeded or output.read_bytes() != EARLIER):
            job.check(output)
        if not succeeded and not (self.name == "upload" and output.exists()):
            lab.ok(*job.arguments, *on_grid)
            if job.check:
                job.check(output)
        self.check_nothing_is_lost(on_grid)
        self.check_nothing_is_left()

    def check_nothing_is_lost(self, on_grid):
        self.lab.ok("download", "ball.xnd", "-o", "b.raw", *on_grid)
        self.data.check_values(self.lab.work / "b.raw")
        self.lab.ok("repair", "ball.xnd", *on_grid)
        self.lab.ok("verify", "ball.xnd")
        self.lab.ok("query", "SELECT * FROM codims_jobs")

    def check_nothing_is_left(self):
        lab = self.lab
        lab.ok("rm", "ball.xnd")
        for node in lab.nodes:
            require(node.end(signal.SIGTERM) == 0, f"{node.name} did not stop cleanly")
        holders = {node.holder.pid for node in lab.nodes if node.holder}
        require(eventually(lambda: not running_strays(holders)), "a process is left")
        left = [path for path in lab.work.iterdir() if path.name.startswith(".")]
        left += lab.temporary.iterdir()
        for node in lab.nodes:
            left += [*node.depot.glob("drafts/*"), *node.depot.glob("sets/*/*")]
        require(not left, f"files are left: {left[:3]}")


def running_strays(holders):
    strays = set(children(os.getpid())) - holders
    return [pid for pid in strays if os.waitpid(pid, os.WNOHANG)[0] == 0]


def run_lane(codims, data, subnet, seeds):
    """Returns the counts of the faults that struck while a job ran, and of the failures."""
    adopt_orphans()
    tally, usual_seconds = collections.Counter(), {}
    folder = data.folder / f"lane{seeds.start}"
    # A node must not end with the thread that restarted it, so the threads outlive all nodes.
    with ThreadPoolExecutor(2) as threads, Lab(codims, folder, 4, subnet) as lab:
        for seed in seeds:
            schedule = Schedule(seed, lab, data, usual_seconds)
            try:
                schedule.run(threads)
            except Failure as failure:
                print(f"schedule {seed} ({schedule}): {failure}", flush=True)
                tally["failures"] += 1
                lab.kill_nodes()
            tally.update(schedule.struck)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("codims", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--schedules", type=int, default=1000)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--lanes", type=int, default=4, help="how many grids run at once")
    given = parser.parse_args()
    isolated = enter_namespaces()
    with tempfile.TemporaryDirectory() as folder, multiprocessing.Pool(given.lanes) as pool:
        data = Workload(given.codims, Path(folder))
        seeds = range(given.first, given.first + given.schedules)
        lanes = [
            (given.codims, data, lane if isolated else None, seeds[lane :: given.lanes])
            for lane in range(given.lanes)
        ]
        tally = sum(pool.starmap(run_lane, lanes, 1), collections.Counter())
    failures = tally.pop("failures", 0)
    print(f"{given.schedules} schedules, {failures} failed; faults during a job: {dict(tally)}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
