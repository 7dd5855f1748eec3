"""By hand: which negatives a contrastive loss pushes."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from mlviz.arrays import Floats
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
from mlviz.classroom.exercises.pictures import EYE, plane_chart, point_names, ring
from mlviz.figures import style
from mlviz.figures.report import Chart, class_dots
from mlviz.words import number

TOLERANCE = 0.01


def _circle(cosines: Floats, names: tuple[str, ...], more: list[style.Json], words: str) -> Chart:
    """The first point is the positive. They take turns above and below, to stay apart."""
    sides = (-1) ** np.argsort(np.argsort(cosines))
    points = np.column_stack([cosines, sides * np.sqrt(1 - cosines**2)])
    traces = [ring(EYE, 1, style.GRID), style.dots(np.eye(1, 2), style.class_colour(0), 15, "star")]
    traces += [class_dots(points, np.minimum(np.arange(len(points)), 1), size=11)]
    caption = f"The star is the anchor, ● its positive, and ■ its negatives. {words}".strip()
    return plane_chart(
        "On the unit circle", caption, [*more, *traces, point_names(points, names)], 1.35
    )


class Mining(Exercise):
    id, kind, title, minutes, lesson = "mining", "predict", "Be the miner", 5, "triplets"
    names = tuple("ABCDEF")
    fields = (Field("negatives", "The semi-hard negatives", "some", names),)
    hints = (
        "Work out $d^2$ for the positive first.",
        "A semi-hard negative's $d^2$ lies between the positive's, and that plus the margin.",
    )
    mistakes: ClassVar = {
        "hard": Mistake(
            "A hard negative marked", "One that is nearer than the positive is hard, not semi-hard."
        ),
        "cosine": Mistake(
            "The margin applied to the cosine",
            "The margin is on d² = 2 − 2s, so it spans only half as much of s.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        self.positive, self.margin = rng.randint(10, 16) / 20, rng.randint(4, 8) / 10
        self.cosines = rng.choice(np.arange(-10, 48), len(self.names), replace=False) / 50
        self.leads = 2 * (self.positive - self.cosines)
        self.question = (
            f"An anchor has the cosine $s = {self.positive:g}$ with its positive, and those below "
            f"with its negatives. The triplet loss has the margin {self.margin:g}, on "
            "$d^2 = 2 - 2s$. Mark "
            "every **semi-hard** negative."
            + table(["", *self.names], ["s", *map(number, self.cosines)])
        )

    def _between(self, low: float, high: float) -> list[str]:
        return [self.names[i] for i in np.flatnonzero((low < self.leads) & (self.leads < high))]

    def flaw(self) -> str:
        if abs(self.leads[:, None] - self.margin * np.arange(3)).min() < 0.05:
            return "a negative is nearly on a border"
        wrong = (answer["negatives"] for answer in self.wrong_answers.values())
        right = self.solution["negatives"]
        return "" if right and right not in wrong else "a mistake would not show"

    @property
    def solution(self) -> Answer:
        return {"negatives": self._between(0, self.margin)}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        ranges = {"hard": (-4, self.margin), "cosine": (0, 2 * self.margin)}
        return {mistake: {"negatives": self._between(*ends)} for mistake, ends in ranges.items()}

    @property
    def worked(self) -> str:
        near = 2 - 2 * self.positive
        return (
            table(["", *self.names], ["d²", *map(number, 2 - 2 * self.cosines)])
            + f"The positive lies at d² = {number(near)}. Between that and "
            f"{number(near + self.margin)}: **{', '.join(self.solution['negatives'])}**."
        )

    def _mark(self, answer: Answer) -> Verdict:
        if (marked := sorted(set(answer["negatives"]))) == self.solution["negatives"]:
            return Verdict(True, "The miner would take one of these.")
        if set(marked) & set(self._between(-4, 0)):
            return self._mistaken("hard")
        if marked == self.wrong_answers["cosine"]["negatives"]:
            return self._mistaken("cosine")
        return Verdict(False, "Some negative is on the wrong side. Work out each d².")

    def charts(self, shown: Shown) -> list[Chart]:
        angles = np.arccos(np.linspace(self.positive, self.positive - self.margin / 2, 30))
        arcs = [np.column_stack([np.cos(angles), side * np.sin(angles)]) for side in (1, -1)]
        band = [style.lines(arcs, style.ACCENT, 6)] * shown.revealed
        words = "The thick arcs are semi-hard." * shown.revealed
        return [_circle(np.r_[self.positive, self.cosines], ("P", *self.names), band, words)]


class Temperature(Exercise):
    id, kind, title, minutes, lesson = "temperature", "predict", "Share the push", 5, "infonce"
    names = tuple("ABC")
    fields = (Field("share", "A's share of the push, from 0 to 1", "number"),)
    hints = (
        r"InfoNCE pushes each negative in proportion to $e^{s/\tau}$.",
        "Divide A's weight by the sum of the three negatives' weights.",
    )
    mistakes: ClassVar = {
        "plain": Mistake(
            "The temperature left out", "Divide each cosine by τ before the exponent."
        ),
        "positive": Mistake(
            "The positive counted in",
            "That is the chance of picking A. The push is shared among the negatives alone.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        self.temperature, self.positive = rng.choice([0.1, 0.2, 0.25]), rng.randint(12, 19) / 20
        self.cosines = np.sort(rng.choice(15, len(self.names), replace=False))[::-1] / 20
        self.weights = np.exp(self.cosines / self.temperature)
        self.question = (
            rf"InfoNCE runs at the temperature $\tau = {self.temperature:g}$. An anchor has the "
            f"cosine {self.positive:g} with its positive, and those below with its negatives. "
            "What **share of the push** on the negatives does A get? Give two decimals."
            + table(["", *self.names], ["s", *map(number, self.cosines)])
        )

    def flaw(self) -> str:
        shares = [answer["share"] for answer in (self.solution, *self.wrong_answers.values())]
        if self.positive in self.cosines or np.diff(np.sort(shares)).min() < 4 * TOLERANCE:
            return "a mistake would not show"
        return "" if shares[0] < 0.95 else "a guess of 1 would nearly do"

    @property
    def solution(self) -> Answer:
        return {"share": float(self.weights[0] / self.weights.sum())}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        plain, own = np.exp(self.cosines), np.exp(self.positive / self.temperature)
        return {
            "plain": {"share": float(plain[0] / plain.sum())},
            "positive": {"share": float(self.weights[0] / (self.weights.sum() + own))},
        }

    @property
    def worked(self) -> str:
        return (
            table(["", *self.names], ["exp(s/τ)", *map(number, self.weights)])
            + f"They add up to {number(self.weights.sum())}, of which A has "
            f"**{self.solution['share']:.2f}**."
        )

    def _mark(self, answer: Answer) -> Verdict:
        if abs(answer["share"] - self.solution["share"]) <= TOLERANCE:
            return Verdict(True, "A lower temperature would give the nearest negative still more.")
        for mistake, wrong in self.wrong_answers.items():
            if abs(answer["share"] - wrong["share"]) <= TOLERANCE:
                return self._mistaken(mistake)
        return Verdict(False, "Work out exp(s/τ) for each negative, and give a share from 0 to 1.")

    def charts(self, shown: Shown) -> list[Chart]:
        shares = self.weights / self.weights.sum()
        names = (
            f"{n} {s:.0%}" if shown.revealed else n for n, s in zip(self.names, shares, strict=True)
        )
        return [_circle(np.r_[self.positive, self.cosines], ("P", *names), [], "")]
