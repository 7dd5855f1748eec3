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
FEWEST_ROWS, FEWEST_FEATURES = 200, 50


class Timing(NamedTuple):
    steps: int
    finished: bool  # whether the solver stopped by its own rule
    step_seconds: float  # the mean
    other_seconds: float  # for the constraints, the objective and the scores


def timed_seconds(experiment: Experiment, *, refit: bool = False) -> float:
    """The estimate, with each of its two parts lowered as far as the copy was quicker."""
    cost, copy = estimate(experiment, refit=refit), smaller_copy(experiment)
    try:
        # The first run loads or compiles the kernels, which the fit itself does only once.
        time_fit(copy.with_settings({"max_rows": FEWEST_ROWS}), 1, scored=not refit)
        timing = time_fit(copy, cost.steps, scored=not refit)
    except InputError:  # the copy has lost something that the method needs
        return cost.fit_seconds
    expected = estimate(copy)
    steps = timing.steps if timing.finished else cost.steps
    solving = _ratio(steps * timing.step_seconds, expected.solving_seconds)
    # Without the scores, one of a fit's three searches is left.
    other = _ratio(timing.other_seconds, _other_seconds(expected) / (3 if refit else 1))
    return solving * cost.solving_seconds + other * _other_seconds(cost)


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


def smaller_copy(experiment: Experiment) -> Experiment:
    """Halves the rows or the features, whichever saves more, until a trial is quick."""
    while _excess(cost := estimate(experiment)) > 1:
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
    """Above 1, a trial would take too long."""
    step = cost.solving_seconds / max(cost.steps, 1)
    return max(step / STEP_SECONDS, _other_seconds(cost) / OTHER_SECONDS)


def _other_seconds(cost: Cost) -> float:
    return cost.fit_seconds - cost.solving_seconds


def _ratio(measured: float, expected: float) -> float:
    """At most 1: a small copy has overheads that do not grow with it."""
    return measured / expected if measured < expected else 1.0
