"""The keywords of each command, for editors and type checkers. The engine checks them."""

import os
from collections.abc import Sequence
from typing import TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]


class Settings(TypedDict, total=False):
    grid: Path | None
    threads: int | None
    memory: str | int | None


class RunOptions(Settings, total=False):
    output: Path | None
    explain: bool
    profile: Path | None


class TraceOptions(RunOptions, total=False):
    field: str | Sequence[str] | None
    dt: float | None
    steps: int | None
    t0: float | None
    method: str | None
    tolerance: float | None
    sample: str | Sequence[str] | None
    ends: bool
    every: int | None
    until: float | None
    frozen: float | None
    period: float | None
    releases: int | None
    release_every: float | None
    color: str | None
    view: str | Sequence[float] | None
    title: str | None
    width: int | None
    height: int | None


class InfoOptions(RunOptions, total=False):
    size: str | Sequence[int] | None
    type: str | None
    spacing: str | Sequence[float] | None
    origin: str | Sequence[float] | None
    endian: str | None
    skip: int | None


class IsosurfaceOptions(InfoOptions, total=False):
    resolution: int | str | Sequence[int] | None
    space: str | None
    field: str | None
    time: float | None
    blocks: int | None


class RenderOptions(IsosurfaceOptions, total=False):
    orbit: int | None
    paths: object
    save_view: Path | None


class UploadOptions(Settings, total=False):
    replicas: int | None
    blocks: int | None
    as_files: bool
