"""A 2 × 2 matrix is a point in space, and the PSD matrices fill a cone. Two views of a run in it.

M = [[t + u, b], [b, t − u]] is PSD where u² + b² ≤ t². Lengths and angles in (u, b, t) are those
between matrices, so a gradient crosses the contours squarely, and a projection meets the cone so.
"""

import math
import time
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from mlviz.arrays import Floats
from mlviz.figures import style
from mlviz.figures.geometry import CIRCLE, arrow_paths
from mlviz.figures.style import Json
from mlviz.methods.trace_ball import TraceBall
from mlviz.metrics import Composed, Mahalanobis, Metric, Separating
from mlviz.objectives.pairwise import Spread
from mlviz.runs.run import Run, small_matrix
from mlviz.step import Problem, Step
from mlviz.words import number

FEW_ROWS = 200
TILT = np.radians(17)  # by which the cone is seen from above
BANDS = 9  # of the landscape's colours

_cones: WeakKeyDictionary[Run, "Cone"] = WeakKeyDictionary()


def cone_of(run: Run) -> "Cone | None":
    """None unless the run moves one 2 × 2 matrix. It is kept, as its landscape is slow to make."""
    if small_matrix(run.latest.metric) is None or not run.latest.problem.optimised:
        return None
    few_rows = len(run.split.train.y) <= FEW_ROWS
    last = min(100 if few_rows else 20, run.experiment.limit)
    any_matrix = not isinstance(run.latest.metric, Composed | Separating)  # has an objective
    if run not in _cones or _cones[run].last != last:
        _cones[run] = Cone(last, 17 if few_rows else 9, has_landscape=any_matrix)
    return _cones[run]


def coordinates(M: Floats) -> Floats:
    return np.array([(M[0, 0] - M[1, 1]) / 2, M[0, 1], (M[0, 0] + M[1, 1]) / 2])


def _reach(metrics: list[Metric]) -> float:
    matrices = (M for M in map(small_matrix, metrics) if M is not None)
    return max((float(np.abs(coordinates(M)).max()) for M in matrices), default=0.0)


class Cone:
    """It is turned and sized by the run's first steps, so that it holds still."""

    def __init__(self, last: int, count: int, *, has_landscape: bool) -> None:
        """The landscape is measured along `count` rays from the cone's tip, at `count` heights."""
        self.last, self.has_landscape, self._placed = last, has_landscape, False
        self.slopes = 0.999 * np.sin(np.linspace(-np.pi / 2, np.pi / 2, count))
        self.ups, self._rays = 1.25 * np.linspace(0.1, 1, count) ** 1.5, list[list[float]]()

    def prepare(self, run: Run, deadline: float = math.inf) -> bool:
        """Whether it is ready to be drawn. If time ran out, asking again goes on."""
        if not self._placed:
            run.advance(self.last, deadline)
            if run.latest.iteration < self.last and not run.stop:
                return False
            self._place_by([*filter(None, map(run.step, range(self.last + 1)))])
        for slope in self.slopes[len(self._rays) :] if self.has_landscape else ():
            problem = self.anchor.problem
            self._rays.append([_loss(problem, self.matrix(slope * t, t)) for t in self.ups])
            if time.monotonic() > deadline:
                return len(self._rays) == len(self.slopes)
        return True

    def _place_by(self, steps: list[Step]) -> None:
        self._placed = True
        self.anchor = steps[-1]
        phases = [phase.metric for step in steps for phase in step.phases]
        reach, overshoot = _reach([step.metric for step in steps]), _reach(phases)
        u, b, _ = coordinates(small_matrix(self.anchor.metric))  # type: ignore[arg-type]
        self.side = np.array([u, b]) / np.hypot(u, b) if u or b else np.array([1.0, 0.0])
        self.height = 1.15 * max(reach, min(overshoot, 1.3 * reach)) or 1.0

    def place(self, M: Floats) -> Floats:
        """Sideways, away from the viewer, and up, where the picture is 1 high."""
        u, b, t = coordinates(M) / self.height
        return np.array([self.side @ [u, b], self.side @ [b, -u], t])

    def matrix(self, sideways: float, up: float) -> Floats:
        u, b = sideways * self.side
        return self.height * np.array([[up + u, b], [b, up - u]])

    def panels(self) -> dict[str, Json]:
        def layout(x: list[float], y: list[float]) -> Json:
            hidden = {"visible": False}
            yaxis = hidden | {"range": y, "scaleanchor": "x"}
            return style.layout((2, 2, 2, 2), xaxis=hidden | {"range": x}, yaxis=yaxis)

        panels = {"cone": {"title": "The PSD cone", "layout": layout([-1.05, 1.1], [-0.12, 1.3])}}
        if self.has_landscape:
            panels["landscape"] = {
                "title": "Loss landscape",
                "layout": layout([-0.3, 1.1], [-0.12, 1.05]),
                "bases": {"colours": self.colours},
            }
        return panels

    @cached_property
    def colours(self) -> Json:
        """The objective on a fan of matrices, filled in between them and cut into bands."""
        slopes, ups, fan = self.slopes, self.ups, np.array(self._rays)
        x, y = np.linspace(-1.25, 1.25, 220), np.linspace(0.005, 1.25, 110)
        by_row = np.array([np.interp(y, ups, ray) for ray in fan]).T
        F = np.array([np.interp(x / t, slopes, row) for t, row in zip(y, by_row, strict=True)])
        inside = (np.abs(x) <= y[:, None]) & np.isfinite(F)
        levels = np.quantile(
            F[inside] if inside.any() else 0, np.linspace(0, 1, BANDS)[1:-1] ** 2.5
        )
        bands = np.where(inside, BANDS - np.searchsorted(levels, F), 0).astype(np.uint8)
        return style.heat(x, y, bands, style.DEEPENING, (0, BANDS), opacity=0.6)

    @cached_property
    def budget_line(self) -> list[Floats]:
        """Between the two places at which the budget, if there is one, cuts the cone's edges."""
        edges = np.array([[-1.0, 1.0], [1.0, 1.0]])
        used = np.array([_budget(self.anchor.problem, self.matrix(*edge)) for edge in edges])
        return [edges / np.maximum(used, 1e-6)[:, None]] * bool(used.any())

    def frames(self, run: Run, step: Step, previous: Step | None, shown: Metric) -> dict[str, Json]:
        """`shown` is the step's result, or one of its phases."""
        earlier = [s.small_matrix for s in run.curve if s.iteration < step.iteration]
        earlier += [small_matrix(previous.metric)] if previous else []
        path = np.array([self.place(M) for M in earlier if M is not None]).reshape(-1, 3)
        stages = [*(phase.metric for phase in step.phases), step.metric]
        stages = stages[: stages.index(shown) + 1]
        moves = np.array([*path[-1:], *(self.place(small_matrix(m)) for m in stages)])  # type: ignore[arg-type]
        lowest = min(float(m.spectrum[-1]) for m in stages if isinstance(m, Mahalanobis))
        words = "Inside the cone no d² is negative (M is PSD)."
        if lowest < 0:
            words = f"The step left the cone: an eigenvalue fell to {number(lowest, 2)}."
            words += " The projection (red) brings M back." * (shown is step.metric)
        elif previous is not None and step.phases:
            words += " This step stays inside, so it needs no projection."
        view = np.array([[1, 0], [0, np.sin(TILT)], [0, np.cos(TILT)]])
        off = " M has left the picture." * bool(np.abs(moves[-1]).max() > 1.25)
        cone = [*_outline(view), *_route(path @ view, moves @ view, lowest < 0)]
        edges = style.lines([np.array([[-2, 2], [0, 0], [2, 2]])], style.MUTED, 1)
        flat = [{"base": "colours"}, edges, *_route(path[:, ::2], moves[:, ::2], lowest < 0)]
        flat.append(style.lines(self.budget_line, style.INK, 1, "dash"))
        flat.append(style.labels([0.62, -0.02], [-0.05, 1.0], AXES, style.MUTED, 11))
        return {
            "cone": {"traces": cone, "caption": f"Each place is a matrix M. {words}{off}"},
            "landscape": {"traces": flat, "caption": self._plane_words(step) + off},
        }

    def _plane_words(self, step: Step) -> str:
        at = self.anchor.iteration
        whose = "" if step.problem is self.anchor.problem else f" as posed at step {at}"
        if isinstance(step.problem, Spread):
            whose = " on the budget"
        budget = " Dashed: the budget." * len(self.budget_line)
        return (
            f"Deeper colour: a better objective{whose}.{budget} This is the upright slice of the "
            f"cone that holds step {at}. Other steps are drawn at their nearest place on it."
        )


