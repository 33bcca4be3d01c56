"""Connections, and the commands that they run."""

import operator
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar, Unpack, overload

from codims import _native
from codims._columns import ResultColumn
from codims._errors import Error, warn
from codims._functions import Function
from codims._job import Job, option_text
from codims._options import (
    InfoOptions,
    IsosurfaceOptions,
    Path,
    RenderOptions,
    Settings,
    TraceOptions,
    UploadOptions,
)
from codims._result import Result
from codims._run import Run

_F = TypeVar("_F", bound=Callable[..., Any])


def _texts_of(options: Mapping[str, object]) -> dict[str, str | bool]:
    return {name: option_text(name, value) for name, value in options.items() if value is not None}


def _with_options_of(command: str) -> Callable[[_F], _F]:
    """Appends the command line's help to a docstring."""

    def document(method: _F) -> _F:
        lines = [f"{name}: {text}" for name, text in _native.help_of(command).items()]
        lines.append("grid, threads, memory: As for `connect`, but for this call alone")
        method.__doc__ = "\n        ".join([(method.__doc__ or "").rstrip(), "", *lines])
        return method

    return document


@dataclass
class _Setup:
    """What a session is made with. A child process must not use its parent's."""

    settings: dict[str, str | bool]
    functions: dict[str, Function]
    process: int


