"""Asymmetric regularised cross-domain transformation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np

from mlviz.arrays import Floats, Ints, Mask, Rows, blocks, dense
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, Learner
from mlviz.methods.explanations import sum_formula
from mlviz.methods.rules import STEP_SIZE, bullets, momentum
from mlviz.metrics import CrossDomain
from mlviz.optim.minimise import Check, Objective, minimise
from mlviz.step import Measure, Problem, Step
from mlviz.step.exhibits import Cells, Exhibit, by_class
from mlviz.training import Training
from mlviz.words import change, latex


@dataclass(eq=False, repr=False)
class ARCt(Learner):
    """Learn the similarity xᵀWz from source rows x to target rows z, which may be of another size.

    A step costs O(n_x·q·(p + n_z)). For `metric_.neighbors`, queries are target rows and references
    are source rows.
    """

    strength: Annotated[float, STRENGTH] = 0.1
    centre: Annotated[bool, CENTRE] = True
    tol: Annotated[float, TOL] = 1e-6
    max_iter: Annotated[int, MAX_ITER] = 1000
    random_state: Any = None

    uses_unlabeled = two_spaces = True
    needs_labels = True
    effort = Effort(steps=70, pair=3.5, value=20.0, search=SLOW_SEARCH)

    def iterate(self, problem: CrossPairs, rng: np.random.Generator) -> Iterator[Step]:
        f, start = _Smooth(problem), np.zeros((problem.source.shape[1], problem.target.shape[1]))
        yield Step(problem, CrossDomain(start, *problem.centres))
        for N, _, bound, stop in minimise(f, start, self.tol):
            yield Step(problem, CrossDomain(f.matrix(N), *problem.centres), bound, stop=stop)

    def pose(self, training: Training) -> CrossPairs:
        X, y, known = training.X, training.labels("ARC-t"), training.labeled
        training.note_scale("ARC-t")
        if training.target is None:
            training.notes.append("These data are one domain, so it is both source and target.")
        in_target = np.ones(len(X), dtype=bool) if training.target is None else training.target
        in_source = in_target if training.target is None else ~in_target
        p, q = training.widths or (None, None)

        def domain(name: str, rows: Mask, width: int | None) -> tuple[Floats, Ints, Floats]:
            if not (rows & known).any():
                raise InputError(
                    f"ARC-t needs some labelled rows in the {name} domain. Label more of the rows, "
                    "or use DAML, which needs none in the target."
                )
            centre = X[rows, :width].mean(axis=0) * self.centre
            return X[rows & known, :width] - centre, y[rows & known], centre

        source, target = domain("source", in_source, p), domain("target", in_target, q)
        return CrossPairs(*source[:2], *target[:2], (source[2], target[2]), float(self.strength))

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.problem, CrossPairs)
        count = len(step.problem.source) * len(step.problem.target)
        wrong = f"{step.measure.violated:,} of {count:,} cross-domain pairs have a loss"
        if previous is None:
            return f"W starts at 0, which finds all points equally similar: {wrong}."
        return f"{wrong}; the objective {change(previous.objective, step.objective)}."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        problem = step.problem
        assert isinstance(problem, CrossPairs) and isinstance(step.metric, CrossDomain)
        x = problem.source[by_class(problem.source_labels)]
        z = problem.target[by_class(problem.target_labels)]
        caption = "xᵀWz, from blue (−1.5) to red (+1.5). The aim is one red block for each class."
        axes = "source row, by class", "labelled target row, by class"
        return [
            Cells("Similarities", caption, axes, np.clip(z @ step.metric.M.T @ x.T / 1.5, -1, 1))
        ]

    def formula(self, step: Step) -> str:
        loss = rf"{latex(self.strength)} \sum_{{x,z}} \big[1 - y_{{xz}}\, x^\top W z\big]_+^2"
        return sum_formula(step, "F(W)", r"\tfrac12 \|W\|_F^2", loss)


@dataclass(frozen=True, eq=False)
class CrossPairs(Problem):
    """‖W‖²/2 + λ Σ [1 − y·xᵀWz]+² over all source rows x and labelled target rows z."""

    source: Floats  # centred, as the target is
    source_labels: Ints
    target: Floats
    target_labels: Ints
    centres: tuple[Floats, Floats]
    strength: float

    def losses(self, W: Floats) -> tuple[float, int, Floats]:
        """The sum of the losses, how many pairs have one, and the sum's gradient."""
        total, violated, mapped = 0.0, 0, self.source @ W
        pulls = np.empty_like(mapped)
        for b in blocks(len(mapped), len(self.target)):
            signs = np.where(self.source_labels[b, None] == self.target_labels, 1.0, -1.0)
            short = np.maximum(1 - signs * (mapped[b] @ self.target.T), 0)
            total += float(np.vdot(short, short))
            violated += int(np.count_nonzero(short))
            pulls[b] = (signs * short) @ self.target
        return total, violated, -2 * self.source.T @ pulls

    def measure(self, metric: CrossDomain) -> Measure:
        total, violated, _ = self.losses(metric.M)
        terms = {"size": float(np.vdot(metric.M, metric.M)) / 2, "loss": self.strength * total}
        return Measure(terms, total / (len(self.source) * len(self.target)), violated)

    def held_out(self, X: Rows, y: Ints) -> Self:
        return replace(self, target=dense(X) - self.centres[1], target_labels=y)


