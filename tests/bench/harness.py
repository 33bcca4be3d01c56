"""What every benchmark uses: running and timing programs, and rows of the table."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent


class WrongAnswerError(Exception):
    pass


def check(condition, message):
    if not condition:
        raise WrongAnswerError(message)


def quoted(path):
    return "'" + str(path).replace("'", "''") + "'"


def timed(command, stdout=subprocess.PIPE):
    """The seconds that a command of CoDIMS takes, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    check(done.returncode == 0, f"codims failed: {done.stderr.strip()}")
    return seconds, done.stdout


@dataclass
class Row:
    """A figure and its target. `answer` says what was checked of the output."""

    what: str
    ours: str
    against: str
    figure: float
    unit: str
    answer: str
    at_least: float | None = None
    at_most: float | None = None
    is_speedup: bool = False

    def met(self):
        if self.at_least is not None:
            return self.figure >= self.at_least
        return self.at_most is None or self.figure <= self.at_most

    def shown(self):
        """Three digits, and no exponent for the thousands."""
        return f"{float(f'{self.figure:.3g}'):,g}{self.unit}"

    def cells(self):
        figure, target, verdict = self.shown(), "", ""
        for sign, bound in ((">=", self.at_least), ("<=", self.at_most)):
            if bound is not None:
                target, verdict = f"{sign} {bound:g}{self.unit}", "met" if self.met() else "MISSED"
        return [self.what, self.ours, self.against, figure, target, verdict, self.answer]


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str | None


@dataclass
class Bench:
    codims: Path
    duckdb_python: Path
    workloads: Path
    scratch: Path
    threads: int
    repeats: int
    quick: bool
    peer_repeats: int
    pyvista_python: str = sys.executable  # one that can import the built package

    def command(self, *arguments):
        return [str(part) for part in (self.codims, *arguments, "--threads", self.threads)]

    def run(self, *arguments, stdout=subprocess.PIPE):
        """GNU time starts the process, since a child inherits its parent's peak memory."""
        report = self.scratch / "peak"
        command = ["time", "-f", "%M", "-o", report, *self.command(*arguments)]
        seconds, output = timed(command, stdout)
        return Run(seconds, int(report.read_text()) * 1024 / 1e6, output)

    def best(self, *arguments, **options):
        """The shortest time and the largest memory of several runs."""
        runs = [self.run(*arguments, **options) for _ in range(self.repeats)]
        return Run(min(r.seconds for r in runs), max(r.megabytes for r in runs), runs[-1].output)

    def in_turns(self, *jobs):
        """The least seconds that each job returns. They take turns, as a machine's speed drifts."""
        rounds = [[job() for job in jobs] for _ in range(self.repeats)]
        return [min(seconds) for seconds in zip(*rounds, strict=True)]

    def best_of_short(self, *arguments, output):
        """Seconds, without the milliseconds of GNU time and of dropping an earlier output."""
        seconds = []
        for _ in range(self.repeats):
            output.unlink(missing_ok=True)
            seconds.append(timed(self.command(*arguments, "-o", output))[0])
        return min(seconds)

    def script(self, name, *arguments, python=sys.executable):
        """Runs a script of this folder, and returns the JSON on its last line, if any."""
        command = [str(part) for part in (python, HERE / name, *arguments)]
        lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        return json.loads(lines.splitlines()[-1]) if lines else None

    def faster_peer(self, script, peers, seconds_of, *arguments):
        """The best time of any run of any peer, and that peer's name."""
        reports = [
            self.script(script, *arguments, "--peer", peer, "--threads", self.threads)
            for peer in peers
            for _ in range(self.peer_repeats)
        ]
        best = min(reports, key=seconds_of)
        return seconds_of(best), f"{best['peer']} {best['version']}"

    def workload(self, generator, name, quick_options, variant=None):
        """A variant is the name of a folder, and then more options of the generator."""
        label, *options = variant or [name]
        folder = self.workloads / (f"{label}-quick" if self.quick else label)
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            self.script(generator, name, draft, *options, *(quick_options if self.quick else ()))
            draft.rename(folder)
        return folder


def speedup(what, ours, peer, answer, at_least):
    seconds, name = peer
    against = f"{seconds:.3g} s, {name}"
    return Row(
        what, f"{ours:.3g} s", against, seconds / ours, "x", answer, at_least, is_speedup=True
    )


def peak_memory(what, run, answer, at_most):
    return Row(what, f"{run.seconds:.3g} s", "", run.megabytes, " MB", answer, at_most=at_most)
