"""Write and read the synthetic rendering workloads.

    python volumes.py NAME OUTDIR [--size N] [--seed N]

A workload is a directory holding volume.nhdr, volume.raw (x varies fastest) and
view.xml. Every size samples the same object, and opacities are rescaled with the
size so that the picture stays the same. A seed fixes the volume up to float32
rounding in the matrix products. Memory use is a few z slices.
"""

import argparse
import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DEFAULT_SIZE = 432
NRRD_TYPES = {"float": "<f4", "uint8": "u1"}


class Noise:
    """Smooth fractal noise of about unit variance, evaluated one z slice at a time."""

    def __init__(self, rng: np.random.Generator, size: int, *cells: int) -> None:
        gains = np.array(cells) ** -0.9
        gains *= 3 / np.linalg.norm(gains)
        self.octaves = []
        for count, gain in zip(cells, gains, strict=True):
            lattice = rng.normal(0, gain, (count + 3,) * 3).astype(np.float32)
            d = np.abs(np.linspace(1, count + 1, size)[:, None] - np.arange(count + 3))
            spline = ((2 - d).clip(0) ** 3 - 4 * (1 - d).clip(0) ** 3) / 6
            self.octaves.append((lattice, spline.astype(np.float32)))

    def __call__(self, k: int) -> Array:
        left = np.hstack([w @ np.tensordot(w[k], g, 1) for g, w in self.octaves])
        return left @ np.vstack([w.T for _, w in self.octaves])


def planes(size: int) -> Iterator[tuple[int, Array, Array, float]]:
    """Yield each slice's index and its x, y, z coordinates within [-1, 1]."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    for k, z in enumerate(axis):
        yield k, axis[None, :], axis[:, None], float(z)


def inside(distance: Array, width: float) -> Array:
    """Go smoothly from 1 to 0 as a signed distance goes from -width to width."""
    t = (0.5 - distance * (0.5 / width)).clip(0, 1)
    return t * t * (3 - 2 * t)


def supernova(size: int, rng: np.random.Generator) -> Iterator[Array]:
    """A rippled shock front around turbulent plumes and a hot core."""
    ripple, plume = Noise(rng, size, 4, 9, 20), Noise(rng, size, 9, 19, 41, 83)
    for k, x, y, z in planes(size):
        r, n = np.sqrt(x * x + (y * y + z * z)), plume(k)
        shock = 0.3 * inside(r - 0.86 + 0.035 * ripple(k), 0.07)
        ejecta = 0.45 * inside(r - 0.47 - 0.12 * n, 0.2)
        yield 0.02 + 0.003 * n + shock + ejecta + 0.2 * inside(r - 0.2, 0.15)


def fog(size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Turbulence that fills the whole box."""
    noise = Noise(rng, size, 3, 7, 17, 37, 79)
    for k in range(size):
        yield 0.5 + 0.5 * np.tanh(0.7 * noise(k))


def ct(size: int, rng: np.random.Generator) -> Iterator[Array]:
    """Soft tissue around a perforated bone shell and a porous core, with noise."""
    bumps, holes = Noise(rng, size, 5, 13, 47), Noise(rng, size, 8, 21)
    pores = Noise(rng, size, 30, 61)
    for k, x, y, z in planes(size):
        r = np.sqrt(1.3 * x * x + (1.1 * y * y + z * z)) + 0.015 * bumps(k)
        shell = np.maximum(np.abs(r - 0.8) - 0.035, 0.05 * (holes(k) - 0.3))
        core = np.maximum(r - 0.55, 0.02 * pores(k))
        value = 10 + 70 * inside(r - 0.92, 0.012)
        value += 140 * inside(np.minimum(shell, core), 0.012)
        value += rng.standard_normal(value.shape, np.float32)
        yield np.rint(value).clip(0, 255)


@dataclass(frozen=True)
class Recipe:
    slices: Callable[[int, np.random.Generator], Iterator[Array]]
    nrrd_type: str
    lit: bool
    colors: dict[float, str]
    bands: list[dict[float, float]]  # value -> opacity at DEFAULT_SIZE


RECIPES = {
    "supernova": Recipe(
        supernova,
        "float",
        lit=True,
        colors={0: "0.1 0.2 1", 0.25: "0.3 0.8 1", 0.45: "0.9 0.15 0.2"}
        | {0.65: "1 0.65 0.1", 1: "1 1 0.9"},
        bands=[
            {0.12: 0, 0.17: 0.04, 0.22: 0},
            {0.45: 0, 0.55: 0.015, 0.7: 0.03, 1: 0.1},
        ],
    ),
    "fog": Recipe(
        fog,
        "float",
        lit=False,
        colors={0: "0 0.2 1", 0.4: "0.1 0.8 0.8", 0.6: "1 0.9 0.2", 1: "1 0.1 0"},
        bands=[{0: 0.002, 0.5: 0.001, 1: 0.008}],
    ),
    "ct": Recipe(
        ct,
        "uint8",
        lit=True,
        colors={0: "0.9 0.4 0.3", 80: "0.9 0.4 0.3", 140: "1 0.95 0.85"},
        bands=[{30: 0, 45: 0.08, 60: 0}, {120: 0, 170: 0.9, 255: 0.9}],
    ),
}


