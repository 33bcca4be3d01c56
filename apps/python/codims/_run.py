"""Runs a job on a thread of its own, so that the caller's thread stays open to Ctrl-C."""

import atexit
import os
import queue
import threading
from collections.abc import Callable, Generator
from typing import Any

from codims import _native
from codims._errors import error_of
from codims._job import Job

_POLL_SECONDS = 0.1
_CANCELLED = "the query was cancelled"

_running: set["Run"] = set()


class Run:
    def __init__(self, session: _native.Session, job: Job) -> None:
        self._session = session
        self._events: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        # One token for each batch that may wait for the caller.
        self._room: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._room.put(None)
        self._cancelled = False
        self._thread = threading.Thread(target=self._work, args=[job], name="codims", daemon=True)

    def _work(self, job: Job) -> None:
        try:
            if not self._cancelled:
                self._session.run(job, self._listen)
            self._events.put(("end", None))
        except BaseException as failure:
            self._events.put(("failure", failure))
        finally:
            _running.discard(self)

    def _listen(self, kind: str, content: Any) -> None:
        if kind == "rows":
            if not self._cancelled:
                self._room.get()
            if self._cancelled:
                return
        self._events.put((kind, content))

    def events(
        self, progress: Callable[[float], object] | None
    ) -> Generator[tuple[str, Any], None, None]:
        """Starts the job, and stops it if the caller stops listening."""
        _running.add(self)
        reader = threading.get_ident()
        try:
            self._thread.start()
            while True:
                reader = threading.get_ident()
                try:
                    kind, content = self._events.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    if self.has_ended() and self._events.empty():
                        raise RuntimeError("the query belongs to the parent process") from None
                    if self._cancelled:
                        self.stop()
                    elif progress is not None:
                        progress(self._session.progress())
                    continue
                if kind == "failure":
                    raise content
                if self._cancelled:
                    raise error_of("cancelled", _CANCELLED, _CANCELLED, "")
                if kind == "end":
                    return
                if kind == "rows":
                    self._room.put(None)
                yield kind, content
        finally:
            # The garbage collector may close this on one of the job's own threads.
            if threading.get_ident() == reader:
                self.stop()
            else:
                self.cancel()

    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def cancel(self) -> None:
        self._cancelled = True
        self._session.cancel()
        self._room.put(None)

    def stop(self) -> None:
        self.cancel()
        while not self.has_ended():
            self._thread.join(_POLL_SECONDS)
            self.cancel()  # again, as a session forgets what comes before its run has begun


@atexit.register
def _stop_all() -> None:
    """A thread that is still in the engine when Python ends would abort the process."""
    for run in list(_running):
        run.stop()


os.register_at_fork(after_in_child=_running.clear)
