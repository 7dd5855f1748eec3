"""Two ways to spend a budget of pairs."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from mlviz.arrays import Ints
from mlviz.classroom.exercises.base import Answer, Exercise, Field, Mistake, Random, Shown, Verdict
from mlviz.datasets.shapes import TwoBlobs
from mlviz.figures import style
from mlviz.figures.report import ORANGE, Chart, Look, axes, curve

POINTS, REPEATS = 2000, 2000
SUBSAMPLE, RANDOM, EQUAL = "all pairs of a few points", "random pairs", "they vary equally"


class Budget(Exercise):
    id, kind, title, minutes, lesson = "budget", "predict", "Spend a budget of pairs", 8, "budget"
    fields = (
        Field("points", "How many points does the first way use?", "number"),
        Field("steadier", "Which estimate varies less?", "one", (SUBSAMPLE, RANDOM, EQUAL)),
    )
    hints = (
        "$m$ points make $m(m - 1)/2$ pairs.",
        "Pairs that share a point tend to err together. Which way uses more points?",
    )
    mistakes: ClassVar = {
        "points": Mistake("As many points as pairs", "m points already make m(m − 1)/2 pairs."),
        "equal": Mistake(
            "Equal variance",
            "Equal numbers of pairs do not carry equal information. Among a few points, one odd "
            "point spoils many pairs at once.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        self.m = m = int(rng.randint(9, 21))
        self.budget = m * (m - 1) // 2
        data = TwoBlobs(n=POINTS).load(int(rng.randint(2**31)))

        def risks(i: Ints, j: Ints) -> np.ndarray:
            squares = sum((column[i] - column[j]) ** 2 for column in data.X.T)
            signs = np.where(data.y[i] == data.y[j], 1, -1)
            return np.maximum(1 + signs * (squares - 4), 0).mean(axis=1)

        few = rng.randint(POINTS, size=(2 * REPEATS, m))
        few = few[np.diff(np.sort(few)).all(axis=1)][:REPEATS]  # those without a repeated point
        first, second = np.triu_indices(m, 1)
        i = rng.randint(POINTS, size=(REPEATS, self.budget))
        j = (i + rng.randint(1, POINTS, size=i.shape)) % POINTS
        self.estimates = {SUBSAMPLE: risks(few[:, first], few[:, second]), RANDOM: risks(i, j)}
        self.ratio = float(self.estimates[SUBSAMPLE].var() / self.estimates[RANDOM].var())
        self.question = (
            f"A risk is the mean loss over all pairs of {POINTS:,} points, but you can afford only "
            f"**B = {self.budget} pairs**. The first way draws a few points and takes all their "
            "pairs. The second draws B pairs at random. Both are right on average."
        )

    def flaw(self) -> str:
        return "the variances are nearly equal" if 1 / 1.3 < self.ratio < 1.3 else ""

    @property
    def solution(self) -> Answer:
        return {"points": self.m, "steadier": RANDOM if self.ratio > 1 else SUBSAMPLE}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {
            "points": {**self.solution, "points": self.budget},
            "equal": {**self.solution, "steadier": EQUAL},
        }

    @property
    def worked(self) -> str:
        return (
            f"{self.m} · {self.m - 1} / 2 = {self.budget}, so the first way uses **{self.m} "
            f"points**, and the second from up to {2 * self.budget}. Over {REPEATS:,} repeats, the "
            f"first had {self.ratio:.1f} times the variance of the second."
        )

    def _mark(self, answer: Answer) -> Verdict:
        if answer["points"] == self.budget:
            return self._mistaken("points")
        if answer["steadier"] == EQUAL:
            return self._mistaken("equal")
        if answer["points"] != self.m:
            return Verdict(False, f"Solve m(m − 1)/2 = {self.budget} for m.")
        if answer["steadier"] != self.solution["steadier"]:
            return Verdict(False, "The count is right. But which way uses more points?")
        return Verdict(
            True, "The same number of pairs, spread over more points, gives a steadier estimate."
        )

    def charts(self, shown: Shown) -> list[Chart]:
        if not shown.revealed:
            return []
        edges = np.histogram_bin_edges(np.concatenate(list(self.estimates.values())), 50)
        styles = (ORANGE, "square", "dash"), (style.ACCENT, "circle", "solid")
        traces = [
            curve((edges[1:] + edges[:-1]) / 2, np.histogram(values, edges)[0], Look(name, *look))
            for (name, values), look in zip(self.estimates.items(), styles, strict=True)
        ]
        layout = axes(style.axis("estimate of the risk"), style.axis("repeats"))
        caption = "The hinge loss of the Euclidean distance on two blobs. Narrower is better."
        return [Chart(f"{REPEATS:,} estimates of each kind", caption, traces, layout)]
