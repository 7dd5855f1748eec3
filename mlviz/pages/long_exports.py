"""Exports that learn again. They go on for a moment each time that the open dialog is drawn."""

import time
from collections.abc import Callable
from typing import Any, Generic
from weakref import WeakKeyDictionary

from mlviz.errors import InputError
from mlviz.export.relearn import Result, Work
from mlviz.runs.run import Run
from mlviz.runs.trial import TIMING

MOMENT_SECONDS = 2.0  # long enough to get its share beside a player that is fetching frames


class LongExport(Generic[Result]):
    """Its work must not refer to the Run, or the two would keep each other alive."""

    def __init__(self, work: Work[Result], limit: int) -> None:
        self._work, self.limit = work, limit  # of the solver's steps
        self.doing, self.error = "Starting", ""
        self.result: Result | None = None

    @property
    def running(self) -> bool:
        return self.result is None and not self.error

    def advance(self, seconds: float = MOMENT_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        try:
            while self.running and time.monotonic() < deadline:
                self.doing = next(self._work)
                if self.doing == TIMING:  # in the worker, so there is nothing to do but look again
                    return
        except StopIteration as end:
            self.result = end.value
        except InputError as error:
            self.error = str(error)
        except Exception:
            self.error = "It failed. The server's log has the details."
            raise


_by_run: WeakKeyDictionary[Run, dict[str, LongExport[Any]]] = WeakKeyDictionary()


def of(run: Run) -> dict[str, LongExport[Any]]:
    """Those that were started, by name. They end with the run. Use them while it is held."""
    return _by_run.setdefault(run, {})


def start(run: Run, name: str, limit: int, work: Callable[[], Work[Any]]) -> None:
    """Starting the same one twice is as starting it once."""
    if name not in of(run) or of(run)[name].limit != limit:
        of(run)[name] = LongExport(work(), limit)