AXES = ("thinner ellipse →", "↑ larger M")


def _loss(problem: Problem, M: Floats) -> float:
    if isinstance(problem, Spread):  # which any larger M would raise
        M = M / _budget(problem, M)
    value = Step(problem, Mahalanobis(M)).objective
    return -value if problem.maximise else value


def _budget(problem: Problem, M: Floats) -> float:
    """The share of the problem's budget that M uses."""
    if isinstance(problem, Spread):
        return float(problem.squared(Mahalanobis(M))[0].sum())
    return float(np.trace(M)) / problem.radius if isinstance(problem, TraceBall) else 0.0


def _outline(view: Floats) -> list[Json]:
    rim = np.column_stack([CIRCLE, np.ones(len(CIRCLE))]) @ view
    sine = -np.tan(TILT)  # of the rim's points at which the sides touch it
    left, right = np.array([[side * np.sqrt(1 - sine**2), sine, 1] for side in (-1, 1)]) @ view
    sides = np.array([left, [0, 0], right])
    body = np.vstack([sides, rim[:-1][CIRCLE[:-1, 1] >= 0]])
    return [
        style.lines([body], style.WASH, 0.1, fill="toself", fillcolor=style.WASH),
        style.lines([rim, sides], style.ACCENT, 1.2),
        style.lines([rim / 3, rim / 1.5], style.ACCENT, 0.6, opacity=0.4),
        style.lines([np.array([[0, 0], view[2]])], style.MUTED, 1, "dot"),
        style.labels([0, 0], [view[2, 1] + 0.07, -0.07], ["Euclidean", "M = 0"], style.MUTED, 11),
    ]


def _route(path: Floats, moves: Floats, left_cone: bool) -> list[Json]:
    """The steps so far, and then this one: its move, and its projection if that did anything."""
    traces = [
        style.lines([path], style.INK, 1, opacity=0.6),
        style.rings(path[:1], style.INK, 7),
        style.labels(path[:1, 0] - 0.13, path[:1, 1], ["start"][: len(path)], style.INK, 11),
        style.lines([arrow_paths(moves[:-1][:1], moves[1:][:1], 0.06)], style.INK, 1.8),
    ]
    if len(moves) > 2:
        back = arrow_paths(moves[-2:-1], moves[-1:], 0.06)
        traces.append(style.lines([back], style.WARNING if left_cone else style.INK, 2))
    outside = left_cone and len(moves) <= 2
    return [*traces, style.dots(moves[-1:], style.WARNING if outside else style.INK, 7)]
