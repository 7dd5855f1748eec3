import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from mlviz.constraints.sampling import draw, random_tuples, subsample_size


@pytest.mark.parametrize("degree", [2, 3])
@pytest.mark.parametrize("scheme", ["incomplete", "subsample"])
def test_every_tuple_is_equally_likely(scheme, degree):
    rng = np.random.default_rng(0)
    # One tuple of each draw, since those of one subsample depend on each other.
    tuples = np.sort([draw(scheme, 6, 10, rng, degree)[-1] for _ in range(6000)], axis=1)
    found, counts = np.unique(tuples, axis=0, return_counts=True)
    assert found.tolist() == [list(t) for t in combinations(range(6), degree)]
    assert chisquare(counts).pvalue > 1e-4


@given(st.integers(1, 10**9), st.sampled_from([2, 3]))
def test_a_subsample_is_the_largest_that_the_budget_pays_for(budget, degree):
    size = subsample_size(budget, degree)
    assert math.comb(size, degree) <= budget < math.comb(size + 1, degree)


def test_a_subsample_has_each_of_its_pairs_once():
    pairs = draw("subsample", 1000, 55, np.random.default_rng(0))
    assert len(np.unique(pairs)) == 11 and len(np.unique(np.sort(pairs), axis=0)) == 55


def test_billions_of_points_need_no_list():
    tuples = random_tuples(10**10, 1000, np.random.default_rng(0), 3)
    assert tuples.max() > 2**32 and (np.diff(np.sort(tuples)) > 0).all()
