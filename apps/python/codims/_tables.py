"""Frames, arrays and dicts of arrays as the columns of a table."""

import datetime
import decimal
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from codims._arrays import Array, array_of, is_pandas, numbers_of
from codims._native import Type


@dataclass
class Column:
    name: str
    type: Type
    values: Array  # of text, positions in `words`, or -1 for NULL
    nulls: Array | None = None
    nan_is_null: bool = False
    words: Sequence[str] = ()


def _described(name: str) -> str:
    return f'the column "{name}"'


def _is_missing(item: object) -> bool:
    pandas = sys.modules.get("pandas")
    of_pandas = pandas is not None and (item is pandas.NA or item is pandas.NaT)
    return item is None or item is np.ma.masked or of_pandas


def scalar_of(value: Any) -> Any:
    """One value as a column would hold it. Anything else stays as it is."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.datetime64 | np.timedelta64):
        if np.isnat(value):
            return None
        if isinstance(value, np.timedelta64):
            return float(value / np.timedelta64(1, "s"))
        value = value.astype("M8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if _is_missing(value):
        return None
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


def _factorized(objects: Array) -> tuple[Array, list[Any]]:
    positions: dict[Any, int] = {}
    codes = [
        -1 if _is_missing(item) or item != item else positions.setdefault(item, len(positions))
        for item in objects.tolist()
    ]
    return np.array(codes, np.int64), list(positions)


def _coded_column(name: str, codes: Array, items: list[Any]) -> Column:
    """The column whose row i is `items[codes[i]]`, or NULL for -1."""

    def all_are(*classes: type) -> bool:
        return all(isinstance(item, classes) for item in items)

    if all_are(str, os.PathLike):
        return Column(name, Type.text, codes, words=[str(os.fspath(item)) for item in items])
    if all_are(datetime.date, datetime.time):
        return Column(name, Type.text, codes, words=[item.isoformat() for item in items])
    dtype: type
    if all_are(bool, np.bool_):
        dtype = bool
    elif all_are(numbers.Integral):
        dtype = np.int64
        if max(map(abs, items)) >= 2**63:
            raise ValueError(f"{_described(name)} has an integer of more than 64 bits")
    elif all_are(numbers.Real, decimal.Decimal):
        dtype = np.float64
    else:
        found = ", ".join(sorted({type(item).__name__ for item in items}))
        raise TypeError(f"{_described(name)} must hold only text or only numbers, but has {found}")
    return column_of(name, np.ma.masked_array(np.array(items, dtype)[codes], codes < 0))


def _time_column(name: str, times: Array) -> Column:
    """A duration is its seconds, and a date ISO 8601 text."""
    if times.dtype.kind == "m":
        return Column(name, Type.real, times / np.timedelta64(1, "s"), nan_is_null=True)
    distinct, codes = np.unique(times, return_inverse=True)
    known = distinct[~np.isnat(distinct)]
    if np.can_cast("M8[s]", known.dtype) and (known.astype("M8[s]") == known).all():
        known = known.astype("M8[s]")
    words = np.datetime_as_string(known).tolist()
    return Column(name, Type.text, np.where(np.isnat(times), -1, codes), words=words)


def _pandas_column(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        column = column_of(name, series.to_numpy())
        column.nan_is_null = True
        return column
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = series.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return column_of(name, np.ma.masked_array(values, np.asarray(series.isna())))
    import pandas

    try:
        # From a series of objects, pandas would guess a type for the distinct ones.
        codes, items = pandas.factorize(series.to_numpy() if dtype == np.dtype(object) else series)
    except TypeError as error:
        raise TypeError(f"{_described(name)} must hold text or numbers: {error}") from None
    return _coded_column(name, codes, list(items))


def column_of(name: str, values: object) -> Column:
    if is_pandas(values, "Series", "Index"):
        return _pandas_column(name, values)
    what = _described(name)
    array = array_of(values, what)
    mask = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
    array = np.asarray(array)
    if array.ndim == 2 and array.shape[1] == 3:
        nulls = None if mask is None else np.asarray(mask.any(axis=1))
        return Column(name, Type.vec3, numbers_of(array, what), nulls)
    if array.ndim != 1:
        raise ValueError(f"{what} must have the shape (n,) or (n, 3), not {array.shape}")
    if array.dtype.kind in "biufc":
        kind = {"b": Type.boolean, "f": Type.real}.get(array.dtype.kind, Type.integer)
        return Column(name, kind, numbers_of(array, what), mask)
    if array.dtype.kind in "mM":
        return _time_column(
            name, array if mask is None else np.where(mask, np.array("NaT", array.dtype), array)
        )
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "surrogateescape")
    if mask is not None:
        array = np.where(mask, np.array(None), array)
    try:
        codes, items = _factorized(array)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{what} must hold text or numbers: {error}") from None
    return _coded_column(name, codes, items)


def _named_values(table: Any, what: str) -> list[tuple[Any, Any]]:
    if is_pandas(table, "Series"):
        table = table.to_frame("value" if table.name is None else table.name)
    if is_pandas(table, "DataFrame"):
        levels = [
            (name, table.index.get_level_values(level))
            for level, name in enumerate(table.index.names)
            if name is not None and name not in table.columns
        ]
        return [*levels, *table.items()]
    if isinstance(table, Mapping):
        return list(table.items())
    if isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return [(name, [row.get(name) for row in table]) for name in names]
    array = array_of(table, what)
    if array.ndim == 0:
        raise TypeError(f"{what} cannot be a {type(table).__name__}")
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim == 1:
        return [("value", array)]
    if array.shape[1] == 3 and array.dtype.kind in "biuf":
        return [("point", array)]
    return list(enumerate(array.T))


def _column_name(label: object) -> str:
    """Columns that have only numbers are named as those of a file with no header."""
    if isinstance(label, tuple):
        return "_".join(str(part) for part in label if part != "")
    return f"column{int(label) + 1}" if isinstance(label, numbers.Integral) else str(label)


def columns_of(table: object, what: str) -> list[Column]:
    columns = [column_of(_column_name(name), values) for name, values in _named_values(table, what)]
    if not columns:
        raise ValueError(f"{what} has no columns")
    first = columns[0]
    for column in columns:
        if len(column.values) != len(first.values):
            raise ValueError(
                f'in {what}, the column "{first.name}" has {len(first.values)} rows, '
                f'but "{column.name}" has {len(column.values)}'
            )
    return columns
