"""Neighbourhood components analysis."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_COMPONENTS, STEP_SIZE, TOL, MapLearner
from mlviz.metrics import Mahalanobis
from mlviz.metrics.neighbors import nearest
from mlviz.metrics.reduction import first_map
from mlviz.objectives.soft_neighbors import SoftAccuracy
from mlviz.optim.quasi_newton import quasi_newton
from mlviz.optim.softmax import MANY_ROWS, soft_accuracy
from mlviz.step import Step, Stop
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training
from mlviz.words import change, latex, percent

FEW_ROWS = 300  # up to here, single precision saves nothing
PATIENCE = 5  # steps over which the gain is measured
MANY_ROWS_TOLERANCE = 1e-3
FEWEST_CLASSMATES = 10  # of a class in a group, if it has as many


def loss_and_gradient(L: Floats, X: Floats, y: Ints) -> tuple[float, Floats]:
    """NCA in plain NumPy. The solver calls `fast_loss_and_gradient`, which is tested against it."""
    V = X[:, None] - X  # (n, n, p): every difference x_i − x_j
    squared = ((V @ L.T) ** 2).sum(axis=2)
    np.fill_diagonal(squared, np.inf)  # no point picks itself
    P = np.exp(squared.min(axis=1, keepdims=True) - squared)
    P /= P.sum(axis=1, keepdims=True)  # the softmax: i picks j with probability P[i, j]
    same_class = y[:, None] == y
    correct = (P * same_class).sum(axis=1, keepdims=True)  # that i picks a classmate
    W = P * (same_class - correct) / len(X)  # ∂loss/∂d²: positive pulls, negative pushes
    return -float(correct.mean()), 2 * L @ np.einsum("ij,ija,ijb->ab", W, V, V)


@dataclass(eq=False, repr=False)
class NCA(MapLearner):
    """Maximise the chance that a soft 1-NN is right, over maps L.

    A step costs O(n²p + np²). With more rows than `group_size`, a point picks only within a fixed
    random group of at most that many rows, and a step costs O(n·group_size·p + np²).
    """

    init: Annotated[str, INIT] = "euclidean"
    n_components: Annotated[int | None, RANK_LIMIT] = None
    step_size: Annotated[float, FIRST_STEP] = 0.03
    tol: Annotated[float | None, TOLERANCE] = None
    max_iter: Annotated[int, MAX_ITER] = 200
    random_state: Any = None
    group_size: Annotated[int, GROUP_SIZE] = 5000

    needs_labels = True

    def iterate(self, problem: SoftAccuracy, rng: np.random.Generator) -> Iterator[Step]:
        """L ← L − H∇loss(L) by L-BFGS, which estimates the inverse curvature H as it goes."""
        groups = random_groups(problem.y, self.group_size, rng)
        L, facts = self._start(problem.X, groups, rng), {"groups": len(groups)}
        yield Step(problem, Mahalanobis.from_map(L), facts=facts)

        # Steps are taken as if the features were standardised, so that a small one can grow.
        varies = np.ptp(problem.X, axis=0) > 0
        units = np.where(varies, spreads := problem.X.std(axis=0), spreads.max())
        parts = [SoftAccuracy(problem.X[g] / units, problem.y[g], len(g)) for g in groups]
        f = partial(mean_loss_and_gradient, parts)
        recent, tol = deque[float](maxlen=PATIENCE + 1), self._tolerance(len(problem.X))
        for z, loss, stuck in quasi_newton(f, L * units, self.step_size):
            recent.append(loss)
            settled = stuck or (len(recent) > PATIENCE and recent[0] - loss < tol)
            stop = Stop.SETTLED if settled else None
            yield Step(problem, Mahalanobis.from_map(z / units), facts=facts, stop=stop)

    def _tolerance(self, n: int) -> float:
        """On many rows, the last steps win over single training rows, and no held-out ones."""
        if self.tol is not None:
            return self.tol
        return 1e-6 if n <= MANY_ROWS else MANY_ROWS_TOLERANCE

    def _start(self, X: Floats, groups: list[Ints], rng: np.random.Generator) -> Floats:
        """Nearest neighbours lie at d² = 1: a larger L would leave the softmax no gradient."""
        L = first_map(X, self.n_components)
        L = rng.standard_normal(L.shape) if self.init == "random" else L
        E = (X - X.mean(axis=0)) @ L.T
        closest = np.empty(len(E), dtype=np.int64)
        for g in groups:
            closest[g] = g[nearest(E[g], E[g], 1, np.arange(len(g)))[:, 0]]
        squared = ((E - E[closest]) ** 2).sum(axis=1).mean()
        return L / np.sqrt(squared or E.var(axis=0).sum())

    @property
    def effort(self) -> Effort:  # type: ignore[override]
        return Effort(steps=50, pair=4.0, scan_share=0.45, partners=self.group_size, value=20.0)

    def pose(self, training: Training) -> SoftAccuracy:
        training.check_rank(self.n_components)
        if (n := len(training.X)) > self.group_size:
            training.notes.append(
                f"The {n:,} rows are more than group_size, so in NCA's steps a point picks only "
                f"within one of {-(-n // self.group_size):,} random groups. The objective shown is "
                "the exact one, on all rows."
            )
        return SoftAccuracy(training.X, training.labels("NCA"), n)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return f"At the start, a point picks a classmate {percent(step.objective)} of the time."
        result = f"chance of picking a classmate {change(previous.objective, step.objective)}."
        if (count := step.facts["groups"]) > 1:
            return (
                f"The step used picks within {count:,} random groups. Among all rows, the {result}"
            )
        return f"The {result}"

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, SoftAccuracy) and isinstance(step.metric, Mahalanobis)
        return [step.problem.links(step.metric)]

    def formula(self, step: Step) -> str:
        return (
            r"f(L) = \frac{1}{n} \sum_i \sum_{j \text{ in the class of } i} P_{ij} = "
            rf"{latex(step.objective)}, \qquad P_{{ij}} = \frac{{e^{{-\|Lx_i - Lx_j\|^2}}}}"
            r"{\sum_{l \ne i} e^{-\|Lx_i - Lx_l\|^2}}"
        )


def random_groups(y: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """The rows, dealt into ⌈n / size⌉ groups. A small class is not spread so thinly that its
    points would lose their classmates."""
    n, n_groups = len(y), -(-len(y) // size)
    if n_groups == 1:
        return [np.arange(n)]
    place = np.empty(n)  # in [0, 1): rows at the same place in their classes end up together
    for rows in np.split(np.argsort(y, kind="stable"), np.cumsum(np.bincount(y))[:-1]):
        bunches = int(np.clip(len(rows) // FEWEST_CLASSMATES, 1, n_groups))
        shift = rng.random() if bunches < n_groups else 0.5
        place[rng.permutation(rows)] = (np.arange(len(rows)) % bunches + shift) / bunches
    return np.array_split(np.lexsort((rng.random(n), place)), n_groups)


def mean_loss_and_gradient(parts: list[SoftAccuracy], L: Floats) -> tuple[float, Floats]:
    """The mean over all points, each of which picks within its own part."""
    n, loss, gradient = sum(part.n_train for part in parts), 0.0, np.zeros(L.shape)
    for part in parts:
        own_loss, own_gradient = fast_loss_and_gradient(part, L, single_precision=True)
        loss += part.n_train / n * own_loss
        gradient += part.n_train / n * own_gradient
    return loss, gradient


def fast_loss_and_gradient(
    problem: SoftAccuracy, L: Floats, single_precision: bool = False
) -> tuple[float, Floats]:
    """`loss_and_gradient` in blocks of rows, with no n × n array."""
    X = problem.X - problem.X.mean(axis=0)
    X /= (unit := np.abs(X).max() or 1.0)
    E = X @ (unit * L.T)
    if single_precision and len(X) > FEW_ROWS and np.einsum("ia,ia->i", E, E).max() < 1e5:
        X, E = X.astype(np.float32), E.astype(np.float32)
    row_gradients = np.zeros(X.shape)
    value = soft_accuracy(E, E, problem.y, len(X), 0, row_gradients, X)
    half = X.T @ row_gradients
    return -value, -(unit * L) @ (half + half.T) * unit


FIRST_STEP = replace(
    STEP_SIZE, high=1,
    help="The longest first step, as a share of the size of L. It doubles with each step, up to 1.",
)  # fmt: skip
INIT = Knob(
    "Start", choices=(("euclidean", "Euclidean"), ("random", "Random")),
    help="The problem is not convex, so different starts can end in different places. The seed "
    "decides the random one.",
)  # fmt: skip
RANK_LIMIT = replace(N_COMPONENTS, help="How many rows L has. Auto is one for each feature.")
TOLERANCE = replace(
    TOL, help="Stop once 5 steps gain less than this. Auto is 0.000001, and 0.001 on more than "
    "2,000 rows.",
)  # fmt: skip
GROUP_SIZE = Knob(
    "Rows in a group", 100, 100_000, valid=(100, np.inf), log=True, advanced=True,
    help="More rows than this are dealt into random groups of at most this size, and a point picks "
    "only within its group. That approximates the objective, and makes a step's time linear in the "
    "rows.",
)  # fmt: skip

NCA.about = About(
    id="nca",
    name="NCA",
    family=Family.CLASSIC,
    line="make a soft 1-NN right",
    traits=Traits("labels", "linear", "small data", "no", "optional", "n²p + np²"),
    summary="Lets each point pick a neighbour at random, favouring near ones, and maximises "
    "the chance that it picks a classmate.",
    source="Goldberger, Roweis, Hinton and Salakhutdinov 2004",
    risk="The chance of picking another class",
    update=r"""NCA learns a map $L$ of the points, and $M = L^\top L$. The kNN error jumps as $L$
