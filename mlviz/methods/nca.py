"""Neighbourhood components analysis."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats
from mlviz.exhibits import Exhibit
from mlviz.knobs import Knob
from mlviz.methods.about import About, Family, Traits
from mlviz.methods.base import MAX_ITER, N_COMPONENTS, STEP_SIZE, TOL, MapLearner
from mlviz.metrics import Mahalanobis
from mlviz.neighbors import nearest
from mlviz.objectives.soft_neighbors import SoftAccuracy
from mlviz.optim.minimise import Objective
from mlviz.optim.proximal import Descent
from mlviz.reduction import first_map
from mlviz.step import Step, Stop
from mlviz.training import Training
from mlviz.words import change, latex, percent

PATIENCE = 5  # steps over which the gain is measured

INIT = Knob(
    "Start", choices=(("euclidean", "Euclidean"), ("random", "Random")),
    help="The problem is not convex, so different starts can end in different places. The seed "
    "decides the random one.",
)  # fmt: skip


class _Error(Objective):
    """−f(L), for a solver that descends."""

    def __init__(self, problem: SoftAccuracy) -> None:
        self.problem, self.X = problem, problem.X - problem.X.mean(axis=0)

    def value(self, z: Floats) -> float:
        E = self.X @ z.T
        return -self.problem.score(E, E)

    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]:
        E = self.X @ z.T
        forces = np.zeros_like(E)
        return -self.problem.score(E, E, forces), -2 * forces.T @ self.X


@dataclass(eq=False, repr=False)
class NCA(MapLearner):
    """Maximise the chance that a soft 1-NN is right, over maps L. A step costs O(n²r + npr)."""

    init: Annotated[str, INIT] = "euclidean"
    n_components: Annotated[
        int | None, replace(N_COMPONENTS, help="How many rows L has. Auto is one for each feature.")
    ] = None
    step_size: Annotated[float, STEP_SIZE] = 0.03
    tol: Annotated[float, replace(TOL, help="Stop once 5 steps gain less than this.")] = 1e-6
    max_iter: Annotated[int, MAX_ITER] = 200
    random_state: Any = None

    needs_labels = True
    pair_cost = 30.0
    about = About(
        id="nca",
        name="NCA",
        family=Family.CLASSIC,
        line="make a soft 1-NN right",
        traits=Traits("labels", "linear", "small data", "no", "optional", "n²r + npr"),
        summary="Lets each point pick a neighbour at random, favouring near ones, and maximises "
        "the chance that it picks a classmate.",
        source="Goldberger, Roweis, Hinton and Salakhutdinov 2004",
        risk="The chance of picking another class",
        update=r"""The kNN error jumps as $L$ changes, so it has no gradient. Soft picks make it
smooth: point $i$ picks $j$ with a chance $P_{ij}$ in proportion to $e^{-\|Lx_i - Lx_j\|^2}$.

$$L \leftarrow L + \eta\,\nabla f(L)$$

Any $L$ gives a valid metric, so there is no projection. As $L$ grows the picks harden, and the
training score can reach 1 while the held-out one falls.""",
        departures="The objective is the paper's, divided by n. The solver is ours: gradient "
        "ascent with momentum, from a start scaled so that nearest neighbours lie at d² = 1. It "
        "finds a local maximum at best.",
        showcase="stripes",
        showcase_settings={"length": 22.0, "rotation": 55.0},
    )

    def pose(self, training: Training) -> SoftAccuracy:
        training.check_rank(self.n_components)
        return SoftAccuracy(training.X, training.labels("NCA"), len(training.X))

    def iterate(self, problem: SoftAccuracy, rng: np.random.Generator) -> Iterator[Step]:
        L, f = first_map(problem.X, self.n_components), _Error(problem)
        if self.init == "random":
            L = rng.standard_normal(L.shape)
        E = f.X @ L.T
        # A large start would harden the picks at once, and leave no gradient.
        gaps = ((E - E[nearest(E, E, 1, np.arange(len(E)))[:, 0]]) ** 2).sum(axis=1).mean()
        descent = Descent(L / np.sqrt(gaps or E.var(axis=0).sum()), self.step_size)
        recent, stop = deque[float](maxlen=PATIENCE + 1), None
        while True:
            yield Step(problem, Mahalanobis.from_map(descent.z), stop=stop)
            stop = None if descent.step(f, f.prox) else Stop.DIVERGED
            recent.append(descent.value)
            if len(recent) > PATIENCE and max(recent) - min(recent) < self.tol:
                stop = Stop.SETTLED

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return f"At the start, a point picks a classmate {percent(step.objective)} of the time."
        return f"The chance of picking a classmate {change(previous.objective, step.objective)}."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, SoftAccuracy) and isinstance(step.metric, Mahalanobis)
        return [step.problem.links(step.metric)]

    def formula(self, step: Step) -> str:
        return (
            r"f(L) = \frac{1}{n} \sum_i \sum_{j \text{ in the class of } i} P_{ij} = "
            rf"{latex(step.objective)}, \qquad P_{{ij}} = \frac{{e^{{-\|Lx_i - Lx_j\|^2}}}}"
            r"{\sum_{l \ne i} e^{-\|Lx_i - Lx_l\|^2}}"
        )
