"""Choose one of four runs by its validation error."""

import math
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.classroom.exercises.base import (
    Answer,
    Exercise,
    Field,
    Mistake,
    Random,
    Shown,
    Verdict,
    table,
)
from mlviz.classroom.exercises.pictures import bars
from mlviz.figures import style
from mlviz.figures.report import GREEN, Chart, Look, axes
from mlviz.metrics import Mahalanobis
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.words import percent


class Errors(NamedTuple):
    training: float
    validation: float
    test: float


def _by_formula(X: Floats, y: Ints) -> dict[str, Floats]:
    """No solver has a part in these, so that an old answer is marked alike by every release."""
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    apart, within = means[1] - means[0], np.cov((X - means[y]).T)
    best = np.linalg.solve(within, apart)
    return {
        "no learning": np.eye(len(apart)),
        "whitening within the classes": np.linalg.inv(within),
        "one weight a feature": np.diag(apart**2),
        "the best mixture of all features": np.outer(best, best),
    }


class Ship(Exercise):
    id, kind, title, minutes, lesson = "ship", "judge", "Which run do you ship?", 9, "overfitting"
    names = ("Run A", "Run B", "Run C", "Run D")
    fields = (Field("run", "The run to ship", "one", names),)
    hints = (
        "Each metric has seen the training rows. Which column is measured on rows that it has not "
        "seen?",
        "Take the lowest validation error. A run within one standard error of it is as good.",
    )
    mistakes: ClassVar = {
        "training": Mistake(
            "The lowest training error",
            "That run fitted the noise of its own rows. Only rows that it has not seen can tell.",
        )
    }

    def __init__(self, rng: Random) -> None:
        data = {"n": 150, "noise_features": 50, "seed": int(rng.randint(2**31))}
        prepared = PreparedExperiment(Experiment("needle", "euclidean").with_settings(data))
        parts = prepared.split.train, prepared.split.validation, prepared.split.test
        fitted = _by_formula(parts[0].X, parts[0].y)
        self.methods = dict(zip(self.names, rng.permutation(list(fitted)).tolist(), strict=True))
        self.errors = {
            name: Errors(*(prepared.scorer.error(Mahalanobis(fitted[words]), p) for p in parts))
            for name, words in self.methods.items()
        }
        self.best = min(self.names, key=lambda name: self.errors[name].validation)
        self.keenest = min(self.names, key=lambda name: self.errors[name].training)
        least, self.rows = self.errors[self.best].validation, len(parts[1].y)
        self.limit = least + math.sqrt(least * (1 - least) / self.rows)
        rows = [(name, *map(percent, errors[:2])) for name, errors in self.errors.items()]
        self.question = (
            f"Four metrics were fitted to the same {len(parts[0].y)} rows, and scored on "
            f"{self.rows} others. Which would you put to use? The test error is shown only "
            "afterwards."
            + table(("", "3-NN training error (leave-one-out)", "validation error"), *rows)
        )

    def flaw(self) -> str:
        training, validation, _ = np.transpose(list(self.errors.values()))
        if np.abs(validation - self.limit).min() < 0.3 / self.rows:
            return "a run is at the edge of one standard error"
        if (training == training.min()).sum() > 1 or validation[training.argmin()] <= self.limit:
            return "a mistake would not show"
        return "" if (validation <= self.limit).sum() <= 2 else "most runs would pass"

    @property
    def solution(self) -> Answer:
        return {"run": self.best}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {"training": {"run": self.keenest}}

    @property
    def worked(self) -> str:
        rows = [(name, self.methods[name], percent(self.errors[name].test)) for name in self.names]
        return (
            f"**{self.best}** has the lowest validation error $e$. Its standard error is "
            f"$\\sqrt{{e(1 - e)/{self.rows}}}$, so up to {percent(self.limit)} is as good. There "
            "are just as few test rows, so they may disagree by chance."
            + table(("", "was", "test error"), *rows)
        )

    def _mark(self, answer: Answer) -> Verdict:
        if self.errors[answer["run"]].validation <= self.limit:
            return Verdict(True, "It is within one standard error of the best validation error.")
        if answer["run"] == self.keenest:
            return self._mistaken("training")
        return Verdict(False, "Another run is clearly better on the validation rows.")

    def charts(self, shown: Shown) -> list[Chart]:
        looks = [Look("training", style.MUTED, dash="dash"), Look("validation", style.ACCENT)]
        looks += [Look("test", GREEN)] * shown.revealed
        errors = np.transpose(list(self.errors.values())).tolist()
        traces = [bars(self.names, e, look) for e, look in zip(errors, looks, strict=False)]
        layout = axes(style.axis(), style.axis("3-NN error", tickformat=".0%"))
        return [Chart("The four runs", "", traces, layout)]
