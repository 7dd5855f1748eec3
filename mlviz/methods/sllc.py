"""Similarity learning for linear classification."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.constraints import one_against_rest
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import NOISY_BLOBS, SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, Classifier
from mlviz.methods.explanations import sum_formula
from mlviz.metrics import Bilinear, DotProduct, Separator
from mlviz.optim.dual_ascent import sweep
from mlviz.step import Measure, Problem, Step, Stop
from mlviz.step.exhibits import Exhibit, Histograms, Marked
from mlviz.training import Training
from mlviz.words import change, counted, latex

DEFAULT_STRENGTH = 0.01


@dataclass(eq=False, repr=False)
class SLLC(Classifier):
    """Learn a similarity, and then a sparse linear classifier on it. A sweep costs O(np).

    `landmarks`, a list of row indices, replaces the default of all rows.
    """

    margin: Annotated[float, MARGIN] = 0.1
    strength: Annotated[float | None, STRENGTH] = None
    sparsity: Annotated[float, SPARSITY] = 0.1
    tol: Annotated[float, TOL] = 1e-6
    max_iter: Annotated[int, MAX_ITER] = 3000
    landmarks: Any = None
    random_state: Any = None

    baseline = DotProduct()
    needs_labels = True
    effort = Effort(steps=10, cube=0.0, value=10.0, search=SLOW_SEARCH)

    def iterate(self, problem: GoodSimilarity, rng: np.random.Generator) -> Iterator[Step]:
        X, Y, beta = problem.X, problem.signs, problem.strength
        duals, sums = np.zeros(Y.shape), np.zeros(problem.means.shape)
        gains = (problem.means**2).sum(axis=1) / (2 * beta)
        while True:
            step = Step(problem, self._with_classifier(problem, sums / (2 * beta)))
            bound = float(duals.sum()) - step.terms["penalty"]
            done = step.objective - bound <= self.tol * step.objective
            yield replace(step, bound=bound, stop=Stop.CONVERGED if done else None)
            for c, order in enumerate(rng.permutation(len(X)) for _ in Y):
                sweep(Y[c, :, None] * X, duals[c], sums[c], gains[c], 1 / len(X), -np.inf, order)

    def _with_classifier(self, problem: GoodSimilarity, directions: Floats) -> LandmarkSimilarity:
        """xᵀMxₖ = (a·x)(μ·xₖ), so the landmark with the largest |μ·xₖ| needs the least weight."""
        similarities = np.abs(problem.means @ problem.X[problem.landmarks].T)
        margins = problem.signs * (directions @ problem.X.T)
        scales = np.array([
            _best_scale(own, self.sparsity / largest) if largest else 0.0
            for own, largest in zip(margins, similarities.max(axis=1), strict=True)
        ])  # fmt: skip
        return LandmarkSimilarity(
            directions.T @ problem.means,
            separator=Separator(scales[:, None] * directions, np.zeros(len(scales))),
            directions=directions,
            landmarks=np.unique(problem.landmarks[similarities.argmax(axis=1)][scales != 0]),
        )

    def pose(self, training: Training) -> GoodSimilarity:
        X, y = training.X, training.labels("SLLC")
        signs = one_against_rest(y, count := len(training.classes))
        rows: Ints = np.arange(len(X))
        if self.landmarks is not None:
            rows = training.indices("landmarks", np.reshape(self.landmarks, (-1, 1)), 1)[:, 0]
            if not len(rows):
                raise InputError("landmarks is empty. Leave it out to use all rows.")
        if (X.mean(axis=0) ** 2).sum() > 0.25 * X.var(axis=0).sum():
            training.notes.append(
                "SLLC needs features with a mean near 0, but these are not centred."
            )
        if self.strength is not None:
            training.note_scale("The penalty β", "Standardise them, or leave β on auto")
        strength = self.strength or DEFAULT_STRENGTH * float((X * X).sum(axis=1).max()) ** 2
        means = signs[:, rows] @ X[rows] / (self.margin * len(rows))
        return GoodSimilarity(X, signs, rows, means, strength, count)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return "M = 0: every similarity is 0, so every point misses the margin."
        assert isinstance(step.metric, LandmarkSimilarity)
        return (
            f"{counted(step.measure.violated, 'point')} short of the margin; the objective "
            f"{change(previous.objective, step.objective)}. The classifier uses "
            f"{counted(len(step.metric.landmarks), 'landmark')}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, GoodSimilarity) and isinstance(
            step.metric, LandmarkSimilarity
        )
        margins = {"training rows": step.problem.margins(step.metric.directions).ravel()}
        caption = (
            "How much more similar each point is to its own class, on average, than to the rest."
        )
        axis, marks = "how much more similar, in margins γ", {"0": 0, "γ": 1}
        return [
            Marked("the classifier's landmark", step.metric.landmarks),
            Histograms("Margins", caption, axis, margins, marks, (-2, 4), first=False),
        ]

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, GoodSimilarity)
        loss = (
            rf"\frac1n \sum_i \Big[1 - \frac{{y_i}}{{{latex(self.margin)}}} "
            r"\operatorname*{mean}_k\, y_k\, x_i^\top M x_k\Big]_+"
        )
        return sum_formula(step, "F(M)", loss, rf"{latex(step.problem.strength)}\, \|M\|_F^2")


@dataclass(frozen=True, eq=False)
class LandmarkSimilarity(Bilinear):
    """M = Σ a μᵀ: a matrix of rank one for two classes, or one for each of more."""

    directions: Floats = field(kw_only=True)  # the rows a
    landmarks: Ints = field(kw_only=True)  # the training rows that the classifier uses


@dataclass(frozen=True, eq=False)
class GoodSimilarity(Problem):
    """Σ over the matrices of mean [1 − y·xᵀMμ]+ + β‖M‖²."""

    X: Floats
    signs: Floats  # one row a matrix
    landmarks: Ints
    means: Floats  # μ: the landmarks' mean of y·x, over γ
    strength: float
    n_classes: int

    def margins(self, directions: Floats) -> Floats:
        return self.signs * (directions @ self.X.T) * (self.means**2).sum(axis=1)[:, None]

    def measure(self, metric: LandmarkSimilarity) -> Measure:
        margins = self.margins(metric.directions)
        losses = np.maximum(1 - margins, 0).mean(axis=1)
        size = float((metric.directions**2).sum(axis=1) @ (self.means**2).sum(axis=1))
        terms = {"loss": float(losses.sum()), "penalty": self.strength * size}
        return Measure(terms, float(losses.mean()), int((margins < 1 - 1e-6).any(axis=0).sum()))

    def held_out(self, X: Rows, y: Ints) -> Self:
        return replace(self, X=dense(X), signs=one_against_rest(y, self.n_classes))


def _best_scale(margins: Floats, cost: float) -> float:
    """The θ that minimises Σ [1 − θ·margin]+ + cost·|θ|: where the slope stops being negative."""
    sign = float(np.sign(margins.sum()))
    gaining = -np.sort(-sign * margins[sign * margins > 0])
    if (slope := cost - abs(margins.sum())) >= 0:
        return 0.0
    return (
        sign / gaining[min(int(np.searchsorted(slope + np.cumsum(gaining), 0)), len(gaining) - 1)]
    )


MARGIN = Knob(
    "Margin γ", 1e-3, 10, valid=(1e-30, 1e30), log=True,
    help="By how much, on average, a point should be more similar to its own class.",
)  # fmt: skip
STRENGTH = Knob(
    "Penalty β", 1e-5, 1e4, valid=(1e-60, 1e60), log=True,
    help="The cost of large entries in M. Auto is 0.01 for rows of length at most 1, and it adapts "
    "to the data's scale.",
)  # fmt: skip
SPARSITY = Knob(
    "Classifier's sparsity λ", 1e-3, 1e3, valid=(1e-30, 1e30), log=True, advanced=True,
    help="Landmarks are the training rows that the classifier compares a point with. Larger values "
    "keep fewer of them.",
)  # fmt: skip

SLLC.about = About(
    id="sllc",
    name="SLLC",
    family=Family.SIMILARITY,
    line="classify by a few typical rows",
    traits=Traits("labels", "bilinear", "many rows", "yes", "yes", "np"),
    summary="Asks each point to be more similar to its own class on average. Such a similarity "
    "gives a good linear classifier that compares a point with only a few training rows, its "
    "landmarks.",
    source="Bellet, Habrard and Sebban 2012",
    risk="Mean hinge loss per point",
    update=r"""The average over the landmarks is one vector $\mu$, so the best $M$ has rank one:
$M = a\mu^\top / 2\beta$ with $a = \sum_i \alpha_i y_i x_i$. A **sweep** sets each $\alpha_i$ in
turn so that its point has a margin of 1, as far as $0 \le \alpha_i \le 1/n$ allows.

The **second stage** predicts the sign of $\sum_k w_k\, x^\top M x_k$ over landmarks $k$, with a
hinge loss and $\lambda\|w\|_1$. With rank one, a single landmark does it all. We solve it anew for
every picture. For a curved boundary, turn on the kernel.""",
    departures="The method was checked against a third party's code, and its first stage also "
    "against the survey of Bellet, Habrard and Sebban. There is no intercept, so the data "
    "should be centred. With more than two classes each gets a matrix against the rest, and "
    "kNN uses their sum: that sum and the solver are our own. kNN is not what this similarity "
    "is for: see the classifier's error.",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS | {"scaling": "standardise", "strength": 0.1, "tol": 1e-3},
)
