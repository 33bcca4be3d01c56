"""Write a deterministic particle-tracing workload (needs NumPy and SciPy).

    python flows.py NAME OUTDIR [--seed N] [--cells N] [--particles N] [--steps N] [--shuffle]

OUTDIR receives the mesh as VTK XML, seeds.csv and workload.json; `rotation` and
`polyhedra` also get exact.csv, their analytic end points. The domain is the unit cube.
Velocity is a point field, linear in time between the snapshots of a .pvd.
"""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay, Voronoi

Array = NDArray[Any]

FIELD = "velocity"
STEPS = 500
SNAPSHOTS = 11
CELLS_PER_STEP = 0.4  # mean step length over the cube root of the mean cell volume
SPIN, DRIFT = 2 * np.pi, 0.25  # `rotation`: about and along the line x = y = 0.5
TETRA, HEXAHEDRON, WEDGE, POLYHEDRON = 10, 12, 13, 42
DEFAULTS = {  # name: (cells, particles)
    "steady-tets": (1_000_000, 100_000),
    "unsteady-tets": (1_000_000, 100_000),
    "steady-grid": (127**3, 100_000),
    "steady-hexes": (1_000_000, 100_000),
    "rotation": (20_000, 1_000),
    "polyhedra": (100_000, 100_000),
}
SPINNING = ("rotation", "polyhedra")


class Mesh(NamedTuple):
    points: Array
    blocks: dict[int, Array]  # VTK cell type: one row of point ids per cell


def swirl(points: Array, phase: float = 0.0) -> Array:
    """Divergence-free, tangent to every wall, and periodic in `phase` with period 1."""
    velocity = np.zeros(points.shape)
    angle = np.pi * points.astype(np.float64)
    rolls = ((0, 1, 1, 1, 1.0), (1, 2, 2, 1, 0.5), (2, 0, 2, 3, 0.25))
    for n, (a, b, ka, kb, strength) in enumerate(rolls):
        p, q, r = ka * angle[:, a], kb * angle[:, b], angle[:, 3 - a - b]
        pulse = 1 + 0.5 * np.sin(2 * np.pi * (phase + n / 3))
        gain = strength * pulse * (1 + 0.3 * np.cos(r))
        velocity[:, a] += gain * kb * np.sin(p) * np.cos(q)
        velocity[:, b] -= gain * ka * np.cos(p) * np.sin(q)
    velocity[(points == 0) | (points == 1)] = 0
    return velocity.astype(np.float32)


def spin(points: Array) -> Array:
    x, y, _ = points.astype(np.float64).T - 0.5
    return np.column_stack([-SPIN * y, SPIN * x, np.full_like(x, DRIFT)])


def lattice(n: int) -> Array:
    """n^3 points filling the unit cube, x varying fastest."""
    return np.indices((n, n, n)).reshape(3, -1).T[:, ::-1] / (n - 1)


def graded_points(n: int, jitter: float, rng: np.random.Generator) -> Array:
    """A jittered lattice, three times finer at the walls than at the centre."""
    points = lattice(n)
    free = (points > 0) & (points < 1)
    points += free * rng.uniform(-jitter, jitter, points.shape) / (n - 1)
    points -= free * np.sin(2 * np.pi * points) / (4 * np.pi)
    return points.astype(np.float32)


def tet_mesh(cells: int, rng: np.random.Generator) -> Mesh:
    """Delaunay tetrahedra, slivers included, ordered by point id like a banded mesh."""
    points = graded_points(round((cells / 6.6) ** (1 / 3)) + 1, 0.4, rng)
    # Far points keep the coplanar wall points off the hull, where Qhull is very slow.
    far = 0.5 + 4 * np.vstack([np.eye(3), -np.eye(3)])
    tets = np.sort(Delaunay(np.vstack([points, far])).simplices, axis=1)
    tets = tets[tets[:, 3] < len(points)]
    tets = tets[np.lexsort(tets.T[::-1])]
    corners = points[tets].astype(np.float64)
    volume = np.linalg.det(corners[:, 1:] - corners[:, :1])
    tets[volume < 0] = tets[volume < 0][:, [0, 1, 3, 2]]
    if not volume.all() or abs(np.abs(volume).sum() / 6 - 1) > 1e-9:
        raise SystemExit("the tetrahedra do not tile the cube: try another --seed")
    return Mesh(points, {TETRA: tets})


