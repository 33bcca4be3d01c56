"""Flows and volumes whose answers are known."""

import itertools

import numpy as np

import codims

SEEDS = np.array([[0.5, 0.0, 0.1], [0.0, -0.3, 0.2], [0.2, 0.6, -0.4]])


def rotation(points):
    """One radian about z in a unit of time. It is linear, so every cell interpolates it exactly."""
    return np.stack([-points[..., 1], points[..., 0], 0 * points[..., 2]], axis=-1)


def rotated(points, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def lattice(shape):
    """Points that fill the cube from -1 to 1."""
    return np.stack(np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij"), axis=-1)


def in_cube(values):
    shape = next(iter(values.values())).shape if isinstance(values, dict) else values.shape
    return codims.Volume(values, origin=-1, spacing=2 / (np.array(shape[:3]) - 1))


def rotating_volume(shape=(5, 6, 7)):
    return in_cube(rotation(lattice(shape)))


def rotating_tetrahedra(size=4):
    points = lattice((size,) * 3).reshape(-1, 3)
    first = np.arange(size**3).reshape(size, size, size)[:-1, :-1, :-1].reshape(-1, 1)
    steps = itertools.permutations([1, size, size * size])
    cells = np.concatenate([first + np.cumsum([0, *order]) for order in steps])
    return codims.Mesh(points, cells, {"velocity": rotation(points), "height": points[:, 2]})


def ball(shape=(20, 24, 28), centre=(0.2, -0.1, 0.0)):
    """1 at the centre, falling by 1 in each unit of distance."""
    return 1 - np.linalg.norm(lattice(shape) - centre, axis=-1)


def assert_rotates(db, flow, seeds=SEEDS, **options):
    ends = db.trace(flow, seeds, dt=0.01, steps=100, ends=True, **options)
    assert ends["status"].tolist() == ["done"] * len(SEEDS)
    np.testing.assert_allclose(ends["point"], rotated(SEEDS, 1), atol=2e-6)
