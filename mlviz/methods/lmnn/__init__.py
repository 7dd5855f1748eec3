"""Large margin nearest neighbours."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats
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
from mlviz.methods.lmnn.loss import FactoredMarginLoss, MarginLoss
from mlviz.methods.lmnn.schedule import Schedule
from mlviz.metrics import Mahalanobis
from mlviz.metrics.reduction import first_map
from mlviz.objectives.large_margin import LargeMargin, NeighborRule
from mlviz.optim.proximal import Descent
from mlviz.step import Phase, Step, Stop
from mlviz.training import Training
from mlviz.words import change, counted


@dataclass(eq=False, repr=False)
class LMNN(MapLearner):
    """Minimise (1 − μ) Σ d²(i, j) + μ Σ [1 + d²(i, j) − d²(i, l)]+ over PSD M.

    j is a target neighbour of i, and l has another class. A step costs O(np² + p³) and O(p) for
    each impostor in the working set; a scan of all pairs, every few steps, costs O(n²p).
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

    effort = Effort(pair=4.0, scan_share=0.1)

    def _descend(
        self, problem: LargeMargin, L: Floats, round_number: int
    ) -> Generator[Step, None, Step]:
        """M ← Π(M − η∇F) for fixed targets. The last step is returned, not yielded."""
        full = self.n_components is None  # with a rank limit, the variable is L and not M
        loss = MarginLoss(problem) if full else FactoredMarginLoss(problem)
        descent = Descent(loss.variable(L), self.step_size)
        schedule = Schedule(loss, descent, self.tol)
        while True:
            M, gradient = descent.look_ahead(loss)  # in whitened coordinates, with momentum
            for eta in descent.step_sizes():  # halved until the loss falls enough
                moved = M - eta * gradient
                projected = loss.project(moved)  # negative eigenvalues become 0
                if descent.accept(loss, moved, projected, eta):
                    stop = schedule.after_step()  # now and then, this looks for new impostors
                    break
            else:
                stop = Stop.DIVERGED
            step = Step(
                problem,
                loss.metric(descent.z),
                bound=schedule.bound,
                facts={"round": round_number},
                phases=(Phase("gradient", loss.metric(descent.unprojected)),) if full else (),
                stop=stop,
            )
            if stop:
                return step
            yield step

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

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        impostors = counted(step.measure.violated, "point–impostor pair")
        if previous is None:
            start = "The top principal axes" if self.n_components else "The Euclidean distance"
            start = "A random metric" if self.init == "random" else start
            return f"{start}, before any learning, gives {impostors}."
        parts = [
            f"{impostors} left (was {previous.measure.violated:,})",
            f"the objective {change(previous.objective, step.objective)}",
        ]
        if step.problem is not previous.problem:
            parts.insert(0, f"Round {step.facts['round']} picked new targets")
        if cut := sum(map(negative_eigenvalues, step.phases)):
            parts.append(f"the projection cut {counted(cut, 'eigenvalue')} to 0")
        return "; ".join(parts) + "."

    def formula(self, step: Step) -> str:
        pull = rf"{1 - self.mu:.4g} \sum_{{i,j}} d^2_M(x_i, x_j)"
        hinge = r"\big[1 + d^2_M(x_i, x_j) - d^2_M(x_i, x_l)\big]_+"
        return sum_formula(step, "F(M)", pull, rf"{self.mu:.4g} \sum_{{i,j,l}}{hinge}")


MU = Knob(
    "Push weight μ", 0, 0.95, step=0.05,
    help="The balance between pulling target neighbours close (weight 1 − μ) and pushing "
    "impostors out of the margin (weight μ). At 0 everything collapses to one point.",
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
    risk="Margin violations per target pair",
    update=r"""A point's **targets** $j$ are its nearest classmates, picked before learning.
A point $l$ of another class is an **impostor** if it is less than one unit of squared distance
beyond a target. Each step moves $M$ against the gradient, then cuts negative eigenvalues to zero:

$$M \leftarrow \Pi_{\text{PSD}}\big(M - \eta\,\nabla F(M)\big)$$""",
    departures="The objective is the paper's; the solver is ours. It adds momentum, smooths the "
    "hinge less and less, and takes steps and projections in whitened coordinates. It "
    "starts from the Euclidean distance, scaled so that targets lie at d² = 1 on average. The "
    "curves show the exact objective on all triplets, which need not fall at every step. With "
    "a rank limit or re-picked targets the problem is not convex.",
    showcase="stripes",
    showcase_settings={"length": 22.0, "rotation": 35.0},
)
