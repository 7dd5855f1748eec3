"""Runs that many visitors open, such as a lesson's, are computed once for all of them."""

import threading
from functools import lru_cache

from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run

COMMON_LOCK = threading.RLock()  # held by whoever advances or reads any of them


class CommonRun(Run):
    """Nobody may change its experiment. It is never one on an upload."""


_kept = lru_cache(maxsize=16)(CommonRun)


def common_run(experiment: Experiment) -> Run:
    with COMMON_LOCK:
        return _kept(experiment)
