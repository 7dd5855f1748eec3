"""Feature weights from relative comparisons."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, TRIPLETS_PER_POINT, MapLearner
from mlviz.methods.explanations import explain_violations, sum_formula
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import triplet_risk
from mlviz.objectives.penalised import Penalised
from mlviz.optim.dual_ascent import sweep
from mlviz.optim.penalties import Frobenius
from mlviz.optim.terms import ListedHinges
from mlviz.step import Step, Stop
from mlviz.step.exhibits import Bars, Exhibit
from mlviz.training import Training
from mlviz.words import latex

DEFAULT_WEIGHT = 30  # C × the number of triplets


@dataclass(eq=False, repr=False)
class SchultzJoachims(MapLearner):
    """Minimise ‖w‖²/2 + C Σ [1 − w·z]+ over w ≥ 0, with M = diag(w). A sweep costs O(Tp)."""

    cost: Annotated[float | None, COST] = None
    triplets_per_point: Annotated[int, TRIPLETS_PER_POINT] = 5
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 2000
    random_state: Any = None

    effort = Effort(cube=0.02, value=10.0)

    def iterate(self, problem: Penalised, rng: np.random.Generator) -> Iterator[Step]:
        assert isinstance(problem.terms, ListedHinges)
        pairs, near, far, *_ = problem.terms.hinges
        squares = (problem.X[pairs[:, 0]] - problem.X[pairs[:, 1]]) ** 2
        Z, C = squares[far] - squares[near], problem.weight / len(near)
        duals, a, moved = np.zeros(len(Z)), np.zeros(Z.shape[1]), 0
        while True:
            w = np.maximum(a, 0)
            bound = float(duals.sum() - w @ w / 2)
            objective = w @ w / 2 + C * np.maximum(1 - Z @ w, 0).sum()
            stop = Stop.CONVERGED if objective - bound <= self.tol * objective else None
            yield Step(problem, Mahalanobis(np.diag(w)), bound, facts={"moved": moved}, stop=stop)
            moved = sweep(Z, duals, a, 1.0, C, 0.0, rng.permutation(len(Z)))

    def pose(self, training: Training) -> Penalised:
        problem = triplet_risk(training, self.triplets_per_point)
        weight = DEFAULT_WEIGHT / training.unit**2
        if self.cost is not None:
            weight = self.cost * problem.terms.count
            training.note_scale("The cost C", "Standardise them, or leave C on auto")
        return replace(problem, weight=weight, penalties=(Frobenius("size", 0.5),))

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        moved = f"{step.facts['moved']:,} changed the weights in this pass"
        return explain_violations(step, previous, "triplets", "All weights are 0", moved)

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.metric, Mahalanobis)
        w = np.diag(step.metric.M)
        caption = (
            f"The weights w, which are the diagonal of M. {np.count_nonzero(w)} of {len(w)} are "
            "above 0. A feature with a small weight hardly counts in the distance."
        )
        return [Bars("Weights", caption, "weight ÷ the largest", w / (w.max() or 1), names)]

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, Penalised)
        cost = latex(step.problem.weight / step.problem.terms.count)
        loss = rf"{cost} \sum_{{(i,j,k)}} \big[1 + d^2_w(x_i, x_j) - d^2_w(x_i, x_k)\big]_+"
        return sum_formula(step, "F(w)", loss, r"\tfrac12 \|w\|^2")


COST = Knob(
    "Cost of a miss C", 1e-5, 100, valid=(1e-60, 1e60), log=True,
    help="How much getting the triplets right counts, against keeping the weights small. For "
    "standardised features auto is 30 ÷ the number of triplets, and it adapts to the data's scale.",
)  # fmt: skip

SchultzJoachims.about = About(
    id="schultz-joachims",
    name="Schultz-Joachims",
    family=Family.MAHALANOBIS,
    line="one weight for each feature",
    traits=Traits("triplets", "diagonal", "many rows", "yes", "no", "Tp"),
    summary="Learns one weight for each feature from comparisons of the form “j is nearer to i "
    "than k is”. Weights can stretch the data, but never turn them.",
    source="Schultz and Joachims 2003",
    risk="Mean hinge loss per triplet",
    update=r"""With $z = (x_i - x_k)^2 - (x_i - x_j)^2$, feature by feature, a triplet asks for
$w \cdot z \ge 1$. That is an SVM on the vectors $z$. A **sweep** visits each triplet, and changes
its influence $\alpha$ until it has a margin of 1 or reaches the limit $C$:

$$\alpha \leftarrow \operatorname{clip}\Big(\alpha + \frac{1 - w \cdot z}{\|z\|^2},\, 0,\, C\Big),
\qquad w = \Big[\sum \alpha z\Big]_+$$""",
    departures="The paper weighs the rows of a fixed matrix A, and we take A = I. The factor "
    "1/2, which only rescales C, and the solver are ours. The certificate rises at every "
    "sweep, but the objective need not fall.",
    showcase="needle",
    showcase_settings={"n": 200, "noise": 0.6, "noise_scale": 3.0},
)
