import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mlviz import InputError
from mlviz.constraints import class_neighbors, random_pairs, random_triplets
from mlviz.metrics import DotProduct, Euclidean, Mahalanobis
from mlviz.metrics.neighbors import vote

seeds = st.integers(0, 10**6)


def first(scores, k):
    np.fill_diagonal(scores, np.inf)
    return np.argsort(scores, axis=1, kind="stable")[:, :k]


@given(seeds, st.sampled_from([1.0, 0.1, 1e-12]), st.sampled_from([0, 1000]))
def test_ties_go_to_the_lowest_index_in_any_unit(seed, unit, offset):
    grid = np.random.default_rng(seed).integers(3, size=(40, 3)).astype(float)
    X, skip = unit * (grid + offset), np.arange(40)
    expected = first(((grid[:, None] - grid) ** 2).sum(2), 5)
    for metric in (Euclidean(), Mahalanobis(np.eye(3) / 7)):
        np.testing.assert_array_equal(metric.neighbors(X, X, 5, skip=skip), expected)
    S = sparse.csr_array(grid)
    np.testing.assert_array_equal(Euclidean().neighbors(S, S, 5, skip=skip), expected)
    np.testing.assert_array_equal(
        DotProduct().neighbors(S, S, 5, skip=skip), first(-grid @ grid.T, 5)
    )


@given(seeds)
def test_an_indefinite_matrix_is_not_repaired(seed):
    rng = np.random.default_rng(seed)
    X, M = rng.normal(size=(30, 3)), np.diag([2.0, -1.0, 0.0]) + 0.1
    V = X[:, None] - X
    found = Mahalanobis(M).neighbors(X, X, 3, skip=np.arange(30))
    np.testing.assert_array_equal(found, first(((V @ M) * V).sum(2), 3))


def test_neighbours_stay_exact_far_from_the_mean():
    X = np.random.default_rng(0).normal(size=(60, 2)) + 1e9 * (np.arange(60) % 2)[:, None]
    found = Euclidean().neighbors(X, X, 3, skip=np.arange(60))
    np.testing.assert_array_equal(found, first(((X[:, None] - X) ** 2).sum(2), 3))


def test_too_many_neighbours():
    with pytest.raises(InputError, match="k must be from 1 to 3"):
        Euclidean().neighbors(np.eye(3), np.eye(3), 4)


def test_points_of_another_width():
    with pytest.raises(InputError, match="have 2 and 3"):
        Mahalanobis(np.eye(2)).neighbors(np.eye(3), np.eye(3), 1)


def test_a_tied_vote_goes_to_the_nearer():
    assert vote(np.array([[2, 1, 0], [2, 1, 1], [1, 0, 1]])).tolist() == [2, 1, 1]


@given(seeds, st.integers(1, 60), st.booleans())
def test_random_pairs_are_distinct_and_of_their_kind(seed, count, similar):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=11)
    allowed = {(i, j) for i in range(11) for j in range(i) if (y[i] == y[j]) == similar}
    pairs = random_pairs(y, count, rng, similar=similar)
    drawn = {(max(pair), min(pair)) for pair in pairs.tolist()}
    assert drawn <= allowed and len(drawn) == len(pairs) == min(count, len(allowed))


@given(seeds)
def test_held_out_rows_only_ever_come_first(seed):
    rng = np.random.default_rng(seed)
    y, held = np.arange(12) % 3, rng.integers(3, size=5)
    labels = np.r_[y, held]
    for extra in (None, held):
        i, j, k = random_triplets(y, 4, rng, extra).T
        assert ((labels[i] == labels[j]) & (labels[i] != labels[k]) & (i != j)).all()
        assert max(j.max(), k.max()) < 12 and ((i >= 12) == (extra is not None)).all()
    i, j = random_pairs(y, 9, rng, similar=True, held_out=held).T
    assert i.min() >= 12 > j.max() and (labels[i] == labels[j]).all()


def test_a_small_class_gets_fewer_targets():
    X, y = np.arange(6.0)[:, None], np.array([0, 0, 0, 1, 1, 2])
    found = class_neighbors(X, y, 2, Euclidean(), similar=True)
    assert found.tolist() == [[1, 2], [0, 2], [1, 0], [4, -1], [3, -1], [-1, -1]]


def test_an_indefinite_matrix_maps_by_its_positive_part():
    M = np.array([[1e-6, 0.7], [0.7, 0.5]])
    values, vectors = np.linalg.eigh(M)
    L = Mahalanobis(M).L
    np.testing.assert_allclose(L.T @ L, values[1] * np.outer(vectors[:, 1], vectors[:, 1]))
