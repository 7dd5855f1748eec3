"""The few settings that decide most of a method's result, and which of them to go on with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mlviz.knobs import Value, spell
from mlviz.runs.experiment import Experiment
from mlviz.runs.goals import DOCUMENTS, goal_of

Settings = tuple[tuple[str, Value], ...]

# Besides the defaults. Every method also tries stopping early.
OTHERS: Mapping[str, Sequence[Mapping[str, Value]]] = {
    "lmnn": [{"n_rounds": 3}],
    "itml": [{"gamma": 0.1}, {"gamma": 10.0}],
    "hdsl": [{"scale": 10.0}],
    "contrastive": [{"temperature": 0.05}],
}


class Tried(NamedTuple):
    """One try on one split."""

    settings: Settings
    step: int
    is_last: bool
    error: float


def usual_start(experiment: Experiment) -> Experiment:
    """With what the method recommends for new classes, if they will appear."""
    if not experiment.posed_dataset().unseen_classes:
        return experiment
    return experiment.with_settings(getattr(experiment.method_type, "for_new_classes", {}))


def tries_for(experiment: Experiment) -> tuple[Settings, ...]:
    """The first changes nothing."""
    others = OTHERS.get(experiment.method, ())
    if experiment.method == "lmnn" and experiment.dataset().marks is not None:
        others = ()  # given targets are never picked again
    elif experiment.method == "contrastive" and goal_of(experiment) is DOCUMENTS:
        others = [{"aim": "unseen"}, {"queries_only": True}]
    elif experiment.method == "contrastive" and experiment["aim"] == "unseen":
        others = [{"aim": "seen"}]  # with very many classes, long training carries over
    return ((), *(tuple(settings.items()) for settings in others))


def described(settings: Settings, step: int | None) -> str:
    words = [f"{name} = {spell(value)}" for name, value in settings]
    return ", ".join(words if step is None else [*words, f"stopped at step {step:,}"])


def best_try(splits: Sequence[Sequence[Tried]]) -> tuple[Settings, int | None]:
    """The settings and the step (None: the last) with the lowest mean over the splits.

    The defaults stay unless that leads them by more than a standard error.
    """

    def errors(settings: Settings, step: int | None) -> list[float]:
        """A run that has ended stays at its last step."""
        return [
            next(t.error for t in tried if t.settings == settings and (t.step == step or t.is_last))
            for tried in splits
        ]

    options = {(t.settings, None if t.is_last else t.step): None for t in splits[0]}
    lowest, usual = min(options, key=lambda o: np.sum(errors(*o))), (splits[0][0].settings, None)
    gains = np.subtract(errors(*usual), errors(*lowest))
    noise = gains.std(ddof=1) / len(gains) ** 0.5 if len(gains) > 1 else 0
    return lowest if gains.mean() > noise + 1e-12 else usual
