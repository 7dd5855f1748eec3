"""By hand: what a solver does next."""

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
    place,
    small_matrix,
    squared,
    table,
    tex,
)
from mlviz.classroom.exercises.pictures import EYE, ORIGIN, plane_chart, point_names, ring
from mlviz.figures import style
from mlviz.figures.report import Chart, class_dots
from mlviz.methods.itml import project_pairs
from mlviz.words import number

CLEARANCE = 0.05  # of every point from the margin, relatively
TOLERANCE = 0.02
HARD = 1e12  # a γ that leaves no slack


class Impostors(Exercise):
    id, kind, title, minutes, lesson = "impostors", "predict", "Find the impostors", 7, "lmnn"
    names = tuple("ABCDEFGH")
    hints = (
        "First find the two nearest classmates. The farther one sets the radius.",
        "A point of the other class is an impostor if its $d^2$ is below that target's $d^2$ + 1.",
    )
    mistakes: ClassVar = {
        "margin": Mistake(
            "The margin of 1 forgotten",
            "A point beyond the targets is still an impostor until its d² exceeds theirs by 1.",
        ),
        "root": Mistake("The margin added to d", "LMNN adds 1 to the squared distance d²."),
        "classmate": Mistake("A classmate marked", "Only points of another class are impostors."),
    }

    def __init__(self, rng: Random) -> None:
        angles = 2 * np.pi * (rng.permutation(8) + rng.uniform(-0.3, 0.3, 8)) / 8
        radii = rng.uniform(0.5, 2.3, 8)
        self.points = (radii * [np.cos(angles), np.sin(angles)]).T.round(1)
        self.same = rng.permutation(8) < 3
        self.squares = squared(self.points, np.eye(2))
        self.targets = np.argsort(np.where(self.same, self.squares, np.inf), kind="stable")[:2]
        self.radius = float(self.squares[self.targets[1]])  # squared
        self.limits = {"margin": self.radius, "root": (self.radius**0.5 + 1) ** 2}
        self.fields = [Field("points", "The impostors", "some", self.names)]
        rows = [
            (
                label,
                ", ".join(f"{self.names[i]} {place(self.points[i])}" for i in np.flatnonzero(of)),
            )
            for label, of in (("its class ●", self.same), ("another ■", ~self.same))
        ]
        self.question = (
            "LMNN starts from $M = I$, with 2 target neighbours and a margin of 1. Mark every "
            "**impostor** of the point at (0, 0)." + table(("class", "points"), *rows)
        )

    def _inside(self, limit: float) -> list[str]:
        return [self.names[i] for i in np.flatnonzero(~self.same & (self.squares < limit))]

    def flaw(self) -> str:
        limits = [self.radius + 1, *self.limits.values()]
        if any(np.abs(self.squares[~self.same] / limit - 1).min() <= CLEARANCE for limit in limits):
            return "a point is within 5% of the margin"
        if np.sort(self.squares[self.same])[2] <= (1 + CLEARANCE) * self.radius:
            return "the targets are nearly tied"
        counts = {len(self._inside(limit)) for limit in limits}
        return "" if len(counts - {0}) == 3 else "a mistake would not show"

    @property
    def solution(self) -> Answer:
        return {"points": self._inside(self.radius + 1)}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        found = {mistake: self._inside(limit) for mistake, limit in self.limits.items()}
        found["classmate"] = [*self.solution["points"], self.names[self.targets[0]]]
        return {mistake: {"points": points} for mistake, points in found.items()}

    @property
    def worked(self) -> str:
        first, second = (self.names[i] for i in self.targets)
        return (
            table(["", *self.names], ["d²", *map(number, self.squares)])
            + f"The targets are {first} and {second}, so the margin ends at d² = "
            f"{number(self.radius)} + 1. Inside it, **{', '.join(self.solution['points'])}** are "
            "of the other class."
        )

    def _mark(self, answer: Answer) -> Verdict:
        marked, truth = set(answer["points"]), set(self.solution["points"])
        if marked == truth:
            return Verdict(True, "LMNN would push exactly these away.")
        if any(self.same[self.names.index(name)] for name in marked):
            return self._mistaken("classmate")
        for mistake, limit in self.limits.items():
            if marked == set(self._inside(limit)):
                return self._mistaken(mistake)
        return Verdict(False, "Some point is on the wrong side. Work out each d².")

    def charts(self, shown: Shown) -> list[Chart]:
        points, caption = self.points, "The star is the point. ● are its classmates."
        traces = [style.dots(ORIGIN, style.class_colour(0), 15, "star")]
        traces += [class_dots(points, 1 - self.same, size=11), point_names(points, self.names)]
        if shown.mistake in self.limits:
            traces.append(ring(EYE, self.limits[shown.mistake], style.WARNING, "dash"))
            caption += " Dashed: where the margin would end if your answer were right."
        if shown.revealed:
            links = np.stack([0 * points[self.targets], points[self.targets]], axis=1)
            traces += [ring(EYE, self.radius + 1), style.segments(links, style.ACCENT)]
            caption += " Solid: the links to its targets, and the margin's edge."
        return [plane_chart("The neighbourhood", caption, traces, 2.8)]


