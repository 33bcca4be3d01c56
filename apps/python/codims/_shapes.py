"""Surfaces, and results as PyVista meshes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from codims import _native
from codims._arrays import Array


def _cell_array(offsets: Array, connectivity: Array) -> Any:
    import pyvista

    return pyvista.CellArray.from_arrays(offsets, connectivity)


def _poly_data(points: Array) -> Any:
    import pyvista

    mesh = pyvista.PolyData()
    mesh.points = points
    return mesh


def add_arrays(attributes: Any, arrays: dict[str, Array]) -> None:
    for name, values in arrays.items():
        if values.dtype == object:
            values = np.array(["" if word is None else word for word in values], str)
        elif isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(float), np.nan)
        attributes.set_array(values, name)


@dataclass(frozen=True, eq=False, repr=False)
class Surface:
    """Triangles that share their vertices. The normals point towards lower values."""

    points: NDArray[np.float64]
    normals: NDArray[np.float32]
    triangles: NDArray[np.int64]
    time: float | None = None

    def to_pyvista(self) -> Any:
        mesh = _poly_data(self.points)
        if len(self.triangles) > 0:
            offsets = np.arange(0, self.triangles.size + 1, 3)
            mesh.SetPolys(_cell_array(offsets, self.triangles.ravel()))
            mesh.point_data.active_normals = self.normals
        return mesh

    def __repr__(self) -> str:
        return f"<Surface of {len(self.triangles):,} triangles>"


def welded(parts: Iterable[_native.SurfacePart], time: float | None) -> Surface:
    points, normals, corners = _native.welded(parts)
    return Surface(
        np.frombuffer(points, np.float64).reshape(-1, 3),
        np.frombuffer(normals, np.float32).reshape(-1, 3),
        np.frombuffer(corners, np.int64).reshape(-1, 3),
        time,
    )


def point_cloud(points: Array, arrays: dict[str, Array]) -> Any:
    mesh = _poly_data(points)
    if len(points) > 0:
        mesh.SetVerts(_cell_array(np.arange(len(points) + 1), np.arange(len(points))))
        add_arrays(mesh.point_data, arrays)
    return mesh


def polylines(
    points: Array, ids: Array, steps: Array | None, arrays: dict[str, Array]
) -> tuple[Any, Array]:
    """A cell for each id, through its points by step or else by row, and each cell's last row.

    VTK puts vertices before lines, so the ids that have only one row come first.
    """
    mesh = _poly_data(points)
    in_order = ids[1:] >= ids[:-1]
    if steps is not None:
        in_order &= (steps[1:] >= steps[:-1]) | (ids[1:] > ids[:-1])
    if in_order.all():
        rows, ordered = np.arange(len(ids)), ids
    else:
        rows = np.lexsort([ids] if steps is None else [steps, ids])
        ordered = ids[rows]
    lengths = np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]))
    last_rows = []
    for add_cells, chosen in ((mesh.SetVerts, lengths == 1), (mesh.SetLines, lengths > 1)):
        if chosen.any():
            own = rows if chosen.all() else rows[np.repeat(chosen, lengths)]
            ends = np.cumsum(lengths[chosen])
            add_cells(_cell_array(np.r_[0, ends], own))
            last_rows.append(own[ends - 1])
    add_arrays(mesh.point_data, arrays)
    return mesh, np.concatenate(last_rows)