class Connection:
    """Keeps views, settings, plug-ins and functions from one query to the next.

    Any number of threads may use it at once. Data is a path, a PyVista or VTK data set, a `Mesh`, a
    `Volume`, an array of three or four dimensions, or a dict from times to any of those in memory.
    """

    def __init__(
        self, *, progress: Callable[[float], object] | None = None, **settings: Unpack[Settings]
    ) -> None:
        self._settings = _texts_of(settings)
        if isinstance(grid := self._settings.get("grid"), str):
            self._settings["grid"] = os.path.abspath(grid)
        self._progress = progress
        self._definitions = _native.Definitions()
        self._functions: dict[str, Function] = {}
        self._idle: list[tuple[_Setup, _native.Session]] = []
        self._runs: set[Run] = set()

    def query(self, sql: str, /, **parameters: object) -> Result:
        """Runs statements, and returns the rows of the last query among them.

        A keyword is a parameter: a number, a text, a tuple of three coordinates, or a frame, an
        array, a mesh or a result, which then stands wherever a file's path can.
        """
        return self._finish(self._query_job(sql, parameters))

    def batches(
        self, sql: str, rows: int = 1_000_000, /, **parameters: object
    ) -> Generator[Result, None, None]:
        """As `query`, but gives so many rows at a time, and holds few more in memory.

        The query runs on between batches, so its inputs must not change until the last.
        """
        job = self._query_job(sql, parameters)
        job.batch_rows = min(operator.index(rows), 2**62)
        if job.batch_rows < 1:
            raise ValueError(f"a batch needs at least one row, not {rows}")
        return self._batches(job)

    @_with_options_of("trace")
    def trace(self, flow: object, seeds: object, **options: Unpack[TraceOptions]) -> Result:
        """Traces particles, and returns the rows of their paths.

        The seeds may also be an array of the shape (n, 3), a frame, a mesh or an earlier result.
        """
        job = Job("trace")
        job.options = {"flow": job.data_path("flow", flow), "seeds": job.seeds_path(seeds)}
        return self._command(job, options)

    @_with_options_of("trace")
    def draw_paths(self, flow: object, seeds: object, **options: Unpack[TraceOptions]) -> Result:
        """As `trace`, but the result is a picture of the paths."""
        job = Job("trace")
        job.options = {"flow": job.data_path("flow", flow), "seeds": job.seeds_path(seeds)}
        job.options["output"] = ".png"
        return self._command(job, options)

    @_with_options_of("render")
    def render(
        self, data: object, view: Path | None = None, **options: Unpack[RenderOptions]
    ) -> Result:
        """Draws a volume. The result has a picture for each time and frame.

        `view` may be a visSpec's text, and `paths` the result of `trace`.
        """
        if isinstance(view, str):
            view = view.removeprefix("\ufeff")  # which `read_text` leaves in a file from Windows
        job = Job("render")
        job.options = _texts_of({"data": job.data_path("data", data), "view": view})
        if (paths := options.pop("paths", None)) is not None:
            job.options["paths"] = job.relation_path("paths", paths)
        return self._command(job, options)

    @_with_options_of("isosurface")
    def isosurface(
        self, data: object, value: float, **options: Unpack[IsosurfaceOptions]
    ) -> Result:
        """Extracts the surface of each time, for `surface`, `surfaces` or `to_pyvista`."""
        job = Job("isosurface")
        job.options = _texts_of({"data": job.data_path("data", data), "value": value})
        return self._command(job, options)

    @_with_options_of("info")
    def info(self, data: object, **options: Unpack[InfoOptions]) -> Result:
        """The fields, bounds, times, cell types and ranges of a mesh, a volume or a table."""
        job = Job("info")
        job.options = {"data": job.relation_path("data", data)}
        return self._command(job, options)

    @_with_options_of("upload")
    def upload(self, data: object, output: Path, **options: Unpack[UploadOptions]) -> Result:
        """Stores data on the grid's depots, or on this machine's, and writes its exNode."""
        job = Job("upload")
        name = os.path.basename(output).partition(".")[0]
        job.options = {"data": job.data_path(name, data)}
        return self._command(job, {**options, "output": output})

    @overload
    def function(self, compute: _F, /, *, name: str = ..., returns: type | str = ...) -> _F: ...
    @overload
    def function(self, /, *, name: str = ..., returns: type | str = ...) -> Callable[[_F], _F]: ...
    def function(
        self, compute: Any = None, /, *, name: str = "", returns: type | str = float
    ) -> Any:
        """Lets queries call a function, in place of an earlier one of its name. Also a decorator.

        It gets an array for each argument, without the rows that have a NULL, and returns one of
        float, int, bool, str or "vec3". Its result must depend on its arguments alone.
        """
        if compute is None:
            return lambda given: self.function(given, name=name, returns=returns)
        function = Function.of(compute, name, returns)
        functions = self._functions | {function.name: function}
        self._prepare(functions)
        self._functions = functions
        return compute

    def cancel(self) -> None:
        """Makes the queries that other threads are running raise `CancelledError`."""
        for run in list(self._runs):
            run.cancel()

    def close(self) -> None:
        """Stops all queries, and frees the volumes of files that were kept for the next."""
        self.cancel()
        self._idle.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, functions: dict[str, Function]) -> None:
        """Refuses wrong settings and names now, and not at the next query."""
        setup = _Setup(self._settings, functions, os.getpid())
        self._idle = [(setup, self._session_for(setup))]

    def _session_for(self, setup: _Setup) -> _native.Session:
        with suppress(IndexError):
            earlier, session = self._idle.pop()
            if earlier == setup:
                return session
        return _native.Session(self._definitions, setup.settings, setup.functions.values())

    def _query_job(self, sql: str, parameters: Mapping[str, object]) -> Job:
        if not isinstance(sql, str):
            raise TypeError(f"a query is a str, not a {type(sql).__name__}")
        if len({name.lower() for name in parameters}) < len(parameters):
            raise ValueError("the names of parameters must differ in more than letter case")
        job = Job("query", sql)
        for name, value in parameters.items():
            job.set_parameter(name, value)
        return job

    def _command(self, job: Job, options: Mapping[str, Any]) -> Result:
        texts = _texts_of(options)
        settings = {name: texts.pop(name) for name in Settings.__annotations__ if name in texts}
        if job.command != "upload":
            if not isinstance(explain := texts.pop("explain", False), bool):
                raise TypeError(f'explain takes True or False, not "{explain}"')
            job.explain = explain
            job.profile = os.fsdecode(options.get("profile") or "")
            texts.pop("profile", None)
        job.output = os.fsdecode(options.get("output") or "")
        job.options = texts | job.options
        return self._finish(job, settings)

    def _events(
        self, job: Job, settings: dict[str, str | bool] | None = None
    ) -> Generator[tuple[str, Any], None, None]:
        setup = _Setup(self._settings | (settings or {}), self._functions, os.getpid())
        session = self._session_for(setup)
        run = Run(session, job)
        self._runs.add(run)
        try:
            with closing(run.events(self._progress)) as events:
                for kind, content in events:
                    if kind == "warning":
                        warn(content)
                    else:
                        yield kind, content
        except Error as error:
            causes = [f.failures.pop(error.message, None) for f in setup.functions.values()]
            raise error.with_traceback(None) from next(filter(None, causes), None)
        finally:
            self._runs.discard(run)
            if run.has_ended():
                self._idle = [(setup, session)]

    def _finish(self, job: Job, settings: dict[str, str | bool] | None = None) -> Result:
        columns, notes, plan = [], [], ""
        with closing(self._events(job, settings)) as events:
            for kind, content in events:
                if kind == "rows":
                    columns = content
                elif kind == "note":
                    notes.append(content)
                else:
                    plan += content
        return Result([ResultColumn.of(column) for column in columns], notes, plan)

    def _batches(self, job: Job) -> Generator[Result, None, None]:
        with closing(self._events(job)) as events:
            for kind, content in events:
                if kind == "rows":
                    yield Result([ResultColumn.of(column) for column in content])


def connect(
    grid: Path | None = None,
    *,
    threads: int | None = None,
    memory: str | int | None = None,
    plugins: Iterable[Path] = (),
    progress: Callable[[float], object] | None = None,
) -> Connection:
    """A connection to the engine in this process.

    grid: The grid file of the nodes to use
    threads: How many threads to use; by default, one for each core
    memory: Fail rather than let the whole process use more than this, such as "4G"
    plugins: Plug-in libraries to load
    progress: Is called ten times a second with the share of a job that is done, from 0 to 1
    """
    connection = Connection(grid=grid, threads=threads, memory=memory, progress=progress)
    connection._prepare({})
    if grid is not None:
        os.stat(grid)  # so that a slip in its path shows here
    for plugin in [plugins] if isinstance(plugins, str | os.PathLike) else plugins:
        connection.query("LOAD $path", path=plugin)
    return connection
