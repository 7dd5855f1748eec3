"""Many points: what is lost by using few of their pairs, and which few are best."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Annotated

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.constraints.sampling import COMPLETE, INCOMPLETE, SUBSAMPLE, draw, subsample_size
from mlviz.knobs import Knob
from mlviz.methods import SGD, Hinge, hinge, sgd
from mlviz.methods.driver import drive
from mlviz.metrics import Euclidean, Mahalanobis
from mlviz.objectives.pair_risk import MAX_PAIRS
from mlviz.optim.pair_terms import hinges, signs_of
from mlviz.optim.pairs import squared_distances
from mlviz.runs.spread import Row
from mlviz.studies import ustatistics
from mlviz.studies.base import SEED, Study, Update, timed
from mlviz.studies.population import COMPONENTS, DATA, Population, population
from mlviz.studies.ustatistics import NORMAL_ZETAS, Moments

SAMPLED_SCHEMES = (INCOMPLETE, SUBSAMPLE)
# Subsample sizes. Both schemes get the budget that each of them needs.
VARIANCE_SIZES = {2: (3, 5, 11, 21, 46, 100), 3: (4, 5, 8, 12, 20, 32)}
ERM_SIZES = (11, 21, 46, 100, 215, 450, 1000)
PREPARING = Update(0, "Preparing the data")

DEGREE = Knob(
    "Degree d", 2, 3, help="How many points one loss compares: 2 for a pair, 3 for a triplet."
)
N_POINTS = Knob(
    "Points n", 6, 40, help="Few enough to see every pair. They are real training rows."
)
N_SUBSAMPLE = Knob(
    "Subsample n′", 3, 20,
    help="The subsample's points, at most n. The budget B counts their pairs or triplets.",
)  # fmt: skip
REPEATS = Knob(
    "Repeats", 100, 10_000, valid=(2, 1e6), log=True, advanced=True,
    help="How often each estimate is drawn, to measure its variance.",
)  # fmt: skip
N_FRESH = Knob(
    "Fresh points n", 100, 2000, log=True,
    help="The size of each fresh sample of normal numbers, in the last figure.",
)  # fmt: skip
DRAWS = Knob(
    "Draws", 3, 30, valid=(1, 1000), help="How often each budget is drawn and learned from."
)
MAX_TERMS = Knob(
    "Largest budget", 1000, 500_000, valid=(55, 1e9), log=True,
    help="The budget B is the number of pairs learned from. It rises from 55 to about this many.",
)  # fmt: skip
WITH_COMPLETE = Knob(
    "Also all pairs", advanced=True,
    help=f"For comparison, also learn from all pairs, if there are at most {MAX_PAIRS:,}.",
)  # fmt: skip
STRENGTH = replace(
    hinge.STRENGTH,
    help="The cost of large entries in M. More of it shrinks the whole matrix. Auto is 0.006 × the "
    "number of features, as fewer need larger entries.",
)
RUNS = Knob("Runs", 20, 100, valid=(2, 1000), help="How many independent runs each curve averages.")
THIRD_BUDGET = replace(
    sgd.BATCH_SIZE, label="Extra budget B", low=3, valid=(3, 1e5),
    help="A third number of pairs a step, beside 10 and 55. It is rounded down to the pairs of a "
    "whole number of points.",
)  # fmt: skip
STEPS = Knob(
    "Steps", 50, 5000, valid=(1, 1e6), log=True, advanced=True, help="The length of a run."
)


@dataclass(frozen=True)
class Draws(Study):
    """One draw by each scheme, on few enough points to see."""

    data: Annotated[str, DATA] = "mnist"
    n_points: Annotated[int, N_POINTS] = 20
    n_subsample: Annotated[int, N_SUBSAMPLE] = 6
    degree: Annotated[int, DEGREE] = 2
    seed: Annotated[int, replace(SEED, advanced=False)] = 0

    id, instant = "pairs", True

    @property
    def budget(self) -> int:
        return math.comb(min(self.n_subsample, self.n_points), self.degree)

    def tuples(self) -> dict[str, Ints]:
        n, rng = self.n_points, np.random.default_rng(self.seed)
        everything = draw(SUBSAMPLE, n, math.comb(n, self.degree), rng, self.degree)
        drawn = {s: draw(s, n, self.budget, rng, self.degree) for s in (SUBSAMPLE, INCOMPLETE)}
        return {COMPLETE: everything, **drawn}


@dataclass(frozen=True)
class Variance(Study):
    """How much each scheme's estimate of a risk varies: simulated, and by the exact formulas."""

    data: Annotated[str, DATA] = "mnist"
    pca_components: Annotated[int, COMPONENTS] = 50
    n_fresh: Annotated[int, N_FRESH] = 500
    degree: Annotated[int, replace(DEGREE, label="Degree d on fresh points")] = 2
    repeats: Annotated[int, REPEATS] = 2000
    seed: Annotated[int, SEED] = 0

    id = "variance"

    def run(self) -> Iterator[Update]:
        yield Update(0, PREPARING.doing, list(self._fresh_formulas()))
        points, rng = population(self.data, self.pca_components), np.random.default_rng(self.seed)
        X, y = points.X, points.y
        M = np.eye(X.shape[1]) / X.shape[1]  # the Euclidean distance, with a mean d² of 2

        def pair_losses(scheme: str, budget: int, repeats: int) -> Floats:
            pairs = np.vstack([draw(scheme, len(y), budget, rng) for _ in range(repeats)])
            return hinges(squared_distances(X, M, pairs), signs_of(y, pairs))

        def fresh_losses(scheme: str, budget: int, repeats: int) -> Floats:
            n, samples = self.n_fresh, rng.normal(size=(repeats, self.n_fresh))
            tuples = np.hstack([x[draw(scheme, n, budget, rng, self.degree)].T for x in samples])
            return np.asarray(tuples.var(axis=0, ddof=1))

        yield from self._simulate("data", 2, pair_losses, 0.0)
        for result, seconds in timed(partial(ustatistics.hinge_moments, X, y, M)):
            if isinstance(result, Moments):
                yield Update(2 / 3, "", list(_fixed_formulas(result, points.n_pairs, seconds)))
            else:
                yield Update((1 + result) / 3, f"Scoring all {points.n_pairs:,} pairs")
        yield from self._simulate("fresh", self.degree, fresh_losses, 2 / 3)

    def _simulate(
        self, points: str, degree: int, losses: Callable[[str, int, int], Floats], done: float
    ) -> Iterator[Update]:
        cases = list(product(VARIANCE_SIZES[degree], SAMPLED_SCHEMES))
        for place, (size, scheme) in enumerate(cases):
            budget, estimates = math.comb(size, degree), list[float]()
            update = Update(done + place / len(cases) / 3, f"Drawing {budget:,} terms at a time")
            while (left := self.repeats - len(estimates)) > 0:
                repeats = min(left, 500, 500_000 // budget)
                estimates += losses(scheme, budget, repeats).reshape(repeats, -1).mean(1).tolist()
                yield update
            row = {"points": points, "kind": "simulated", "scheme": scheme, "n_terms": budget}
            row |= {"mean": np.mean(estimates), "variance": np.var(estimates, ddof=1)}
            yield update._replace(rows=[row])

    def _fresh_formulas(self) -> Iterator[Row]:
        n, zetas = self.n_fresh, NORMAL_ZETAS[self.degree]
        exact = {"points": "fresh", "kind": "exact", "mean": 1.0}
        for size in VARIANCE_SIZES[self.degree]:
            B = math.comb(size, self.degree)
            for scheme, variance in (
                (INCOMPLETE, ustatistics.incomplete_variance(n, B, zetas)),
                (SUBSAMPLE, ustatistics.complete_variance(size, zetas)),
                (COMPLETE, ustatistics.complete_variance(n, zetas)),
            ):
                yield exact | {"scheme": scheme, "n_terms": B, "variance": variance}


def _fixed_formulas(moments: Moments, n_pairs: int, seconds: float) -> Iterator[Row]:
    exact = {"points": "data", "kind": "exact", "mean": moments.mean}
    yield exact | {"scheme": COMPLETE, "n_terms": n_pairs, "variance": 0.0, "seconds": seconds}
    for size in VARIANCE_SIZES[2]:
        B = math.comb(size, 2)
        yield exact | {"scheme": INCOMPLETE, "n_terms": B, "variance": moments.incomplete(B)}
        yield exact | {"scheme": SUBSAMPLE, "n_terms": B, "variance": moments.subsample(size)}


def _euclidean(points: Population) -> Update:
    row = {"scheme": "euclidean", "n_points": len(points.y), "held_out_risk": points.euclidean_risk}
    row["knn_error"] = points.knn_error(Euclidean())
    return PREPARING._replace(rows=[row])


@dataclass(frozen=True)
class OneDraw(Study):
    """Draw the terms once, minimise their mean, and score the result on held-out pairs."""

    data: Annotated[str, DATA] = "mnist"
    pca_components: Annotated[int, COMPONENTS] = 50
    most_terms: Annotated[int, MAX_TERMS] = 30_000
    draws: Annotated[int, DRAWS] = 5
    strength: Annotated[float | None, STRENGTH] = None
    with_complete: Annotated[bool, WITH_COMPLETE] = True
    seed: Annotated[int, SEED] = 0

    id = "erm"
    TOL, MAX_STEPS = 0.01, 2000

    def budgets(self, n_points: int) -> list[int]:
        """Each is all pairs of some points. The last is as near to `most_terms` as that allows."""
        largest = min(subsample_size(self.most_terms), n_points)
        sizes = [size for size in ERM_SIZES if size <= largest]
        if largest > 1.05 * sizes[-1]:  # it takes the place of a size that is nearly as large
            sizes = [*(size for size in sizes if 1.3 * size < largest), largest]
        return [math.comb(size, 2) for size in sizes]

    def run(self) -> Iterator[Update]:
        yield PREPARING
        points = population(self.data, self.pca_components)
        yield _euclidean(points)
        strength = self.strength or 6 * points.X.shape[1] / 1000
        learner = partial(Hinge, strength=strength, tol=self.TOL)
        list(drive(learner(n_terms=10), points.training(0), 5))  # compiling is not to be timed

        cases = list(product(range(self.draws), self.budgets(len(points.y)), SAMPLED_SCHEMES))
        if self.with_complete and points.n_pairs <= MAX_PAIRS:
            cases.append((0, points.n_pairs, COMPLETE))
        for place, (number, budget, scheme) in enumerate(cases):
            training = points.training(self.seed, number, budget)
            fit = partial(drive, learner(scheme=scheme, n_terms=budget), training, self.MAX_STEPS)
            for step, seconds in timed(fit):
                doing = f"Draw {number + 1}: learning from {budget:,} pairs, step {step.iteration}"
                if not step.stop:
                    yield Update(place / len(cases), doing)
                    continue
                assert isinstance(step.metric, Mahalanobis)
                row = {
                    "scheme": scheme, "n_terms": budget, "draw": number,
                    "training_risk": step.measure.risk, "held_out_risk": points.risk(step.metric.M),
                    "knn_error": points.knn_error(step.metric),
                    "seconds": seconds, "steps": step.iteration, "stop_reason": str(step.stop),
                }  # fmt: skip
                yield Update((place + 1) / len(cases), doing, [row])


@dataclass(frozen=True)
class Descents(Study):
    """Many runs of SGD with each kind of mini-batch."""

    data: Annotated[str, DATA] = "mnist"
    pca_components: Annotated[int, COMPONENTS] = 50
    batch_size: Annotated[int, THIRD_BUDGET] = 300
    runs: Annotated[int, RUNS] = 20
    learning_rate: Annotated[float, sgd.LEARNING_RATE] = 0.01
    steps: Annotated[int, STEPS] = 500
    seed: Annotated[int, SEED] = 0

    id = "sgd"

    @property
    def budgets(self) -> list[int]:
        return sorted({10, 55, math.comb(subsample_size(self.batch_size), 2)})

    def run(self) -> Iterator[Update]:
        yield PREPARING
        points = population(self.data, self.pca_components)
        yield _euclidean(points)
        problem = SGD().pose(points.training(0))
        shares = (0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85, 1)
        scored = {round(share * self.steps) for share in shares}
        cases = list(product(range(self.runs), self.budgets, SAMPLED_SCHEMES))
        for place, (number, budget, scheme) in enumerate(cases):
            rng = np.random.default_rng([self.seed, number, budget])
            steps = SGD(scheme, budget, self.learning_rate).iterate(problem, rng)
            update, rows = Update(place / len(cases), f"Run {number + 1} of {self.runs}"), []
            for iteration, step in enumerate(islice(steps, self.steps + 1)):
                if iteration in scored:
                    assert isinstance(step.metric, Mahalanobis)
                    row = {"scheme": scheme, "n_terms": budget, "run": number}
                    rows.append(
                        row | {"iteration": iteration, "held_out_risk": points.risk(step.metric.M)}
                    )
                yield update
            yield update._replace(rows=rows)


N = Knob("Points n", 100, 1e7, log=True, help="The number of training points.")
BUDGET = Knob("Budget B", 10, 1e8, log=True, help="The number of terms that are drawn.")
T = Knob("Steps t", 1, 1e5, log=True, help="The number of SGD steps.")
SGD_BUDGET = replace(sgd.BATCH_SIZE, label="Mini-batch B", low=10, valid=None)
VC = Knob(
    "Complexity V",
    1,
    1000,
    log=True,
    help="How flexible the family of metrics is (the VC dimension of its losses).",
)
ETA = Knob("Deviation η", 0.01, 0.5, log=True, help="The error in the risk that counts as a miss.")
DELTA = Knob(
    "Failure chance δ", 1e-6, 0.5, log=True, advanced=True,
    help="The bounds on the excess risk hold with probability 1 − δ.",
)  # fmt: skip


@dataclass(frozen=True)
class Bounds(Study):
    """The settings of the theory's curves."""

    n: Annotated[int, N] = 60_000
    budget: Annotated[int, BUDGET] = 60_000
    degree: Annotated[int, DEGREE] = 2
    vc: Annotated[int, VC] = 10
    eta: Annotated[float, ETA] = 0.05
    mini_batch: Annotated[int, SGD_BUDGET] = 55
    t: Annotated[int, T] = 20
    delta: Annotated[float, DELTA] = 0.05

    id, instant = "bounds", True
