"""What the Playground and a plain fit can afford, and what to offer in place of the rest."""

import math
from collections.abc import Callable, Iterator, Sequence

from mlviz.datasets.scaling import check_scaling
from mlviz.errors import InputError
from mlviz.knobs import Value
from mlviz.methods import METHODS, Euclidean
from mlviz.methods.driver import MAX_DENSE_FEATURES, check_width, max_features
from mlviz.runs.cost import Cost, estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.trial import Charge, timed_totals
from mlviz.words import duration, size

MAX_FEATURES = 200  # for a full matrix
MAX_VALUES = 800_000  # nonzeros after scaling
MAX_FRAME_SECONDS = 1.5
MAX_FIT_SECONDS = 1800
HOPELESS = 100  # steps estimated at this many times the limit are not worth a trial
MAX_FIT_BYTES = 2e9  # of the rows alone, if a method needs them dense
MAX_PCA_BYTES = 400e6  # of the axes, in the Playground
SAMPLES = [digit * 10**power for power in range(5, 1, -1) for digit in (5, 2, 1)]
MAX_OTHER_METHODS = 3

Check = Callable[[Experiment], None]  # raises InputError


def _checked_cost(experiment: Experiment, most_features: int) -> Cost:
    check_scaling(experiment["scaling"], experiment.dataset().X)
    cost, learner = estimate(experiment), experiment.estimator()
    if learner.full_matrix:
        most = max_features(learner) if learner.takes_embeddings else most_features
        check_width(learner.about.name, cost.features, most)
    return cost


def check_playable(experiment: Experiment, slowdown: float = 1) -> None:
    """Raise InputError if the run would not fit a Run's memory or pace, without starting it."""
    cost, learner = _checked_cost(experiment, MAX_FEATURES), experiment.estimator()
    if experiment.method == Euclidean.about.id:  # it needs no matrix, but the pictures draw one
        drawn = experiment["kernel_components"] if experiment.kernelized else cost.features
        if drawn > MAX_FEATURES:
            raise InputError(
                f"The pictures of the Euclidean distance take at most {MAX_FEATURES} features, "
                f"not {drawn:,}. Reduce them with PCA, or use HDSL."
            )
    if cost.features < 2:
        raise InputError(
            "The pictures need two features. With one, every metric gives the same neighbours."
        )
    axes = 8 * experiment.dataset().X.shape[1] * cost.features
    if experiment["scaling"] == "pca" and axes > MAX_PCA_BYTES:
        raise InputError(f"These principal axes would take {size(axes)}. Keep fewer of them.")
    if (stored := learner.stored_values(cost.values)) > MAX_VALUES:
        raise InputError(
            f"With this scaling the data hold {cost.values:,} nonzero values, and the Playground "
            f"takes at most {MAX_VALUES * cost.values // stored:,}. Use fewer rows or features."
        )
    # The limits on features and values have already bounded the rest of a frame.
    if slowdown * cost.row_seconds > MAX_FRAME_SECONDS:
        seconds = slowdown * cost.frame_seconds
        raise InputError(
            f"On {cost.rows:,} rows, each frame of {learner.about.name} would take roughly "
            f"{duration(seconds)}, since it compares every row with every other."
        )


def check_fit(experiment: Experiment, max_seconds: float = MAX_FIT_SECONDS) -> None:
    """The same for a fit that nobody watches."""
    cost, learner = _checked_cost(experiment, MAX_DENSE_FEATURES), experiment.estimator()
    if learner.full_matrix and (needed := 8 * cost.rows * cost.features) > MAX_FIT_BYTES:
        raise InputError(f"{_subject(experiment)} would take over {size(needed)} of memory.")
    if cost.fit_seconds > max_seconds:
        raise InputError(f"{_subject(experiment)} would take roughly {duration(cost.fit_seconds)}.")


def _subject(experiment: Experiment) -> str:
    name, cost = experiment.estimator().about.name, estimate(experiment)
    return f"{name} on {cost.rows:,} rows of {cost.features:,} features"


def is_hopeless(charges: Sequence[Charge], max_seconds: float) -> bool:
    """Whether they are refused without a trial."""
    return sum(charge.solving for charge in charges) > HOPELESS * max_seconds


