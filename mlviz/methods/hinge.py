"""Build your own method: a pair or triplet hinge, and one of four penalties."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, covariance
from mlviz.constraints.sampling import COMPLETE, INCOMPLETE, SCHEMES, SUBSAMPLE, draw, subsample
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, TOL, TRIPLETS_PER_POINT, MapLearner
from mlviz.methods.explanations import PAIR_HINGE, TRIPLET_HINGE, explain_violations, sum_formula
from mlviz.methods.rules import whitened_step
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import pair_risk, signed_pairs, triplet_risk
from mlviz.objectives.penalised import Penalised
from mlviz.optim.pair_terms import AllPairs, ListedPairs, signs_of
from mlviz.optim.penalties import Frobenius, Linear, LogDet, Penalty, RowNorms
from mlviz.optim.smoothed_hinge import Cone
from mlviz.optim.terms import Terms
from mlviz.step import Batch, Step
from mlviz.training import Training
from mlviz.words import counted, latex

DEFAULT_STRENGTHS = {"frobenius": 0.05, "logdet": 0.02, "l21": 0.1, "trace": 0.1}
FORMULAS = {
    "frobenius": r"\|M\|_F^2",
    "logdet": r"(\operatorname{tr} M - \log\det M - p)",
    "l21": r"\sum_a \|\text{row } a \text{ of } M\|",
    "trace": r"\operatorname{tr} M",
}


@dataclass(eq=False, repr=False)
class HingeLearner(MapLearner):
    """The loss and the kind of penalty. Subclasses choose the penalty's weight λ."""

    loss: Annotated[str, LOSS] = "pair"
    penalty: Annotated[str, PENALTY] = "frobenius"
    scheme: Annotated[str, SCHEME] = INCOMPLETE
    n_terms: Annotated[int, N_TERMS] = 5000
    triplets_per_point: Annotated[int, N_TRIPLETS] = 15

    def unpenalised(self, training: Training) -> Penalised:
        if self.loss == "pair":
            return pair_risk(training, self._pairs(training))
        return triplet_risk(training, self.triplets_per_point)

    def _pairs(self, training: Training) -> Terms:
        X, y = training.X, training.y
        if y is None:
            return signed_pairs(training)
        if self.scheme == COMPLETE:
            return AllPairs(X, y)
        if self.scheme == SUBSAMPLE and self.n_terms > Batch.MAX_PAIRS:
            points = subsample(len(y), self.n_terms, training.rng)
            return AllPairs(X[points], y[points])
        pairs = draw(self.scheme, len(y), self.n_terms, training.rng)
        if not np.ptp(signs := signs_of(y, pairs)):
            training.notes.append(
                f"The random draw holds only {'dis' * int(signs[0] < 0)}similar pairs, which "
                "cannot teach a useful metric. Raise the budget."
            )
        return ListedPairs(X, pairs, signs)

    def penalised(self, problem: Penalised, strength: float, unit: float) -> PenalisedHinge:
        """`strength` is for features of variance 1, and `unit` is the variance that they have."""
        identity: Floats = np.eye(problem.X.shape[1])
        penalties: dict[str, Penalty] = {
            "frobenius": Frobenius("penalty", strength * unit**2),
            "logdet": LogDet("penalty", strength, unit),
            "l21": RowNorms("penalty", strength, unit),
            "trace": Linear("penalty", strength * unit * identity),
        }
        space = Cone(identity / unit**0.5, identity * unit**0.5)
        if self.penalty != "l21":  # whose rows other coordinates would mix
            space = Cone.preconditioned(covariance(problem.X), strength * unit**2)
        problem = replace(problem, penalties=(penalties[self.penalty],), space=space)
        own_unit = unit if self.penalty == "logdet" else 1.0
        return PenalisedHinge(
            **vars(problem), strength=strength * self.conversion(unit), unit=own_unit
        )

    def conversion(self, unit: float) -> float:
        """Turns a λ for features of variance 1 into one for this variance."""
        return float(unit ** {"frobenius": 2, "logdet": 0}.get(self.penalty, 1))

    def formula(self, step: Step) -> str:
        assert isinstance(step.problem, PenalisedHinge)
        unit = float(f"{step.problem.unit:.6g}")
        penalty = FORMULAS[self.penalty].replace("M", "M" if unit == 1 else "(uM)")
        return sum_formula(
            step, "F(M)", PAIR_HINGE if self.loss == "pair" else TRIPLET_HINGE,
            rf"{latex(step.problem.strength)}\, {penalty}",
            note="" if unit == 1 else rf"u = {latex(unit)} \text{{, the median variance}}",
        )  # fmt: skip


