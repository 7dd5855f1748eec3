"""Metric learning to rank, with the AUC loss."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints, stack
from mlviz.constraints import all_triplets, count_triplets, random_triplets
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, MapLearner
from mlviz.methods.explanations import rankings, sum_formula
from mlviz.methods.rules import whitened_step
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import pair_risk, triplet_terms
from mlviz.objectives.penalised import Penalised
from mlviz.optim.penalties import Linear
from mlviz.optim.terms import ListedHinges
from mlviz.step import Step
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training
from mlviz.words import change, latex

DEFAULT_COST = 10.0
MAX_TRIPLETS = 300_000
SAMPLED_TRIPLETS = 60_000


@dataclass(eq=False, repr=False)
class MLR(MapLearner):
    """Minimise tr M + C × a bound on 1 − AUC, over PSD M. A step costs O(n³), up to a limit."""

    cost: Annotated[float | None, COST] = None
    tol: Annotated[float, TOL] = 1e-3
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(steps=60, cube=1.0, value=60.0)

    def iterate(self, problem: Penalised, rng: np.random.Generator) -> Iterator[Step]:
        return problem.steps(self.tol)  # M ← Π(M − η(I + C∇loss))

    def pose(self, training: Training) -> Penalised:
        X, y = training.X, training.y
        if self.cost is not None:
            training.note_scale("The cost C", "Standardise them, or leave C on auto")
        triplets = training.given_triplets() if y is None else _triplets(y, training.rng)
        if y is not None and (count := count_triplets(y)) > MAX_TRIPLETS:
            training.notes.append(
                f"Of {count:,} triplets, the objective uses {len(triplets):,} drawn at random."
            )
        cost = float(self.cost or DEFAULT_COST / training.unit)
        trace = Linear("trace", np.eye(X.shape[1]))
        problem = pair_risk(training, _terms(X, triplets), trace, curvature=training.unit / cost)

        def terms_for(rows: Floats, labels: Ints) -> ListedHinges:
            assert y is not None
            return _terms(stack(X, rows), _triplets(y, np.random.default_rng(0), labels))

        return replace(problem, weight=cost, terms_for=terms_for)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.metric, Mahalanobis)
        if previous is None:
            return (
                "Under the Euclidean distance, a classmate ranks before another point "
                f"{mean_auc(step):.1%} of the time (the AUC)."
            )
        return (
            f"A classmate ranks before another point {mean_auc(step):.1%} of the time (the AUC), "
            f"and M has rank {np.count_nonzero(step.metric.spectrum)}; the objective "
            f"{change(previous.objective, step.objective)}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        problem = step.problem
        assert isinstance(problem, Penalised)
        return [] if problem.y is None else [rankings(step.metric, problem.X, problem.y)]

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, Penalised)
        loss = (
            rf"{latex(step.problem.weight)} \operatorname*{{mean}}_i "
            rf"\operatorname*{{mean}}_{{j,k}} "
            r"\big[1 - 2\big(d^2_M(x_i, x_k) - d^2_M(x_i, x_j)\big)\big]_+"
        )
        return sum_formula(step, "F(M)", loss, r"\operatorname{tr} M")


def _terms(X: Floats, triplets: Ints) -> ListedHinges:
    """[1 − 2(d²(i, k) − d²(i, j))]+, with the same total weight for each query i."""
    counts = np.bincount(triplets[:, 0])
    weights = 1 / (counts[triplets[:, 0]] * np.count_nonzero(counts))
    return triplet_terms(np.sqrt(2) * X, triplets, weights)


def _triplets(y: Ints, rng: np.random.Generator, held_out: Ints | None = None) -> Ints:
    if count_triplets(y, held_out) <= MAX_TRIPLETS:
        return all_triplets(y, held_out)
    per_query = -(-SAMPLED_TRIPLETS // len(y if held_out is None else held_out))
    return random_triplets(y, per_query, rng, held_out)


def mean_auc(step: Step) -> float:
    """On the problem's triplets. A tie counts half."""
    assert isinstance(step.problem, Penalised) and isinstance(step.metric, Mahalanobis)
    terms = step.problem.terms
    assert isinstance(terms, ListedHinges)
    return float(terms.hinges.weights @ (1 + np.sign(terms.margins(step.metric.M))) / 2)


COST = Knob(
    "Cost of bad rankings C", 0.1, 1e4, valid=(1e-60, 1e60), log=True,
    help="How much good rankings count, against keeping M small. Small values leave M fewer "
    "directions. Auto is 10 for standardised features, and it adapts to the data's scale.",
)  # fmt: skip

MLR.about = About(
    id="mlr",
    name="MLR",
    family=Family.SETTING,
    line="ranking: relevant items first",
    traits=Traits("labels", "linear", "small data", "yes", "yes", "n³ + n²p"),
    summary="Treats each point as a search query, and wants all of its classmates to come "
    "before all other points in its list of results.",
    source="McFee and Lanckriet 2010",
    risk="A bound on the share of wrongly ordered results",
    update=r"""A query's **AUC** is the share of its (relevant, irrelevant) pairs of results
that are in the right order. Each such pair gets a hinge, whose mean is at least $1 - \text{AUC}$.
A step goes against the gradient $G = I + C\,\nabla \text{loss}$, where the identity $I$ comes from
the trace and $C$ is the cost of the loss:

"""
    + whitened_step()
    + r"""

The trace makes small eigenvalues vanish, so the rank falls.""",
    departures="The paper poses a constraint for every possible ranking, and solves by cutting "
    "planes. For the AUC that equals a sum over triplets, which we solve instead. Its other "
    "losses, such as mean average precision, do not reduce so and are not here. The objective "
    "was checked against the authors' code.",
    showcase="needle",
    showcase_settings={"n": 150, "noise": 0.6, "noise_scale": 3.0},
)
