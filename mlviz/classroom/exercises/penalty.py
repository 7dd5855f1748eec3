"""Choose a penalty that keeps only the useful features."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.classroom.exercises.base import Answer, Exercise, Mistake, Random, Shown, Verdict
from mlviz.figures import style
from mlviz.figures.report import Chart
from mlviz.knobs import Knob, Value
from mlviz.metrics import Mahalanobis
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import final
from mlviz.words import counted, percent

STRENGTHS = (0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 30, 50, 100)


class Selection(NamedTuple):
    M: Floats
    kept: list[int]
    error: float


class Penalty(Exercise):
    id, kind, title, minutes, lesson = (
        "penalty",
        "tune",
        "Keep the useful features",
        12,
        "penalties",
    )
    controls = ("penalty", "strength")
    fields = (
        Knob("Penalty", name="penalty", kind=str, default="frobenius",
             choices=(("frobenius", "Frobenius"), ("trace", "Trace"), ("l21", "L2,1")),
             help="The norm of M that is added to the loss."),
        Knob("Strength λ", 0.01, 100, log=True, name="strength", default=0.01,
             help="The weight of the penalty."),
    )  # fmt: skip
    hints = (
        "A feature is unused only if its whole row and column of M are zero.",
        "One penalty adds up the lengths of M's rows. Raise its λ until the noise is gone.",
    )
    mistakes: ClassVar = {
        "trace": Mistake(
            "The trace norm",
            "It lowers the rank, but the directions that remain still mix all the features.",
        ),
        "frobenius": Mistake("The Frobenius norm", "It shrinks every entry, and zeroes none."),
        "zero": Mistake("λ so large that M = 0", "All points now coincide. Lower λ."),
    }

    def __init__(self, rng: Random) -> None:
        self.features = int(rng.randint(8, 13))
        data = {"n": 150, "noise": 0.6, "noise_features": self.features - 2, "noise_scale": 1.5}
        method: dict[str, Value] = {
            "loss": "triplet",
            "triplets_per_point": 8,
            "tol": 1e-3,
            "max_iter": 300,
        }
        settings: dict[str, Value] = {**data, **method, "seed": int(rng.randint(2**31))}
        self.experiment = Experiment("needle", "hinge").with_settings(settings)
        self._fits: dict[tuple[str, float], Selection] = {}
        prepared = PreparedExperiment(self.experiment)
        planted = Mahalanobis(np.diag(1.0 * (np.arange(self.features) < 2)))
        self.target = prepared.scorer.error(planted, prepared.split.validation) + 0.08
        self.feature_names = prepared.split.feature_names
        self.question = (
            f"Of these {self.features} features only x₁ and x₂ tell the class. Choose a penalty "
            "and its strength so that M uses **exactly those two**, with a validation error of at "
            f"most {percent(self.target)}."
        )

    def experiments(self) -> list[Experiment]:
        return [self.experiment]

    def fit(self, penalty: str, strength: float) -> Selection:
        if (found := self._fits.get((penalty, strength))) is None:
            settings: dict[str, Value] = {"penalty": penalty, "strength": float(strength)}
            prepared = PreparedExperiment(self.experiment.with_settings(settings))
            metric = final(prepared.start(prepared.experiment.limit)[0]).metric
            assert isinstance(metric, Mahalanobis)
            kept = np.flatnonzero(np.abs(metric.M).max(axis=0) > 1e-12).tolist()
            found = Selection(
                metric.M, kept, prepared.scorer.error(metric, prepared.split.validation)
            )
            if strength in STRENGTHS:
                self._fits[penalty, strength] = found
        return found

    def _passes(self, strength: float, penalty: str = "l21") -> bool:
        _, kept, error = self.fit(penalty, strength)
        return kept == [0, 1] and error <= self.target

    @cached_property
    def strength(self) -> float | None:
        """The largest that passes. Large ones are the quickest to solve."""
        return next(filter(self._passes, STRENGTHS[:7:-1]), None)

    def flaw(self) -> str:
        if self.strength is None or not self._passes(STRENGTHS[STRENGTHS.index(self.strength) - 1]):
            return "fewer than two strengths pass"
        return ""

    @property
    def solution(self) -> Answer:
        return {"penalty": "l21", "strength": self.strength}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        weak = {penalty: {"penalty": penalty, "strength": 1} for penalty in ("trace", "frobenius")}
        return {**weak, "zero": {"penalty": "l21", "strength": 100}}

    @property
    def worked(self) -> str:
        return (
            "The **L2,1 norm** is the sum of the lengths of M's rows. It has a kink where a whole "
            f"row is zero, so weak features drop out. With **λ = {self.strength}** only x₁ and x₂ "
            f"are left, and the error is {percent(self.fit(**self.solution).error)}."
        )

    def _mark(self, answer: Answer) -> Verdict:
        _, kept, error = self.fit(penalty := answer["penalty"], answer["strength"])
        result = f"M uses {counted(len(kept), 'feature')}, and the error is {percent(error)}."
        if self._passes(answer["strength"], penalty):
            return Verdict(True, result)
        if not kept:
            return self._mistaken("zero")
        if penalty in self.mistakes:
            return self._mistaken(penalty, result)
        return Verdict(False, f"{result} Try a {'larger' if len(kept) > 2 else 'smaller'} λ.")

    def charts(self, shown: Shown) -> list[Chart]:
        M, kept, error = self.fit(shown.answer["penalty"], shown.answer["strength"])
        names, largest = list(self.feature_names), np.abs(M).max() or 1
        heat = style.heat(names, names, np.sign(M) * np.sqrt(np.abs(M) / largest), xgap=1, ygap=1)
        y = style.axis(autorange="reversed", scaleanchor="x", showgrid=False)
        layout = style.layout((54, 6, 4, 54), xaxis=style.axis(constrain="domain"), yaxis=y)
        title = f"M uses {counted(len(kept), 'feature')}. Validation error: {percent(error)}"
        caption = (
            "Red is positive, blue negative; shaded by square root, so that small entries show. "
        )
        caption += f"In use: {', '.join(names[a] for a in kept) or 'none'}."
        return [Chart(title, caption, [heat], layout, legend=False)]
