"""By hand: what a matrix does to distances."""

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
from mlviz.classroom.exercises.pictures import ORIGIN, plane_chart, point_names, ring
from mlviz.figures import style
from mlviz.figures.geometry import contour
from mlviz.figures.report import Chart
from mlviz.words import number

MARGIN = 1.2  # of the runner-up's distance over the nearest


class Nearest(Exercise):
    id, kind, title, minutes, lesson = "nearest", "predict", "Who is nearest?", 5, "ellipse"
    names, max_draws = tuple("ABCDE"), 5000
    hints = (
        "The query is at the origin, so $d^2 = x^\\top M x$ for each point $x$.",
        "For $x = (a, b)$ that is $M_{11}a^2 + 2M_{12}ab + M_{22}b^2$. Mind the sign of $ab$.",
    )
    mistakes: ClassVar = {
        "euclidean": Mistake(
            "The Euclidean neighbour",
            "That is the Euclidean neighbour, as the dashed circle shows. But M makes some "
            "directions count more.",
        ),
        "inverse": Mistake(
            "M⁻¹ in place of M",
            "That turns the ellipse by 90°, as dashed. Under M, a large eigenvalue makes its "
            "direction costly, so the ellipse is short there.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        self.M = small_matrix(rng)
        grid = np.array([(a, b) for a in range(-4, 5) for b in range(-4, 5) if abs(a) + abs(b) > 1])
        self.points = grid[rng.permutation(len(grid))[:5]].astype(float)
        self.mistaken_metrics = {"euclidean": np.eye(2), "inverse": np.linalg.inv(self.M)}
        self.fields = [Field("point", "The nearest point", "one", self.names)]
        self.question = (
            f"Under $d^2(x, x') = (x - x')^\\top M (x - x')$ with $M = {tex(self.M)}$, which point "
            "is nearest to the query at (0, 0)?" + table(self.names, list(map(place, self.points)))
        )

    def _nearest(self, M: Floats) -> str:
        return self.names[squared(self.points, M).argmin()]

    def flaw(self) -> str:
        matrices = [self.M, *self.mistaken_metrics.values()]
        for M in matrices:
            first, second = np.sqrt(np.sort(squared(self.points, M))[:2])
            if second < MARGIN * first:
                return "the runner-up is less than 20% farther"
        return "" if len(set(map(self._nearest, matrices))) == 3 else "a mistake would not show"

    @property
    def solution(self) -> Answer:
        return {"point": self._nearest(self.M)}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {
            mistake: {"point": self._nearest(M)} for mistake, M in self.mistaken_metrics.items()
        }

    @property
    def worked(self) -> str:
        (a, b), (_, c) = self.M
        distances = ["d²", *map(number, squared(self.points, self.M))]
        return (
            f"For a point $(a, b)$, $d^2 = {a:g}a^2 {2 * b:+g}ab + {c:g}b^2$."
            f"{table(['', *self.names], distances)}So **{self._nearest(self.M)}** is nearest."
        )

    def _mark(self, answer: Answer) -> Verdict:
        if answer["point"] == self._nearest(self.M):
            return Verdict(True, "A growing ellipse reaches that point first.")
        for mistake, M in self.mistaken_metrics.items():
            if answer["point"] == self._nearest(M):
                return self._mistaken(mistake)
        return Verdict(False, "Another point is nearer. Check the sign of the term with ab.")

    def charts(self, shown: Shown) -> list[Chart]:
        points, caption = self.points, "The star is the query."
        traces = [style.dots(ORIGIN, style.INK, 14, "star"), style.dots(points, style.MUTED, 10)]
        if (mistaken := self.mistaken_metrics.get(shown.mistake)) is not None:
            traces.append(ring(mistaken, squared(points, mistaken).min(), style.WARNING, "dash"))
            caption += " Dashed: a metric under which your answer would be right."
        if shown.revealed:
            traces.append(ring(self.M, squared(points, self.M).min()))
            caption += " Solid: all places as far as the nearest point, under M."
        return [plane_chart("The points", caption, [*traces, point_names(points, self.names)], 5)]


class Matrices(Exercise):
    id, kind, title, minutes, lesson = "matrices", "judge", "Is it a metric?", 5, "ellipse"
    names, sorts = tuple("ABCD"), ("metric", "pseudo-metric", "neither")
    hints = (
        "Look at the eigenvalues, not at the entries: all positive, some zero, or some negative.",
        "The determinant of a 2 × 2 matrix is the product of its eigenvalues, and the trace is "
        "their sum.",
    )
    mistakes: ClassVar = {
        "positive": Mistake(
            "Positive entries taken for positive semidefinite",
            "A large entry off the diagonal gives some direction a negative d².",
        ),
        "negative": Mistake(
            "A negative entry taken for a negative eigenvalue",
            "Off the diagonal, a minus sign only tilts the ellipse the other way.",
        ),
        "singular": Mistake(
            "A zero eigenvalue overlooked",
            "Along its direction, different points are at distance 0. That is a pseudo-metric.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        tilted = np.abs(small_matrix(rng)) * [[1, -1], [-1, 1]]
        (a, c), v = rng.randint(1, 4, 2), rng.randint(1, 4, 2) * [1, rng.choice([-1, 1])]
        b = max(a, c) + rng.randint(1, 3)
        spare = rng.randint(-3, 4) * np.array([[0, 1], [1, 0]]) + np.diag(rng.randint(1, 6, 2))
        drawn = np.array([tilted, [[a, b], [b, c]], np.outer(v, v), spare], dtype=float)
        self.matrices = dict(zip(self.names, drawn[rng.permutation(4)], strict=True))
        self.fields = [Field(name, f"Matrix {name}", "one", self.sorts) for name in self.names]
        self.question = (
            "Each matrix gives a $d^2(x, x') = (x - x')^\\top M (x - x')$. Is $d$ a metric, a "
            "pseudo-metric (different points can be at distance 0), or neither?\n\n"
            + " \u2003 ".join(f"${{{name} = {tex(M)}}}$" for name, M in self.matrices.items())
        )

    def _least(self, name: str) -> float:
        low, high = np.linalg.eigvalsh(self.matrices[name])
        return 0.0 if abs(low) < 1e-9 * high else low / high

    def _sort(self, name: str) -> str:
        return self.sorts[1 - int(np.sign(self._least(name)))]

    def flaw(self) -> str:
        if any(0 < abs(self._least(name)) < 0.05 for name in self.names):
            return "an eigenvalue is nearly zero"
        return "" if len({M.tobytes() for M in self.matrices.values()}) == 4 else "two are equal"

    @property
    def solution(self) -> Answer:
        return {name: self._sort(name) for name in self.names}

    def _slip(self, name: str, given: str) -> str:
        truth, lowest = self._sort(name), self.matrices[name].min()
        if truth == "neither" != given and lowest > 0:
            return "positive"
        if given == "neither" != truth and lowest < 0:
            return "negative"
        return "singular" * ((truth, given) == ("pseudo-metric", "metric"))

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {
            slip: {**self.solution, name: given}
            for name in self.names
            for given in self.sorts
            if (slip := self._slip(name, given))
        }

    @property
    def worked(self) -> str:
        rows = [
            (name, number(round(np.linalg.det(M))), place(np.linalg.eigvalsh(M).round(2)), sort)
            for (name, M), sort in zip(self.matrices.items(), self.solution.values(), strict=True)
        ]
        header = "", "determinant", "eigenvalues", "so"
        return f"Every trace is positive, so the determinant's sign decides.{table(header, *rows)}"

    def _mark(self, answer: Answer) -> Verdict:
        if not (wrong := [name for name in self.names if answer[name] != self._sort(name)]):
            return Verdict(True, "An ellipse is a metric, a band a pseudo-metric.")
        for name in wrong:
            if slip := self._slip(name, answer[name]):
                return self._mistaken(slip, f"See matrix {name}.")
        return Verdict(False, f"Look again at the determinant of {' and '.join(wrong)}.")

    def charts(self, shown: Shown) -> list[Chart]:
        meanings = {
            "ellipse": "An ellipse: a metric.",
            "band": "A band: d = 0 along its middle.",
            "hyperbola": "A hyperbola: d² < 0 where it opens.",
        }
        return [
            plane_chart(f"{name}: where d² = 1", meanings[contour(M, 1, 100)[0]], [ring(M, 1)], 2)
            for name, M in self.matrices.items()
            if shown.revealed
        ]
