"""Instance-specific distances: feature weights for every point, spread along a graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from scipy.sparse.csgraph import connected_components

from mlviz.arrays import Floats, Ints, stack
from mlviz.constraints.graphs import Graph, nearest_edges
from mlviz.knobs import Knob
from mlviz.methods.about import SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import GRAPH_NEIGHBORS, MAX_ITER, TOL, Learner
from mlviz.methods.explanations import SHARED_SOLVER, explain_violations, sum_formula
from mlviz.methods.rules import SMOOTHING, STEP_SIZE, bullets, momentum
from mlviz.metrics import LocalWeights
from mlviz.metrics.neighbors import nearest
from mlviz.objectives.penalised import Penalised
from mlviz.optim.pair_distances import LocalDiagonalDistances
from mlviz.optim.penalties import Roughness
from mlviz.optim.smoothed_hinge import Orthant
from mlviz.optim.terms import Hinges, ListedHinges
from mlviz.step import Step
from mlviz.step.exhibits import Cells, Exhibit, Labelling, Links
from mlviz.training import Training
from mlviz.words import counted, latex

THRESHOLD = 1.0
MAX_PAIRS = 40_000
MAX_ROUNDS = 200  # of the label propagation that is shown beside it


@dataclass(eq=False, repr=False)
class ISD(Learner):
    """Row i measures by its own weights w_i ≥ 0. A step costs O(p × (constraints + edges)).

    An explicit pair (i, j) binds only the weights of i.
    """

    loss: Annotated[str, LOSS] = "l1"
    strength: Annotated[float, STRENGTH] = 1.0
    graph_neighbors: Annotated[int, GRAPH_NEIGHBORS] = 5
    n_partners: Annotated[int | None, N_PARTNERS] = 7
    tol: Annotated[float, TOL] = 1e-3
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    uses_unlabeled = True
    effort = Effort(steps=1300, cube=0.0, value=30.0, search=SLOW_SEARCH)

    def iterate(self, problem: OnGraph, rng: np.random.Generator) -> Iterator[Step]:
        return problem.steps(self.tol)  # W ← [W − η∇F(W)]+

    def pose(self, training: Training) -> OnGraph:
        X, y, rows = training.X, training.y, np.flatnonzero(training.labeled)
        training.note_scale("ISD")
        edges = nearest_edges(X, self.graph_neighbors) if training.edges is None else training.edges
        lengths = ((X[edges[:, 0]] - X[edges[:, 1]]) ** 2).sum(axis=1)
        bandwidth = float(lengths.mean() or X.var(axis=0).sum())
        weights = training.edge_weights
        if weights is None:
            weights = np.maximum(np.exp(-lengths / bandwidth), 1e-6)
        graph = Graph(len(X), edges, weights)
        metric_of = partial(LocalWeights, sites=X, n_near=self.graph_neighbors, bandwidth=bandwidth)
        start = np.ones(X.shape)
        count = self.n_partners or max(MAX_PAIRS // len(rows), 10)
        if y is not None and self.n_partners is None and count < len(rows) - 1:
            training.notes.append(
                f"All pairs would be too many, so each point has only its {count} nearest partners."
            )

        def partners(queries: Floats, labels: Ints, numbers: Ints, skip: Ints | None) -> list[Ints]:
            assert y is not None
            near = rows[nearest(queries, X[rows], min(count, len(rows) - (skip is not None)), skip)]
            pairs = np.column_stack([np.repeat(numbers, near.shape[1]), near.ravel()])
            same = (labels[:, None] == y[near]).ravel()
            return [pairs[same], pairs[~same]]

        def terms_for(other: Floats, labels: Ints) -> ListedHinges:
            S, D = partners(other, labels, len(X) + np.arange(len(other)), None)
            return self._terms(stack(X, other), S, D, metric_of(start).interpolation(other))

        if y is None:
            S, D = training.both_pairs(None, "ISD")
        else:
            S, D = partners(X[rows], y[rows], rows, np.arange(len(rows)))
        terms, smooth = self._terms(X, S, D), graph.normalised()
        parts = connected_components(graph.matrix, directed=False)[1]
        if lost := int((~np.isin(parts, parts[terms.hinges.pairs[:, 0]])).sum()):
            training.notes.append(
                f"The graph connects no labelled point to {counted(lost, 'row')}, whose weights "
                "stay Euclidean. Give the graph more neighbours."
            )
        # A labelled row's weights have far more curvature, so they take shorter steps.
        owned = np.maximum(np.bincount(terms.hinges.pairs[:, 0], minlength=len(X)), 1)[:, None]
        pulls = terms.distances.gradient(np.ones(terms.count))
        curvature = (
            4 * np.maximum(smooth.degrees, 0.1)[:, None] + self.strength * pulls**2 / owned / 10
        )
        return OnGraph(
            X=X, y=y, terms=terms, terms_for=terms_for, weight=self.strength * terms.count,
            penalties=(Roughness("roughness", 2 * smooth.laplacian),), start=start,
            space=Orthant(curvature**-0.5), metric_of=metric_of, graph=graph,
        )  # fmt: skip

    def _terms(self, X: Floats, S: Ints, D: Ints, interpolation: Any = None) -> ListedHinges:
        hinges = Hinges.on_pairs(S, D, THRESHOLD, THRESHOLD)
        shape: Literal["hinge", "squared"] = "hinge" if self.loss == "l1" else "squared"
        return ListedHinges(hinges, LocalDiagonalDistances(X, hinges.pairs, interpolation), shape)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.metric, LocalWeights)
        W = step.metric.weights
        changed = (np.abs(W - 1) > 1e-3).any(axis=1).sum()
        reached = f"{changed:,} of {len(W):,} points have new weights"
        return explain_violations(step, previous, "pairs", "Every point starts Euclidean", reached)

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        problem, metric, rounds = step.problem, step.metric, min(step.iteration, MAX_ROUNDS)
        assert isinstance(problem, OnGraph) and isinstance(metric, LocalWeights)
        graph, W = problem.graph, metric.weights[:200]
        shown: list[Exhibit] = [Links("the graph", graph.edges)]
        if problem.y is not None:
            guesses = graph.propagate(problem.y, rounds * bool((problem.y < 0).any()))
            caption = (
                f"For comparison: the labels themselves, spread along the same graph for "
                f"{counted(rounds, 'round')}. Small marks are guesses; grey ones have none yet."
            )
            shown.append(Labelling("Label propagation", caption, guesses, graph.edges))
        caption = f"The weights of the first {len(W)} training rows, each divided by its largest."
        shares = W / np.maximum(W.max(axis=1, keepdims=True), 1e-300)
        return [*shown, Cells("Weights", caption, ("feature", "row"), shares, first=False)]

    def formula(self, step: Step) -> str:
        power = "^2" * (self.loss == "l2")
        return sum_formula(
            step, "F(W)",
            rf"{latex(self.strength)} \sum_{{i,j}} \big[y_{{ij}}(D_i(j) - 1)\big]_+{power}",
            r"\sum_{i,j} E_{ij} \|w_i - w_j\|^2",
            note=r"D_i(j) = \textstyle\sum_a w_{ia} (x_{ia} - x_{ja})^2",
        )  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class OnGraph(Penalised):
    graph: Graph


LOSS = Knob(
    "Loss", choices=(("l1", "L1: hinge"), ("l2", "L2: squared hinge")),
    help="A hinge loss grows with how far a pair misses its bound. Squared, it cares more about "
    "large misses, and is quicker to solve.",
)  # fmt: skip
STRENGTH = Knob(
    "Weight of the labels λ", 1e-4, 100, valid=(1e-30, 1e30), log=True,
    help="How much fitting the labels counts, against giving neighbours similar weights.",
)  # fmt: skip
N_PARTNERS = Knob(
    "Labelled partners", 1, 200, valid=(1, np.inf), log=True, advanced=True,
    help="How many nearest labelled points each one is compared with. Auto takes all, as the paper "
    "does, which works only if each class is a single blob.",
)  # fmt: skip

ISD.about = About(
    id="isd",
    name="ISD",
    family=Family.LOCAL,
    line="feature weights for every point",
    traits=Traits("labels, unlabelled rows", "local", "many rows", "yes", "no", "(T + edges) p"),
    summary="Gives every point its own feature weights. Labelled points learn theirs from the "
    "labels, and pass them along a graph to the unlabelled ones.",
    source="Zhan, Li, Li and Zhou 2009",
    risk="Mean loss per pair of labelled points",
    update=r"""A labelled point $i$ wants its classmates below a distance of 1 and the other