changes, so it has no gradient. Soft picks make it smooth: point $i$ picks $j$ with a chance
$P_{ij}$ in proportion to $e^{-\|Lx_i - Lx_j\|^2}$, and $f$ is the mean chance of picking a
classmate. Its gradient $\nabla f$ is the change that raises $f$ fastest.

$$K \leftarrow K + \eta\, H\,\nabla_K f, \qquad L = K S^{-1}$$

- **Rescaling:** the diagonal matrix $S$ holds each feature's standard deviation, so $K$ is the map
  for standardised features.
- **Curvature:** $H$ turns and stretches the gradient, to go further where $f$ bends little. It is
  estimated from the last 10 steps (L-BFGS). With none to go by, it changes nothing.
- **Step size:** a move may be at most a share of the size of $K$, and that share doubles with each
  step, up to 1. $\eta$ starts at that limit, or at 1 if that is less and $H$ has steps to go by. It
  is halved until $f$ rises enough.
- **Many rows:** more rows than a group holds (5,000 by default) are dealt once into random groups.
  In the step's $f$, a point then picks only within its group. The curve still shows the exact $f$,
  which can then fall.

Any $L$ gives a valid metric, so there is no projection. As $L$ grows the picks harden, and the
training score can reach 1 while the held-out one falls.""",
    departures="The objective is the paper's, divided by n. The solver is ours: L-BFGS, "
    "with short steps at first, from a start scaled so that nearest neighbours lie at d² = 1. "
    "On many rows it climbs an approximation, in which points pick within random groups. "
    "It finds a local maximum at best.",
    showcase="stripes",
    showcase_settings={"length": 22.0, "rotation": 55.0},
)
