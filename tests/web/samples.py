"""Small data sets with known answers, and the program under test."""

import math
import os
import subprocess
import sys
import unittest
from array import array
from itertools import product

from viewer import environment_with

CODIMS = os.environ["CODIMS"]


def codims(*arguments, home, folder=None):
    command = [CODIMS, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=environment_with(home)
    )
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def run_tests():
    """Ends with the line that `./run test` adds up."""
    result = unittest.main(exit=False).result
    failed = len(result.failures) + len(result.errors)
    passed = result.testsRun - failed - len(result.skipped)
    print(f"[unittest] test cases: {result.testsRun} | {passed} passed | {failed} failed")
    sys.exit(not result.wasSuccessful())


def write_blobs(path, side=32, shift=0):
    """A large ball and a small one beside it, so that no two sides look alike."""

    def value(z, y, x):
        point = (x / side, y / side, z / side)
        large = math.dist(point, (0.4 + shift, 0.5, 0.45)) / 0.22
        small = math.dist(point, (0.75, 0.35, 0.7)) / 0.12
        return math.exp(-(large**2)) + 0.8 * math.exp(-(small**2))

    header = f"NRRD0004\ntype: float\ndimension: 3\nsizes: {side} {side} {side}\n"
    header += "endian: little\nencoding: raw\n\n"
    values = array("f", (value(*index) for index in product(range(side), repeat=3)))
    path.write_bytes(header.encode() + values.tobytes())
    return path


def write_rotation(path, scalar_name="height"):
    """Turns about z once in 2 pi, within the cube from -1 to 1."""
    points = [(x, y, z) for z, y, x in product((-1, -0.5, 0, 0.5, 1), repeat=3)]
    velocities = " ".join(f"{-y} {x} 0" for x, y, _ in points)
    heights = " ".join(str(z) for *_, z in points)
    path.write_text(f"""<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian">
<ImageData WholeExtent="0 4 0 4 0 4" Origin="-1 -1 -1" Spacing="0.5 0.5 0.5">
<Piece Extent="0 4 0 4 0 4"><PointData>
<DataArray type="Float32" Name="velocity" NumberOfComponents="3" format="ascii">
{velocities}</DataArray>
<DataArray type="Float32" Name="{scalar_name}" format="ascii">{heights}</DataArray>
</PointData></Piece></ImageData></VTKFile>""")
    return path
