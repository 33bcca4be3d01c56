"""Particle tracing and volume rendering as queries over files, arrays, frames and PyVista meshes.

The functions of this module use one shared connection; `connect` makes another.
"""

from codims._connection import Connection, connect
from codims._errors import (
    CancelledError,
    DataError,
    Error,
    InternalError,
    QueryError,
    QueryWarning,
    ResourceError,
    UsageError,
)
from codims._meshes import Mesh, Volume
from codims._native import version as __version__
from codims._picture import Picture
from codims._result import Result
from codims._shapes import Surface

_shared = Connection()
batches = _shared.batches
cancel = _shared.cancel
close = _shared.close
draw_paths = _shared.draw_paths
function = _shared.function
info = _shared.info
isosurface = _shared.isosurface
query = _shared.query
render = _shared.render
trace = _shared.trace
upload = _shared.upload

__all__ = [
    "CancelledError",
    "Connection",
    "DataError",
    "Error",
    "InternalError",
    "Mesh",
    "Picture",
    "QueryError",
    "QueryWarning",
    "ResourceError",
    "Result",
    "Surface",
    "UsageError",
    "Volume",
    "__version__",
    "batches",
    "cancel",
    "close",
    "connect",
    "draw_paths",
    "function",
    "info",
    "isosurface",
    "query",
    "render",
    "trace",
    "upload",
]
