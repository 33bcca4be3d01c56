"""A column as the engine hands it over."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from codims import _native
from codims._arrays import Array
from codims._picture import Picture
from codims._tables import Column, column_of

_STORED_AS = {"BOOLEAN": "?", "INTEGER": "i8", "REAL": "f8", "VEC3": "f8", "TEXT": "i4"}


def _picture_of(pixels: _native.Memory, height: int, width: int) -> Picture:
    return Picture(np.frombuffer(pixels, np.uint8).reshape(height, width, 3))


@dataclass
class ResultColumn:
    """Text, pictures and surfaces are positions in `items`, whose last is None for NULL."""

    name: str
    type: str
    stored: Array
    nulls: Array | None
    items: Array | None

    @staticmethod
    def of(column: "_native._Column") -> "ResultColumn":
        name, kind, values, nulls, items = column
        if kind in _STORED_AS:
            stored = np.frombuffer(values, _STORED_AS[kind])
        else:
            stored = np.arange(len(items))
        if kind == "IMAGE":
            items = [item and _picture_of(*item) for item in items]
        has_items = kind == "TEXT" or kind not in _STORED_AS
        return ResultColumn(
            name,
            kind,
            stored.reshape(-1, 3) if kind == "VEC3" else stored,
            None if nulls is None else np.frombuffer(nulls, bool),
            np.fromiter([*items, None], object) if has_items else None,
        )

    def take(self, rows: slice | Array) -> Array:
        if self.items is not None:
            return self.items[self.stored[rows]]
        if self.nulls is not None:
            return np.ma.masked_array(self.stored[rows], self.nulls[rows])
        return self.stored[rows]

    @cached_property
    def array(self) -> Array:
        return self.take(slice(None))

    def components(self) -> dict[str, Array]:
        """Of a VEC3, by the names that they have in a CSV file."""
        prefix = "" if self.name.lower() == "point" else f"{self.name}_"
        return {prefix + letter: self.stored[:, axis] for axis, letter in enumerate("xyz")}

    def for_pandas(self) -> dict[str, Any]:
        import pandas

        if self.type == "VEC3":
            return self.components()
        if self.nulls is None:
            return {self.name: self.array}
        nullable = (
            pandas.arrays.BooleanArray if self.type == "BOOLEAN" else pandas.arrays.IntegerArray
        )
        return {self.name: nullable(self.stored, self.nulls)}

    def as_input(self) -> Column:
        if self.type not in _STORED_AS:
            raise TypeError(f'the {self.type} column "{self.name}" cannot go back into a query')
        kind = getattr(_native.Type, self.type.lower())
        if self.items is not None and "array" in vars(self):  # which the user may have changed
            return column_of(self.name, self.array)
        words = () if self.items is None else self.items[:-1].tolist()
        return Column(self.name, kind, self.stored, self.nulls, nan_is_null=True, words=words)
