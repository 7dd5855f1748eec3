"""A similarity of fixed rank, by descent along the surface that such matrices form."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, mean_square
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, TRIPLETS_PER_POINT, Learner
from mlviz.methods.explanations import sum_formula, triplet_rankings
from mlviz.metrics import Bilinear, DotProduct, Similarity
from mlviz.metrics.reduction import first_map
from mlviz.objectives.ranking import Ranking, choose_triplets
from mlviz.optim.proximal import MAX_HALVINGS
from mlviz.step import Measure, Phase, Step, Stop
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training
from mlviz.words import change, latex

DEFAULT_STRENGTH = 1e-3
PATIENCE = 20  # steps over which progress is measured


@dataclass(eq=False, repr=False)
class Riemannian(Learner):
    """Minimise a ranking loss over M = U diag(s) Vᵀ of rank r. A step costs O(np² + Tp + p²r)."""

    rank: Annotated[int, RANK] = 2
    strength: Annotated[float | None, STRENGTH] = None
    triplets_per_point: Annotated[int, TRIPLETS_PER_POINT] = 15
    tol: Annotated[float, TOLERANCE] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 1000
    random_state: Any = None

    baseline = DotProduct()
    effort = Effort(steps=150, cube=0.07, value=50.0, search=SLOW_SEARCH)

    def iterate(self, problem: PenalisedRanking, rng: np.random.Generator) -> Iterator[Step]:
        U = V = first_map(problem.X, self.rank).T
        r, M = U.shape[1], U @ V.T / ((problem.X @ U) ** 2).sum(axis=1).mean()
        step, eta, recent = Step(problem, Bilinear(M)), 0.0, deque[float](maxlen=PATIENCE)
        while True:
            recent.append(step.objective)
            settled = len(recent) == PATIENCE and recent[0] - recent[-1] <= self.tol * recent[0]
            yield replace(step, stop=Stop.SETTLED if settled else None)

            G = problem.gradient(M)
            along = U @ (U.T @ G) + (G - U @ (U.T @ G)) @ V @ V.T
            # The step and M lie in a space of 2r columns, so a small SVD is enough.
            Q = np.linalg.qr(np.hstack([U, G @ V / (np.linalg.norm(G) or 1)]))[0]
            slope = float(np.vdot(along, along))
            eta = min(1.5 * eta, 1e100) or 0.1 * float(np.linalg.norm(M)) / (slope**0.5 or 1)
            for _ in range(MAX_HALVINGS):
                straight = M - eta * along
                left, values, right = np.linalg.svd(Q.T @ straight, full_matrices=False)
                U, V = Q @ left[:, :r], right[:r].T
                phases = (Phase("straight step", Bilinear(straight)),)
                trial = Step(problem, Bilinear(U * values[:r] @ V.T), phases=phases)
                if trial.objective <= step.objective * (1 + 1e-13) - 0.1 * eta * slope:
                    break
                eta /= 2
            else:
                yield replace(step, stop=Stop.DIVERGED)
            step, M = trial, U * values[:r] @ V.T

    def pose(self, training: Training) -> PenalisedRanking:
        if self.strength is not None:
            training.note_scale("The penalty λ", "Standardise them, or leave λ on auto")
        strength = self.strength or DEFAULT_STRENGTH * mean_square(training.X) ** 2
        return PenalisedRanking(
            training.X, *choose_triplets(training, self.triplets_per_point), strength
        )

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        wrong = f"{step.measure.violated:,} triplets are in the wrong order"
        if previous is None:
            return f"The dot product along the top principal axes: {wrong}."
        return (
            f"M still has rank {_rank(step.metric)}; {wrong}; the objective "
            f"{change(previous.objective, step.objective)}."
        )

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        return (
            f"The gradient step gives M rank {_rank(phase.metric)}, so it is cut back to rank "
            f"{_rank(step.metric)}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        return triplet_rankings(step)

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, PenalisedRanking)
        loss = r"\operatorname*{mean}_{(i,j,k)} \operatorname{sh}\big(x_i^\top M (x_j - x_k)\big)"
        penalty = rf"{latex(step.problem.strength)}\, \|M\|_F^2"
        return sum_formula(
            step, "F(M)", loss, penalty, note=rf"\operatorname{{rank}} M = {_rank(step.metric)}"
        )


@dataclass(frozen=True, eq=False)
class PenalisedRanking(Ranking):
    """The mean smoothed hinge + λ‖M‖²."""

    strength: float = 0.0

    def measure(self, metric: Similarity) -> Measure:
        assert isinstance(metric, Bilinear)
        plain, penalty = super().measure(metric), self.strength * float(np.vdot(metric.M, metric.M))
        return plain._replace(terms={**plain.terms, "penalty": penalty})

    def gradient(self, M: Floats) -> Floats:
        slopes = np.clip(1 - self.margins(Bilinear(M)), 0, 1) / len(self.triplets)
        (i, j, k), n = self.triplets.T, len(self.X)
        pulls = sparse.coo_array((np.r_[-slopes, slopes], (np.r_[i, i], np.r_[j, k])), shape=(n, n))
        return self.X.T @ (pulls @ self.X) + 2 * self.strength * M

    def remarks(self, result: Step) -> list[str]:
        return []


def _rank(metric: Any) -> int:
    return int(np.linalg.matrix_rank(metric.M, rtol=1e-12))


RANK = Knob(
    "Rank r", 1, 50, valid=(1, np.inf), log=True,
    help="How many directions M uses (its rank), at every step. More than the number of features "
    "means full rank.",
)  # fmt: skip
STRENGTH = Knob(
    "Penalty λ", 1e-6, 10, valid=(1e-60, 1e60), log=True,
    help="The cost of large entries in M. Auto is 0.001 for values of about 1, and it adapts to "
    "the data's scale.",
)  # fmt: skip
TOLERANCE = replace(
    TOL, help="Stop once 20 steps lower the objective by less than this share of it."
)

Riemannian.about = About(
    id="riemannian",
    name="Riemannian fixed rank",
    family=Family.SIMILARITY,
    line="keep a fixed number of directions",
    traits=Traits("triplets", "bilinear", "many rows", "no", "yes", "np² + Tp + p²r"),
    summary="Learns a similarity whose matrix has the same low rank at every step. Such "
    "matrices form a curved surface, and the solver slides along it.",
    source="After Cheng 2013",
    risk="Mean smoothed hinge loss per triplet",
    update=r"""With $M = U S V^\top$, only the part of the gradient $G$ that lies along the
surface is followed. A straight step still leaves the surface, so the nearest matrix of rank $r$
is taken:

$$M \leftarrow \operatorname{SVD}_r\big(M - \eta\,(UU^\top G + GVV^\top - UU^\top GVV^\top)\big)$$

The step size $\eta$ starts at 1.5 times its last value, and is halved until the objective falls
enough. $M$ need not be symmetric.""",
    departures="This is our own variant. The fixed rank and the descent along the surface are "
    "the paper's, as the survey of Bellet, Habrard and Sebban reports them; the paper itself "
    "was not at hand. It learns from pairs and allows a rectangular M. Our loss on triplets, "
    "squared penalty and start are not from it.",
    showcase="needle",
    showcase_settings={"n": 200, "noise": 0.6, "noise_scale": 3.0, "rank": 1},
)
