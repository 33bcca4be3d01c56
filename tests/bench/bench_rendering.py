"""Volume rendering and isosurfaces: the answers against references, and speed against peers."""

import json
import os
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from bench_grid import two_nodes
from harness import Bench, Row, check, quoted, speedup
from volumes import View

SPEEDUPS = {"supernova": 10, "fog": 10, "ct": 8}
ORBIT_FRAMES = 12
CHECKED_FRAME = 5
PAPER_STEPS = 3
PAPER_SECONDS = 7.9


def reference_psnr(bench: Bench, folder: Path, picture: Path) -> str:
    psnr = bench.script("reference_render.py", folder, "--compare", picture)["psnr_db"]
    check(psnr >= 55, f"{picture.name} is only {psnr} dB from the reference")
    return f"{psnr:.1f} dB"


class Scene:
    def __init__(self, bench: Bench, name: str) -> None:
        self.bench, self.name = bench, name
        self.folder = bench.workload("volumes.py", name, ["--size", 48])
        self.render = ["render", self.folder / "volume.nhdr", self.folder / "view.xml"]

    def first_picture(self) -> tuple[float, str]:
        picture = self.bench.scratch / f"{self.name}.png"
        seconds = self.bench.best(*self.render, "-o", picture).seconds
        return seconds, reference_psnr(self.bench, self.folder, picture)

    def orbit_seconds(self, threads: int, **variables: str) -> float:
        """The whole process's seconds for each frame."""
        orbit = ["--orbit", ORBIT_FRAMES, "-o", self.bench.scratch / "turn_{frame}.png"]
        with mock.patch.dict(os.environ, variables):
            run = replace(self.bench, threads=threads).run(*self.render, *orbit)
        return run.seconds / ORBIT_FRAMES

    def orbit(self) -> tuple[float, str]:
        (seconds,) = self.bench.in_turns(partial(self.orbit_seconds, self.bench.threads))
        return seconds, self.check_orbit()

    def check_orbit(self) -> str:
        """Of the one that ran last."""
        view = View(self.folder)
        turn = Rotation.from_rotvec(2 * np.pi * CHECKED_FRAME / ORBIT_FRAMES * view.up)
        position = view.look_at + turn.apply(view.position - view.look_at)
        tree = ET.parse(self.folder / "view.xml")
        next(tree.iter("camera")).set("position", " ".join(map(str, position)))
        with TemporaryDirectory(dir=self.bench.scratch) as turned:
            tree.write(Path(turned, "view.xml"))
            for name in ("volume.nhdr", "volume.raw"):
                Path(turned, name).symlink_to((self.folder / name).resolve())
            picture = self.bench.scratch / f"turn_{CHECKED_FRAME}.png"
            return reference_psnr(self.bench, Path(turned), picture)


def against_peers(name: str, bench: Bench) -> Iterator[Row]:
    scene = Scene(bench, name)
    reports = [
        bench.script(
            "peer_render.py",
            scene.folder,
            "--frames",
            1,
            "--peer",
            peer,
            "--threads",
            bench.threads,
        )
        for peer in ("vtk", "ospray")
        for _ in range(bench.peer_repeats)
    ]
    for what, (seconds, answer), parts in (
        ("to first picture", scene.first_picture(), ("load_s", "setup_s", "frame_s")),
        ("a frame of an orbit", scene.orbit(), ("frame_s",)),
    ):
        peer = min(
            (sum(report[part] for part in parts), f"{report['peer']} {report['version']}")
            for report in reports
        )
        yield speedup(f"{name}, {what}", seconds, peer, answer, SPEEDUPS[name])


def held_to_avx2(bench: Bench) -> Iterator[Row]:
    for name in SPEEDUPS:
        scene = Scene(bench, name)
        orbit = partial(scene.orbit_seconds, bench.threads)
        widest, seconds = bench.in_turns(orbit, partial(orbit, CODIMS_SIMD="avx2"))
        answer = scene.check_orbit()
        times = (f"{seconds:.3g} s", f"{widest:.3g} s, the widest")
        yield Row(f"{name}, a frame with AVX2", *times, seconds / widest, "x", answer, at_most=1.6)


def two_threads(bench: Bench) -> Iterator[Row]:
    for name in SPEEDUPS:
        scene = Scene(bench, name)
        one, two = bench.in_turns(partial(scene.orbit_seconds, 1), partial(scene.orbit_seconds, 2))
        answer = scene.check_orbit()
        yield speedup(f"{name}, a frame on two threads", two, (one, "one thread"), answer, 1.85)


