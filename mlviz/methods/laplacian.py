"""Laplacian-regularised metric learning: unlabelled rows say which points are neighbours."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from scipy.linalg import eigh

from mlviz.arrays import Floats, Ints, Rows
from mlviz.constraints.graphs import nearest_edges
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import GRAPH_NEIGHBORS, MAX_ITER, N_PAIRS, TOL, MapLearner
from mlviz.methods.explanations import PAIR_HINGE, explain_violations, sum_formula
from mlviz.methods.rules import whitened_step
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import pair_risk, signed_pairs
from mlviz.objectives.pairwise import PairRatio
from mlviz.objectives.penalised import Penalised
from mlviz.optim.pairs import scatter
from mlviz.optim.penalties import Linear
from mlviz.step import Measure, Problem, Step, Stop
from mlviz.step.exhibits import Exhibit, Links
from mlviz.training import Training
from mlviz.words import change, latex

RIDGE = 1e-6  # of a feature's variance, for directions in which no edge or similar pair differs


@dataclass(eq=False, repr=False)
class Laplacian(MapLearner):
    """Learn from a few pairs, and keep the edges of a graph on all rows short.

    For the log-det form, `push_weight` gives γ itself in place of its share of the limit.
    """

    form: Annotated[str, FORM] = "hinge"
    smoothing: Annotated[float, SMOOTHING] = 0.5
    push: Annotated[float, PUSH] = 0.8
    graph_neighbors: Annotated[int, GRAPH_NEIGHBORS] = 6
    n_pairs: Annotated[int | None, replace(N_PAIRS, advanced=True)] = None
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 3000
    push_weight: Any = None
    random_state: Any = None

    uses_unlabeled = True
    effort = Effort(steps=600, cube=0.8, value=2.0)

    def iterate(
        self, problem: SmoothPairs | LinearLogDet, rng: np.random.Generator
    ) -> Iterator[Step]:
        if isinstance(problem, SmoothPairs):
            yield from problem.steps(self.tol)  # M ← Π(M − η∇F)
            return
        K = problem.K
        yield Step(problem, Mahalanobis(np.eye(len(K)) * len(K) / np.trace(K)))
        best = len(K) + float(np.linalg.slogdet(K)[1])
        yield Step(problem, Mahalanobis(np.linalg.inv(K)), best, stop=Stop.CONVERGED)

    def pose(self, training: Training) -> Problem:
        X, edges = training.X - training.X.mean(axis=0), training.edges
        if edges is None:
            edges = nearest_edges(X, self.graph_neighbors)
        graph = self.smoothing * scatter(X, edges, np.ones(len(edges)))
        if self.form == "hinge":
            terms = signed_pairs(training, self.n_pairs)
            problem = pair_risk(training, terms, Linear("graph", graph / len(edges)))
            return SmoothPairs(**vars(problem), edges=edges)

        S, D = training.both_pairs(self.n_pairs, "The log-det form")
        costs, gains = graph + scatter(X, S, np.ones(len(S))), scatter(X, D, np.ones(len(D)))
        units = np.where(np.ptp(training.X, axis=0) > 0, X.std(axis=0), np.sqrt(training.unit))
        sizes = np.linalg.eigvalsh(costs / np.outer(units, units))
        if sizes[0] <= 1e-3 * RIDGE * max(sizes[-1], 1):
            costs = costs + RIDGE * max(sizes[-1], 1) * np.diag(units**2)
            training.notes.append(
                "M could grow without limit in one direction, so a small penalty was added."
            )
        limit = 1 / eigh(gains, costs, eigvals_only=True)[-1]
        push = self.push * limit if self.push_weight is None else self.push_weight
        if not (isinstance(push, float | int | np.number) and 0 <= push < limit):
            raise InputError(f"push_weight must be from 0 to below {limit:.6g} here, not {push!r}.")
        known, places = training.only(training.labeled), np.cumsum(training.labeled) - 1
        pairs = PairRatio(known.X, known.y, places[S], places[D])
        return LinearLogDet(pairs, edges, graph, costs - push * gains, float(push))

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if isinstance(step.problem, SmoothPairs):
            start = "The Euclidean distance, scaled so that d² averages 2"
            return explain_violations(step, previous, "labelled pairs", start)
        if previous is None:
            return "The Euclidean distance, at its best scale."
        return (
            "A formula, M = K⁻¹, gives the optimum in one step: the objective "
            f"{change(previous.objective, step.objective)}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, SmoothPairs | LinearLogDet)
        return [Links("the graph", step.problem.edges)]

    def formula(self, step: Step) -> str:
        weight = latex(self.smoothing)
        if isinstance(step.problem, LinearLogDet):
            pairs = rf"\sum_S d^2_M - {latex(step.problem.push)} \sum_D d^2_M"
            return sum_formula(
                step, "F(M)", rf"{weight} \sum_{{\text{{edges}}}} d^2_M", pairs, r"(-\log\det M)"
            )
        return sum_formula(
            step, "F(M)", PAIR_HINGE, rf"{weight} \operatorname*{{mean}}_{{\text{{edges}}}} d^2_M"
        )


@dataclass(frozen=True, eq=False)
class LinearLogDet(Problem):
    """⟨K, M⟩ − log det M, with K = λ·C_graph + C_similar − γ·C_dissimilar."""

    pairs: PairRatio
    edges: Ints
    graph: Floats  # its part of K
    K: Floats
    push: float

    def measure(self, metric: Mahalanobis) -> Measure:
        graph = float(np.vdot(self.graph, metric.M))
        terms = {"graph": graph, "pairs": float(np.vdot(self.K, metric.M)) - graph}
        terms["volume"] = -float(np.linalg.slogdet(metric.M)[1])
        return Measure(terms, self.pairs.measure(metric).risk)

    def held_out(self, X: Rows, y: Ints) -> Problem:
        return self.pairs.held_out(X, y)


@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothPairs(Penalised):
    edges: Ints


FORM = Knob(
    "Form", choices=(("hinge", "Pair hinge"), ("logdet", "Log-det, in one step")),
    help="The hinge form is solved step by step. The log-det form has a formula for its optimum.",
)  # fmt: skip
SMOOTHING = Knob(
    "Weight of the graph λ", 0, 5, valid=(0, 1e30), step=0.1,
    help="A graph joins each row, labelled or not, to its nearest. This is the cost of distances "
    "along its edges. At 0 the unlabelled rows are not used: compare with that.",
)  # fmt: skip
PUSH = Knob(
    "Push, as a share of its limit", 0, 0.95, valid=(0, 0.999999), step=0.05,
    only_if=("form", "logdet"),
    help="The reward for spreading dissimilar pairs. At 1 it would outweigh all costs along some "
    "direction, and M would be infinite.",
)  # fmt: skip

Laplacian.about = About(
    id="laplacian",
    name="Laplacian-regularised",
    family=Family.SETTING,
    line="unlabelled rows help",
    traits=Traits("pairs, unlabelled rows", "linear", "many rows", "yes", "no", "np² + Tp + p³"),
    summary="Learns from a few labelled pairs and many unlabelled rows, by assuming that near "
    "neighbours should stay near.",
    source="Hoi, Liu and Chang 2008 and 2010",
    risk="Mean hinge loss per pair (log-det form: similar ÷ dissimilar d²)",
    update=r"""A graph joins every row, labelled or not, to its nearest ones. Its edges cost
their $d^2$, so directions in which neighbours differ shrink. The hinge form steps against the
gradient $G$, where $v$ is the difference along an edge and $\lambda$ the graph's weight:

$$G = \nabla \text{loss} + \lambda \operatorname*{mean}_{\text{edges}} v v^\top$$

"""
    + whitened_step()
    + r"""

The log-det form gathers the costs of the edges and the pairs in one matrix $K$, and minimises
$\langle K, M\rangle - \log\det M$ in one step: $M = K^{-1}$.
Without the $\log\det$, either $M = 0$ would be best or nothing would be.""",
    departures="The graph and the terms are the paper's. The log-det form follows notes on the "
    "2010 version, which normalises the graph and adds a ridge where we limit the push. The "
    "hinge form is our own.",
    showcase="blobs",
    showcase_settings={
        "n": 400, "noise_features": 6, "noise_scale": 1.2, "rotation": 30.0,
        "labeled_fraction": 0.03, "smoothing": 1.0,
    },
)  # fmt: skip
