"""Large margin nearest neighbours."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from scipy.spatial.distance import cdist

from mlviz.arrays import Floats, blocks
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import (
    MAX_ITER,
    N_COMPONENTS,
    N_NEIGHBORS,
    STEP_SIZE,
    TOL,
    MapLearner,
    negative_eigenvalues,
)
from mlviz.methods.explanations import sum_formula
from mlviz.methods.lmnn.fast import descend_fast
from mlviz.methods.lmnn.rules import FAST_RULE, TEXTBOOK_RULE
from mlviz.metrics import Mahalanobis
from mlviz.metrics.reduction import first_map
from mlviz.objectives.large_margin import LargeMargin, NeighborRule
from mlviz.optim.proximal import MAX_HALVINGS
from mlviz.step import Phase, Step, Stop
from mlviz.training import Training
from mlviz.words import change, counted

GROWTH = 1.1  # of the step size, after each step
MEMORY = 10  # a step may raise the objective, but not above all of this many latest values
PATIENCE = 50  # steps over which the objective must stay level
MAX_TEXTBOOK_ROWS = 2000  # an n × n table then takes 32 MB


def pair_weights(problem: LargeMargin, M: Floats) -> Floats:
    """W[i, j] = ∂F/∂d²(i, j). A positive weight pulls its pair together; a negative one pushes."""
    E = Mahalanobis(M).embed(problem.X - problem.X.mean(axis=0))
    squared = cdist(E, E, "sqeuclidean")
    W = np.zeros_like(squared)
    np.add.at(W, tuple(problem.pairs.T), 1 - problem.mu)  # every target is pulled
    for i, target, other in problem.triplet_columns(E):
        inside = squared[i, other] < squared[i, target] + 1  # the margin: `other` is an impostor
        np.add.at(W, (i[inside], target[inside]), problem.mu)
        np.add.at(W, (i[inside], other[inside]), -problem.mu)
    return W


def gradient(X: Floats, W: Floats) -> Floats:
    """∇F = Σ w vvᵀ over the pairs, with v = x_i − x_j, because d² = vᵀMv."""
    i, j = np.nonzero(W)
    G = np.zeros((X.shape[1], X.shape[1]))
    for some in blocks(len(i), X.shape[1]):  # all the v at once might not fit in memory
        V, w = X[i[some]] - X[j[some]], W[i[some], j[some]]
        G += (w * V.T) @ V
    return G


def project(M: Floats) -> Floats:
    """Π: the nearest PSD matrix has the same eigenvectors, and no eigenvalue below 0."""
    values, vectors = np.linalg.eigh(M)
    return (vectors * np.maximum(values, 0)) @ vectors.T


def descend(problem: LargeMargin, M: Floats, step_size: float, tol: float) -> Iterator[Step]:
    """The textbook solver: M ← Π(M − η∇F), until the objective F stays level."""
    recent = deque([Step(problem, Mahalanobis(M)).objective], maxlen=PATIENCE)
    eta, overshot, stop, zero = 0.0, False, None, 1e-12 * recent[0]
    while not stop:
        G = gradient(problem.X, pair_weights(problem, M))
        eta = GROWTH * eta or step_size * float(np.linalg.norm(M) / (np.linalg.norm(G) or 1))
        # At a corner of a hinge every step may go uphill, so F is allowed to rise a little.
        ceiling = max(list(recent)[-MEMORY:]) * (1 + 1e-12)
        for _ in range(MAX_HALVINGS):
            moved = M - eta * G
            metric = Mahalanobis(project(moved))
            if (F := Step(problem, metric).objective) <= ceiling:
                break
            eta, overshot = eta / 2, True
        else:
            yield Step(problem, Mahalanobis(M), stop=Stop.DIVERGED)
            return
        recent.append(F)
        level = len(recent) == PATIENCE and max(recent) - min(recent) <= tol * F
        # Until a step has overshot, a level F may only mean that η is still too small.
        stop = Stop.SETTLED if level and (overshot or np.array_equal(metric.M, M)) else None
        stop = Stop.SETTLED if zero >= F else stop  # no term is negative, so F cannot fall further
        phases = (Phase("gradient", Mahalanobis(moved)),)
        yield Step(problem, metric, facts={"eta": eta}, phases=phases, stop=stop)
        M = metric.M


@dataclass(eq=False, repr=False)
class LMNN(MapLearner):
    """Minimise (1 − μ) Σ d²(i, j) + μ Σ [1 + d²(i, j) − d²(i, l)]+ over PSD M.

    j is a target neighbour of i, and l has another class. A step of the fast solver costs
    O(np² + p³) and O(p) for each impostor in the working set; a scan of all pairs, every few steps,
    costs O(n²p). A textbook step costs O(n²p + p³), and O(p²) for each pair that has a weight.
    With explicit `triplets`, the pull term sums over `similar`, or else over their (i, j).
    """

    mu: Annotated[float, MU] = 0.5
    n_neighbors: Annotated[int, N_NEIGHBORS] = 3
    impostors: Annotated[str, IMPOSTORS] = "all"
    n_impostors: Annotated[int, N_IMPOSTORS] = 5
    n_rounds: Annotated[int, N_ROUNDS] = 1
    n_components: Annotated[int | None, N_COMPONENTS] = None
    step_size: Annotated[float, STEP_SIZE] = 0.03
    tol: Annotated[float, TOL] = 1e-4
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None
    init: Annotated[str, INIT] = "euclidean"
    solver: Annotated[str, SOLVER] = "fast"

    def _descend(
        self, problem: LargeMargin, L: Floats, round_number: int
    ) -> Generator[Step, None, Step]:
        """The steps for fixed targets. The last one is returned, not yielded."""
        facts = {"round": round_number}
        if self.solver == "textbook":
            plain = descend(problem, L.T @ L, self.step_size, self.tol)
            steps: Iterator[Step] = (replace(step, facts={**step.facts, **facts}) for step in plain)
        else:
            full = self.n_components is None
            steps = descend_fast(problem, L, self.step_size, self.tol, full=full, facts=facts)
        for step in steps:
            if not step.stop:
                yield step
        return step

    def iterate(self, problem: LargeMargin, rng: np.random.Generator) -> Iterator[Step]:
        """Descend; in each further round, pick the targets anew and descend again."""
        L = self._start(problem, rng)
        yield Step(problem, Mahalanobis.from_map(L))
        for round_number in range(1, self.n_rounds + 1):
            last = yield from self._descend(problem, L, round_number)
            if round_number == self.n_rounds or problem.rule is None:
                break
            renewed = problem.with_new_targets(last.metric)
            if np.array_equal(np.sort(renewed.targets), np.sort(problem.targets)):
                break
            yield replace(last, stop=None)
            assert isinstance(last.metric, Mahalanobis)
            problem, L = renewed, last.metric.L
        yield last

    def _start(self, problem: LargeMargin, rng: np.random.Generator) -> Floats:
        """The identity, the top principal axes or a random map, scaled to suit a margin of 1."""
        X, (i, j) = problem.X, problem.pairs.T
        L = first_map(X, self.n_components)
        L = rng.standard_normal(L.shape) if self.init == "random" else L
        squared = (((X[i] - X[j]) @ L.T) ** 2).sum(axis=1).mean()
        return L / np.sqrt(squared or X.var(axis=0).sum())

    def pose(self, training: Training) -> LargeMargin:
        X = training.X
        if self.solver == "textbook":
            self._check_textbook(len(X))
        training.check_rank(self.n_components)
        if self.mu == 0:
            training.notes.append(
                "With μ = 0 nothing pushes back: the optimum is M = 0, where all points coincide."
            )
        if training.y is not None:
            n_impostors = self.n_impostors if self.impostors == "nearest" else None
            rule = NeighborRule(training.y, self.n_neighbors, n_impostors)
            problem = LargeMargin.from_rule(X, self.mu, rule)
            training.note_dropped(problem.n_dropped)
            return problem
        pairs, triplets = training.given_margins()
        if self.n_rounds > 1 or self.impostors == "nearest":
            training.notes.append("n_rounds and impostors need labels, and were not applied.")
        return LargeMargin.from_triplets(X, self.mu, pairs, triplets)

    def _check_textbook(self, n_rows: int) -> None:
        if self.n_components is not None:
            raise InputError(
                "The textbook solver learns the full M, so it cannot keep a rank limit. Set "
                "solver to fast, or leave the rank limit (n_components) on auto."
            )
        if n_rows > MAX_TEXTBOOK_ROWS:
            raise InputError(
                "The textbook solver keeps a table of all pairs, and takes at most "
                f"{MAX_TEXTBOOK_ROWS:,} training rows, not {n_rows:,}. Set solver to fast, or "
                "use fewer rows."
            )

    @property
    def effort(self) -> Effort:  # type: ignore[override]
        if self.solver == "textbook":
            return Effort(steps=300, cube=4.0, pair=25.0)
        return Effort(steps=60, cube=0.1, pair=1.5, scan_share=0.15, value=60.0)

    @property
    def update_rule(self) -> str:
        return TEXTBOOK_RULE if self.solver == "textbook" else FAST_RULE

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            start = "the top principal axes" if self.n_components else "the ordinary distance"
            return f"Learning starts from {'a random metric' if self.init == 'random' else start}."
        words = f"The objective {change(previous.objective, step.objective)}."
        if step.problem is not previous.problem:
            words = f"Round {step.facts['round']} picked new targets. {words}"
        if "exact" in step.facts:
            words += " Few triplets matter here, so Newton's method jumped to their optimum."
        if cut := sum(map(negative_eigenvalues, step.phases)):
            words += f" The projection cut {counted(cut, 'eigenvalue')} to 0."
        return words

    def formula(self, step: Step) -> str:
        pull = rf"{1 - self.mu:.4g} \sum_{{i,j}} d^2_M(x_i, x_j)"
        hinge = r"\big[1 + d^2_M(x_i, x_j) - d^2_M(x_i, x_l)\big]_+"
        return sum_formula(step, "F(M)", pull, rf"{self.mu:.4g} \sum_{{i,j,l}}{hinge}")


MU = Knob(
    "Push weight μ", 0, 0.95, step=0.05,
    help="LMNN pulls each point's targets, its nearest classmates, close (weight 1 − μ). It pushes "
    "away impostors, points of other classes that come nearly as close (weight μ). At 0 "
    "everything collapses to one point.",
)  # fmt: skip
IMPOSTORS = Knob(
    "Impostors", choices=(("all", "All"), ("nearest", "Nearest only")), advanced=True,
    help="Push away every point of another class, or only those nearest at the start. "
    "The second is cheaper, but a different problem.",
)  # fmt: skip
N_IMPOSTORS = Knob(
    "Nearest impostors", 1, 50, valid=(1, np.inf), advanced=True, only_if=("impostors", "nearest"),
    help="How many nearest points of other classes each point watches.",
)  # fmt: skip
INIT = Knob(
    "Start", choices=(("euclidean", "Euclidean"), ("random", "Random")), advanced=True,
    help="The solver's first matrix. It does not choose the targets, so without a rank limit every "
    "start leads to the same optimum.",
)  # fmt: skip
SOLVER = Knob(
    "Solver", choices=(("fast", "Fast"), ("textbook", "Textbook")),
    help="Both minimise the same objective. Textbook steps straight against the gradient, which is "
    "easy to follow but can be very slow. Fast adds momentum and rescales the space. Textbook "
    f"takes no rank limit, and at most {MAX_TEXTBOOK_ROWS:,} training rows.",
)  # fmt: skip
N_ROUNDS = Knob(
    "Rounds of picking targets", 1, 5, valid=(1, np.inf), advanced=True,
    help="After solving, pick the targets again under the learned metric and solve on. "
    "It ends early if the targets repeat.",
)  # fmt: skip

LMNN.about = About(
    id="lmnn",
    name="LMNN",
    family=Family.CLASSIC,
    line="push other classes out of a margin",
    traits=Traits("labels", "linear", "many rows", "yes", "optional", "np² + p³, and scans of n²p"),
    summary="Pulls each point's nearest classmates close and pushes other classes out of a "
    "margin around them.",
    source="Weinberger, Blitzer and Saul 2005; Weinberger and Saul 2009",
    risk="How far impostors are inside margins, for each target",
    update=FAST_RULE,
    departures="The objective is the paper's. The textbook solver takes projected subgradient "
    "steps with our own rule for their size, and was not checked against the paper's "
    "algorithm. The fast solver is ours. Both "
    "start from the Euclidean distance, scaled so that targets lie at d² = 1 on average. The "
    "curves show the exact objective on all triplets, which need not fall at every step. With "
    "a rank limit or re-picked targets the problem is not convex.",
    showcase="stripes",
    showcase_settings={"length": 22.0, "rotation": 35.0},
)
