"""One fit on one split, as a row of numbers."""

import logging
import math
import threading
from collections.abc import Generator

import numpy as np
from numba.core import event
from scipy import sparse

from mlviz.clock import thread_seconds
from mlviz.errors import InputError, UnscorableSplit
from mlviz.metrics import NEGLIGIBLE, Euclidean, Metric, MultiTask, SparseBilinear
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_fit
from mlviz.runs.marked import why_unscorable
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.spread import Row
from mlviz.studies.base import timed

PLAIN = "euclidean"  # scored without a fit, whose M = I would be too large for wide data
TOO_FEW_MARKS = (
    "More pairs or triplets are needed: too few of them touch the validation rows to give an error."
)

_log = logging.getLogger(__name__)


class _Clock(event.Listener, threading.local):
    """A thread's processor time, which stands still while numba compiles or loads a kernel."""

    depth, skipped = 0, 0.0

    def on_start(self, _: object) -> None:
        self.skipped -= 0 if self.depth else thread_seconds()
        self.depth += 1

    def on_end(self, _: object) -> None:
        if self.depth:  # a compilation may have begun before this clock existed
            self.depth -= 1
            self.skipped += 0 if self.depth else thread_seconds()

    def __call__(self) -> float:
        return thread_seconds() - self.skipped


clock = _Clock()
event.register("numba:compiler_lock", clock)


def measure(experiment: Experiment, *, majority: bool = False) -> Generator[None, None, Row]:
    """Pauses after each solver step, and returns the row. A failure is a row too."""
    try:
        return (yield from _measure(experiment, majority))
    except UnscorableSplit as error:
        return {"skipped": str(error)}
    except InputError as error:
        return {"failure": str(error)}
    except MemoryError:
        return {"failure": "It ran out of memory."}
    except Exception as error:
        _log.exception("A fit failed")
        return {"failure": f"mlviz failed ({type(error).__name__}). The log has the details."}


def _measure(experiment: Experiment, majority: bool) -> Generator[None, None, Row]:
    if experiment.method != PLAIN:
        check_fit(experiment, math.inf)
    prepared = PreparedExperiment(experiment)
    metric: Metric = Euclidean()
    scorer, split, p = prepared.scorer, prepared.split, len(prepared.split.feature_names)
    if not scorer.count(split.validation):
        raise UnscorableSplit(why_unscorable(split.dataset) or TOO_FEW_MARKS)
    row: Row = {} if majority else {"rank_of_M": p, "nonzeros_of_M": p}
    if experiment.method != PLAIN:
        for step, seconds in timed(lambda: prepared.start(experiment.limit)[0], clock):
            metric, row = step.metric, {"fit_seconds": seconds}
            yield
        row |= {"steps": step.iteration, "stop_reason": str(step.stop), **_size(metric)}
    errors: Row = {"n_validation": scorer.count(split.validation)}
    for name, part in (("validation_error", split.validation), ("test_error", split.test)):
        if scorer.count(part):
            errors[name] = scorer.majority_error(part) if majority else scorer.error(metric, part)
        yield
    return errors | row


def _size(metric: Metric) -> Row:
    """Nothing for a nonlinear, local or multi-task metric, which no one matrix describes."""
    M = getattr(metric, "M", None)
    if M is None or M.ndim != 2 or isinstance(metric, MultiTask):
        return {}
    if sparse.issparse(M):  # a mixture of atoms, or else diagonal
        rank = metric.rank if isinstance(metric, SparseBilinear) else M.nnz
        return {"rank_of_M": int(rank), "nonzeros_of_M": int(M.nnz)}
    rank = np.linalg.matrix_rank(M, rtol=NEGLIGIBLE)
    return {"rank_of_M": int(rank), "nonzeros_of_M": int(np.count_nonzero(M))}
