"""Sparse compositional metric learning, in its global form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints, stack
from mlviz.knobs import Knob
from mlviz.methods.about import NOISY_BLOBS, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_NEIGHBORS, TOL, MapLearner
from mlviz.methods.explanations import SHARED_SOLVER, TRIPLET_HINGE, explain_violations, sum_formula
from mlviz.methods.rules import SMOOTHING, STEP_SIZE, bullets, momentum
from mlviz.metrics import Composed
from mlviz.metrics.neighbors import nearest
from mlviz.metrics.reduction import unit_rows
from mlviz.objectives.margins import MarginConstraints
from mlviz.objectives.penalised import Penalised
from mlviz.optim.clustering import k_means
from mlviz.optim.pair_distances import DiagonalDistances
from mlviz.optim.penalties import Linear
from mlviz.optim.smoothed_hinge import Orthant
from mlviz.optim.terms import Hinges, ListedHinges
from mlviz.step import Step
from mlviz.step.exhibits import Bars, Directions, Exhibit
from mlviz.training import Training
from mlviz.words import latex

DEFAULT_STRENGTH = 0.01
N_IMPOSTORS = 10
NEIGHBOURHOODS = (10, 20)  # points of each class around a centre


@dataclass(eq=False, repr=False)
class SCML(MapLearner):
    """Minimise a triplet hinge + β Σ w over M = Σ w·qqᵀ, w ≥ 0. A step costs O(T × bases)."""

    n_bases: Annotated[int, N_BASES] = 100
    strength: Annotated[float | None, STRENGTH] = None
    n_neighbors: Annotated[int, replace(N_NEIGHBORS, advanced=True)] = 3
    tol: Annotated[float, TOL] = 1e-3
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(cube=0.02, value=50.0)

    def iterate(self, problem: Penalised, rng: np.random.Generator) -> Iterator[Step]:
        return problem.steps(self.tol)  # w ← [w − η(∇loss + β)]+

    def pose(self, training: Training) -> Penalised:
        X, margins = training.X, MarginConstraints.of(training, self.n_neighbors, N_IMPOSTORS)
        training.note_unjoined(similar=True)  # SCML has no term that pulls them
        if self.strength is not None:
            training.note_scale("The sparsity β", "Standardise them, or leave β on auto")
        if training.y is None:
            i, _, k = training.rng.permutation(margins.triplets)[: self.n_bases].T
            Q = X[i] - X[k]
        else:
            Q = fisher_directions(X, training.y, self.n_bases, training.rng)
        Q = unit_rows(Q[Q.any(axis=1)] if Q.any() else np.eye(X.shape[1]))
        Q *= np.sign(Q[np.arange(len(Q)), np.abs(Q).argmax(axis=1)])[:, None]
        Q = Q[np.sort(np.unique(Q.round(9), axis=0, return_index=True)[1])]

        def terms(rows: Floats, triplets: Ints) -> ListedHinges:
            hinges = Hinges.on_triplets(triplets)
            return ListedHinges(hinges, DiagonalDistances((rows - X[0]) @ Q.T, hinges.pairs))

        variances = np.maximum((X @ Q.T).var(axis=0), 1e-12 * X.var(axis=0).sum())
        strength = self.strength or DEFAULT_STRENGTH * training.unit
        return Penalised(
            X=X, y=training.y, terms=terms(X, margins.triplets),
            terms_for=lambda rows, y: terms(stack(X, rows), margins.held_out(rows, y).triplets),
            penalties=(Linear("sparsity", np.full(len(Q), strength)),),
            start=np.full(len(Q), 1 / variances.sum()), space=Orthant(1 / variances),
            metric_of=partial(Composed, Q),
        )  # fmt: skip

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.metric, Composed)
        w = step.metric.weights
        start = f"All {len(w)} directions have the same weight"
        kept = f"{np.count_nonzero(w)} of {len(w)} directions are in use"
        return explain_violations(step, previous, "triplets", start, kept)

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.metric, Composed)
        Q, w = step.metric.bases, step.metric.weights / (step.metric.weights.max() or 1)
        caption = f"One bar for each prepared direction. {np.count_nonzero(w)} are in use."
        return [
            Directions(
                "directions in use; longer is heavier", Q[w > 0] * np.sqrt(w[w > 0])[:, None]
            ),
            Bars("Weights", caption, "weight ÷ the largest", w),
        ]

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, Penalised)
        (sparsity,) = step.problem.penalties
        assert isinstance(sparsity, Linear)
        penalty = rf"{latex(sparsity.K[0])} \sum_b w_b"
        return sum_formula(
            step, "F(w)", TRIPLET_HINGE, penalty, note=r"M = \sum_b w_b\, q_b q_b^\top"
        )


def fisher_directions(X: Floats, y: Ints, count: int, rng: np.random.Generator) -> Floats:
    """Around each k-means centre, the directions that best part each class's nearest points."""
    members = [np.flatnonzero(y == label) for label in np.unique(y)]
    each = min(len(members) - 1, X.shape[1])
    centres = k_means(X, -(-count // (each * len(NEIGHBOURHOODS))), rng).centres
    near = [rows[nearest(centres, X[rows], min(len(rows), NEIGHBOURHOODS[-1]))] for rows in members]
    ridge, found = np.diag(1e-3 * X.var(axis=0) + 1e-12 * X.var(axis=0).max()), []
    for size in NEIGHBOURHOODS:
        for c in range(len(centres)):
            groups = [X[rows[c, :size]] for rows in near]
            means = np.array([group.mean(axis=0) for group in groups])
            V = np.vstack([group - mean for group, mean in zip(groups, means, strict=True)])
            whitener = np.linalg.inv(np.linalg.cholesky(V.T @ V / len(V) + ridge))
            between = (means - means.mean(axis=0)) @ whitener.T
            found.append(np.linalg.svd(between, full_matrices=False)[2][:each] @ whitener)
    return np.vstack(found)[:count]


N_BASES = Knob(
    "Candidate directions", 2, 400, valid=(1, 1e5), log=True,
    help="How many directions are prepared, at most. Each separates the classes in one small "
    "neighbourhood.",
)  # fmt: skip
STRENGTH = Knob(
    "Sparsity β", 1e-5, 10, valid=(1e-60, 1e60), log=True,
    help="A penalty on the sum of the weights. Larger values keep fewer directions. Auto is 0.01 "
    "for standardised features, and it adapts to the data's scale.",
)  # fmt: skip

SCML.about = About(
    id="scml",
    name="SCML",
    family=Family.MAHALANOBIS,
    line="pick a few of many directions",
    traits=Traits("triplets", "linear", "many rows", "yes", "yes", "T × directions"),
    summary="Prepares many directions that each separate the classes in one neighbourhood, and "
    "learns a weight for each. Most weights end at 0.",
    source="Shi, Bellet and Sha 2014",
    risk="Mean hinge loss per triplet",
    update=r"""The directions $q_b$ are Fisher's discriminants in small neighbourhoods, and stay
fixed. With $M = \sum_b w_b\, q_b q_b^\top$, a step moves the weights $w$ against the gradient, and
cuts those below 0. The sparsity $\beta$ is what a unit of weight costs:

$$y = w + \rho\,(w - w_{\text{before}}), \qquad
w_b \leftarrow \big[y_b - \eta\, s_b\,(\nabla_b \text{loss}(y) + \beta)\big]_+$$

"""
    + bullets(
        "**Rescaling:** $s_b$ is 1 over the square of the data's variance along $q_b$.",
        momentum("y"),
        STEP_SIZE,
        SMOOTHING,
    )
    + r"""

Weights of at least 0 make $M$ PSD, so no eigendecomposition is needed.""",
    departures="This is the paper's global form; its local one is not here. The objective, the "
    "triplets and the directions agree with the authors' code, which uses a much smaller β and "
    "stochastic dual averaging. Without labels our directions are differences of dissimilar "
    f"rows, which is our own. {SHARED_SOLVER}",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS | {"strength": 0.3},
)
