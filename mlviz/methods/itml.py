"""Information-theoretic metric learning."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from scipy.spatial.distance import pdist

from mlviz.arrays import Floats, Ints
from mlviz.errors import InputError
from mlviz.jit import kernel_for
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_PAIRS, TOL, MapLearner
from mlviz.methods.explanations import pair_histograms, sum_formula
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pairwise import BoundedPairs
from mlviz.step import Pair, Phase, Step, Stop
from mlviz.step.exhibits import Exhibit, Gaussians
from mlviz.training import Training
from mlviz.words import change, counted, latex, number

ROWS_FOR_PERCENTILES = 1000


def _plain_project_pairs(
    M: Floats, V: Floats, signs: Floats, slacks: Floats, duals: Floats, gamma: float, order: Ints
) -> tuple[int, int]:
    """Project M, `slacks` and `duals`, in place, on each constraint sign·(vᵀMv − slack) ≤ 0.

    Returns how many projections moved M, and the constraint whose distance changed most.
    """
    moved, strongest, largest = 0, order[0], 0.0
    for c in order:
        g, sign = M @ V[c], signs[c]
        if not (squared := V[c] @ g) > 0:
            continue
        # The step that puts d² on its slack, but undoes no more than this pair's earlier steps.
        alpha = min(duals[c], sign * gamma / (gamma + 1) * (1 / squared - 1 / slacks[c]))
        if alpha == 0:
            continue
        stretch = 1 / (1 - sign * alpha * squared)  # the factor by which this pair's d² changes
        M += sign * alpha * stretch * g[:, None] * g  # M ← M + β·MvvᵀM
        slacks[c] = gamma * slacks[c] / (gamma + sign * alpha * slacks[c])
        duals[c] -= alpha
        moved += 1
        if max(stretch, 1 / stretch) > largest:
            strongest, largest = c, max(stretch, 1 / stretch)
    return moved, strongest


@kernel_for(_plain_project_pairs)
def project_pairs(
    M: Floats, V: Floats, signs: Floats, slacks: Floats, duals: Floats, gamma: float, order: Ints
) -> tuple[int, int]:
    p = len(M)
    g = np.empty(p)
    moved, strongest, largest = 0, order[0], 0.0
    for c in order:
        v, sign, squared = V[c], signs[c], 0.0
        for a in range(p):  # g = Mv, and d² = vᵀMv
            total = 0.0
            for b in range(p):
                total += M[a, b] * v[b]
            g[a] = total
            squared += v[a] * total
        alpha = min(duals[c], sign * gamma / (gamma + 1) * (1 / squared - 1 / slacks[c]))
        if alpha == 0 or not squared > 0:
            continue
        stretch = 1 / (1 - sign * alpha * squared)
        for a in range(p):
            weight = sign * alpha * stretch * g[a]
            for b in range(p):
                M[a, b] += weight * g[b]
        slacks[c] = gamma * slacks[c] / (gamma + sign * alpha * slacks[c])
        duals[c] -= alpha
        moved += 1
        if max(stretch, 1 / stretch) > largest:
            strongest, largest = c, max(stretch, 1 / stretch)
    return moved, strongest


@dataclass(eq=False, repr=False)
class ITML(MapLearner):
    """Minimise D_ld(M, M0) + γ Σ (t − log t − 1), where t is how far a pair misses its bound.

    A projection costs O(p²) and keeps M positive definite with no eigendecomposition.
    `bounds=(u, l)`, in squared distances, replaces the percentiles, and `prior_matrix` the prior.
    """

    gamma: Annotated[float, GAMMA] = 1.0
    step_by: Annotated[str, STEP_BY] = "sweep"
    prior: Annotated[str, replace(PRIOR, advanced=True)] = "identity"
    n_pairs: Annotated[int | None, replace(N_PAIRS, advanced=True)] = None
    similar_percentile: Annotated[float, SIMILAR_PERCENTILE] = 5.0
    dissimilar_percentile: Annotated[float, DISSIMILAR_PERCENTILE] = 95.0
    tol: Annotated[float, TOL] = 1e-6
    max_iter: Annotated[int, MAX_ITER] = 1000
    bounds: Any = None
    prior_matrix: Any = None
    random_state: Any = None

    def iterate(self, problem: BoundedPairs, rng: np.random.Generator) -> Iterator[Step]:
        """From the prior, sweep over the pairs in random order and project M on each one."""
        pairs = np.vstack([problem.S, problem.D])
        V = problem.X[pairs[:, 0]] - problem.X[pairs[:, 1]]
        signs = np.r_[np.ones(len(problem.S)), -np.ones(len(problem.D))]
        bounds = np.where(signs > 0, problem.upper, problem.lower)
        M, slacks, duals = problem.prior.copy(), bounds.copy(), np.zeros(len(pairs))
        step = Step(problem, Mahalanobis(M), bound=0.0)
        yield step
        singly = self.step_by == "projection"
        while True:
            sweep = rng.permutation(len(pairs))
            for order in sweep.reshape(-1, 1) if singly else [sweep]:
                moved, c = project_pairs(M, V, signs, slacks, duals, problem.gamma, order)
                step = Step(
                    problem,
                    Mahalanobis(M),
                    bound=-problem.log_det_ratio(M) - problem.gamma * np.log(slacks / bounds).sum(),
                    focus=Pair(int(pairs[c, 0]), int(pairs[c, 1]), bool(signs[c] > 0)),
                    facts={"moved": moved},
                    phases=(Phase("pick a pair", step.metric),) if singly else (),
                )
                yield (
                    replace(step, stop=self._stop_reason(step)) if order[-1] == sweep[-1] else step
                )

    def _stop_reason(self, step: Step) -> Stop | None:
        assert step.gap is not None
        if not np.isfinite(step.gap):
            return Stop.DIVERGED
        return Stop.CONVERGED if step.gap <= self.tol * step.objective + 1e-12 else None

    def pose(self, training: Training) -> BoundedPairs:
        X, (S, D) = training.X, training.pairs(self.n_pairs)
        if not len(S) + len(D):
            raise InputError("ITML needs at least one pair of two distinct points.")
        if not len(S) or not len(D):
            training.notes.append(
                f"There are only {'similar' if len(S) else 'dissimilar'} pairs, so nothing but the "
                f"prior keeps the space from {'shrinking' if len(S) else 'swelling'}."
            )
        spreads = X.std(axis=0)[np.ptp(X, axis=0) > 0]
        if self.prior_matrix is None and spreads.max() > 100 * spreads.min():
            training.notes.append(
                f"Some features vary {number(spreads.max() / spreads.min(), 3)} times as much as "
                "others, and ITML's prior depends on their units. Consider standardising."
            )
        prior = self._prior(X)
        upper, lower = self._bounds(X, prior, training.rng)
        if upper > lower:
            training.notes.append("Similar pairs are allowed to be farther than dissimilar ones.")
        return BoundedPairs(X, training.y, S, D, prior, float(self.gamma), upper, lower)

    @property
    def effort(self) -> Effort:  # type: ignore[override]
        if self.step_by == "sweep":
            return Effort(steps=12, value=10.0)
        return Effort(self.max_iter, cube=0.06, value=0.0)

    def _prior(self, X: Floats) -> Floats:
        identity = np.eye(X.shape[1])
        if self.prior_matrix is not None:
            M0 = np.array(self.prior_matrix, dtype=np.float64)
            if not (
                M0.shape == identity.shape
                and np.isfinite(M0).all()
                and np.abs(M0 - M0.T).max() <= 1e-8 * np.abs(M0).max()
                and np.linalg.eigvalsh(M0)[0] > 0
            ):
                raise InputError(
                    f"prior_matrix must be a symmetric positive definite {len(identity)} × "
                    f"{len(identity)} matrix."
                )
        elif self.prior == "covariance":
            M0 = np.linalg.inv(np.cov(X.T) + 0.1 * X.var(axis=0).mean() * identity)
        else:
            M0 = identity
        return (M0 + M0.T) / 2

    def _bounds(self, X: Floats, prior: Floats, rng: np.random.Generator) -> tuple[float, float]:
        if self.bounds is not None:
            bounds = np.asarray(self.bounds, dtype=np.float64)
            if bounds.shape != (2,) or not (np.isfinite(bounds) & (bounds > 0)).all():
                raise InputError(f"bounds must be two positive numbers, not {self.bounds!r}.")
            return float(bounds[0]), float(bounds[1])
        if len(X) > ROWS_FOR_PERCENTILES:
            sample = X[rng.choice(len(X), ROWS_FOR_PERCENTILES, replace=False)]
            X = sample if np.ptp(sample, axis=0).any() else np.unique(X, axis=0)
        squared = pdist(X @ np.linalg.cholesky(prior), "sqeuclidean")
        levels = [self.similar_percentile, self.dissimilar_percentile]
        upper, lower = np.percentile(squared[squared > 1e-24 * squared.max()], levels)
        return float(upper), float(lower)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        problem = step.problem
        assert isinstance(problem, BoundedPairs)
        total = len(problem.S) + len(problem.D)
        if previous is None:
            return (
                f"The prior: {step.measure.violated:,} of {counted(total, 'pair')} miss their "
                f"bound (d² ≤ {number(problem.upper, 3)} if similar, "
                f"≥ {number(problem.lower, 3)} if not)."
            )
        if self.step_by == "sweep" and not step.facts["moved"]:
            return "Every pair meets its bound, so this sweep did not move M."
        if self.step_by == "sweep":
            return (
                f"{step.facts['moved']:,} of {counted(total, 'pair')} moved M in this sweep; the "
                f"objective {change(previous.objective, step.objective)}."
            )
        pair, after = _describe(step, step.metric)
        if not step.facts["moved"]:
            return f"{pair} needs no correction at d² = {number(after, 3)}, so M did not move."
        before = _describe(step, previous.metric)[1]
        verb = "squeezed" if after < before else "stretched"
        assert isinstance(step.focus, Pair)
        undone = (after > before) == step.focus.similar
        reason = ", undoing part of an earlier correction" if undone else ""
        return f"{pair} was {verb}{reason}: its d² {change(before, after)}."

    def explain_phase(self, phase: Phase, step: Step, names: Sequence[str]) -> str:
        pair, squared = _describe(step, phase.metric)
        return f"{pair} is next. It is at d² = {number(squared, 3)}."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        problem, metric = step.problem, step.metric
        assert isinstance(problem, BoundedPairs) and isinstance(metric, Mahalanobis)
        covariances = {"prior": np.linalg.inv(problem.prior), "learned": np.linalg.inv(metric.M)}
        return [
            pair_histograms(
                *problem.squared(metric), {"u": problem.upper, "ℓ": problem.lower},
                "Similar pairs are drawn towards u or below, and dissimilar pairs towards ℓ or "
                "above. A pair may miss its bound at a cost γ, so many stay short of it.",
            ),
            Gaussians(
                "Gaussians",
                "M⁻¹ is a Gaussian's covariance; drawn: 1 and 2 deviations of its shadow on the "
                "plane, scaled alike. KL(prior ‖ learned) = "
                f"{number(step.terms['divergence'] / 2, 3)}, half the divergence.",
                covariances, first=False,
            ),
        ]  # fmt: skip

    def formula(self, step: Step) -> str:
        divergence = r"\operatorname{tr}(M M_0^{-1}) - \log\det(M M_0^{-1}) - p"
        slack = rf"{latex(self.gamma)} \sum_c (t_c - \log t_c - 1)"
        note = (
            r"t_c = \max(1,\, d^2_M / u) \text{ if similar}, \quad "
            r"t_c = \min(1,\, d^2_M / \ell) \text{ if dissimilar}"
        )
        return sum_formula(step, "F(M)", divergence, slack, note=note)


def _describe(step: Step, metric: Any) -> tuple[str, float]:
    """The step's pair in words, and its squared distance under `metric`."""
    problem, pair = step.problem, step.focus
    assert isinstance(problem, BoundedPairs) and isinstance(pair, Pair)
    squared = float(metric.squared_lengths(problem.X[[pair.i]] - problem.X[[pair.j]])[0])
    if pair.similar:
        return f"A similar pair (wanted: d² ≤ {number(problem.upper, 3)})", squared
    return f"A dissimilar pair (wanted: d² ≥ {number(problem.lower, 3)})", squared


