"""Xing's metric learning for clustering."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.knobs import Knob
from mlviz.methods.about import NOISY_BLOBS, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_PAIRS, STEP_SIZE, TOL, MapLearner
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pairwise import DiagonalSpread, PairProblem, Spread
from mlviz.optim.pairs import scatter, squared_distances
from mlviz.optim.projections import project_unit_trace
from mlviz.optim.proximal import MAX_HALVINGS
from mlviz.optim.whitening import whiten
from mlviz.step import Phase, Step, Stop
from mlviz.training import Training
from mlviz.words import change, latex, number, percent

RIDGE = 1e-6  # the cost given to a direction that similar pairs leave free
PATIENCE = 100  # steps without progress, after which the ascent has settled
TINY = 1e-12  # keeps a distance that is divided by away from zero, relative to the mean


@dataclass(eq=False, repr=False)
class MMC(MapLearner):
    """Maximise Σ_D d(i, j) over PSD M with Σ_S d²(i, j) ≤ 1.

    The diagonal form minimises Σ_S d² − log Σ_D d. A full step costs O(np² + |D|p + p³) and a
    diagonal one O(|D|p).
    """

    diagonal: Annotated[bool, DIAGONAL] = False
    n_pairs: Annotated[int | None, PAIRS] = None
    step_size: Annotated[float, replace(STEP_SIZE, only_if=("diagonal", False))] = 0.01
    tol: Annotated[float, TOL] = 1e-6
    max_iter: Annotated[int, MAX_ITER] = 3000
    random_state: Any = None

    effort = Effort(steps=60, cube=0.15, value=15.0)

    def _ascend(self, problem: PairProblem) -> Iterator[Step]:
        """N ← Π(N + η∇g), where N is M in whitened coordinates. There, Σ_S d² is tr N."""
        whitening = whiten(problem.X, problem.S, RIDGE)
        Z, D = whitening.Z, problem.D
        N = whitening.identity() / np.trace(whitening.identity())
        squared = squared_distances(Z, N, D)
        eta, rank, bound = 0.0, len(N), np.inf
        phases: tuple[Phase, ...] = ()
        recent: deque[float] = deque(maxlen=PATIENCE)
        while True:
            spread = np.sqrt(squared).sum()  # g = Σ_D d, whose gradient G is Σ_D vvᵀ/2d
            G = scatter(Z, D, 0.5 / np.sqrt(np.maximum(squared, TINY * squared.mean())))
            bound = min(bound, np.linalg.eigvalsh(G)[-1] + spread / 2)  # as g is concave
            recent.append(spread)
            stop = Stop.CONVERGED if bound - spread <= self.tol * spread else None
            # Where M lays two dissimilar points on each other, the certificate closes very slowly.
            if len(recent) == PATIENCE and spread - recent[0] <= self.tol * spread:
                stop = stop or Stop.SETTLED
            step = Step(problem, whitening.metric(N), bound, facts={"rank": rank}, phases=phases)
            yield replace(step, stop=stop)

            eta = min(1.5 * eta, 1e100) or self.step_size * np.linalg.norm(N) / np.linalg.norm(G)
            for _ in range(MAX_HALVINGS):  # until g rises enough
                V = N + eta * G
                candidate, rank = project_unit_trace(V)  # the nearest PSD matrix of trace 1
                squared, move = squared_distances(Z, candidate, D), candidate - N
                model = spread + np.vdot(G, move) - np.vdot(move, move) / (2 * eta)
                if np.sqrt(squared).sum() >= max(model, spread) * (1 - 1e-14):
                    break
                eta /= 2
            else:
                yield replace(step, stop=Stop.DIVERGED)
            N, phases = candidate, (Phase("gradient", whitening.metric(V)),)

    def _rescale_weights(self, problem: PairProblem) -> Iterator[Step]:
        """w ← w·gain/cost for each feature's weight, which keeps Σ_S d² at 1/2."""
        far = _squares(problem.X, problem.D)
        cost = _squares(problem.X, problem.S).sum(axis=0)
        cost = np.where(cost > 0, cost, RIDGE * len(problem.S) * far.mean(axis=0))
        w = np.full(len(cost), 0.5 / cost.sum())
        bound = -np.inf
        while True:
            squared = far @ w
            distances = np.sqrt(np.maximum(squared, TINY * squared.mean()))
            gain = far.T @ (0.5 / distances) / distances.sum()
            factors = np.divide(gain, cost, out=np.zeros_like(w), where=cost > 0)
            # By concavity, no weights on this budget spread more than √(max factor) times as far.
            bound = max(bound, 0.5 - np.log(distances.sum()) - np.log(factors.max()) / 2)
            stop = Stop.CONVERGED if factors.max() <= 1 + self.tol else None
            shares = 2 * w * cost
            facts = {"heaviest": int(shares.argmax()), "share": float(shares.max())}
            yield Step(problem, Mahalanobis(np.diag(w)), float(bound), facts=facts, stop=stop)
            w = w * factors

    def iterate(self, problem: PairProblem, rng: np.random.Generator) -> Iterator[Step]:
        steps = self._rescale_weights(problem) if self.diagonal else self._ascend(problem)
        if not self._has_free_direction(problem.X, problem.S, problem.D):
            return steps
        # The certificate is then about the problem with the ridge, not the stated one.
        return (
            replace(s, bound=None, stop=Stop.SETTLED if s.stop is Stop.CONVERGED else s.stop)
            for s in steps
        )

    def pose(self, training: Training) -> PairProblem:
        # Few similar pairs leave some direction short by chance, and the optimum would take it.
        X = training.X
        S, D = training.both_pairs(self.n_pairs, "MMC", fewest=20 * X.shape[1])
        if self._has_free_direction(X, S, D):
            training.notes.append(
                "The similar pairs do not differ in some direction, so spreading along it is free "
                "and the problem can be unbounded. A small ridge keeps M finite."
            )
        return (DiagonalSpread if self.diagonal else Spread)(X, training.y, S, D)

    def _has_free_direction(self, X: Floats, S: Ints, D: Ints) -> bool:
        if self.diagonal:
            return bool((~_squares(X, S).any(axis=0) & _squares(X, D).any(axis=0)).any())
        return whiten(X, S, RIDGE).n_free > 0

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        if previous is None:
            return (
                "The Euclidean distance, scaled to the budget: the mean d² of similar pairs is "
                f"{number(step.measure.risk, 2)} times that of dissimilar pairs."
            )
        moved = change(previous.objective, step.objective)
        if self.diagonal:
            return (
                f"Every weight was rescaled; “{names[int(step.facts['heaviest'])]}” now takes "
                f"{percent(step.facts['share'])} of the budget, and the objective {moved}."
            )
        return (
            f"The total distance between dissimilar pairs {moved} on the same budget; "
            f"the projection left M with rank {step.facts['rank']}."
        )

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        assert isinstance(step.problem, PairProblem) and isinstance(phase.metric, Mahalanobis)
        used = step.problem.squared(phase.metric)[0].sum()
        return (
            f"The gradient step spreads the dissimilar pairs, but uses {number(used)} times the "
            "budget: M has to be projected back."
        )

    def formula(self, step: Step) -> str:
        if not self.diagonal:
            return (
                rf"\max_M\; g(M) = \sum_{{(i,j) \in D}} d_M(x_i, x_j) = {latex(step.objective)}"
                r"\quad \text{subject to} \quad \sum_{(i,j) \in S} d^2_M(x_i, x_j) \le 1"
            )
        pull, spread = (latex(value) for value in step.terms.values())
        return (
            rf"F(M) = \underbrace{{\sum_{{(i,j) \in S}} d^2_M(x_i, x_j)}}_{{{pull}}}"
            rf"\underbrace{{-\log \sum_{{(i,j) \in D}} d_M(x_i, x_j)}}_{{{spread}}}"
            rf" = {latex(step.objective)}"
        )


