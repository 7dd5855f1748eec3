"""Stochastic gradient descent on the pair hinge, with fresh pairs at every step."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Ints
from mlviz.constraints.sampling import INCOMPLETE, SCHEMES, SUBSAMPLE, draw, subsample_size
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import NOISY_BLOBS, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, MapLearner
from mlviz.metrics import Mahalanobis
from mlviz.objectives.pair_risk import every_pair, pair_risk, signed_pairs
from mlviz.objectives.penalised import Penalised
from mlviz.optim.pair_terms import ListedPairs, hinges, signs_of
from mlviz.optim.projections import project_psd
from mlviz.step import Batch, Phase, Step
from mlviz.training import Training
from mlviz.words import change, counted, latex

HALVING = 50  # the step at which the step size is half of the first


@dataclass(eq=False, repr=False)
class SGD(MapLearner):
    """Minimise the mean of [1 + y(d² − 2)]+ over all pairs. A step costs O(Bp² + p³) for any n."""

    scheme: Annotated[str, SCHEME] = INCOMPLETE
    batch_size: Annotated[int, BATCH_SIZE] = 55
    learning_rate: Annotated[float, LEARNING_RATE] = 0.01
    max_iter: Annotated[int, MAX_ITER] = 500
    random_state: Any = None

    effort = Effort(steps=500, cube=0.15, square=50.0, value=0.0)

    def iterate(self, problem: Penalised, rng: np.random.Generator) -> Iterator[Step]:
        X, M = problem.X, problem.start
        rate = self.learning_rate * np.trace(M) ** 2  # the trace is 1 / the mean variance
        step = Step(problem, Mahalanobis(M))
        yield step
        for t in count():
            pairs, y = self._draw(problem, rng)
            V = X[pairs[:, 0]] - X[pairs[:, 1]]
            active = hinges(np.einsum("ta,ta->t", V @ M, V), y) > 0
            G = (V.T * (y * active)) @ V / len(V)
            moved = M - rate / (1 + t / HALVING) * G
            M = project_psd(moved)
            yield replace(
                step,
                metric=Mahalanobis(M),
                focus=Batch.first(pairs, y),
                facts={"active": int(active.sum())},
                phases=(Phase("gradient", Mahalanobis(moved)),),
            )

    def _draw(self, problem: Penalised, rng: np.random.Generator) -> tuple[Ints, Ints]:
        if problem.y is not None:
            pairs = draw(self.scheme, len(problem.y), self.batch_size, rng)
            return pairs, signs_of(problem.y, pairs)
        assert isinstance(problem.terms, ListedPairs)
        chosen = rng.integers(problem.terms.count, size=self.batch_size)
        return problem.terms.pairs[chosen], problem.terms.signs[chosen]

    def pose(self, training: Training) -> Penalised:
        if training.y is not None:
            size = min(subsample_size(self.batch_size), len(training.y))
            if self.scheme == SUBSAMPLE and math.comb(size, 2) != self.batch_size:
                training.notes.append(
                    f"A subsample of {size} points has {counted(math.comb(size, 2), 'pair')}, "
                    f"which is as near as it gets to B = {self.batch_size:,}."
                )
            return pair_risk(training, every_pair(training))
        if self.scheme == SUBSAMPLE:
            raise InputError("A subsample needs class labels, to know all of its pairs.")
        return pair_risk(training, signed_pairs(training))

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.problem, Penalised)
        every = f"all {step.problem.terms.count:,} pairs"
        if previous is None or not isinstance(step.focus, Batch):
            return (
                f"The Euclidean distance, scaled so that d² averages 2: {step.measure.violated:,} "
                f"of {every} have a loss."
            )
        return (
            f"Of {counted(step.focus.total, 'fresh pair')}, {step.facts['active']:,} had a loss; "
            f"the mean loss on {every} {change(previous.objective, step.objective)}."
        )

    def formula(self, step: Step) -> str:
        return (
            r"U_n(M) = \binom{n}{2}^{-1} \sum_{i < j} \big[1 + y_{ij}(d^2_M(x_i, x_j) - 2)\big]_+"
            rf" = {latex(step.objective)}"
        )


SCHEME = Knob(
    "Mini-batch", choices=tuple((key, SCHEMES[key]) for key in (INCOMPLETE, SUBSAMPLE)),
    help="Each step draws B pairs at random, or takes all the pairs among a few random points. "
    "Those pairs share their points, so they tell less.",
)  # fmt: skip
BATCH_SIZE = Knob(
    "Pairs a step, B", 1, 1000, valid=(1, 1e8), log=True,
    help="How many pairs each step looks at. A subsample needs 5 points for 10 pairs, and 11 for "
    "55.",
)  # fmt: skip
LEARNING_RATE = Knob(
    "First step size η₀", 1e-5, 1, valid=(1e-30, 1e6), log=True,
    help="How far the first step moves M; it adapts to the data's scale. Step t uses η₀ / (1 + "
    "t/50).",
)  # fmt: skip

SGD.about = About(
    id="sgd",
    name="SGD",
    family=Family.MAHALANOBIS,
    line="a few random pairs a step",
    traits=Traits("pairs", "linear", "many rows", "yes", "no", "Tp² + p³, for the T drawn"),
    summary="Stochastic gradient descent: each step draws a few pairs, pulls the similar ones "
    "together and pushes the others apart. So a step costs the same for any number of points.",
    source="Papa, Clémençon and Bellet 2015",
    risk="Mean hinge loss over all pairs",
    update=r"""Each step draws $B$ fresh pairs, with $y = +1$ if their classes agree and $-1$
if not. Those with a loss give the gradient, and $\Pi$ cuts negative eigenvalues to 0:

$$M \leftarrow \Pi\Big(M - \frac{\eta_t}{B} \sum_{\text{loss} > 0} y_{ij}\,
(x_i - x_j)(x_i - x_j)^\top\Big)$$

The step size shrinks with the number $t$ of steps taken: $\eta_t = \eta_0 / (1 + t/50)$. The
gradient is right only on average, so the risk does not fall at every step.""",
    departures="The two ways to sample are the paper's. The threshold of 2, the start and the "
    "step sizes are ours, and were not checked against it. There is no certificate: a run "
    "always ends at the iteration limit. One run cannot rank the two schemes; the Large n "
    "page compares many.",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS | {"scaling": "whiten", "batch_size": 10, "max_iter": 200},
)