def view_xml(recipe: Recipe, size: int) -> str:
    def add(parent: ET.Element, tag: str, **attributes: object) -> ET.Element:
        text = {key.rstrip("_"): str(value) for key, value in attributes.items()}
        return ET.SubElement(parent, tag, text)

    def point(offset: Iterable[float]) -> str:
        return " ".join(f"{(size - 1) * (0.5 + v):.7g}" for v in offset)

    root = ET.Element("visSpec", version="1")
    viewing = add(root, "viewing_parameters")
    if recipe.lit:
        lamp = add(viewing, "lighting", ambient=0.3, diffuse=0.7, specular=0, shininess=20)
        add(lamp, "light", direction="0.3 -0.7 0.65", intensity=1)
    port = add(viewing, "viewport_transform", width=800, height=800, background="0 0 0")
    eye, centre = point((1.1, -1.6, 0.8)), point((0, 0, 0))
    add(port, "camera", position=eye, look_at=centre, up="0 0 1", fov=30)
    casting = add(root, "raycasting", step=0.5)
    add(casting, "scale", min=0, max=255 if recipe.nrrd_type == "uint8" else 1)
    scheme = add(casting, "color_scheme")
    for value, rgb in recipe.colors.items():
        add(scheme, "stop", value=value, rgb=rgb)
    for band in recipe.bands:
        for lo, hi in pairwise(band):
            a, b = (f"{1 - (1 - band[v]) ** (DEFAULT_SIZE / size):.6g}" for v in (lo, hi))
            add(casting, "interval_range", from_=lo, to=hi, opacity=a, opacity_to=b)
    ET.indent(root)
    return ET.tostring(root, encoding="unicode") + "\n"


def write_workload(recipe: Recipe, directory: Path, size: int, seed: int) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "volume.raw").open("wb") as raw:
        for plane in recipe.slices(size, np.random.default_rng(seed)):
            plane.astype(NRRD_TYPES[recipe.nrrd_type]).tofile(raw)
    (directory / "volume.nhdr").write_text(
        f"NRRD0004\ntype: {recipe.nrrd_type}\ndimension: 3\n"
        f"sizes: {size} {size} {size}\nspacings: 1 1 1\ncenters: node node node\n"
        "endian: little\nencoding: raw\ndata file: volume.raw\n"
    )
    (directory / "view.xml").write_text(view_xml(recipe, size))


def numbers(text: str) -> Array:
    return np.array(text.split(), dtype=np.float64)


def unit(v: Array) -> Array:
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


@dataclass(frozen=True)
class Volume:
    """Samples indexed [z, y, x]; sample (i, j, k) lies at (i, j, k) * spacing."""

    data: Array
    spacing: Array


def read_volume(directory: Path) -> Volume:
    """Read a raw little-endian volume with a detached header into memory."""
    lines = (directory / "volume.nhdr").read_text().splitlines()
    header = dict(line.split(": ", 1) for line in lines if ": " in line)
    shape = [int(n) for n in reversed(header["sizes"].split())]
    data = np.fromfile(directory / header["data file"], NRRD_TYPES[header["type"]])
    return Volume(data.reshape(shape), numbers(header.get("spacings", "1 1 1")))


class View:
    """The contents of a workload's view.xml."""

    def __init__(self, directory: Path) -> None:
        root = ET.parse(directory / "view.xml").getroot()

        def every(tag: str) -> list[dict[str, str]]:
            return [element.attrib for element in root.iter(tag)]

        port, camera = every("viewport_transform")[0], every("camera")[0]
        self.width, self.height = int(port["width"]), int(port["height"])
        self.background = numbers(port["background"])
        self.position = numbers(camera["position"])
        self.look_at, self.up = numbers(camera["look_at"]), numbers(camera["up"])
        self.fov = float(camera["fov"])
        self.step = float(every("raycasting")[0]["step"])
        self.scale = [float(every("scale")[0][end]) for end in ("min", "max")]
        self.lit = bool(every("lighting"))
        lighting = every("lighting")[0] if self.lit else {"ambient": "1", "diffuse": "0"}
        if float(lighting.get("specular", 0)):
            raise ValueError("specular lighting is not supported by the benchmarks")
        self.ambient, self.diffuse = (float(lighting[k]) for k in ("ambient", "diffuse"))
        self.lights = [
            (unit(numbers(light["direction"])), float(light["intensity"]))
            for light in every("light")
        ]
        self.stop_values = [float(stop["value"]) for stop in every("stop")]
        self.stop_colors = np.array([numbers(stop["rgb"]) for stop in every("stop")])
        self.intervals = [
            [float(i[k]) for k in ("from", "to", "opacity")]
            + [float(i.get("opacity_to", i["opacity"]))]
            for i in every("interval_range")
        ]

    def color(self, values: Array) -> Array:
        channels = [np.interp(values, self.stop_values, c) for c in self.stop_colors.T]
        return np.stack(channels, axis=-1)

    def opacity(self, values: Array) -> Array:
        """Opacity of a path as long as the smallest voxel spacing."""
        result = np.zeros_like(values)
        for lo, hi, first, last in self.intervals:
            within = (lo <= values) & (values < hi)
            result[within] = np.interp(values[within], (lo, hi), (first, last))
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a synthetic workload.")
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if args.size < 2:
        parser.error("--size must be at least 2")
    write_workload(RECIPES[args.name], args.outdir, args.size, args.seed)


if __name__ == "__main__":
    main()
