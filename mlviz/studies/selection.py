"""Chooses a similarity's weighting, settings and stopping step by cross-validation."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from mlviz.arrays import Ints, Rows, mean_square
from mlviz.datasets.scaling import fit_scaler
from mlviz.methods import HDSL, OASIS, Diag
from mlviz.methods.base import Learner
from mlviz.metrics import Cosine, DotProduct, Metric
from mlviz.metrics.neighbors import vote
from mlviz.step import Step

K = 3
WEIGHTINGS = ("maximum", "binary", "sqrt")
MAX_ROWS_TO_FOLD = 2000  # more rows than this validate once, on at most as many
TRIPLETS_PER_POINT, MAX_TRIPLETS = 40, 60_000
STOPS = (1 / 24, 1 / 12, 1 / 6, 1 / 3, 2 / 3, 1)  # where a run may stop, as shares of its limit
DIRECTIONS = (100, 300, 1000)  # of a random projection


class Labelled(NamedTuple):
    X: Rows
    y: Ints

    def part(self, rows: Ints) -> "Labelled":
        return Labelled(self.X[rows], self.y[rows])


@dataclass(frozen=True)
class Candidate:
    """A row of the table: a fixed similarity, or learners to choose among."""

    name: str
    fixed: Metric | None = None
    # From the data's mean square nonzero value, which says how large a margin can be.
    learners: Callable[[float], Sequence[Learner]] = lambda unit: ()
    stops_early: bool = False


def candidates(hdsl_steps: int, n_classes: int) -> list[Candidate]:
    def diagonal(penalty: str, strengths: Sequence[float]) -> Callable[[float], list[Learner]]:
        power = int(penalty[1])
        return lambda unit: [
            Diag(penalty, _round(c * unit**power), tol=1e-3, max_iter=300) for c in strengths
        ]

    def hdsl(unit: float) -> list[Learner]:
        scales = (10, 30, 100) if n_classes <= 4 else (30, 100, 300)  # more atoms share it
        return [HDSL(scale=_round(c / unit), max_iter=hdsl_steps) for c in scales]

    def projected(unit: float) -> list[Learner]:
        return [OASIS("random", count, max_iter=600) for count in DIRECTIONS]

    return [
        Candidate("Identity", DotProduct()),
        Candidate("Cosine", Cosine()),
        Candidate("RP+OASIS", learners=projected, stops_early=True),
        Candidate("PCA+OASIS", learners=lambda _: [OASIS("pca", max_iter=600)], stops_early=True),
        Candidate("Diag-L2", learners=diagonal("l2", (1e-1, 1e-2, 1e-3, 1e-4))),
        Candidate("Diag-L1", learners=diagonal("l1", (1e-2, 3e-3, 1e-3, 1e-4))),
        Candidate("HDSL", learners=hdsl, stops_early=True),
    ]


def _round(value: float) -> float:
    return float(f"{value:.1e}")


class Choice(NamedTuple):
    weighting: str
    learner: Learner | None  # its `max_iter` is the stopping step
    error: float  # cross-validated; the lowest of several, so a little too good


def mistakes(metric: Metric, train: Labelled, scored: Labelled, k: int = K) -> int:
    return int((vote(train.y[metric.neighbors(scored.X, train.X, k)]) != scored.y).sum())


def weighted(weighting: str, train: Labelled, other: Labelled) -> tuple[Labelled, Labelled]:
    scale = fit_scaler(weighting, train.X, 0)
    return Labelled(scale(train.X), train.y), Labelled(scale(other.X), other.y)


def learn(learner: Learner, train: Labelled, seed: int) -> Iterator[Step]:
    """With one seed, every learner gets the same triplets."""
    per_point = int(np.clip(MAX_TRIPLETS // len(train.y), 3, TRIPLETS_PER_POINT))
    fresh: Learner = clone(learner).set_params(triplets_per_point=per_point, random_state=seed)
    return fresh.steps(*train)


def folds(y: Ints, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and validation rows. Each class is spread evenly, however small it is."""
    order = np.random.default_rng([seed, 2]).permutation(len(y))
    fold = np.empty(len(y), dtype=np.int64)
    if large := len(y) > MAX_ROWS_TO_FOLD:
        count = max(count, -(-len(y) // MAX_ROWS_TO_FOLD))
    fold[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % count
    return [
        (order[fold[order] != f], order[fold[order] == f]) for f in range(1 if large else count)
    ]


def choose(
    candidate: Candidate, data: Labelled, weightings: Sequence[str], n_folds: int, seed: int
) -> Generator[float, None, Choice]:
    """The choice with the fewest mistakes on left-out rows. Yields the share that is done.

    Equal counts go to the lower loss on those rows.
    """
    splits = folds(data.y, n_folds, seed)
    options: list[tuple[str, Learner | None]] = []
    for weighting in weightings:
        unit = mean_square(fit_scaler(weighting, data.X, 0)(data.X))
        options += [(weighting, one) for one in candidate.learners(unit)] or [(weighting, None)]

    totals = np.zeros((len(options), len(STOPS), 2))  # mistakes and loss
    cases = list(product(splits, enumerate(options)))
    for done, ((inside, outside), (place, (weighting, learner))) in enumerate(cases):
        train, left_out = weighted(weighting, data.part(inside), data.part(outside))
        yield done / len(cases)
        if learner is None:
            assert candidate.fixed is not None
            totals[place, :, 0] += mistakes(candidate.fixed, train, left_out)
            continue
        stops = _stops(candidate, learner)
        for step in learn(learner, train, seed):
            if step.iteration == 0:
                held_out = step.problem.held_out(*left_out)
            if (due := stops >= step.iteration if step.stop else stops == step.iteration).any():
                loss = np.nan_to_num(held_out.measure(step.metric).risk)
                totals[place, due] += mistakes(step.metric, train, left_out), loss
            yield (done + step.iteration / learner.max_iter) / len(cases)
        del step, held_out  # a projection of wide data is too large to hold beside the next one

    place, stop = min(np.ndindex(totals.shape[:2]), key=lambda at: tuple(totals[at]))
    weighting, learner = options[place]
    if learner is not None:
        learner = clone(learner).set_params(max_iter=int(_stops(candidate, learner)[stop]))
    n_scored = sum(len(outside) for _, outside in splits)
    return Choice(weighting, learner, float(totals[place, stop, 0]) / n_scored)


def _stops(candidate: Candidate, learner: Learner) -> Ints:
    shares = np.array(STOPS) if candidate.stops_early else np.ones(len(STOPS))
    return np.round(learner.max_iter * shares).astype(np.int64)
