"""Corrects the estimate of a long fit, by timing the first steps of a smaller copy of it.

What a step costs, and how many are needed, depends on the data and the machine. One step of the
fit itself can take minutes and cannot be interrupted, so the copy has fewer rows or features.
"""

from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from mlviz.errors import InputError
from mlviz.reading.upload import Upload
from mlviz.runs.cost import Cost, estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.fit_report import report
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Stop

TRIAL_SECONDS = 3.0  # after which no further step is started
STEP_SECONDS, OTHER_SECONDS = 0.3, 2.0  # as estimated for the copy: a step, and all but its steps
GROWTH = 4  # of the estimate, from one copy to the next
FEWEST_ROWS, FEWEST_FEATURES = 200, 50


class Timing(NamedTuple):
    steps: int
    finished: bool  # whether the solver stopped by its own rule
    step_seconds: float  # the mean
    other_seconds: float  # for the constraints, the objective and the scores


class Pace(NamedTuple):
    """Measured time over estimated time, for the two parts of a fit."""

    solving: float = 1.0
    other: float = 1.0

    def seconds(self, cost: Cost) -> float:
        return self.solving * cost.solving_seconds + self.other * _other_seconds(cost)


def timed_seconds(experiment: Experiment, enough: float = 0, *, refit: bool = False) -> float:
    """The estimate, lowered as far as copies were quicker, or until it is at most `enough`."""
    cost, pace, budget = estimate(experiment, refit=refit), Pace(), 1.0
    while True:
        copy = smaller_copy(experiment, budget)
        try:
            timing = _time_warm(copy, cost.steps, scored=not refit)
        except InputError:  # the copy has lost something that the method needs
            return pace.seconds(cost)
        expected = estimate(copy)
        steps = timing.steps if timing.finished else cost.steps
        pace = Pace(
            _ratio(steps * timing.step_seconds, expected.solving_seconds),
            # Without the scores, one of a fit's three searches is left.
            _ratio(timing.other_seconds, _other_seconds(expected) / (3 if refit else 1)),
        )
        # A very quick copy timed mostly overheads, so a larger one is tried.
        used = max(timing.step_seconds / STEP_SECONDS, timing.other_seconds / OTHER_SECONDS)
        if pace.seconds(cost) <= enough or copy is experiment or used * GROWTH > 1:
            return pace.seconds(cost)
        budget *= GROWTH


def _time_warm(copy: Experiment, limit: int, *, scored: bool) -> Timing:
    time_fit(copy, 1, scored=scored)  # loads or compiles the kernels, which a fit does only once
    return time_fit(copy, limit, scored=scored)


def time_fit(experiment: Experiment, limit: int, *, scored: bool) -> Timing:
    """Runs at most `limit` steps, and fewer if they are slow."""
    prepared, started = PreparedExperiment(experiment), perf_counter()
    steps, _ = prepared.start(limit)
    last, first_step = next(steps), perf_counter()
    for last in steps:  # noqa: B007
        if perf_counter() - first_step > TRIAL_SECONDS:
            break
    solving = perf_counter() - first_step
    if scored:
        report(prepared, last, [])
    finished = last.stop not in (None, Stop.LIMIT)
    other = perf_counter() - started - solving
    return Timing(last.iteration, finished, solving / max(last.iteration, 1), other)


def smaller_copy(experiment: Experiment, budget: float) -> Experiment:
    """Halves the rows or the features, whichever saves more, until `_excess` is in the budget."""
    while _excess(cost := estimate(experiment)) > budget:
        options = []
        if cost.rows >= 2 * FEWEST_ROWS:
            options.append(experiment.with_settings({"max_rows": cost.rows // 2}))
        if cost.features >= 2 * FEWEST_FEATURES and experiment.estimator().full_matrix:
            options.append(_first_features(experiment, cost.features // 2))
        if not options:
            break
        experiment = min(options, key=lambda option: _excess(estimate(option)))
    return experiment


def _first_features(experiment: Experiment, count: int) -> Experiment:
    if experiment["scaling"] == "pca":
        return experiment.with_settings({"pca_components": count})
    dataset = experiment.dataset()
    narrow = replace(dataset, X=dataset.X[:, :count], feature_names=dataset.feature_names[:count])
    setup = {name: experiment[name] for name in experiment.setup_knobs}
    return experiment.with_data(Upload(narrow)).with_settings(setup)


def _excess(cost: Cost) -> float:
    """How many times too long a trial is estimated to take."""
    step = cost.solving_seconds / max(cost.steps, 1)
    return max(step / STEP_SECONDS, _other_seconds(cost) / OTHER_SECONDS)


def _other_seconds(cost: Cost) -> float:
    return cost.fit_seconds - cost.solving_seconds


def _ratio(measured: float, expected: float) -> float:
    """At most 1: a small copy has overheads that do not grow with it."""
    return measured / expected if measured < expected else 1.0