labelled points above it, under its own weights $w_i$. Every point wants weights like its
neighbours' in the graph. A step moves the table $W$ of all weights against the gradient of the
objective $F$, and cuts negative weights to 0:

$$Y = W + \rho\,(W - W_{\text{before}}), \qquad
W \leftarrow \big[Y - \eta\, S \odot \nabla F(Y)\big]_+$$

"""
    + bullets(
        r"**Rescaling:** $S \odot$ multiplies each entry by a fixed factor of its own, which is "
        "small where $F$ bends sharply.",
        momentum("Y"),
        STEP_SIZE,
        SMOOTHING + " A squared hinge has no corner, and needs none.",
    )
    + r"""

So weights travel one edge a step, as labels do in label propagation. A distance uses the
**query's** weights, and its ellipses cannot turn.""",
    departures="The objective and both losses agree with lecture slides on the method; the "
    "paper's full text was not at hand. There a point is compared with all labelled points. "
    "Classmates in a far part of the class then pull its weights to 0, just where they are "
    "needed nearby, so we take only the nearest. That limit, and giving a new point the mean "
    f"weights of its nearest training rows, are our own. {SHARED_SOLVER}",
    showcase="crossed-stripes",
    showcase_settings={"n": 160, "length": 14.0, "labeled_fraction": 0.25},
)
