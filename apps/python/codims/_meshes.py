"""Meshes and volumes made of NumPy arrays, and the pieces in which the engine takes them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from codims._arrays import Array, numbers_of, packed
from codims._native import PieceKind

# VTK's number for each type, and its corners. The first with a number of corners is the usual one.
_CELL_TYPES = {
    "triangle": (5, 3),
    "tetrahedron": (10, 4),
    "quad": (9, 4),
    "pyramid": (14, 5),
    "wedge": (13, 6),
    "hexahedron": (12, 8),
    "voxel": (11, 8),
}


@dataclass
class Field:
    name: str
    values: Array
    on_cells: bool = False
    preferred: bool = False


@dataclass
class Piece:
    """As a <Piece> of a VTK file, with its names for the arrays of cells. All arrays are packed."""

    kind: PieceKind
    point_count: int
    cell_count: int
    fields: list[Field]
    coordinates: list[Array] = field(default_factory=list)
    cells: dict[str, Array] = field(default_factory=dict)
    lattice: tuple[int, ...] = (0, 0, 0)
    origin: tuple[float, ...] = ()
    axes: tuple[tuple[float, ...], ...] = ()
    block: str = ""


def lattice_piece(kind: PieceKind, lattice: tuple[int, ...], fields: list[Field]) -> Piece:
    cells = math.prod(max(size - 1, 1) for size in lattice)
    return Piece(kind, math.prod(lattice), cells, fields, lattice=lattice)


def image_piece(lattice: tuple[int, ...], origin: Array, axes: Array, fields: list[Field]) -> Piece:
    """Row i of `axes` leads from a point to the next along the lattice's axis i."""
    if not (np.isfinite(origin).all() and np.isfinite(axes).all() and axes.any(axis=1).all()):
        raise ValueError("a volume needs a finite origin, and a finite spacing that is not zero")
    piece = lattice_piece(PieceKind.image, lattice, fields)
    piece.origin, piece.axes = tuple(origin.tolist()), tuple(map(tuple, axes.tolist()))
    return piece


def _three_numbers(values: ArrayLike, what: str) -> Array:
    array = numbers_of(values, what).astype(float)
    if array.shape not in ((), (3,)):
        raise ValueError(f"{what} must be one number or three, not of the shape {array.shape}")
    return np.broadcast_to(array, 3)


def _fields_of(arrays: Mapping[str, ArrayLike], rows: int, on_cells: bool) -> list[Field]:
    if not hasattr(arrays, "items"):
        raise TypeError("a mesh's point_data and cell_data are dicts of arrays by name")
    fields = []
    for name, given in arrays.items():
        values = numbers_of(given, f'the field "{name}"')
        if values.ndim not in (1, 2) or len(values) != rows or values.size == 0:
            raise ValueError(
                f'the field "{name}" has the shape {values.shape}, but needs a row for each of '
                f"the {rows} {'cells' if on_cells else 'points'}"
            )
        fields.append(Field(str(name), packed(values), on_cells))
    return fields


@dataclass(eq=False)
class Volume:
    """Values on a uniform grid: `values[i, j, k]` lies at `origin + (i, j, k) * spacing`.

    `values` is an array of the shape (nx, ny, nz), or (nx, ny, nz, 3) for a velocity, or a dict of
    such arrays by name. Arrays in C or Fortran order are read in place.
    """

    values: ArrayLike | Mapping[str, ArrayLike] = field(repr=False)
    origin: ArrayLike = 0.0
    spacing: ArrayLike = 1.0

    def _arrays(self) -> dict[str, Array]:
        if isinstance(self.values, Mapping):
            return {str(n): numbers_of(v, f'the field "{n}"') for n, v in self.values.items()}
        values = numbers_of(self.values, "a volume")
        return {"velocity" if values.shape[3:] == (3,) else "values": values}

    def _piece(self) -> Piece:
        arrays = self._arrays()
        if not arrays:
            raise ValueError("a volume needs at least one field")
        first = next(iter(arrays.values()))
        for values in arrays.values():
            if values.ndim not in (3, 4) or values.size == 0:
                raise ValueError(
                    "a volume must have the shape (nx, ny, nz) or (nx, ny, nz, components), "
                    f"and not be empty, but it has {values.shape}"
                )
            if values.shape[:3] != first.shape[:3]:
                raise ValueError(f"a volume has fields of {first.shape} and of {values.shape}")
        # The lattice's first axis is the one that varies fastest, whichever way it points.
        order = [2, 1, 0] if first.flags.c_contiguous else [0, 1, 2]
        lattice = tuple(first.shape[axis] for axis in order)
        fields = []
        for name, values in arrays.items():
            slowest_first = values if order[0] == 2 else values.swapaxes(0, 2)
            fields.append(Field(name, packed(slowest_first).reshape(math.prod(lattice), -1)))
        axes = np.diag(_three_numbers(self.spacing, "the spacing"))[order]
        return image_piece(lattice, _three_numbers(self.origin, "the origin"), axes, fields)


@dataclass(eq=False)
class Mesh:
    """Points of the shape (n, 3), and cells of one type as rows of their corners, in VTK's order.

    The number of corners tells the type. Four make a tetrahedron unless `cell_type` is "quad".
    """

    points: ArrayLike = field(repr=False)
    cells: ArrayLike = field(repr=False)
    point_data: Mapping[str, ArrayLike] = field(default_factory=dict, repr=False)
    cell_data: Mapping[str, ArrayLike] = field(default_factory=dict, repr=False)
    cell_type: str | None = None

    def _type_number(self, corners: int) -> int:
        for name, (number, needed) in _CELL_TYPES.items():
            if needed == corners and self.cell_type in (None, name):
                return number
        choices = ", ".join(f"{name} ({needed})" for name, (_, needed) in _CELL_TYPES.items())
        raise ValueError(
            f"no {self.cell_type or 'cell'} has {corners} corners; there are: {choices}"
        )

    def _piece(self) -> Piece:
        points, cells = numbers_of(self.points, "the points"), numbers_of(self.cells, "the cells")
        if points.shape[1:] != (3,) or len(points) == 0:
            raise ValueError(f"the points must have the shape (n, 3), not {points.shape}")
        if cells.ndim != 2:
            raise ValueError(f"the cells must have the shape (n, corners), not {cells.shape}")
        if cells.dtype.kind not in "iu":
            raise TypeError(f"the cells must hold integers, not {cells.dtype}")
        count, corners = cells.shape
        arrays: dict[str, Any] = {
            "types": np.full(count, self._type_number(corners), np.uint8),
            "offsets": np.arange(corners, cells.size + 1, corners),
            "connectivity": packed(cells).ravel(),
        }
        fields = _fields_of(self.point_data, len(points), on_cells=False)
        fields += _fields_of(self.cell_data, count, on_cells=True)
        return Piece(PieceKind.unstructured, len(points), count, fields, [packed(points)], arrays)
