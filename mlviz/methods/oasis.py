"""Online learning of a bilinear similarity, if need be on a few dimensions of wide data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.jit import kernel_for
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TRIPLETS_PER_POINT, Learner
from mlviz.methods.driver import MAX_DENSE_FEATURES
from mlviz.methods.explanations import triplet_rankings
from mlviz.metrics import Bilinear, DotProduct
from mlviz.metrics.reduction import Reduction
from mlviz.objectives.ranking import HingeRanking, choose_triplets
from mlviz.step import Step
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training
from mlviz.words import change, counted, latex, number

BLOCK = 100  # triplets


def _plain_step_lengths(margins: Floats, effects: Floats, C: float) -> Floats:
    """For each triplet in turn, the least τ that ranks it with margin 1, as far as C allows.

    A step τ for triplet s adds τ·effects[s, t] to the margin of triplet t.
    """
    taus = np.zeros(len(margins))
    for s in range(len(margins)):
        if margins[s] < 1 and effects[s, s] > 0:
            taus[s] = min(C, (1 - margins[s]) / effects[s, s])
            margins[s + 1 :] += taus[s] * effects[s, s + 1 :]
    return taus


@kernel_for(_plain_step_lengths)
def _step_lengths(margins: Floats, effects: Floats, C: float) -> Floats:
    taus = np.zeros(len(margins))
    for s in range(len(margins)):
        if margins[s] < 1 and effects[s, s] > 0:
            taus[s] = min(C, (1 - margins[s]) / effects[s, s])
            for t in range(s + 1, len(margins)):
                margins[t] += taus[s] * effects[s, t]
    return taus


def _update(M: Floats, X: Floats, triplets: Ints, C: float) -> int:
    """Apply the triplets one after another, and count those that moved M.

    A block's updates are added in one matrix product, which is far quicker for a large M.
    """
    changes = 0
    for start in range(0, len(triplets), BLOCK):
        i, j, k = triplets[start : start + BLOCK].T
        x, u = X[i], X[j] - X[k]
        taus = _step_lengths(((x @ M) * u).sum(axis=1), (x @ x.T) * (u @ u.T), C)
        if len(moved := np.flatnonzero(taus)):
            M += (taus[moved, None] * x[moved]).T @ u[moved]
        changes += len(moved)
    return changes


@dataclass(eq=False, repr=False)
class OASIS(Learner):
    """Passive-aggressive updates of the similarity xᵀMx', at O(p²) a triplet.

    M is neither symmetric nor PSD, so there is no map to `transform` by: use `metric_.neighbors`.
    """

    reduction: Annotated[str, REDUCTION] = "none"
    n_components: Annotated[int, N_COMPONENTS] = 100
    aggressiveness: Annotated[float, AGGRESSIVENESS] = 0.1
    triplets_per_step: Annotated[int, UPDATES] = 100
    triplets_per_point: Annotated[int, TRIPLETS_PER_POINT] = 15
    max_iter: Annotated[int, MAX_ITER] = 200
    random_state: Any = None

    baseline = DotProduct()
    effort = Effort(steps=200, cube=0.0, square=10.0, value=0.0, search=SLOW_SEARCH)

    def iterate(self, problem: HingeRanking, rng: np.random.Generator) -> Iterator[Step]:
        reduction = problem.reduction
        Z = reduction(problem.X) if reduction else problem.X
        M, changes = np.eye(Z.shape[1]), 0
        while True:
            yield Step(problem, Bilinear(M.copy(), reduction), facts={"changes": changes})
            chosen = rng.integers(len(problem.triplets), size=self.triplets_per_step)
            changes = _update(M, Z, problem.triplets[chosen], float(self.aggressiveness))

    def pose(self, training: Training) -> HingeRanking:
        X, (triplets, rule) = training.X, choose_triplets(training, self.triplets_per_point)
        reduction = None
        if self.reduction == "random":
            reduction = Reduction.random(X.shape[1], self.n_components, training.rng)
        elif self.reduction == "pca":
            reduction = Reduction.principal(X, self.n_components)
        else:
            training.note_unit("OASIS", "C")
        return HingeRanking(X, triplets, rule, reduction)

    @property
    def full_matrix(self) -> bool:
        return self.reduction == "none"

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.metric, Bilinear)
        if previous is None:
            reduced = f"rows reduced to {len(step.metric.M)} numbers"
            rows = "the rows" if self.full_matrix else reduced
            return (
                f"The similarity starts as the dot product of {rows}; its loss is "
                f"{number(step.objective)}."
            )
        return (
            f"Of {counted(self.triplets_per_step, 'triplet')}, {step.facts['changes']:,} missed "
            "the margin and changed M; the overall loss "
            f"{change(previous.objective, step.objective)}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        return triplet_rankings(step)

    def formula(self, step: Step) -> str:
        return (
            r"\frac{1}{|R|} \sum_{(i,j,k) \in R} \big[1 - x_i^\top M x_j + x_i^\top M x_k\big]_+"
            rf" = {latex(step.objective)}"
        )


REDUCTION = Knob(
    "First reduce by",
    choices=(("none", "Nothing"), ("random", "Random projection (RP)"), ("pca", "PCA")),
    help="With thousands of features a full M is too large. This first reduces each row to a few "
    "numbers, scaled to length 1.",
)  # fmt: skip
N_COMPONENTS = Knob(
    "Dimensions kept", 2, 100, valid=(1, MAX_DENSE_FEATURES),
    only_if=("reduction", "random", "pca"),
    help="The size of the reduced rows, and so of M. PCA gives fewer than the training rows.",
)  # fmt: skip
AGGRESSIVENESS = Knob(
    "Aggressiveness C", 1e-3, 10, valid=(1e-30, 1e30), log=True,
    help="The longest step that one triplet may cause.",
)  # fmt: skip
UPDATES = Knob(
    "Triplets a step", 1, 1000, valid=(1, 1e8), log=True,
    help="How many triplets are handled, one after another, between two pictures.",
)  # fmt: skip

OASIS.about = About(
    id="oasis",
    name="OASIS",
    family=Family.SIMILARITY,
    line="fix one triplet at a time",
    traits=Traits("triplets", "bilinear", "many rows", "online", "optional", "p² a triplet"),
    summary="Corrects a similarity one triplet at a time. After a random projection or PCA, it can "
    "handle thousands of features.",
    source="Chechik, Sharma, Shalit and Bengio 2010",
    risk="Mean hinge loss per triplet",
    update=r"""A triplet asks $x_i$ to be more similar to $x_j$ than to $x_k$, by a margin of 1.
If it is, nothing moves. If it falls short by $\ell$, then with $u = x_j - x_k$:

$$M \leftarrow M + \tau\, x_i u^\top, \qquad
\tau = \min\Big(C, \frac{\ell}{\|x_i\|^2 \|u\|^2}\Big)$$

$M$ does not stay symmetric, so $s(x, x')$ and $s(x', x)$ differ.""",
    departures="The update is the paper's, which expects rows of length 1. Triplets come from "
    "a list that is drawn once. The two reductions are our own reading of the baselines in "
    "HDSL's paper, and were not checked against it. There is no optimum to reach: choose the "
    "stopping step by validation error.",
    showcase="topics",
    showcase_settings={"reduction": "pca", "n_components": 50, "max_iter": 100},
)
