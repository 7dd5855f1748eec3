"""Corrects the estimate of a long fit, by timing the first steps of a smaller copy of it.

What a step costs, and how many are needed, depends on the data and the machine. One step of the
fit itself can take minutes and cannot be interrupted, so the copy has fewer rows or features.
A trial pauses after each step, so that the studies' worker can share its time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mlviz.clock import thread_seconds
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
MAX_TRIALS = 3  # for many fits together
TIMING = "Timing the first steps"  # what a progress bar says meanwhile


class Timing(NamedTuple):
    steps: int
    finished: bool  # whether the solver stopped by its own rule
    step_seconds: float  # the mean
    other_seconds: float  # for the constraints, the objective and the scores


class Charge(NamedTuple):
    """The estimated seconds for a fit, or for several like it."""

    experiment: Experiment
    solving: float
    other: float
    refit: bool = False

    @classmethod
    def of(cls, experiment: Experiment, *, refit: bool = False) -> "Charge":
        cost = estimate(experiment, refit=refit)
        return cls(experiment, cost.solving_seconds, _other_seconds(cost), refit)

    @property
    def seconds(self) -> float:
        return self.solving + self.other

    def times(self, count: float) -> "Charge":
        return self._replace(solving=count * self.solving, other=count * self.other)


class Pace(NamedTuple):
    """Measured time over estimated time, for the two parts of a fit."""

    solving: float = 1.0
    other: float = 1.0

    def seconds(self, charge: Charge) -> float:
        return self.solving * charge.solving + self.other * charge.other


def timed_totals(charges: Sequence[Charge], enough: float) -> Iterator[float]:
    """Their sum, after each step of a trial. It falls as copies prove quicker, until `enough`.

    The costliest fit is tried first, and speaks for the others of its method too.
    """
    seconds, untried = [charge.seconds for charge in charges], list(range(len(charges)))
    for _ in range(min(MAX_TRIALS, len(charges))):
        tried = sum(seconds) - sum(seconds[i] for i in untried)
        if sum(seconds) <= enough or tried > enough:
            return
        untried.remove(chosen := max(untried, key=seconds.__getitem__))
        method, before = charges[chosen].experiment.method, seconds
        for pace in _paces(charges[chosen]):
            seconds = [
                min(so_far, pace.seconds(charge)) if charge.experiment.method == method else so_far
                for charge, so_far in zip(charges, before, strict=True)
            ]
            yield sum(seconds)
            if sum(seconds) <= enough:
                return


def _paces(charge: Charge) -> Iterator[Pace]:
    """After each step, that of the largest copy which has been timed to its end."""
    experiment, refit, pace, budget = charge.experiment, charge.refit, Pace(), 1.0
    usual_steps = estimate(experiment, refit=refit).steps
    while True:
        copy = smaller_copy(experiment, budget)
        try:
            # The first, short fit loads or compiles the kernels, which a fit does only once.
            for limit in (1, usual_steps):
                for timing in time_fit(copy, limit, scored=not refit):  # noqa: B007
                    yield pace
        except InputError:  # the copy has lost something that the method needs
            return
        expected = estimate(copy)
        steps = timing.steps if timing.finished else usual_steps
        pace = Pace(
            _ratio(steps * timing.step_seconds, expected.solving_seconds),
            # Without the scores, one of a fit's three searches is left.
            _ratio(timing.other_seconds, _other_seconds(expected) / (3 if refit else 1)),
        )
        yield pace
        # A very quick copy timed mostly overheads, so a larger one is tried.
        used = max(timing.step_seconds / STEP_SECONDS, timing.other_seconds / OTHER_SECONDS)
        if copy is experiment or used * GROWTH > 1:
            return
        budget *= GROWTH


def time_fit(experiment: Experiment, limit: int, *, scored: bool) -> Iterator[Timing]:
    """So far, in processor time. It runs at most `limit` steps, and fewer if they are slow."""
    prepared, started = PreparedExperiment(experiment), thread_seconds()
    steps, _ = prepared.start(limit)
    last, solving = next(steps), 0.0
    other = thread_seconds() - started

    def timing() -> Timing:
        finished = last.stop not in (None, Stop.LIMIT)
        return Timing(last.iteration, finished, solving / max(last.iteration, 1), other)

    while not last.stop and solving <= TRIAL_SECONDS:
        yield timing()
        started = thread_seconds()
        last = next(steps)
        solving += thread_seconds() - started
    if scored:
        started = thread_seconds()
        report(prepared, last, [])
        other += thread_seconds() - started
    yield timing()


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
