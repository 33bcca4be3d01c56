"""The engine's errors and warnings."""

import inspect
import warnings


class Error(Exception):
    """What the command line would print. `message` and `hint` are its parts."""

    message = ""
    hint = ""


class UsageError(Error, ValueError):
    """A wrong option."""


class QueryError(Error):
    """Wrong query text, or wrong arguments to a program."""


class DataError(Error):
    """A missing, damaged or unsupported input."""


class ResourceError(Error):
    """Too little memory or disk, no node left, or a stated limit."""


class CancelledError(Error):
    """`Connection.cancel` stopped the query."""


class InternalError(Error):
    """A fault in CoDIMS or in a plug-in."""


class QueryWarning(UserWarning):
    """Something that did not stop a query."""


_KINDS = {
    "usage": UsageError,
    "query": QueryError,
    "data": DataError,
    "resource": ResourceError,
    "cancelled": CancelledError,
    "internal": InternalError,
}


def error_of(kind: str, text: str, message: str, hint: str) -> Error:
    error = _KINDS[kind](text.removeprefix("error: ").rstrip("\n"))
    error.message, error.hint = message, hint
    return error


def warn(message: str) -> None:
    """Points at the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, QueryWarning, stacklevel=level)


for _class in (Error, QueryWarning, *_KINDS.values()):
    _class.__module__ = "codims"  # as tracebacks show it
