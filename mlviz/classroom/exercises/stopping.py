"""Choose the step at which to stop a sparse solver."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from mlviz.arrays import Floats
from mlviz.classroom.exercises.base import Answer, Exercise, Mistake, Random, Shown, Verdict
from mlviz.figures import style
from mlviz.figures.report import Chart, Look, axes, curve, level
from mlviz.figures.style import Json
from mlviz.knobs import Knob, Value
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.words import percent

MAX_NONZEROS, LAST_STEP = 40, 40


class Stopping(Exercise):
    id, kind, title, minutes, lesson = "stopping", "tune", "Stop in time", 10, "frank-wolfe"
    fields = (
        Knob("Stop at step", 0, LAST_STEP, name="step", kind=int, default=LAST_STEP,
             help="Each step adds at most one pair of words."),
    )  # fmt: skip
    hints = (
        "A step adds at most 4 nonzeros: two on the diagonal, and two off it.",
        f"So step 9 is sure to have at most {MAX_NONZEROS}. Go on from there while there is room.",
    )
    mistakes: ClassVar = {
        "end": Mistake(
            "Run too long",
            "Every step can add a pair of words. Stopping early is what keeps M sparse.",
        ),
        "early": Mistake("Stopped too early", "Too few words are in use yet."),
    }

    def __init__(self, rng: Random) -> None:
        settings: dict[str, Value] = {
            "vocabulary": 500,
            "search": "exact",
            "scale": 500.0,
            "triplets_per_point": 5,
        }
        seed = {"seed": int(rng.randint(2**31))}
        prepared = PreparedExperiment(
            Experiment("topics", "hdsl").with_settings({**settings, **seed})
        )
        self.experiment = prepared.experiment
        metrics: list[Any] = [step.metric for step in prepared.start(LAST_STEP)[0]]
        self.nonzeros = np.array([metric.M.nnz for metric in metrics])
        self.errors = np.array(
            [prepared.scorer.error(m, prepared.split.validation) for m in metrics]
        )
        self.baseline = prepared.scorer.error(prepared.scorer.plain, prepared.split.validation)
        self.sparse = self.nonzeros <= MAX_NONZEROS
        self.best = int(np.where(self.sparse, self.errors, 1).argmin())
        self.target = float(self.errors[self.best]) + 2.5 / len(prepared.split.validation.y)
        self.question = (
            "Frank-Wolfe learns a similarity between documents, one pair of words at a time. Stop "
            f"it where M has **at most {MAX_NONZEROS} nonzeros**, and the validation error is "
            f"**under {percent(self.target)}**."
        )

    def experiments(self) -> list[Experiment]:
        return [self.experiment]

    def flaw(self) -> str:
        if len(self.errors) <= LAST_STEP or self.sparse[-1]:
            return "running to the end would do"
        passing = np.flatnonzero(self.sparse & (self.errors < self.target))
        return "" if len(passing) >= 2 and passing[0] >= 3 else "too few or too many steps pass"

    @property
    def solution(self) -> Answer:
        return {"step": self.best}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {"end": {"step": LAST_STEP}, "early": {"step": 0}}

    def at(self, step: int) -> str:
        return (
            f"At step {step}, M has {self.nonzeros[step]} nonzeros, and the validation error is "
            f"{percent(self.errors[step])}."
        )

    @property
    def worked(self) -> str:
        return (
            "Among the steps with few enough nonzeros, take the one with the lowest error. "
            f"{self.at(self.best)}"
        )

    def _mark(self, answer: Answer) -> Verdict:
        if not self.sparse[step := answer["step"]]:
            return self._mistaken("end", self.at(step))
        if self.errors[step] < self.target:
            return Verdict(True, self.at(step))
        if step < self.best:
            return self._mistaken("early", self.at(step))
        return Verdict(False, f"{self.at(step)} The error need not fall at every step.")

    def charts(self, shown: Shown) -> list[Chart]:
        """Only as far as the chosen step, as if it had been stopped there."""
        step, ends = shown.answer["step"], (0, len(self.errors) - 1)

        def chart(title: str, values: Floats, most: float, y: Json) -> Chart:
            seen = curve(
                range(step + 1), values[: step + 1], Look("this run", style.ACCENT), "lines+markers"
            )
            y = y | {"range": [0, 1.08 * values.max()]}
            return Chart(
                title, "", [seen, level(ends, most, "the limit")], axes(style.axis("step"), y)
            )

        error = f"Validation error: {percent(self.errors[step])} "
        error += f"(the dot product: {percent(self.baseline)})"
        return [
            chart(f"Nonzeros: {self.nonzeros[step]}", self.nonzeros, MAX_NONZEROS, style.axis()),
            chart(error, self.errors, self.target, style.axis(tickformat=".0%")),
        ]
