"""The ε-SVM: a support vector machine that also pulls, and so learns a metric of rank one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Annotated, Any, Self

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.constraints import one_against_rest
from mlviz.jit import kernel_for
from mlviz.knobs import Knob
from mlviz.methods.about import NOISY_BLOBS, SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, Classifier, MapLearner
from mlviz.methods.explanations import sum_formula
from mlviz.metrics import Separating, Separator
from mlviz.step import Measure, Problem, Step, Stop
from mlviz.step.exhibits import Exhibit, Histograms
from mlviz.training import Training
from mlviz.words import change, counted, latex

MAX_UPDATES = 200


def _plain_correct_pairs(
    X: Floats, y: Floats, low: Floats, high: Floats, a: Floats, w: Floats, updates: int
) -> None:
    """SMO: move the two duals that most disagree about the intercept."""
    for _ in range(updates):
        g = y - X @ w
        can_rise, can_fall = np.where(a < high, g, -np.inf), np.where(a > low, g, np.inf)
        i, j = can_rise.argmax(), can_fall.argmin()
        if can_rise[i] <= can_fall[j]:
            return
        v, up, down = X[i] - X[j], high[i] - a[i], a[j] - low[j]
        s = min(2 * (g[i] - g[j]) / (v @ v) if v @ v > 0 else np.inf, up, down)
        a[i], a[j] = high[i] if s == up else a[i] + s, low[j] if s == down else a[j] - s
        w += s * v / 2


@kernel_for(_plain_correct_pairs)
def _correct_pairs(
    X: Floats, y: Floats, low: Floats, high: Floats, a: Floats, w: Floats, updates: int
) -> None:
    for _ in range(updates):
        i, j, top, bottom = 0, 0, -np.inf, np.inf
        for t in range(len(y)):
            g = y[t]
            for b in range(len(w)):
                g -= X[t, b] * w[b]
            if a[t] < high[t] and g > top:
                i, top = t, g
            if a[t] > low[t] and g < bottom:
                j, bottom = t, g
        if top <= bottom:
            return
        squared = 0.0
        for b in range(len(w)):
            squared += (X[i, b] - X[j, b]) ** 2
        up, down = high[i] - a[i], a[j] - low[j]
        s = min(2 * (top - bottom) / squared if squared > 0 else np.inf, up, down)
        a[i], a[j] = high[i] if s == up else a[i] + s, low[j] if s == down else a[j] - s
        for b in range(len(w)):
            w[b] += s * (X[i, b] - X[j, b]) / 2


@dataclass(eq=False, repr=False)
class EpsilonSVM(Classifier, MapLearner):
    """Learn planes w·x + b = 0, and M = Σ wwᵀ. Correcting one pair of points costs O(np)."""

    pull: Annotated[float, PULL] = 1.0
    cost: Annotated[float, COST] = 3.0
    updates_per_step: Annotated[int | None, UPDATES] = None
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    needs_labels = True
    effort = Effort(steps=400, cube=0.0, value=50.0, search=SLOW_SEARCH)

    def iterate(self, problem: TwoHinges, rng: np.random.Generator) -> Iterator[Step]:
        X, Y = problem.X, problem.signs
        low = -np.where(Y > 0, problem.pull, problem.cost)
        high = np.where(Y > 0, problem.cost, problem.pull)
        duals, W = np.zeros(Y.shape), np.zeros((len(Y), X.shape[1]))
        centred = X - X.mean(axis=0)
        for t in count(1):
            b = np.array(list(map(_best_intercept, Y - W @ X.T, low, high)))
            bound = float(np.vdot(duals, Y) - np.vdot(W, W))
            step = Step(problem, Separating(Separator(W.copy(), b)), bound)
            done = step.objective - bound <= self.tol * step.objective
            yield replace(step, stop=Stop.CONVERGED if done else None)
            updates = self.updates_per_step or min(t, MAX_UPDATES)
            for c in range(len(Y)):
                _correct_pairs(centred, Y[c], low[c], high[c], duals[c], W[c], updates)

    def pose(self, training: Training) -> TwoHinges:
        y = training.labels("ε-SVM")
        training.note_scale("ε-SVM")
        n_classes = len(training.classes)
        signs = one_against_rest(y, n_classes)
        return TwoHinges(training.X, signs, float(self.pull), float(self.cost), n_classes)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return "w = 0: there is no plane yet, and all points coincide."
        return (
            f"{counted(step.measure.violated, 'point')} on the wrong side of the separating plane; "
            f"the objective {change(previous.objective, step.objective)}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        problem, separator = step.problem, step.metric.separator
        assert isinstance(problem, TwoHinges) and separator is not None
        scores = separator.scores(problem.X).T
        binary = ("class with y = −1", "class with y = +1")
        sides = binary if len(scores) == 1 else ("other class", "own class")
        groups = dict(zip(sides, (scores[problem.signs == s] for s in (-1, 1)), strict=True))
        caption = "Where the training rows lie. The pull λ gathers them on the planes at −1 and +1."
        return [Histograms("Scores", caption, "w·x + b", groups, {"−1": -1, "+1": 1}, (-3, 3))]

    def formula(self, step: Step) -> str:
        pull = rf"{latex(self.pull)} \sum_i [m_i - 1]_+"
        push = rf"{latex(self.cost)} \sum_i [1 - m_i]_+"
        return sum_formula(
            step, "F(w, b)", r"w^\top w", pull, push, note=r"m_i = y_i (w^\top x_i + b)"
        )


@dataclass(frozen=True, eq=False)
class TwoHinges(Problem):
    """Σ over planes of w·w + λ Σ [m − 1]+ + C Σ [1 − m]+, with the margins m = y(w·x + b)."""

    X: Floats
    signs: Floats  # one row a plane
    pull: float
    cost: float
    n_classes: int

    def margins(self, separator: Separator) -> Floats:
        return self.signs * separator.scores(self.X).T

    def measure(self, metric: Separating) -> Measure:
        margins, W = self.margins(metric.separator), metric.separator.W
        pull = self.pull * float(np.maximum(margins - 1, 0).sum())
        push = self.cost * float(np.maximum(1 - margins, 0).sum())
        terms = {"size": float(np.vdot(W, W)), "pull": pull, "push": push}
        return Measure(terms, (pull + push) / margins.size, int((margins <= 0).any(axis=0).sum()))

    def held_out(self, X: Rows, y: Ints) -> Self:
        return replace(self, X=dense(X), signs=one_against_rest(y, self.n_classes))


def _best_intercept(wanted: Floats, low: Floats, high: Floats) -> float:
    """Each point wants one b, and pays `high` a unit if b is less, and −`low` if it is more."""
    order = np.argsort(wanted)
    slopes = np.cumsum((high - low)[order]) - high.sum()
    first, last = (np.searchsorted(slopes, side * 1e-9 * high.max()) for side in (-1, 1))
    return float(wanted[order[np.minimum([first, last], len(order) - 1)]].mean())


PULL = Knob(
    "Pull λ", 0, 10, valid=(0, 1e30), step=0.1,
    help="Each class has a margin plane, parallel to the separating one. This is the cost of a "
    "point beyond it. At 0 this is the ordinary SVM; as it grows, the classes gather on their "
    "planes.",
)  # fmt: skip
COST = Knob(
    "Push C", 1e-2, 100, valid=(1e-30, 1e30), log=True,
    help="The cost of a point that is too near the separating plane, or on its wrong side.",
)  # fmt: skip
UPDATES = Knob(
    "Pairs a step", 1, 1000, valid=(1, 1e8), log=True, advanced=True,
    help="How many pairs of points are corrected between two pictures. Auto starts with one, "
    f"and adds one each step up to {MAX_UPDATES}.",
)  # fmt: skip

EpsilonSVM.about = About(
    id="eps-svm",
    name="ε-SVM",
    family=Family.MAHALANOBIS,
    line="a linear classifier as a metric",
    traits=Traits("labels", "linear", "many rows", "yes", "yes", "np a pair of points"),
    summary="A support vector machine (SVM) separates two classes by a plane. This one also pulls "
    "each class onto a parallel plane. Its metric counts only movement across the planes.",
    source="Do, Kalousis, Wang and Woznica 2012",
    risk="Pull and push per point",
    update=r"""Each point has a dual weight $a_i$, and $w = \frac12 \sum_i a_i x_i$. A
correction takes the two points that most disagree about where the planes lie, and moves weight
between them:

$$a_i \mathrel{+}= s, \qquad a_j \mathrel{-}= s, \qquad w \mathrel{+}= \tfrac{s}{2}(x_i - x_j)$$

The amount $s$ ends their disagreement, unless a weight meets its limit first. A step makes one or
more corrections.

The metric is $M = ww^\top$, so $d^2 = (w \cdot (x - x'))^2$: its ellipses are bands along the
separator.""",
    departures="The objective agrees with lecture slides on the method; the paper's full text "
    "was not at hand. With more than two classes we learn one plane for "
    "each against the rest, and add their matrices: that is our own. The certificate rises at "
    "every step, but the objective need not fall.",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS,
)
