"""Maximally collapsing metric learning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, covariance
from mlviz.methods.about import NOISY_BLOBS, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, MapLearner
from mlviz.methods.rules import whitened_step
from mlviz.metrics import Mahalanobis
from mlviz.objectives.penalised import scaled_identity
from mlviz.objectives.soft_neighbors import Collapse
from mlviz.optim.minimise import Objective, minimise
from mlviz.optim.projections import project_psd
from mlviz.optim.smoothed_hinge import Cone
from mlviz.step import Phase, Step
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training
from mlviz.words import change, latex, number


class _Divergence(Objective):
    """A function of the matrix of whitened coordinates."""

    def __init__(self, problem: Collapse, space: Cone) -> None:
        self.problem, self.Z = problem, (problem.X - problem.X.mean(axis=0)) @ space.W

    def value(self, z: Floats) -> float:
        return self.problem.score(self.Z, self.Z @ z)

    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]:
        row_gradients = np.zeros_like(self.Z)
        value = self.problem.score(self.Z, self.Z @ z, row_gradients)
        G = self.Z.T @ row_gradients
        return value, (G + G.T) / 2

    def prox(self, V: Floats, eta: float) -> Floats:
        return project_psd(V)


@dataclass(eq=False, repr=False)
class MCML(MapLearner):
    """Minimise the mean KL(ideal picks ‖ soft picks) over PSD M. A step costs O(n²p + p³)."""

    tol: Annotated[float, TOL] = 1e-2
    max_iter: Annotated[int, MAX_ITER] = 1000
    random_state: Any = None

    needs_labels = True
    effort = Effort(steps=60, cube=0.5, pair=35.0)

    def iterate(self, problem: Collapse, rng: np.random.Generator) -> Iterator[Step]:
        space, start = Cone.preconditioned(covariance(problem.X)), scaled_identity(problem.X)
        yield Step(problem, Mahalanobis(start))
        for N, V, _, stop in minimise(_Divergence(problem, space), space.variable(start), self.tol):
            phases = (Phase("gradient", Mahalanobis(space.parameters(V))),)
            yield Step(problem, Mahalanobis(space.parameters(N)), phases=phases, stop=stop)

    def pose(self, training: Training) -> Collapse:
        return Collapse(training.X, training.labels("MCML"), len(training.X))

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return (
                "The Euclidean distance, scaled so that d² averages 2: its mismatch with the "
                f"ideal, each class at one point, is {number(step.objective, 3)}."
            )
        return (
            "The mismatch with the ideal, each class at one point, "
            f"{change(previous.objective, step.objective)}."
        )

    def formula(self, step: Step) -> str:
        return (
            r"F(M) = \frac{1}{n} \sum_i \sum_{j \text{ in the class of } i} Q_{ij} \log "
            rf"\frac{{Q_{{ij}}}}{{P_{{ij}}}} = {latex(step.objective)}, \qquad P_{{ij}} = "
            r"\frac{e^{-d^2_M(x_i, x_j)}}{\sum_{l \ne i} e^{-d^2_M(x_i, x_l)}}"
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, Collapse) and isinstance(step.metric, Mahalanobis)
        return [step.problem.chart(step.metric)]


MCML.about = About(
    id="mcml",
    name="MCML",
    family=Family.MAHALANOBIS,
    line="collapse each class to a point",
    traits=Traits("labels", "linear", "small data", "yes", "no", "n²p + p³"),
    summary="Tries to collapse each class to a single point, far from the others. It is like NCA, "
    "but has no local optima to get stuck in.",
    source="Globerson and Roweis 2005",
    risk="Mean mismatch with the ideal neighbours (KL divergence)",
    update=r"""As in NCA, point $i$ picks $j$ with a chance $P_{ij}$ in proportion to
$e^{-d^2}$. If its class were one point, it would pick each classmate with the same chance
$Q_{ij}$. Steps against the gradient $G$, a sum over the $n$ points' pairs, move $P$ towards $Q$:

$$G = \frac{1}{n} \sum_{i,j} (Q_{ij} - P_{ij})\,(x_i - x_j)(x_i - x_j)^\top$$

"""
    + whitened_step(hinge=False)
    + r"""

It suits classes that are single blobs: far classmates count as much as near ones.""",
    departures="The objective agrees with van der Maaten's toolbox; the paper was not at hand. "
    "The solver is ours: it adds momentum, and steps and projects in whitened coordinates.",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS,
)
