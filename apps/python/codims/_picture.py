"""A finished picture."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from codims import _native


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Shows itself in a notebook, and is an array to NumPy and Matplotlib."""

    pixels: NDArray[np.uint8]
    """Of the shape (height, width, 3): rows from the top, and red, green and blue."""

    def png(self) -> bytes:
        height, width, _ = self.pixels.shape
        return _native.png_of(self.pixels.ravel(), height, width)

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".png":
            raise ValueError(f'a picture is saved as .png, not as "{os.fspath(path)}"')
        Path(path).write_bytes(self.png())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)

    def __repr__(self) -> str:
        return f"<Picture {self.pixels.shape[1]} x {self.pixels.shape[0]}>"

    def _repr_png_(self) -> bytes:
        return self.png()
