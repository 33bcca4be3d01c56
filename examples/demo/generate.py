"""Write the demo's data: python3 generate.py FOLDER.

vortex.pvd  a stirred round tank, as tetrahedra with nine snapshots of velocity
seeds.csv   particles on a ring in that tank
knot.nrrd   a volume whose level sets are tubes around a trefoil knot
"""

import argparse
import math
from array import array
from itertools import accumulate, permutations, product
from pathlib import Path

Point = tuple[float, float, float]

MESH_SIDE = 29
SNAPSHOTS = 9
SEEDS = 400
VOLUME_SIDE = 128
VTK_TETRAHEDRON = 10


def evenly(low: float, high: float, count: int) -> list[float]:
    return [low + (high - low) * i / (count - 1) for i in range(count)]


def tank_points() -> list[Point]:
    """A cube's lattice bent into a cylinder of radius 1 and height 2."""
    axis = evenly(-1, 1, MESH_SIDE)
    return [
        (x * math.sqrt(1 - y * y / 2), y * math.sqrt(1 - x * x / 2), z + 1)
        for z, y, x in product(axis, repeat=3)
    ]


def tank_tetrahedra() -> list[int]:
    """Six to a cube of the lattice, one for each way along the edges to the far corner."""
    strides = (1, MESH_SIDE, MESH_SIDE**2)
    corners = []
    for k, j, i in product(range(MESH_SIDE - 1), repeat=3):
        first = i + MESH_SIDE * (j + MESH_SIDE * k)
        for way in permutations(strides):
            a, b, c, d = accumulate(way, initial=first)
            right_handed = strides.index(way[1]) == (strides.index(way[0]) + 1) % 3
            corners += [a, b, c, d] if right_handed else [a, c, b, d]
    return corners


def velocity(point: Point, time: float) -> Point:
    """A vortex ring that pulses while the whole tank swirls. Nothing flows through the walls."""
    x, y, z = point
    squared_radius, angle = x * x + y * y, math.pi * z / 2
    ring = 0.8 + 0.4 * math.sin(math.pi * time / 2)
    outward = -ring * (1 - squared_radius) * math.cos(angle) * math.pi / 2
    upward = ring * (2 - 4 * squared_radius) * math.sin(angle)
    swirl = (1 - squared_radius) * (1.5 + math.cos(math.pi * time / 4) * (z - 1))
    return (outward * x - swirl * y, outward * y + swirl * x, upward)


def write_vtu(path: Path, points: list[Point], corners: list[int], vectors: list[Point]) -> None:
    appended = bytearray()

    def element(name: str, kind: str, values: bytes, components: int = 1) -> str:
        offset = len(appended)
        appended.extend(len(values).to_bytes(4, "little") + values)
        return (
            f'<DataArray Name="{name}" type="{kind}" NumberOfComponents="{components}"'
            f' format="appended" offset="{offset}"/>'
        )

    def triples(name: str, rows: list[Point]) -> str:
        return element(name, "Float32", array("f", [v for row in rows for v in row]).tobytes(), 3)

    cells = len(corners) // 4
    head = f"""<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian">
<UnstructuredGrid><Piece NumberOfPoints="{len(points)}" NumberOfCells="{cells}">
<PointData Vectors="velocity">{triples("velocity", vectors)}</PointData>
<Points>{triples("Points", points)}</Points>
<Cells>
{element("connectivity", "Int32", array("i", corners).tobytes())}
{element("offsets", "Int32", array("i", range(4, 4 * cells + 1, 4)).tobytes())}
{element("types", "UInt8", bytes([VTK_TETRAHEDRON]) * cells)}
</Cells>
</Piece></UnstructuredGrid>
<AppendedData encoding="raw">
_"""
    path.write_bytes(head.encode() + appended + b"\n</AppendedData>\n</VTKFile>\n")


def write_flow(folder: Path) -> None:
    points, corners = tank_points(), tank_tetrahedra()
    entries = ""
    for time in range(SNAPSHOTS):
        name = f"vortex_{time}.vtu"
        write_vtu(folder / name, points, corners, [velocity(point, time) for point in points])
        entries += f'<DataSet timestep="{time}" file="{name}"/>\n'
    (folder / "vortex.pvd").write_text(
        f'<VTKFile type="Collection">\n<Collection>\n{entries}</Collection>\n</VTKFile>\n'
    )


def write_seeds(folder: Path) -> None:
    rows = ["part_id,x,y,z"]
    for i in range(SEEDS):
        radius, angle = 0.25 + 0.1 * (i % 4), 2 * math.pi * i / SEEDS
        rows.append(f"{i},{radius * math.cos(angle):.6f},{radius * math.sin(angle):.6f},1")
    (folder / "seeds.csv").write_text("\n".join(rows) + "\n")


def knot_density(x: float, y: float, z: float) -> float:
    """1 on the knot, where Milnor's polynomial on the three-sphere is zero, and less around it."""
    squared_radius = x * x + y * y + z * z
    u = complex(2 * x, 2 * y) / (1 + squared_radius)
    v = complex(2 * z, squared_radius - 1) / (1 + squared_radius)
    return math.exp(-abs(0.4 * u * u * u + v * v) * (1 + squared_radius) * 2.5)


def write_volume(folder: Path) -> None:
    axis = evenly(-2.2, 2.2, VOLUME_SIDE)
    heights = axis[VOLUME_SIDE // 4 : -VOLUME_SIDE // 4]
    values = array("f", (knot_density(x, y, z) for z, y, x in product(heights, axis, axis)))
    header = (
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {len(axis)} {len(axis)} {len(heights)}\n"
        "spacings: 1 1 1\nendian: little\nencoding: raw\n\n"
    )
    (folder / "knot.nrrd").write_bytes(header.encode() + values.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the demo's flow, seeds and volume.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write_flow(folder)
    write_seeds(folder)
    write_volume(folder)


if __name__ == "__main__":
    main()
