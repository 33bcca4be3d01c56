"""Vectorized Python functions as scalar programs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from codims import _native
from codims._columns import ResultColumn
from codims._native import Type
from codims._tables import Column, column_of

_RESULTS: dict[object, Type] = {
    float: Type.real,
    int: Type.integer,
    bool: Type.boolean,
    str: Type.text,
    "vec3": Type.vec3,
}
_WIDER = {Type.real: (Type.integer, Type.boolean), Type.integer: (Type.boolean,)}


@dataclass(eq=False)
class Function:
    name: str
    type: Type
    compute: Callable[..., Any]
    failures: dict[str, BaseException] = field(default_factory=dict)  # by the engine's message

    @staticmethod
    def of(compute: Callable[..., Any], name: str, returns: object) -> "Function":
        if not callable(compute):
            raise TypeError(f"a function cannot be a {type(compute).__name__}")
        name = name or str(getattr(compute, "__name__", ""))
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f'a query cannot call a function named "{name}"; give it name=...')
        if returns not in _RESULTS:
            raise ValueError(f'a function returns float, int, bool, str or "vec3", not {returns!r}')
        return Function(name.lower(), _RESULTS[returns], compute)

    def _result(self, values: Any, rows: int) -> Column:
        wanted = (rows, 3) if self.type == Type.vec3 else (rows,)
        if np.shape(values) != wanted:
            raise ValueError(f"it must return the shape {wanted}, not {np.shape(values)}")
        column = column_of(self.name, values)
        if column.type == Type.text and not column.words:  # all are None
            return Column(self.name, self.type, np.zeros(wanted), np.ones(rows, bool))
        if column.type != self.type and column.type not in _WIDER.get(self.type, ()):
            raise TypeError(
                f"it returned {column.type.name.upper()} values, but was declared to return "
                f"{self.type.name.upper()}; see `returns`"
            )
        column.type = self.type
        return column

    def __call__(self, columns: "list[_native._Column]") -> Column | str:
        """The engine calls this from any thread, and fails with the text if it gets one."""
        try:
            arguments = [ResultColumn.of(column).array for column in columns]
            return self._result(self.compute(*arguments), len(arguments[0]))
        except BaseException as failure:
            message = f'"{self.name}" failed: {type(failure).__name__}: {failure}'
            self.failures.clear()
            self.failures[message] = failure
            return message
