"""The inputs of the chaos and load tests, and the answers that one process gives for them."""

import math
import random
import struct
import subprocess
import zlib
from array import array
from itertools import product

from lab import require

SIDE = 64
FILTER_UP = 2
VIEW = """<visSpec version="1">
  <viewing_parameters><viewport_transform width="200" height="200"/></viewing_parameters>
  <raycasting step="0.5">
    <scale min="0" max="1"/>
    <interval_range from="0.2" to="1" opacity="0" opacity_to="0.05"/>
  </raycasting>
</visSpec>
"""


def write_volume(path, chance):
    axis = [i / SIDE - 0.5 for i in range(SIDE)]
    points = product(axis, repeat=3)
    values = array("f", (1 - 2 * math.hypot(*p) + chance.random() / 9 for p in points)).tobytes()
    header = f"NRRD0004\ntype: float\ndimension: 3\nsizes: {SIDE} {SIDE} {SIDE}\n"
    path.write_bytes(f"{header}endian: little\nencoding: raw\n\n".encode() + values)
    return values


def write_flow(path):
    """A rising vortex, which some particles leave."""
    axis = [i / 8 - 1 for i in range(17)]
    vectors = " ".join(f"{-y} {x} {0.1 * x * x}" for _, y, x in product(axis, repeat=3))
    path.write_text(
        '<VTKFile type="ImageData">'
        '<ImageData WholeExtent="0 16 0 16 0 16" Origin="-1 -1 -1" Spacing=".125 .125 .125">'
        '<Piece Extent="0 16 0 16 0 16"><PointData>'
        f'<DataArray Name="U" type="Float32" NumberOfComponents="3" format="ascii">{vectors}'
        "</DataArray></PointData></Piece></ImageData></VTKFile>"
    )


def read_png(path):
    """The samples of an 8-bit RGB picture."""
    data, at, packed = path.read_bytes(), 8, b""
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    lines, stride = zlib.decompress(packed), 3 * struct.unpack_from(">I", data, 16)[0]
    rows = [bytes(stride)]
    for start in range(0, len(lines), stride + 1):
        require(lines[start] == FILTER_UP, "the picture has a filter that this test cannot undo")
        line = lines[start + 1 : start + 1 + stride]
        rows.append(bytes((a + b) % 256 for a, b in zip(line, rows[-1], strict=True)))
    return b"".join(rows[1:])


class Workload:
    def __init__(self, codims, folder):
        chance = random.Random(1)
        self.codims, self.folder = codims, folder
        self.volume, self.view = folder / "ball.nrrd", folder / "view.xml"
        self.values = write_volume(self.volume, chance)
        self.view.write_text(VIEW)
        write_flow(folder / "flow.vti")
        seeds = (",".join(str(chance.uniform(-0.8, 0.8)) for _ in "xyz") for _ in range(6000))
        (folder / "seeds.csv").write_text("x,y,z\n" + "\n".join(seeds))
        self.trace = ["trace", folder / "flow.vti", "--seeds", folder / "seeds.csv", "--ends"]
        self.trace += ["--dt", "0.01", "--steps", "1000"]
        self.ends = sorted(self.alone(*self.trace).splitlines())
        self.alone("render", self.volume, self.view, "-o", folder / "ball.png")
        self.pixels = read_png(folder / "ball.png")

    def alone(self, *arguments):
        environment = {"CODIMS_HOME": str(self.folder / "home")}
        command = [self.codims, *arguments]
        return subprocess.run(command, env=environment, check=True, capture_output=True).stdout

    def check_ends(self, path):
        require(sorted(path.read_bytes().splitlines()) == self.ends, "the end points are wrong")

    def check_picture(self, path):
        worst = max(abs(a - b) for a, b in zip(read_png(path), self.pixels, strict=True))
        require(worst <= 2, f"the picture is off by {worst} levels")

    def check_values(self, path):
        require(path.read_bytes() == self.values, "the downloaded values are wrong")
