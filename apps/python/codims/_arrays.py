"""Arrays in the forms that the engine reads."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def array_of(values: object, what: str) -> Array:
    try:
        array = np.asanyarray(values)
    except ValueError as error:
        raise ValueError(f"{what} must have rows of one length") from error
    # NumPy makes text of all the numbers in a list that has one word.
    has_words = isinstance(values, list | tuple) and array.dtype.kind == "U"
    return np.array(values, object) if has_words else array


def numbers_of(values: object, what: str) -> Array:
    """Numbers of a type that the engine has, with NaN where they are masked. Copies only then."""
    array = array_of(values, what)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{what} must hold real numbers, not {array.dtype}")
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.result_type(array.dtype, np.float32)), np.nan)
    dtype = array.dtype.newbyteorder("=")
    if dtype.kind == "f":
        dtype = np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.asarray(array, dtype)


def packed(array: Array) -> Array:
    return np.require(array, requirements=["C_CONTIGUOUS", "ALIGNED"])


def is_pandas(value: object, *class_names: str) -> bool:
    """Imports nothing: whoever holds such an object has imported pandas already."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and any(isinstance(value, getattr(pandas, n)) for n in class_names)
