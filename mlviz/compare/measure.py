"""One fit on one split, as a row of numbers."""

import logging
import math
import threading
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.core import event
from scipy import sparse

from mlviz.arrays import Floats
from mlviz.clock import thread_seconds
from mlviz.compare.tries import Settings, Tried, described
from mlviz.datasets.split import Part, Split
from mlviz.errors import InputError, UnscorableSplit
from mlviz.metrics import NEGLIGIBLE, Euclidean, Metric, MultiTask, SparseBilinear
from mlviz.runs.choosing import Chooser, is_checkpoint
from mlviz.runs.classical import classical_tries
from mlviz.runs.experiment import Experiment
from mlviz.runs.goals import ERROR, Judge, goal_of, mean
from mlviz.runs.limits import check_fit
from mlviz.runs.marked import why_unscorable
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.scores import MAJORITY
from mlviz.runs.spread import Row
from mlviz.step import Step
from mlviz.studies.base import timed

PLAIN = "euclidean"  # scored without a fit, whose M = I would be too large for wide data
TOO_FEW_MARKS = (
    "More pairs or triplets are needed: too few of them touch the validation rows to give an error."
)
NO_CLASSMATES = "More rows of each class are needed: no held-out row has a classmate to find."

Try = tuple[Settings, int, bool]  # a Tried without its error

_log = logging.getLogger(__name__)


class Task(NamedTuple):
    """All that a measurement depends on."""

    experiment: Experiment
    model: str = ""  # in place of the experiment's method: MAJORITY, LDA or LOGISTIC
    tries: tuple[Settings, ...] = ()  # if any, these and the stopping step are chosen among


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


def measure(task: Task) -> Generator[None, None, Row]:
    """Pauses after each solver step, and returns the row. A failure is a row too."""
    try:
        return (yield from _measure(task))
    except UnscorableSplit as error:
        return {"skipped": str(error)}
    except InputError as error:
        return {"failure": str(error)}
    except MemoryError:
        return {"failure": "It ran out of memory."}
    except Exception as error:
        _log.exception("A fit failed")
        return {"failure": f"mlviz failed ({type(error).__name__}). The log has the details."}


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A metric that can score itself, and what a row says about it."""

    judge: Judge
    metric: Metric
    about: Row

    def __call__(self, part: Part, most: int | None) -> Mapping[str, Floats]:
        return self.judge.values(self.metric, part, most)


def _measure(task: Task) -> Generator[None, None, Row]:
    experiment = task.experiment
    if experiment.method != PLAIN:
        check_fit(experiment, math.inf)
    prepared = PreparedExperiment(experiment)
    scorer, split, p = prepared.scorer, prepared.split, len(prepared.split.feature_names)
    if not (count := scorer.count(split.validation)):
        raise UnscorableSplit(why_unscorable(split.dataset) or TOO_FEW_MARKS)
    judge, row = Judge(scorer, goal_of(experiment)), dict[str, Any]()
    if task.model == MAJORITY:
        parts = {"validation_error": split.validation, "test_error": split.test}
        errors = {name: scorer.majority_error(at) for name, at in parts.items() if scorer.count(at)}
        return {"n_validation": count, **errors}
    if task.tries or task.model:
        chooser = Chooser[Try](judge)
        row = yield from (_tune if task.tries else _tune_classical)(chooser, judge, task)
        row["tried"] = [Tried(*key, error) for key, error in chooser.means().items()]
        model, validation = chooser.model, chooser.fair_values()
    else:
        if experiment.method == PLAIN:
            model, row = _Fitted(judge, Euclidean(), {}), {"rank_of_M": p, "nonzeros_of_M": p}
        else:
            for step, seconds in timed(lambda: prepared.start(experiment.limit)[0], clock):
                model, row = _at(judge, step), {"fit_seconds": seconds}
                yield
        yield
        validation = model(split.validation, None)
    if math.isnan(mean(validation[ERROR])):
        raise UnscorableSplit(NO_CLASSMATES)
    yield
    scores = {f"validation_{name}": mean(values) for name, values in validation.items()}
    if scorer.count(split.test):
        test = {f"test_{name}": mean(values) for name, values in model(split.test, None).items()}
        scores |= {name: value for name, value in test.items() if not math.isnan(value)}
    if isinstance(model, _Fitted) and model.about:
        row |= model.about | _size(model.metric)
    return {"n_validation": count, **scores, **row}


def _at(judge: Judge, step: Step) -> _Fitted:
    about = {"steps": step.iteration, "stop_reason": str(step.stop or "chosen on validation rows")}
    return _Fitted(judge, step.metric, about)


def _tune(chooser: Chooser[Try], judge: Judge, task: Task) -> Generator[None, None, Row]:
    """Offers each setting at each checkpoint. The time is that of all the fits."""
    total = 0.0
    for settings in task.tries:
        steps = _timed_steps(task.experiment.with_settings(dict(settings)), judge.scorer.split)
        for step, seconds in steps:  # noqa: B007 (the last seconds are the fit's)
            if step.stop or (is_checkpoint(step) and "max_iter" in task.experiment.knobs):
                key, last = (settings, step.iteration, bool(step.stop)), bool(step.stop)
                chooser.offer(key, _at(judge, step), usual=last and not settings)
            yield
        total += seconds
    return {"fit_seconds": total, "chosen": described(chooser.choice[0], None)}


def _timed_steps(experiment: Experiment, split: Split) -> Iterator[tuple[Step, float]]:
    prepared = PreparedExperiment(experiment, split)
    return timed(lambda: prepared.start(experiment.limit)[0], clock)


def _tune_classical(chooser: Chooser[Try], judge: Judge, task: Task) -> Generator[None, None, Row]:
    tries = timed(lambda: classical_tries(task.model, judge), clock)
    for (setting, model), seconds in tries:  # noqa: B007
        chooser.offer(((setting,), 0, True), model)
        yield
    return {"fit_seconds": seconds, "chosen": described(chooser.choice[0], None)}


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