GAMMA = Knob(
    "Cost of slack γ", 1e-3, 1e3, valid=(1e-12, 1e12), log=True,
    help="What it costs to miss a pair's bound. Small values keep M near the prior.",
)  # fmt: skip
STEP_BY = Knob(
    "One step is", choices=(("sweep", "A sweep over all pairs"), ("projection", "One pair")),
    help="Both follow the same path. One pair at a time shows each stretch or squeeze.",
)  # fmt: skip
PRIOR = Knob(
    "Prior", choices=(("identity", "Euclidean"), ("covariance", "Inverse covariance")),
    help="The metric that ITML starts from and tries to stay close to.",
)  # fmt: skip
SIMILAR_PERCENTILE = Knob(
    "Similar pairs below", 1, 99, valid=(0, 100), step=1, advanced=True,
    help="The bound u on similar pairs, as a percentile of all squared distances under the prior.",
)  # fmt: skip
DISSIMILAR_PERCENTILE = Knob(
    "Dissimilar pairs above", 1, 99, valid=(0, 100), step=1, advanced=True,
    help="The bound ℓ on dissimilar pairs, as a percentile of the same distances.",
)  # fmt: skip

ITML.about = About(
    id="itml",
    name="ITML",
    family=Family.CLASSIC,
    line="meet the pairs, stay near a prior",
    traits=Traits("pairs", "linear", "many rows", "yes", "no", "p² a pair"),
    summary="Stays as close to a prior metric as it can, while bringing similar pairs below "
    "one distance and dissimilar pairs above another.",
    source="Davis, Kulis, Jain, Sra and Dhillon 2007",
    risk="Mean cost of the missed bounds",
    update=r"""A **projection** takes one pair, with difference $v$ and squared distance $d^2$. It
stretches or squeezes space along one direction until the pair meets its bound $\xi$, which gives
way a little too:

$$\alpha = \min\Big(\lambda,\; \delta \tfrac{\gamma}{\gamma + 1}
\big(\tfrac{1}{d^2} - \tfrac{1}{\xi}\big)\Big), \qquad
M \leftarrow M + \tfrac{\delta\alpha}{1 - \delta\alpha d^2}\, M v v^\top M$$

$$\xi \leftarrow \frac{\gamma\,\xi}{\gamma + \delta\alpha\xi}, \qquad
\lambda \leftarrow \lambda - \alpha$$

Here $\delta$ is $+1$ for a similar pair and $-1$ for a dissimilar one, $\alpha$ sets the size of
the correction, and $\gamma$ is the cost of moving a bound. Each pair has its own $\xi$, which
starts at $u$ if it is similar and at $\ell$ if not. Its $\lambda$ starts at 0 and adds up its
corrections, so that no more is undone than was done. A **sweep** visits every pair once, in random
order.

There is another reading. Each $M$ stands for the Gaussian with covariance $M^{-1}$, and the
divergence is twice the KL divergence from the prior's Gaussian to the learned one. The menu above
the matrix draws both.""",
    departures=r"The factor γ/(γ + 1) makes the projection exact for every γ; it is often "
    "printed in a form that is right only at γ = 1. We shuffle the pairs before each sweep. "
    "The certificate rises at every step, but the objective need not fall.",
    showcase="stripes",
    showcase_settings={"length": 22.0, "rotation": 135.0},
)
