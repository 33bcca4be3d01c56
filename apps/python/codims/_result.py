"""The rows of a query."""

from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from codims import _display, _shapes
from codims._arrays import Array
from codims._columns import ResultColumn
from codims._picture import Picture
from codims._shapes import Surface
from codims._tables import Column

_T = TypeVar("_T")


def _only(items: list[_T], noun: str) -> _T:
    if len(items) != 1:
        raise ValueError(f"the result has {len(items)} {noun}s, not one; `{noun}s` lists them")
    return items[0]


class Result:
    """Columns by name, as NumPy arrays over the engine's own memory.

    A VEC3 has the shape (n, 3). NULL is NaN among reals, masked among integers and booleans, and
    None among texts.
    """

    def __init__(
        self, columns: Sequence[ResultColumn] = (), notes: Sequence[str] = (), plan: str = ""
    ) -> None:
        self._columns = {column.name: column for column in columns}
        self.notes = list(notes)
        """What the command line says at the end, such as the time step that was chosen."""
        self.plan = plan
        """The text of EXPLAIN."""

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @property
    def types(self) -> dict[str, str]:
        return {name: column.type for name, column in self._columns.items()}

    def __len__(self) -> int:
        return next((len(column.stored) for column in self._columns.values()), 0)

    def _find(self, name: str) -> Array | None:
        if name in self._columns:
            return self._columns[name].array
        vectors = self._of_type("VEC3")
        return next((c.components()[name] for c in vectors if name in c.components()), None)

    def _of_type(self, kind: str) -> list[ResultColumn]:
        return [column for column in self._columns.values() if column.type == kind]

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> Array:
        """A column, or a component of a VEC3 such as "x" or "velocity_x"."""
        if not isinstance(name, str):
            raise TypeError("a result takes a column's name; to choose rows, use to_pandas()")
        array = self._find(name)
        if array is None:
            raise KeyError(f"no column is named {name!r}; there are: {', '.join(self._columns)}")
        return array

    def __iter__(self) -> NoReturn:
        raise TypeError("loop over a result's rows() or its columns")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """The pixels of the only picture, or else the only column."""
        if self._of_type("IMAGE"):
            return self.picture.__array__(dtype, copy)
        if len(self._columns) != 1:
            raise TypeError("a result is no single array; use to_pandas(), to_numpy() or a column")
        array = self[self.columns[0]]
        if isinstance(array, np.ma.MaskedArray):
            array = np.ma.filled(array.astype(float), np.nan)
        return np.array(array, dtype) if copy else np.asarray(array, dtype)

    def rows(self) -> list[tuple[Any, ...]]:
        """Tuples of Python's own values."""
        return list(zip(*(column.array.tolist() for column in self._columns.values()), strict=True))

    def to_numpy(self) -> dict[str, Array]:
        return {name: column.array for name, column in self._columns.items()}

    def to_pandas(self) -> Any:
        """A DataFrame over the same memory, with three columns for each VEC3."""
        import pandas

        arrays: dict[str, Any] = {}
        for column in self._columns.values():
            for name, values in column.for_pandas().items():
                while name in arrays:
                    name += "_2"
                arrays[name] = values
        return pandas.DataFrame(arrays, copy=False)

    def to_pyvista(self) -> Any:
        """A PolyData of surfaces, of a line for each `part_id`, or else of points.

        The surfaces of several times make a MultiBlock. Of a line, each text column such as
        `status` is cell data, from the last row.
        """
        if self._of_type("SURFACE"):
            import pyvista

            meshes = [surface.to_pyvista() for surface in self.surfaces]
            return meshes[0] if len(meshes) == 1 else pyvista.MultiBlock(meshes)
        if self.types.get("point") == "VEC3":
            points, used = self["point"], {"point"}
        elif all(name in self._columns for name in "xyz"):
            points, used = np.column_stack([self[name] for name in "xyz"]).astype(float), {*"xyz"}
        else:
            raise ValueError('a mesh needs a VEC3 column named "point", or x, y and z')
        others = [c for c in self._columns.values() if c.name not in used and c.type != "IMAGE"]
        if "part_id" not in self._columns or len(self) == 0:
            return _shapes.point_cloud(points, {column.name: column.array for column in others})
        numbers = {column.name: column.array for column in others if column.type != "TEXT"}
        steps = self._columns["step"].stored if self.types.get("step") == "INTEGER" else None
        mesh, last_rows = _shapes.polylines(points, self._columns["part_id"].stored, steps, numbers)
        texts = {column.name: column.take(last_rows) for column in others if column.type == "TEXT"}
        _shapes.add_arrays(mesh.cell_data, texts)
        return mesh

    @property
    def pictures(self) -> list[Picture]:
        rows = zip(*(column.array for column in self._of_type("IMAGE")), strict=True)
        return [picture for row in rows for picture in row if picture is not None]

    @property
    def picture(self) -> Picture:
        return _only(self.pictures, "picture")

    @property
    def surfaces(self) -> list[Surface]:
        """One for each time, joined from the parts that the rows hold."""
        times = self["time"].tolist() if "time" in self else [None] * len(self)
        parts: dict[float | None, list[Any]] = {}
        for column in self._of_type("SURFACE"):
            for time, part in zip(times, column.array, strict=True):
                parts.setdefault(time, []).extend([] if part is None else [part])
        return [_shapes.welded(own, time) for time, own in parts.items()]

    @property
    def surface(self) -> Surface:
        return _only(self.surfaces, "surface")

    def _as_input(self) -> list[Column]:
        if not self._columns:
            raise ValueError("a result with no columns cannot go into a query")
        return [column.as_input() for column in self._columns.values()]

    def __repr__(self) -> str:
        return _display.as_text(list(self._columns.values()), [self.plan, *self.notes])

    def _repr_png_(self) -> bytes | None:
        return self.picture.png() if len(self) == len(self.pictures) == 1 else None

    def _repr_html_(self) -> str | None:
        if not self._columns or len(self) == len(self.pictures) == 1:
            return None
        return _display.as_html(list(self._columns.values()), self.notes)
