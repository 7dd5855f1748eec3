"""The kernels that take several numbers at a time, at sizes that do not fill their vectors."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from mlviz.metrics.neighbors import nearest
from mlviz.optim.hinge_products import HingeProducts
from mlviz.optim.impostors import HingeSmoothing, Triplets
from mlviz.optim.scan import scan

QUICK = settings(max_examples=25, deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 10**6)


@QUICK
@given(SEEDS, st.integers(1, 20), st.integers(1, 10), st.sampled_from([0.0, 1e3]))
def test_hinges_from_products_are_those_of_the_listed_triplets(seed, p, k, offset):
    rng, n, (width, shift) = np.random.default_rng(seed), 30, (0.2, 0.1)
    Z, L = rng.normal(size=(n, p)) + offset, rng.normal(size=(rng.integers(p + 1), p)) / p
    targets = rng.integers(-5, n, (n, k)).clip(-1)
    others = np.where(rng.random((n, 20)) < rng.random((n, 1)), rng.integers(n, size=(n, 20)), -1)
    i, t, o = np.nonzero((targets >= 0)[:, :, None] & (others >= 0)[:, None])
    a, b = Z[i] - Z[targets[i, t]], Z[i] - Z[others[i, o]]
    r = 1 + ((a @ L.T) ** 2).sum(axis=1) - ((b @ L.T) ** 2).sum(axis=1)
    u, hinge = np.clip((r + shift) / width, 0, 1), np.maximum(r, 0)
    expected = hinge.sum(), u @ (r + shift - width * u / 2), (hinge - u * r).sum(), u.sum()

    halves = np.split(np.arange(n), 2)
    groups = [Triplets.from_tables(rows, targets[rows], others[rows]) for rows in halves]
    products, smoothing = HingeProducts(Z), HingeSmoothing(width, shift)
    sums, gradient = products.with_gradient(L.T @ L, groups, smoothing)
    np.testing.assert_allclose(sums, expected, rtol=1e-9, atol=1e-7)
    np.testing.assert_allclose(gradient, (a.T * u) @ a - (b.T * u) @ b, atol=1e-6)
    np.testing.assert_allclose(products.under_map(L, groups, smoothing), expected, 1e-9, 1e-7)


@QUICK
@given(SEEDS, st.sampled_from([127, 128, 129, 200]), st.integers(4, 70), st.integers(1, 9))
def test_neighbours_by_tiles_break_ties_by_index(seed, n, p, k):
    X = np.random.default_rng(seed).integers(0, 3, (n, p)).astype(float)
    squared = cdist(X, X, "sqeuclidean") + np.diag(np.full(n, np.inf))
    expected = np.argsort(squared, axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(nearest(X, X, k, np.arange(n)), expected)


@pytest.mark.parametrize("n_candidates", [383, 384, 385, 447])
def test_a_scan_lists_no_point_beyond_its_candidates(n_candidates):
    rng, anchors = np.random.default_rng(0), np.arange(500)
    E, y = rng.integers(-2, 3, (500, 3)).astype(float), rng.integers(3, size=500)
    targets = rng.integers(500, size=(500, 1))
    squared = cdist(E, E, "sqeuclidean")
    wanted = (squared < np.take_along_axis(squared, targets, 1) + 0.5) & (y[:, None] != y)
    found = np.zeros_like(wanted)
    for group in scan(E, y, anchors, targets, n_candidates, margin=0.5):
        found[np.repeat(group.anchors, np.diff(group.starts)), group.impostors] = True
    np.testing.assert_array_equal(found, wanted & (anchors < n_candidates))


def test_a_scan_in_parts_lists_each_pair_once(monkeypatch):
    monkeypatch.setattr("mlviz.optim.scan.MAX_PART", 20_000)
    rng, anchors = np.random.default_rng(0), np.arange(500)
    E, y = rng.normal(size=(500, 3)), rng.integers(2, size=500)
    groups, found = list(scan(E, y, anchors, anchors[:, None], 500, margin=1e3)), []
    for group in groups:
        found += zip(np.repeat(group.anchors, np.diff(group.starts)), group.impostors, strict=True)
    assert len(groups) > 1 and sorted(found) == list(map(tuple, np.argwhere(y[:, None] != y)))