def trial(charges: Sequence[Charge], max_seconds: float, subject: str) -> Iterator[float]:
    """Pauses after each timed step, if any is needed. Raises InputError if they take too long."""
    seconds = sum(charge.seconds for charge in charges)
    if not is_hopeless(charges, max_seconds):
        for seconds in timed_totals(charges, max_seconds):
            yield seconds
    if seconds > max_seconds:
        raise InputError(f"{subject} would take roughly {duration(seconds)}.")


def fit_trial(
    experiment: Experiment, max_seconds: float, *, refit: bool = False
) -> Iterator[float]:
    """The `trial` of one fit."""
    check_fit(experiment, math.inf)
    return trial([Charge.of(experiment, refit=refit)], max_seconds, _subject(experiment))


def check_hopeful(experiment: Experiment, max_seconds: float, *, refit: bool = False) -> None:
    """The part of `check_timed` that needs no trial, and so can be done while a page waits."""
    check_fit(experiment, math.inf)
    if is_hopeless([Charge.of(experiment, refit=refit)], max_seconds):
        check_timed(experiment, max_seconds, refit=refit)  # which refuses it at once


def check_timed(
    experiment: Experiment, max_seconds: float = MAX_FIT_SECONDS, *, refit: bool = False
) -> None:
    """As `check_fit`, but a trial of a few seconds can overrule an estimate that is too long."""
    for _ in fit_trial(experiment, max_seconds, refit=refit):
        pass


def check_affordable(experiment: Experiment) -> None:
    """`check_timed`, with the ways out as the command line spells them."""
    try:
        check_timed(experiment)
    except InputError as error:
        ways = []
        for other in cheaper(experiment, check_fit).values():
            changed = other.spelled().items() - experiment.spelled().items()
            flags = " ".join(f"--set {name}={text}" for name, text in sorted(changed))
            ways.append(flags if other.method == experiment.method else f"method {other.method}")
        ways += ["--force"] * ("would take" in str(error))
        raise InputError(f"{error} Try: {'; '.join(ways)}." if ways else str(error)) from None


def passes(check: Check, experiment: Experiment) -> bool:
    try:
        check(experiment)
    except InputError:
        return False
    return True


def is_playable(experiment: Experiment) -> bool:
    return passes(check_playable, experiment)


def cheaper(experiment: Experiment, check: Check) -> dict[str, Experiment]:
    """Those that pass with a sample, with PCA or with another method, by what changes."""

    def fitting(start: Experiment, words: str) -> dict[str, Experiment]:
        """`start`, with as many of its rows as pass."""
        for rows in (start["max_rows"], *SAMPLES):
            if passes(check, other := start.with_settings({"max_rows": rows})):
                if other == start:
                    return {words: other}
                sample = f"a sample of {rows:,} rows"
                return {f"{words}, on {sample}" if words else f"Use {sample}": other}
        return {}

    found, (_, p) = fitting(experiment, ""), experiment.dataset().X.shape
    for components in (experiment["pca_components"], 10):
        reduced: dict[str, Value] = {"scaling": "pca", "pca_components": components}
        if components < p and (
            pca := fitting(experiment.with_settings(reduced), "Reduce with PCA")
        ):
            found |= pca
            break
    others = [
        (f"Switch to {method.about.name}", experiment.with_method(key))
        for key, method in METHODS.items()
        if key != experiment.method and method.about.traits.scales != "small data"
        if method.about.traits.supervision != "none"
    ]
    able = [(words, other) for words, other in others if passes(check, other)]
    found |= dict(able[:MAX_OTHER_METHODS])
    if not able and p > MAX_FEATURES:  # those that keep every feature may still do with fewer rows
        for words, other in others:
            found |= {} if other.estimator().full_matrix else fitting(other, words)
    return found


def alternatives(experiment: Experiment, check: Check = check_playable) -> dict[str, Experiment]:
    """Nearby experiments that can be played, by a label that says what changes."""
    usual = {"scaling": experiment.knobs["scaling"].default}
    nearby = {
        "Use the usual scaling": experiment.with_settings(usual),
        "Reset the method's knobs": experiment.with_method(experiment.method),
    }
    if not passes(check, experiment):
        nearby |= cheaper(experiment, check)
    elif experiment.dataset().scored_by_marks:
        nearby["Switch to ITML"] = experiment.with_method("itml")
    name = METHODS[experiment.method].about.name
    nearby[f"Open {name}'s showcase"] = Experiment.showcase(experiment.method)
    labels = {other: label for label, other in reversed(nearby.items())}
    return {
        label: other
        for label, other in nearby.items()
        if labels[other] == label and other != experiment and passes(check, other)
    }