def isosurfaces(bench: Bench) -> Iterator[Row]:
    surface, profile = bench.scratch / "surface.ply", bench.scratch / "profile.json"
    for name in SPEEDUPS:
        folder = Scene(bench, name).folder
        volume = folder / "volume.nhdr"
        peers = [
            bench.script("peer_isosurface.py", folder, "--threads", bench.threads, "-o", surface)
            for _ in range(bench.repeats)
        ]
        peer, value = f"{peers[0]['peer']} {peers[0]['version']}", peers[0]["value"]
        query = f"SELECT sum({{}}(isosurface(block, {value}))) FROM blocks({quoted(volume)});"
        area = float(bench.run("query", query.format("surface_area")).output.split()[-1])
        error = abs(area / peers[0]["area"] - 1)
        check(error < 0.01, f"the area is {error:.2%} from that of Flying Edges")
        answer = f"area within {error:.3%}"

        # Like the peer's, these repeats find the volume in memory.
        bench.run("query", query.format("triangle_count") * 3 * bench.repeats, "--profile", profile)
        ours = min(one["seconds"] for one in json.loads(profile.read_text())["statements"])
        theirs = min(one["seconds"] for one in peers)
        yield speedup(f"{name}, isosurface", ours, (theirs, peer), answer, 2)

        ours = bench.best("isosurface", volume, "--value", value, "-o", surface).seconds
        theirs = min(one["load_s"] + one["seconds"] + one["write_s"] for one in peers)
        yield speedup(f"{name}, isosurface from file to file", ours, (theirs, peer), answer, 1.5)
    surface.unlink()


def write_steps(source: Path, folder: Path) -> None:
    """The first step is the workload's own volume, and each later one is a little stronger."""
    values = np.memmap(source / "volume.raw", "<f4", "r")
    header = (source / "volume.nhdr").read_text()
    for step in range(PAPER_STEPS):
        with (folder / f"step_{step}.raw").open("wb") as raw:
            for part in np.array_split(values, 256):
                (part * np.float32(1.03**step)).tofile(raw)
        (folder / f"step_{step}.nhdr").write_text(header.replace("volume.raw", f"step_{step}.raw"))
    os.sync()


def paper_case(bench: Bench) -> Iterator[Row]:
    source = bench.workload("volumes.py", "supernova", ["--size", 48], ["paper", "--size", 864])
    with TemporaryDirectory(dir=bench.scratch) as name, two_nodes(bench) as grid:
        folder = Path(name)
        write_steps(source, folder)
        series, exnode = folder / "step_*.nhdr", folder / "series.xnd"
        grid.run("upload", series, "--blocks", 64, "--replicas", 1, "-o", exnode)
        view = [source / "view.xml", "-o", folder / "{frame}.png"]
        local = ["render", series, *view, "--blocks", 64]
        fetched = ["query", "SET distribute = false; " + render_sql(exnode, view[0]), *view[1:]]
        first: list[np.ndarray] = []
        for where, arguments in (
            ("locally", local),
            ("locally, in 1G", [*local, "--memory", "1G"]),
            ("on two depots", ["render", exnode, *view]),
            ("fetched from depots, in 1G", [*fetched, "--memory", "1G"]),
        ):
            seconds = bench.run(*arguments).seconds / PAPER_STEPS
            pictures = [
                np.asarray(Image.open(folder / f"{step}.png"), int) for step in range(PAPER_STEPS)
            ]
            if first:
                levels = np.abs(np.subtract(first, pictures)).max()
                check(levels <= 2, f"the pictures differ by {levels} levels {where}")
                answer = f"within {levels} of 255 levels"
            else:
                first, answer = pictures, reference_psnr(bench, source, folder / "0.png")
            times = (f"{seconds:.3g} s", "the paper's 100 depots")
            yield Row(
                f"paper, a frame {where}", *times, seconds, " s", answer, at_most=PAPER_SECONDS
            )


def render_sql(volume: Path, view: Path) -> str:
    return (
        f"SELECT frame, composite(raycast(block, visspec({quoted(view)}))) "
        f"FROM blocks({quoted(volume)}) GROUP BY time, frame"
    )


BENCHMARKS = {
    **{name: partial(against_peers, name) for name in SPEEDUPS},
    "rendering-avx2": held_to_avx2,
    "rendering-threads": two_threads,
    "isosurfaces": isosurfaces,
    "paper": paper_case,
}
