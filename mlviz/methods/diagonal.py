"""A similarity with one weight for each feature: the baselines Diag-L1 and Diag-L2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, mean_square
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, TRIPLETS_PER_POINT, Learner
from mlviz.methods.rules import STEP_SIZE, bullets, momentum
from mlviz.metrics import Diagonal, DotProduct
from mlviz.objectives.ranking import WeightedRanking, choose_triplets, smoothed_hinge
from mlviz.optim.proximal import Descent, Smooth
from mlviz.optim.triplets import products
from mlviz.step import Step, Stop
from mlviz.training import Training
from mlviz.words import change, counted, latex

DEFAULT_STRENGTH = {"l1": 0.005, "l2": 0.001}


@dataclass(eq=False, repr=False)
class Diag(Learner):
    """Minimise the mean smoothed hinge of Σ w·xᵢ(xⱼ − xₖ), plus λΣ|w| or λΣw².

    Weights may be negative, so there is no map to `transform` by: use `metric_.neighbors`.
    """

    penalty: Annotated[str, PENALTY] = "l1"
    strength: Annotated[float | None, STRENGTH] = None
    triplets_per_point: Annotated[int, TRIPLETS_PER_POINT] = 15
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 1000
    random_state: Any = None

    baseline = DotProduct()
    effort = Effort(steps=20, value=60.0, search=SLOW_SEARCH)

    def iterate(self, problem: WeightedRanking, rng: np.random.Generator) -> Iterator[Step]:
        loss, strength = _Loss(problem), problem.strength

        def prox(v: Floats, eta: float) -> Floats:
            if problem.power == 2:
                return v / (1 + 2 * eta * strength)
            return np.sign(v) * np.maximum(np.abs(v) - eta * strength, 0)

        descent = Descent(np.zeros(len(loss.features)), first_step=1 / mean_square(problem.X))
        bound, moved = 0.0, True
        while True:
            w = descent.z
            value, dual = loss.value_and_dual(w)
            objective, bound = value + problem.penalty(w), max(bound, dual)
            step = Step(problem, Diagonal.of(problem.X.shape[1], loss.features, w), bound)
            stop = Stop.CONVERGED if objective - bound <= self.tol * objective else None
            yield replace(step, stop=stop if moved else Stop.DIVERGED)
            moved = descent.step(loss, prox)

    def pose(self, training: Training) -> WeightedRanking:
        power, strength = int(self.penalty[1]), self.strength
        if strength is None:
            strength = DEFAULT_STRENGTH[self.penalty] * mean_square(training.X) ** power
        else:
            training.note_unit("The penalty", "λ")
        triplets, rule = choose_triplets(training, self.triplets_per_point)
        return WeightedRanking(training.X, triplets, rule, float(strength), power)

    @property
    def full_matrix(self) -> bool:
        return False

    def stored_values(self, n_values: int) -> int:
        return n_values * self.triplets_per_point // 5  # a product for each triplet, held once

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.metric, Diagonal)
        features, weights = step.metric.features, step.metric.weights
        if previous is None or not len(weights):
            return "Every weight is 0, so all rows are equally similar."
        return (
            f"{counted(len(weights), 'weight')} in use, the largest on "
            f"“{names[features[weights.argmax()]]}”; the objective "
            f"{change(previous.objective, step.objective)}."
        )

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, WeightedRanking)
        loss, penalty = (latex(value) for value in step.terms.values())
        strength = latex(step.problem.strength)
        size = "|w_a|" if self.penalty == "l1" else "w_a^2"
        return (
            r"F(w) = \underbrace{\frac{1}{|R|} \sum_{(i,j,k) \in R} \ell\Big(\sum_a w_a x_{ia} "
            rf"(x_{{ja}} - x_{{ka}})\Big)}}_{{{loss}}} + \underbrace{{{strength}"
            rf" \sum_a {size}}}_{{{penalty}}} = {latex(step.objective)}"
        )


class _Loss(Smooth):
    """The margins are Zw, where row t of Z is xᵢ∘(xⱼ − xₖ), over the features that it has."""

    def __init__(self, problem: WeightedRanking) -> None:
        self.problem = problem
        self.Z, self.features = products(problem.X, problem.triplets)

    def value(self, w: Floats) -> float:
        return float(smoothed_hinge(self.Z @ w).mean())

    def value_and_gradient(self, w: Floats) -> tuple[float, Floats]:
        return self._evaluate(w)[:2]

    def value_and_dual(self, w: Floats) -> tuple[float, float]:
        """The loss, and a lower bound on the optimum from its slopes α."""
        value, gradient, slopes = self._evaluate(w)
        strength, cost = self.problem.strength, 0.0
        if self.problem.power == 2:
            cost = float(gradient @ gradient) / (4 * strength)
        else:  # α must not make any weight worth more than λ
            slopes = slopes * strength / np.abs(gradient).max(initial=strength)
        return value, float((slopes - slopes**2 / 2).mean()) - cost

    def _evaluate(self, w: Floats) -> tuple[float, Floats, Floats]:
        margins = self.Z @ w
        slopes = np.clip(1 - margins, 0, 1)
        return float(smoothed_hinge(margins).mean()), -(slopes @ self.Z) / len(slopes), slopes


PENALTY = Knob(
    "Penalty", choices=(("l1", "L1 (Diag-L1)"), ("l2", "L2 (Diag-L2)")),
    help="L1 adds Σ|w| to the loss, which sets most weights to exactly 0. L2 adds Σw², which only "
    "shrinks them.",
)  # fmt: skip
STRENGTH = Knob(
    "Penalty λ", 1e-7, 1, valid=(1e-30, 1e30), log=True,
    help="How strongly the penalty pulls the weights towards 0. For features of 0 and 1, auto is "
    "0.005 for L1 and 0.001 for L2, and it adapts to the data's scale.",
)  # fmt: skip

Diag.about = About(
    id="diag",
    name="Diagonal similarity",
    family=Family.SIMILARITY,
    line="one weight for each word",
    traits=Traits(
        "triplets", "diagonal", "many rows and features", "yes", "optional", "T × a row's nonzeros"
    ),
    summary="Gives each feature a weight. That works for thousands of features, but cannot learn "
    "that two words mean the same.",
    source="The baselines Diag-L1 and Diag-L2 of Liu, Bellet and Sha 2015",
    risk="Mean smoothed hinge loss per triplet",
    update=r"""With $M = \operatorname{diag}(w)$, only features that both rows have count. Each
step moves the weights $w$ against the gradient of the loss, to $v$, and then applies the penalty,
whose strength is $\lambda$:

$$y = w + \rho\,(w - w_{\text{before}}), \qquad v = y - \eta\,\nabla \text{loss}(y)$$

$$\text{L1:}\;\; w \leftarrow \operatorname{sign}(v)\,[\,|v| - \eta\lambda\,]_+ \qquad
\text{L2:}\;\; w \leftarrow \frac{v}{1 + 2\eta\lambda}$$

"""
    + bullets(momentum("y"), STEP_SIZE),
    departures="The paper names these baselines; this formulation and its solver are ours, and "
    "were not checked against it.",
    showcase="topics",
)