class _Smooth(Objective):
    """A function of N, where W = ANBᵀ evens out the curvature in both domains."""

    def __init__(self, problem: CrossPairs) -> None:
        self.problem, sides = problem, []
        weight = np.sqrt(2 * problem.strength * len(problem.source) * len(problem.target))
        for rows in (problem.source, problem.target):
            variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
            floor = 1e-12 * variances[-1]
            sides.append(axes / np.sqrt(1 + weight * np.maximum(variances, floor)))
        self.A, self.B = sides

    def matrix(self, N: Floats) -> Floats:
        return self.A @ N @ self.B.T

    def _in_W(self, N: Floats) -> tuple[float, Floats]:
        W, strength = self.matrix(N), self.problem.strength
        total, _, gradient = self.problem.losses(W)
        return float(np.vdot(W, W)) / 2 + strength * total, W + strength * gradient

    def value(self, z: Floats) -> float:
        return self._in_W(z)[0]

    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]:
        value, gradient = self._in_W(z)
        return value, self.A.T @ gradient @ self.B

    def check(self, z: Floats) -> Check:
        """‖W‖²/2 curves the objective so much that it can fall by at most ‖gradient‖²/2."""
        value, gradient = self._in_W(z)
        return Check(value, value, max(value - float(np.vdot(gradient, gradient)) / 2, 0.0))


STRENGTH = Knob(
    "Weight of the pairs λ", 1e-5, 100, valid=(1e-30, 1e30), log=True,
    help="A source and a target point should have a similarity of at least 1 if their classes "
    "agree, and at most −1 if not. This is the cost of missing that.",
)  # fmt: skip
CENTRE = Knob(
    "Centre each domain", advanced=True,
    help="Subtract each domain's mean over its training rows first. A product xᵀWz cannot undo a "
    "shift by itself.",
)  # fmt: skip

ARCt.about = About(
    id="arc-t",
    name="ARC-t",
    family=Family.SETTING,
    line="compare new data with old",
    traits=Traits(
        "labels in two domains", "bilinear", "small data", "yes", "no", "source × target rows × p"
    ),
    summary="Learns to compare points of a new kind (the target domain) with those of an old kind "
    "(the source), from a few labelled new ones. Source points can then vote on new points.",
    source="Kulis, Saenko and Darrell 2011",
    risk="Mean squared hinge loss per cross-domain pair",
    update=r"""A source point $x$ and a target point $z$ have the similarity $x^\top W z$. It
should be above 1 if their classes agree, and below $-1$ if not. $W$ is any matrix, so a step
against the gradient of the objective $F$ needs no projection:

$$Y = W + \rho\,(W - W_{\text{before}}), \qquad W \leftarrow Y - \eta\, P\,\nabla F(Y)\, Q$$

"""
    + bullets(
        "**Rescaling:** the fixed matrices $P$ and $Q$ shorten the step in the directions in which "
        "the source and the target spread most.",
        momentum("Y"),
        STEP_SIZE,
    )
    + r"""

$Wz$ is the target point carried into the source's space, where it should point towards its
class.""",
    departures="The objective agrees with third-party code for domains of different sizes; the "
    "paper was not at hand. For equal sizes that code keeps W near I, where we keep it near 0. "
    "The thresholds of ±1, the centring and the solver are our own.",
    showcase="domains",
    showcase_settings={"turn": 120.0, "noise_features": 8},
)
