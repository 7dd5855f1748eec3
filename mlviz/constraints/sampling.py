"""Ways to choose the terms of a U-statistic: tuples of `degree` distinct points among n."""

import math
from functools import lru_cache
from itertools import combinations

import numpy as np

from mlviz.arrays import Ints

INCOMPLETE, SUBSAMPLE, COMPLETE = "incomplete", "subsample", "complete"
SCHEMES = {
    INCOMPLETE: "Random pairs (incomplete)",
    SUBSAMPLE: "All pairs of a subsample",
    COMPLETE: "All pairs (complete)",
}


def random_tuples(n: int, count: int, rng: np.random.Generator, degree: int = 2) -> Ints:
    """`count` tuples, uniformly and with replacement, without ever listing them all."""
    tuples = np.empty((count, degree), dtype=np.int64)
    for place in range(degree):
        picks = rng.integers(n - place, size=count)
        for taken in np.sort(tuples[:, :place], axis=1).T:  # step over the points already chosen
            picks += picks >= taken
        tuples[:, place] = picks
    return tuples


@lru_cache(maxsize=16)
def _all_tuples(n: int, degree: int) -> Ints:
    if degree == 2:
        return np.column_stack(np.triu_indices(n, 1))
    return np.array(list(combinations(range(n), degree)), dtype=np.int64).reshape(-1, degree)


def subsample_size(budget: int, degree: int = 2) -> int:
    """The most points whose tuples all fit the budget."""
    size = max(degree, int((math.factorial(degree) * budget) ** (1 / degree)))
    while math.comb(size + 1, degree) <= budget:
        size += 1
    return size


def subsample(n: int, budget: int, rng: np.random.Generator, degree: int = 2) -> Ints:
    """As many distinct points as the budget pays for."""
    return rng.choice(n, min(subsample_size(budget, degree), n), replace=False)


def draw(scheme: str, n: int, budget: int, rng: np.random.Generator, degree: int = 2) -> Ints:
    """One draw of at most `budget` tuples, by the incomplete or the subsample scheme."""
    if scheme == INCOMPLETE:
        return random_tuples(n, budget, rng, degree)
    points = subsample(n, budget, rng, degree)
    return points[_all_tuples(len(points), degree)]
