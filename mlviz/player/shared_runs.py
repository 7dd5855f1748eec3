"""Runs that many visitors open, such as a lesson's, are computed once for all of them."""

import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_playable
from mlviz.runs.run import Run

# The course's files bound these: a visitor cannot add an experiment of their own.
_runs: dict[Experiment, "SharedRun"] = {}
_locks: dict[Experiment, "threading.RLock"] = {}


class SharedRun(Run):
    """Nobody may change its experiment, or use it outside `holding`."""

    def adopt(self, experiment: Experiment) -> bool:
        return False

    def advance(self, iteration: float, deadline: float = math.inf) -> None:
        try:
            super().advance(iteration, deadline)
        except Exception:
            # Its solver has ended, so the next visitor starts anew.
            _runs.pop(self.experiment, None)
            raise


@contextmanager
def holding(experiments: Iterable[Experiment]) -> Iterator[None]:
    with ExitStack() as held:
        for experiment in sorted(experiments, key=lambda each: str(each.spelled())):
            held.enter_context(_locks.setdefault(experiment, threading.RLock()))
        yield


def shared_run(experiment: Experiment) -> Run:
    with holding([experiment]):
        if experiment not in _runs:
            check_playable(experiment)
            _runs[experiment] = SharedRun(experiment)
        return _runs[experiment]
