"""Parametric local metric learning: a field of matrices that turns smoothly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats
from mlviz.constraints.graphs import Graph, nearest_edges
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_NEIGHBORS, TOL, Learner
from mlviz.methods.explanations import SHARED_SOLVER, explain_violations, sum_formula
from mlviz.methods.rules import whitened_step
from mlviz.metrics.neighbors import squared_table
from mlviz.objectives.margins import MarginConstraints
from mlviz.objectives.mixtures import FIRST, local_margins
from mlviz.objectives.penalised import Penalised
from mlviz.optim.clustering import k_means
from mlviz.optim.minimise import Objective, minimise
from mlviz.optim.projections import project_simplex
from mlviz.step import Step, final
from mlviz.step.exhibits import Exhibit, Places
from mlviz.training import Training
from mlviz.words import counted, latex

N_GRAPH, N_IMPOSTORS = 6, 5
MAX_SHARE_STEPS = 500


@dataclass(eq=False, repr=False)
class PLML(Learner):
    """Point i measures with M_i = Σ W_ib·M_b. W is set first; a step then costs O(m(np² + Tp))."""

    n_anchors: Annotated[int, N_ANCHORS] = 5
    smoothness: Annotated[float, SMOOTHNESS] = 1.0
    strength: Annotated[float, STRENGTH] = 1.0
    locality: Annotated[float, LOCALITY] = 1.0
    pull: Annotated[float, PULL] = 1.0
    n_neighbors: Annotated[int, replace(N_NEIGHBORS, advanced=True)] = 3
    tol: Annotated[float, TOL] = 1e-3
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(steps=60, cube=6.0, search=SLOW_SEARCH)

    def iterate(self, problem: Anchored, rng: np.random.Generator) -> Iterator[Step]:
        return problem.steps(self.tol)  # M_b ← Π(M_b − η∇F) for each anchor b

    def pose(self, training: Training) -> Anchored:
        X, unit = training.X, training.unit
        anchors = k_means(X, self.n_anchors, training.rng, tries=4).centres
        rows, centres = ((A - X.mean(axis=0)) / np.sqrt(unit) for A in (X, anchors))
        shares = AnchorWeights(rows, centres, self.locality, self.smoothness).solve()
        problem = local_margins(
            MarginConstraints.of(training, self.n_neighbors, N_IMPOSTORS), training.y, shares,
            FIRST, pull=self.pull, push=1.0, strength=self.strength * unit**2,
        )  # fmt: skip
        return Anchored(**vars(problem), anchors=anchors)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.problem, Anchored)
        start = f"The Euclidean distance at {counted(len(step.problem.anchors), 'anchor')}"
        return explain_violations(step, previous, "triplets", start)

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, Anchored)
        return [Places("anchor", step.problem.anchors)]

    def formula(self, step: Step) -> str:
        return sum_formula(
            step, "F", r"\sum_{i,j,l} \big[1 + d^2_{M_i}(i, j) - d^2_{M_i}(i, l)\big]_+",
            rf"{latex(self.pull)} \sum_{{i,j}} d^2_{{M_i}}(i, j)",
            rf"{latex(self.strength)} \sum_b \|uM_b\|_F^2",
            note=r"M_i = \textstyle\sum_b W_{ib} M_b, \quad u = \text{the median variance}",
        )  # fmt: skip


class AnchorWeights(Objective):
    """Stage 1: ‖X − WU‖² + λ₁ Σ W·‖x − u‖² + λ₂ tr(WᵀΛW), with each row of W on the simplex."""

    def __init__(self, X: Floats, anchors: Floats, locality: float, smoothness: float) -> None:
        edges = nearest_edges(X, N_GRAPH)
        self.X, self.U, self.costs = X, anchors, locality * squared_table(X, anchors)
        self.laplacian = smoothness * Graph(len(X), edges, np.ones(len(edges))).laplacian

    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]:
        misfit, jumps = z @ self.U - self.X, self.laplacian @ z
        value = np.vdot(misfit, misfit) + np.vdot(z, self.costs + jumps)
        return float(value), 2 * misfit @ self.U.T + self.costs + 2 * jumps

    def prox(self, V: Floats, eta: float) -> Floats:
        return project_simplex(V)

    def solve(self) -> Floats:
        start = np.full(self.costs.shape, 1 / len(self.U))
        return final(minimise(self, start, 1e-3), MAX_SHARE_STEPS).z


@dataclass(frozen=True, eq=False, kw_only=True)
class Anchored(Penalised):
    anchors: Floats


N_ANCHORS = Knob(
    "Anchors", 1, 30, valid=(1, 1000),
    help="Anchors are places, chosen by k-means, that each have a matrix. A point uses a weighted "
    "mean of the matrices near it.",
)  # fmt: skip
LOCALITY = Knob(
    "Locality λ₁", 1e-2, 100, valid=(0, 1e30), log=True, advanced=True,
    help="How much a point avoids borrowing from far anchors.",
)  # fmt: skip
SMOOTHNESS = Knob(
    "Smoothness λ₂", 1e-2, 100, valid=(0, 1e30), log=True,
    help="How much neighbouring points must agree on their mixtures.",
)  # fmt: skip
STRENGTH = Knob(
    "Penalty a₁", 1e-4, 100, valid=(1e-30, 1e30), log=True,
    help="The cost of large entries in the anchors' matrices, for features of variance 1.",
)  # fmt: skip
PULL = Knob(
    "Pull a₂", 1e-2, 10, valid=(0, 1e30), log=True, advanced=True,
    help="The cost of the distances to target neighbours, beside a cost of 1 for impostors (points "
    "of other classes that come too near).",
)  # fmt: skip

PLML.about = About(
    id="plml",
    name="PLML",
    family=Family.LOCAL,
    line="ellipses that turn smoothly",
    traits=Traits("labels", "local", "many rows", "yes", "no", "np² + Tp + p³, an anchor"),
    summary="Puts a matrix on each of a few places, the anchors. Every point mixes the matrices of "
    "the anchors near it, so the metric changes smoothly from place to place.",
    source="Wang, Woznica and Kalousis 2012",
    risk="Margin violations per target pair",
    update=r"""Before step 0, each point gets shares $W_{ib}$ of the anchors that rebuild its
position, favour near anchors, and agree with its neighbours'. Then LMNN's pull and push train the
anchors' matrices, with $M_i = \sum_b W_{ib} M_b$. Every anchor's matrix $M$ takes this step, with
its own $T$ and with $G$ the objective's gradient in that matrix:

"""
    + whitened_step()
    + r"""

A distance uses the **query's** matrix. A new point copies the shares of its nearest training
point.""",
    departures="Both objectives agree with a summary of the paper; the paper itself was not at "
    "hand. The graph, the default weights, and measuring both stages in units of the "
    f"features' median variance are our own. {SHARED_SOLVER}",
    showcase="rings",
    showcase_settings={
        "n": 160, "inner_radius": 10.0, "n_anchors": 12, "strength": 0.0001, "pull": 0.1,
    },
)  # fmt: skip