class BregmanStep(Exercise):
    id, kind, title, minutes, lesson = "itml-step", "predict", "One step of ITML", 8, "itml"
    names = ("P", "Q")
    hints = (
        "Work out each $d^2 = v^\\top M v$, and compare it with its bound.",
        "A projection moves $M$ as little as it can. If the bound already holds, does $M$ need to "
        "move at all?",
    )
    mistakes: ClassVar = {
        "moved": Mistake(
            "A satisfied constraint moved M",
            "A bound is an inequality. If it holds and was never used, the nearest M that meets "
            "it is M itself.",
        ),
        "unmoved": Mistake(
            "A violated constraint left as it was",
            "With no slack, one projection takes the pair exactly to its bound.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        self.M, self.V = small_matrix(rng), rng.choice([-2.0, -1, 1, 2, 3], (2, 2))
        self.signs = rng.choice([-1.0, 1.0], 2)  # +1 for a similar pair
        self.bounds = np.where(self.signs > 0, rng.randint(3, 11), rng.randint(12, 31)) * 1.0
        self.before = squared(self.V, self.M)
        self.violated = self.signs * (self.before - self.bounds) > 0
        self.fields = [Field(name, f"d² of {name} afterwards", "number") for name in self.names]
        rows = [
            (
                name,
                place(v),
                f"similar: d² ≤ {bound:g}" if sign > 0 else f"dissimilar: d² ≥ {bound:g}",
            )
            for name, v, sign, bound in zip(
                self.names, self.V, self.signs, self.bounds, strict=True
            )
        ]
        self.question = (
            f"ITML has just started, from $M = {tex(self.M)}$, with hard constraints (no slack). "
            "For each pair **on its own**: what is its $d^2$ after one projection on its "
            "constraint?" + table(("pair", "v = x − x′", "constraint"), *rows)
        )

    def projected(self, pair: int) -> Floats:
        M, order = self.M.copy(), np.array([pair])
        project_pairs(M, self.V, self.signs, self.bounds.copy(), np.zeros(2), HARD, order)
        return M

    def flaw(self) -> str:
        if not (np.abs(np.log(self.before / self.bounds)) > np.log(1.25)).all():
            return "a pair is near its bound"
        return "" if self.violated.sum() == 1 else "a mistake would not show"

    def _answer(self, values: Floats) -> Answer:
        return dict(zip(self.names, values.round(6).tolist(), strict=True))

    @property
    def solution(self) -> Answer:
        return self._answer(np.array([squared(self.V[c], self.projected(c)) for c in range(2)]))

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {"moved": self._answer(self.bounds), "unmoved": self._answer(self.before)}

    @property
    def worked(self) -> str:
        return "".join(
            f"\n- {name} starts at d² = {self.before[c]:g}, which "
            + (
                f"breaks its bound. A rank-one update gives $M = {tex(self.projected(c).round(2))}$"
                if self.violated[c]
                else "meets its bound. M stays as it is"
            )
            + f", and d² = **{after:g}**."
            for c, (name, after) in enumerate(self.solution.items())
        )

    def _mark(self, answer: Answer) -> Verdict:
        def near(other: Answer) -> np.ndarray:
            return np.array([abs(answer[n] / other[n] - 1) <= TOLERANCE for n in self.names])

        if (right := near(self.solution)).all():
            return Verdict(True, "One pair lands on its bound, and the other moves nothing.")
        for mistake, wrong in self.wrong_answers.items():
            if (slipped := near(wrong) & ~right).any():
                return self._mistaken(mistake, f"See pair {self.names[slipped.argmax()]}.")
        return Verdict(False, f"Work out d² of {self.names[right.argmin()]} before the step again.")

    def charts(self, shown: Shown) -> list[Chart]:
        charts = []
        for c, name in enumerate(self.names * shown.revealed):
            v, bound = self.V[c : c + 1], self.bounds[c]
            traces = [
                ring(self.M, bound, style.MUTED, "dash"), ring(self.projected(c), bound),
                style.lines([np.vstack([ORIGIN, v])], style.INK, 2), style.dots(v, style.INK, 9),
            ]  # fmt: skip
            side = "inside" if self.signs[c] > 0 else "outside"
            caption = f"v has to end {side} the curve d² = {bound:g}. Dashed: before. Solid: after."
            reach = max(4, float(np.sqrt(bound * np.linalg.inv(self.M).diagonal().max())))
            charts.append(plane_chart(f"Pair {name}", caption, traces, 1.1 * reach))
        return charts