def _squares(X: Floats, pairs: Ints) -> Floats:
    return (X[pairs[:, 0]] - X[pairs[:, 1]]) ** 2


PAIRS = replace(
    N_PAIRS,
    help="How many similar and how many dissimilar pairs are drawn from the labels. Auto is the "
    "larger of 20 × classes² and 20 × features, at most 5,000.",
)
DIAGONAL = Knob(
    "Diagonal only",
    help="Learn one weight for each feature. The ellipse can stretch, but it cannot turn.",
)

MMC.about = About(
    id="mmc",
    name="MMC",
    family=Family.CLASSIC,
    line="spread dissimilar pairs on a budget",
    traits=Traits("pairs", "linear", "many rows", "yes", "no", "np² + Tp + p³"),
    summary="Spreads dissimilar pairs as far as it can, on a fixed budget for the distances "
    "between similar pairs.",
    source="Xing, Ng, Jordan and Russell 2002",
    risk="Mean d² of similar pairs ÷ that of dissimilar pairs",
    update=r"""The **spread** $g$ is the total distance between dissimilar pairs. Its gradient $G$,
the change of $M$ that raises it fastest, sums over those pairs, each with its difference $v$ and
distance $d$. A step goes up that gradient in rescaled coordinates:

$$G = \sum_{\text{dissimilar}} \frac{v v^\top}{2d}, \qquad
N \leftarrow \Pi\big(N + \eta\, T^\top G\, T\big), \qquad M = T N T^\top$$

- **Whitening:** the fixed matrix $T$ rescales the space so that similar pairs differ equally in
  every direction. $N$ is $M$ in that space, and its diagonal adds up to the budget that is used.
- The **projection** $\Pi$ takes the nearest $N$ that has no negative eigenvalue and uses exactly
  the budget.
- **Step size:** $\eta$ starts at 1.5 times its last value, and is halved until $g$ rises enough.

The **diagonal form** has one weight $w_a$ for each feature $a$, and no step size. It multiplies
each weight by its gain in spread over its cost on the similar pairs:

$$w_a \leftarrow w_a\, \frac{G_{aa} / g}{\sum_{\text{similar}} v_a^2}$$""",
    departures="The objectives are the paper's; the solvers are ours. The paper alternates two "
    "projections, and uses Newton's method for the diagonal form. We project exactly, in "
    "coordinates whitened by the similar pairs. MMC has no loss term, so the risk curve shows "
    "a ratio of distances. The optimum often has rank one, which suits clustering better than "
    "kNN with many classes.",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS,
)
