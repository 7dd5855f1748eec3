"""LMNN with multiple metrics: one matrix for each cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_NEIGHBORS, TOL, Learner
from mlviz.methods.explanations import SHARED_SOLVER, explain_violations, sum_formula
from mlviz.methods.lmnn import MU
from mlviz.methods.rules import whitened_step
from mlviz.objectives.margins import MarginConstraints
from mlviz.objectives.mixtures import SECOND, local_margins
from mlviz.objectives.penalised import Penalised
from mlviz.optim.clustering import k_means
from mlviz.step import Step
from mlviz.training import Training
from mlviz.words import counted


@dataclass(eq=False, repr=False)
class MMLMNN(Learner):
    """LMNN's objective, where d²(i, j) uses the matrix of j's cluster. A step costs O(np² + Tp).

    `clusters`, a label for each row, replaces the clustering.
    """

    clustering: Annotated[str, CLUSTERING] = "class"
    n_clusters: Annotated[int, N_CLUSTERS] = 4
    mu: Annotated[float, MU] = 0.5
    n_neighbors: Annotated[int, replace(N_NEIGHBORS, advanced=True)] = 3
    tol: Annotated[float, TOL] = 1e-3
    max_iter: Annotated[int, MAX_ITER] = 3000
    clusters: Any = None
    random_state: Any = None

    effort = Effort(cube=4.0, value=75.0, search=SLOW_SEARCH)

    def iterate(self, problem: Penalised, rng: np.random.Generator) -> Iterator[Step]:
        return problem.steps(self.tol)  # M_c ← Π(M_c − η∇F) for each cluster c

    def pose(self, training: Training) -> Penalised:
        X, clusters = training.X, training.y
        if self.clusters is not None:
            if np.shape(self.clusters) != (given := training.given).shape:
                raise InputError(f"clusters must name one cluster for each of {len(given)} rows.")
            clusters = np.asarray(self.clusters)[given]
        elif self.clustering == "k-means" or clusters is None:
            if self.clustering == "class":
                training.notes.append("There are no classes, so k-means chose the clusters.")
            clusters = k_means(X, self.n_clusters, training.rng, tries=4).labels
        numbers = np.unique(np.asarray(clusters), return_inverse=True)[1]
        margins = MarginConstraints.of(training, self.n_neighbors, None)
        shares = np.eye(numbers.max() + 1)[numbers]
        return local_margins(margins, training.y, shares, SECOND, pull=1 - self.mu, push=self.mu)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.problem, Penalised)
        start = f"The Euclidean distance in {counted(len(step.problem.start), 'cluster')}"
        return explain_violations(step, previous, "triplets", start)

    def formula(self, step: Step) -> str:
        return sum_formula(
            step, "F", rf"{self.mu:.4g} \sum_{{i,j,l}} \big[1 + e(i, j) - e(i, l)\big]_+",
            rf"{1 - self.mu:.4g} \sum_{{i,j}} e(i, j)",
            note=r"e(i, j) = (x_i - x_j)^\top M_{c(j)} (x_i - x_j)",
        )  # fmt: skip


CLUSTERING = Knob(
    "One matrix for each", choices=(("class", "Class"), ("k-means", "k-means cluster")),
    help="How the training rows are divided among the matrices, once, before learning.",
)  # fmt: skip
N_CLUSTERS = Knob(
    "Clusters", 1, 20, valid=(1, 1000), only_if=("clustering", "k-means"),
    help="More clusters fit more closely, and overfit sooner. One cluster is LMNN.",
)  # fmt: skip

MMLMNN.about = About(
    id="mm-lmnn",
    name="MM-LMNN",
    family=Family.LOCAL,
    line="one ellipse for each cluster",
    traits=Traits("labels", "local", "small data", "yes", "no", "np² + Tp + p³ a cluster"),
    summary="Gives each cluster of training points its own matrix, so that the metric can differ "
    "from place to place. All are learned together.",
    source="Weinberger and Saul 2009",
    risk="Margin violations per target pair",
    update=r"""The distance from any point to a training point $j$ uses the matrix of **$j$'s
cluster**, so a new point needs no cluster of its own. Every cluster's matrix $M$ takes this step,
with its own $T$ and with $G$ the objective's gradient in that matrix:

"""
    + whitened_step()
    + r"""

The distance from $i$ to $j$ is not that from $j$ to $i$, and no single map shows it.""",
    departures=f"The objective is the paper's. {SHARED_SOLVER}",
    showcase="crossed-stripes",
    showcase_settings={"length": 14.0, "clustering": "k-means", "tol": 0.01},
)