def hex_mesh(cells: int, rng: np.random.Generator) -> Mesh:
    """Hexahedra with warped faces; every fifth vertical column is split into wedges."""
    n = round((cells / 1.2) ** (1 / 3)) + 1
    base = np.arange(n**3).reshape(n, n, n)[:-1, :-1, :-1].ravel()
    quad = np.array([0, 1, n + 1, n])
    hexes = base[:, None] + np.concatenate([quad, quad + n * n])
    split = (base % n + 2 * (base // n % n)) % 5 == 0
    wedges = hexes[split][:, [0, 1, 2, 4, 5, 6, 0, 2, 3, 4, 6, 7]].reshape(-1, 6)
    return Mesh(graded_points(n, 0.15, rng), {HEXAHEDRON: hexes[~split], WEDGE: wedges})


def write_polyhedra(path: Path, cells: int, rng: np.random.Generator) -> None:
    """Voronoi cells, of 15 faces on average, that cover the cube and a little more."""
    n = round(cells ** (1 / 3)) + 4
    sites = (lattice(n) * (n - 1) + rng.uniform(-0.4, 0.4, (n**3, 3)) - 2) / (n - 5)
    diagram = Voronoi(sites)
    inner = np.flatnonzero((np.abs(lattice(n) - 0.5) * (n - 1) < n / 2 - 2).all(axis=1))
    faces: dict[int, list[list[int]]] = {site: [] for site in inner.tolist()}
    corners = diagram.vertices[[ring[:3] for ring in diagram.ridge_vertices]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1])
    forward = (normals * np.diff(sites[diagram.ridge_points], axis=1)[:, 0]).sum(axis=1) > 0
    for pair, ring, outward in zip(
        diagram.ridge_points.tolist(), diagram.ridge_vertices, forward, strict=True
    ):
        for site, turn in zip(pair, (1, -1) if outward else (-1, 1), strict=True):
            if site in faces:
                faces[site].append(ring[::turn])
    used = sorted({i for rings in faces.values() for ring in rings for i in ring})
    number = {old: new for new, old in enumerate(used)}
    streams, ids = [], []
    for rings in faces.values():
        own = [[number[i] for i in ring] for ring in rings]
        streams.append([len(own), *(i for ring in own for i in (len(ring), *ring))])
        ids.append(sorted({i for ring in own for i in ring}))
    arrays = {"types": np.full(len(ids), POLYHEDRON, np.uint8)}
    for items, ends, lists in (("connectivity", "offsets", ids), ("faces", "faceoffsets", streams)):
        arrays[items] = np.concatenate(lists, dtype=np.int64)
        arrays[ends] = np.cumsum([len(one) for one in lists])
    write_cells(path, diagram.vertices[used], arrays, spin(diagram.vertices[used]))


def shuffled(mesh: Mesh, rng: np.random.Generator) -> Mesh:
    order = rng.permutation(len(mesh.points))
    new_id = np.argsort(order)
    blocks = {kind: rng.permutation(new_id[ids]) for kind, ids in mesh.blocks.items()}
    return Mesh(mesh.points[order], blocks)


def write_xml(
    path: Path, kind: str, attrs: str, piece: str, groups: dict[str, dict[str, Array]]
) -> None:
    """Write one VTK XML piece with raw appended arrays."""
    head = (
        f'<VTKFile type="{kind}" version="1.0" byte_order="LittleEndian"'
        f' header_type="UInt64">\n<{kind}{attrs}>\n<Piece {piece}>\n'
    )
    data = bytearray()
    for group, arrays in groups.items():
        head += f"<{group}>\n"
        for name, array in arrays.items():
            scalar = array.dtype.name.capitalize().replace("Uint", "UInt")
            head += (
                f'<DataArray type="{scalar}" Name="{name}" format="appended"'
                f' NumberOfComponents="{array[0].size}" offset="{len(data)}"/>\n'
            )
            data += array.nbytes.to_bytes(8, "little") + array.tobytes()
        head += f"</{group}>\n"
    head += f'</Piece>\n</{kind}>\n<AppendedData encoding="raw">\n_'
    path.write_bytes(head.encode() + data + b"\n</AppendedData>\n</VTKFile>\n")


def write_vtu(path: Path, mesh: Mesh, velocity: Array) -> None:
    blocks = mesh.blocks.values()
    counts = [len(ids) for ids in blocks]
    sizes = np.repeat([ids.shape[1] for ids in blocks], counts)
    cells = {
        "connectivity": np.concatenate([b.ravel() for b in blocks], dtype=np.int32),
        "offsets": np.cumsum(sizes, dtype=np.int32),
        "types": np.repeat(list(mesh.blocks), counts).astype(np.uint8),
    }
    write_cells(path, mesh.points, cells, velocity)


def write_cells(path: Path, points: Array, cells: dict[str, Array], velocity: Array) -> None:
    piece = f'NumberOfPoints="{len(points)}" NumberOfCells="{len(cells["types"])}"'
    groups = {"PointData": {FIELD: velocity}, "Points": {"Points": points}}
    write_xml(path, "UnstructuredGrid", "", piece, groups | {"Cells": cells})


def write_vti(path: Path, n: int, velocity: Array) -> None:
    extent, h = " ".join([f"0 {n - 1}"] * 3), 1 / (n - 1)
    attrs = f' WholeExtent="{extent}" Origin="0 0 0" Spacing="{h} {h} {h}"'
    groups = {"PointData": {FIELD: velocity}}
    write_xml(path, "ImageData", attrs, f'Extent="{extent}"', groups)


def write_pvd(path: Path, mesh: Mesh, duration: float) -> None:
    text = '<VTKFile type="Collection" version="0.1">\n<Collection>\n'
    for k in range(SNAPSHOTS):
        name, time = f"{path.stem}_{k:02}.vtu", duration * k / (SNAPSHOTS - 1)
        write_vtu(path.with_name(name), mesh, swirl(mesh.points, time / duration))
        text += f'<DataSet timestep="{time}" part="0" file="{name}"/>\n'
    path.write_text(text + "</Collection>\n</VTKFile>\n")


def write_particles(path: Path, positions: Array) -> None:
    rows = np.column_stack([np.arange(len(positions)), positions])
    np.savetxt(path, rows, "%d,%.17g,%.17g,%.17g", header="part_id,x,y,z", comments="")


def generate(
    name: str, out: Path, seed: int, cells: int, particles: int, steps: int, shuffle: bool
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    mesh_rng, seed_rng = (np.random.default_rng([seed, k]) for k in range(2))
    low, high = (0.2, 0.2, 0.05), (0.8, 0.8, 0.4)
    if name not in SPINNING:
        low, high = (0.02, 0.02, 0.02), (0.98, 0.98, 0.98)
    seeds = seed_rng.uniform(low, high, (particles, 3)).astype(np.float32).astype(float)
    write_particles(out / "seeds.csv", seeds)

    if name == "steady-grid":
        n = round(cells ** (1 / 3)) + 1
        cells = (n - 1) ** 3
    elif name != "polyhedra":
        mesh = (hex_mesh if name == "steady-hexes" else tet_mesh)(cells, mesh_rng)
        mesh = shuffled(mesh, mesh_rng) if shuffle else mesh
        cells = sum(len(ids) for ids in mesh.blocks.values())
    flow = spin if name in SPINNING else swirl
    speed = float(np.linalg.norm(flow(lattice(32)), axis=1).mean())
    # A dyadic dt keeps every step time exact in single precision too.
    dt = max(1, round(CELLS_PER_STEP / cells ** (1 / 3) / speed * 2**14)) / 2**14

    if name == "steady-grid":
        data = "flow.vti"
        write_vti(out / data, n, swirl(lattice(n)))
    elif name == "unsteady-tets":
        data = "flow.pvd"
        write_pvd(out / data, mesh, steps * dt)
    elif name == "polyhedra":
        data = "flow.vtu"
        write_polyhedra(out / data, cells, mesh_rng)
    else:
        data = "flow.vtu"
        write_vtu(out / data, mesh, flow(mesh.points))
    if name in SPINNING:
        x, y, z = seeds.T
        dt = min(dt, 2**-8)  # keeps the drift inside the cube on a coarse mesh
        turned = (x - 0.5 + 1j * (y - 0.5)) * np.exp(1j * SPIN * steps * dt)
        ends = [turned.real + 0.5, turned.imag + 0.5, z + DRIFT * steps * dt]
        write_particles(out / "exact.csv", np.column_stack(ends))

    workload = {
        "name": name,
        "data": data,
        "field": FIELD,
        "seeds": "seeds.csv",
        "method": "rk4",
        "dt": dt,
        "steps": steps,
        "cells": cells,
        "particles": particles,
        "mean_step_length": round(speed * dt, 6),
    }
    (out / "workload.json").write_text(json.dumps(workload, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a particle-tracing workload.")
    parser.add_argument("name", choices=DEFAULTS)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cells", type=int, help="approximate number of cells")
    parser.add_argument("--particles", type=int)
    parser.add_argument("--steps", type=int, default=STEPS, help="a multiple of 10")
    parser.add_argument("--shuffle", action="store_true", help="random mesh numbering")
    args = parser.parse_args()
    cells, particles = DEFAULTS[args.name]
    cells = cells if args.cells is None else args.cells
    particles = particles if args.particles is None else args.particles
    if cells < 100 or particles < 1 or args.seed < 0:
        parser.error("need --cells >= 100, --particles >= 1 and --seed >= 0")
    generate(args.name, args.outdir, args.seed, cells, particles, args.steps, args.shuffle)


if __name__ == "__main__":
    main()
