"""Long work, followed by a thread of its own, so that the page can show it and stop it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from mlviz.errors import InputError
from mlviz.runs.spread import Row
from mlviz.serving.queue import Busy, WorkQueue
from mlviz.studies.base import Update
from mlviz.words import counted

PATIENCE_SECONDS = 5  # without a look from its page, after which a job waits
GRACE_SECONDS = 0.5  # in which a page that comes back keeps its job's place in the queue
JOBS = WorkQueue(max_running=8, max_waiting=100)

_log = logging.getLogger(__name__)


class _Unwanted(Exception):
    pass


class Job:
    """Works only while someone watches, so a closed tab leaves no thread behind."""

    def __init__(self, updates: Iterator[Update]) -> None:
        self.rows: list[Row] = []  # replaced, never changed, so that it is safe to read
        self.latest = Update(0, "Starting")
        self.finished = self.stopped = False
        self.error = ""
        self._updates, self._lock = updates, threading.Lock()
        self._watched_until, self._working = 0.0, False

    @property
    def running(self) -> bool:
        return not (self.finished or self.stopped)

    def watch(self) -> None:
        """Start or go on, unless stopped."""
        with self._lock:
            self._watched_until = time.monotonic() + PATIENCE_SECONDS
            if self.running and not self._working:
                threading.Thread(target=self._work, daemon=True).start()
                self._working = True  # only now, as starting can fail

    def leave(self) -> None:
        """Wait until watched again."""
        self._watched_until = min(self._watched_until, time.monotonic() + GRACE_SECONDS)

    @property
    def _wanted(self) -> bool:
        return self.running and time.monotonic() < self._watched_until

    def _work(self) -> None:
        while True:
            with self._lock:
                self._working = self._wanted
                if not self._working:
                    return
            try:
                with suppress(_Unwanted), JOBS.slot(wait=self._wait):
                    self._advance()
                continue
            except Busy:  # the next look tries again
                self.latest = Update(self.latest.share, "Waiting: the server is busy")
                self._watched_until = 0
                continue
            except StopIteration:
                pass
            except InputError as error:
                self.error = str(error)
            except MemoryError:
                self.error = "The server ran out of memory. Choose smaller settings."
            except Exception:
                _log.exception("A study failed")
                self.error = "mlviz could not finish this. The server's log has the details."
            self.finished = True

    def _wait(self, ahead: int) -> None:
        self.latest = Update(self.latest.share, f"Waiting for {counted(ahead, 'job')} to end")
        if not self._wanted:
            raise _Unwanted

    def _advance(self) -> None:
        while self._wanted:
            self.latest = next(self._updates)
            if self.latest.rows:
                self.rows = [*self.rows, *self.latest.rows]