@dataclass(eq=False, repr=False)
class Hinge(HingeLearner):
    """Minimise a mean hinge + λ·penalty over PSD M. A step costs O(np² + Tp + p³) for T terms."""

    strength: Annotated[float | None, STRENGTH] = None
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(steps=250, cube=0.6, square=150.0, value=5.0)

    def iterate(self, problem: PenalisedHinge, rng: np.random.Generator) -> Iterator[Step]:
        terms, batch = problem.terms, None
        if isinstance(terms, ListedPairs) and terms.count <= Batch.MAX_PAIRS:
            batch = Batch(terms.pairs, terms.signs, terms.count)
        steps = problem.steps(self.tol)  # M ← prox(M − η∇loss)
        return (replace(step, focus=batch) for step in steps)

    def pose(self, training: Training) -> PenalisedHinge:
        strength, unit = DEFAULT_STRENGTHS[self.penalty], training.unit
        if self.strength is not None:
            strength, unit = float(self.strength), 1.0
            training.note_scale("The penalty", "Standardise them, or leave λ on auto")
        return self.penalised(self.unpenalised(training), strength, unit)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        rank, features = rank_and_features(step)
        return explain_violations(
            step, previous, f"{self.loss}s", "The Euclidean distance, scaled so that d² averages 2",
            f"M has rank {rank} and uses {counted(features, 'feature')}",
        )  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalisedHinge(Penalised):
    strength: float
    unit: float  # LogDet holds unit·M near I


def rank_and_features(step: Step) -> tuple[int, int]:
    assert isinstance(step.metric, Mahalanobis)
    weights = np.diag(step.metric.M)
    return int(np.count_nonzero(step.metric.spectrum)), int((weights > 1e-20 * weights.max()).sum())


LOSS = Knob(
    "Loss", choices=(("pair", "Pair hinge"), ("triplet", "Triplet hinge")),
    help="Pairs ask for distances: d² below 1 if similar, above 3 if not. Triplets ask only for an "
    "order: a classmate nearer, by 1, than a point of another class.",
)  # fmt: skip
PENALTY = Knob(
    "Penalty",
    choices=(
        ("frobenius", "Frobenius: shrink all"), ("logdet", "LogDet: stay near I"),
        ("l21", "L2,1: drop features"), ("trace", "Trace: lower the rank"),
    ),
    help="A cost that keeps M simple. Frobenius shrinks all entries, the trace drops directions, "
    "L2,1 drops whole features, and LogDet keeps M near the Euclidean distance.",
)  # fmt: skip
SCHEME = Knob(
    "Pairs", choices=tuple(SCHEMES.items()), only_if=("loss", "pair"), advanced=True,
    help="Which pairs enter the loss: drawn at random from all points, all those among a few "
    "random points, or all there are. They are drawn once.",
)  # fmt: skip
N_TERMS = Knob(
    "Budget B", 10, 50_000, valid=(1, 1e9), log=True, advanced=True,
    only_if=("scheme", INCOMPLETE, SUBSAMPLE),
    help="How many pairs are drawn. A subsample takes the most points whose pairs fit this budget.",
)  # fmt: skip
N_TRIPLETS = replace(TRIPLETS_PER_POINT, only_if=("loss", "triplet"))
STRENGTH = Knob(
    "Penalty λ", 1e-4, 100, valid=(1e-30, 1e30), log=True,
    help="The weight of the penalty. For standardised features auto is 0.05 (Frobenius), 0.02 "
    "(LogDet) or 0.1, and it adapts to the data's scale.",
)  # fmt: skip

Hinge.about = About(
    id="hinge",
    name="Hinge + penalty",
    family=Family.OWN,
    line="choose a loss and a penalty",
    traits=Traits(
        "pairs or triplets", "linear", "many rows", "yes", "optional", "np² + Tp + p³"
    ),
    summary="Most methods are a loss on pairs or triplets plus a penalty on M. The hinge loss is 0 "
    "for a pair or triplet that is satisfied, and grows with the miss. Choose what it compares and "
    "the penalty, and see what the penalty does to the matrix.",
    source="As in the survey of Bellet, Habrard and Sebban 2014; the draws of pairs follow "
    "Clémençon, Colin and Bellet 2016",
    risk="Mean hinge loss per constraint: drawn, and held out",
    update=r"""The constraints are drawn once. Each step goes against $G$, the gradient of their
mean loss plus the smooth part of the penalty: all of Frobenius and of the trace, the trace in
LogDet, and none of L2,1.

"""
    + whitened_step(
        r"$\Pi$ cuts negative eigenvalues to 0. With LogDet or L2,1 it does more: it takes the PSD "
        r"matrix that best trades nearness against $\eta$ times the rest of the penalty. With "
        "L2,1, $T$ scales all features alike."
    )
    + r"""

**Frobenius** shrinks everything. **LogDet** keeps every eigenvalue above 0 and near 1. The
**trace** cuts eigenvalues to 0, which lowers the rank. **L2,1** cuts whole rows to 0, which drops
features.""",
    departures="The penalties are the survey's. The pair threshold of 2, the normalisation and "
    "the solver are ours: it adds momentum, evens out the data's variances (except for L2,1), "
    "and smooths the hinge less and less. Ying, Huang and Campbell's L2,1 method also "
    "learns a rotation, and ours does not.",
    showcase="needle",
    showcase_settings={
        "n": 200, "noise": 0.6, "noise_scale": 2.0, "loss": "triplet", "penalty": "l21",
        "strength": 3.0,
    },
)  # fmt: skip
