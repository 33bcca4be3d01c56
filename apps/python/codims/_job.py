"""One run's text, options and inputs, in the plain forms that the engine reads."""

import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from codims import _native, _vtk
from codims._arrays import array_of, is_pandas, numbers_of
from codims._errors import warn
from codims._meshes import Mesh, Piece, Volume
from codims._result import Result
from codims._tables import Column, columns_of, scalar_of


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_snapshot(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(isinstance(name, str) and _is_snapshot(part) for name, part in value.items())
    return isinstance(value, Mesh | Volume) or _vtk.is_vtk(value) or getattr(value, "ndim", 0) > 2


def _is_data_set(value: object) -> bool:
    if _is_snapshot(value):
        return True
    if isinstance(value, Mapping):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(map(_is_snapshot, value[:1]))


def _pieces_of(snapshot: Any, what: str) -> list[Piece]:
    if _vtk.is_vtk(snapshot):
        pieces = _vtk.pieces_of(snapshot)
        if not pieces:
            raise ValueError(f"{what} has no points")
        return pieces
    if isinstance(snapshot, Mesh | Volume):
        return [snapshot._piece()]
    if isinstance(snapshot, np.ndarray) or _is_snapshot(snapshot):
        return [Volume(snapshot)._piece()]
    raise TypeError(
        f"{what} must be a path, a PyVista mesh, a Mesh, a Volume, an array of three dimensions "
        f"or a series of those in memory, not a {type(snapshot).__name__}"
    )


def _times_of(snapshots: list[Any], what: str) -> list[float]:
    """As for the files that match a pattern."""
    stated = [_vtk.stated_time(each) if _vtk.is_vtk(each) else None for each in snapshots]
    times = [time for time in stated if time is not None]
    if len(set(times)) == len(snapshots):
        return times
    if len(snapshots) > 1:
        warn(
            f"the {len(snapshots)} snapshots of {what} are taken as the times 0 to "
            f"{len(snapshots) - 1}; a dict from times to snapshots can give them other times"
        )
    return list(range(len(snapshots)))


def _series_of(data: Any, what: str) -> dict[float, list[Piece]]:
    if _is_snapshot(data) or not _is_data_set(data):
        return {0.0: _pieces_of(data, what)}
    if isinstance(data, tuple):
        raise TypeError(f"{what} is a tuple; a series is a list, and components a dict by name")
    if not isinstance(data, Mapping):
        data = dict(zip(_times_of(list(data), what), data, strict=True))
    for time in data:
        if not isinstance(time, numbers.Real) or not math.isfinite(time):
            raise ValueError(f"the keys of {what} must be times, but one is {time!r}")
    return {float(time): _pieces_of(data[time], f"a snapshot of {what}") for time in data}


def _seed_table(seeds: Any) -> object:
    if isinstance(seeds, Mapping | Result) or is_pandas(seeds, "DataFrame"):
        return seeds
    if array_of(seeds, "the seeds").dtype.names:
        return seeds
    points = np.atleast_2d(numbers_of(seeds, "the seeds"))
    if points.shape[1:] not in ((2,), (3,)):
        raise ValueError(f"the seeds must have the shape (n, 3), not {np.shape(seeds)}")
    return points


def option_text(name: str, value: object) -> str | bool:
    """What would be typed after the flag."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, numbers.Real):
        return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return ",".join(str(option_text(name, part)) for part in value)
    raise TypeError(f'the option "{name}" cannot be a {type(value).__name__}')


@dataclass
class Job:
    command: str
    text: str = ""  # of a query; any other command writes its own from the options
    options: dict[str, str | bool] = field(default_factory=dict)
    parameters: dict[str, object] = field(default_factory=dict)
    meshes: dict[str, dict[float, list[Piece]]] = field(default_factory=dict)
    tables: dict[str, list[Column]] = field(default_factory=dict)
    output: str = ""
    profile: str = ""
    explain: bool = False
    batch_rows: int | None = None

    def data_path(self, name: str, data: Any) -> str:
        """The path by which the query knows a mesh, a volume or a series."""
        if _is_path(data):
            return os.fsdecode(data)
        path = f"{name}{_native.mesh_ending}"
        self.meshes[path] = _series_of(data, f'"{name}"')
        return path

    def relation_path(self, name: str, relation: Any) -> str:
        if _is_path(relation) or _is_data_set(relation):
            return self.data_path(name, relation)
        path = f"{name}{_native.table_ending}"
        is_ours = isinstance(relation, Result)
        self.tables[path] = relation._as_input() if is_ours else columns_of(relation, f'"{name}"')
        return path

    def seeds_path(self, seeds: Any) -> str:
        is_table = not (_is_path(seeds) or _vtk.is_vtk(seeds) or isinstance(seeds, Mesh | Volume))
        return self.relation_path("seeds", _seed_table(seeds) if is_table else seeds)

    def set_parameter(self, name: str, value: Any) -> None:
        value = scalar_of(value)
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise ValueError(f'"{name}" is an integer of more than 64 bits')
        if value is None or isinstance(value, int | float):
            self.parameters[name] = value
        elif isinstance(value, tuple) and _are_coordinates(value):
            self.parameters[name] = tuple(map(float, value))
        else:
            self.parameters[name] = self.relation_path(name, value)


def _are_coordinates(values: tuple[object, ...]) -> bool:
    return len(values) == 3 and all(isinstance(value, numbers.Real) for value in values)
