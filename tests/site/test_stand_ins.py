"""Each stand-in against the library that it stands in for."""

import numpy as np
import pytest
from scipy import linalg, optimize, sparse
from scipy.sparse import csgraph
from scipy.spatial import distance
from sklearn import cluster, decomposition, metrics, preprocessing

from mlviz.site.stand_ins import graphs, learning
from mlviz.site.stand_ins import sparse as own

pytestmark = pytest.mark.parametrize("seed", range(12))

OPERATIONS = {
    "product": lambda s, A, B, D: A @ B.T,
    "with a table": lambda s, A, B, D: A @ D.T,
    "with a vector": lambda s, A, B, D: A @ D[0],
    "from the right": lambda s, A, B, D: D @ A.T,
    "sum": lambda s, A, B, D: 2 * A + B - abs(A) ** 0.5,
    "entrywise": lambda s, A, B, D: A.multiply(B).multiply(D),
    "rows": lambda s, A, B, D: A[np.array([2, 0, 2])][1:],
    "masked rows": lambda s, A, B, D: A[D[:, 0] > 0],
    "columns": lambda s, A, B, D: A[:, np.array([1, 0])],
    "stacks": lambda s, A, B, D: s.hstack([s.vstack([A, B]), np.vstack([D, D])]),
    "diagonal": lambda s, A, B, D: A @ s.diags_array(D[0]),
    "comparisons": lambda s, A, B, D: (A > 0).astype(float) + (B != 0).astype(float),
    "means": lambda s, A, B, D: np.r_[A.mean(axis=0), A.sum(axis=1), A.max(), A.min(), A.nnz],
    "layout": lambda s, A, B, D: np.r_[A.indptr, A.indices, A.data],
    "repeats": lambda s, A, B, D: s.csr_array((D[0, [0, 1, 1]], ([1, 0, 1], [0, 1, 0])), (2, 2)),
}


def filled(X):
    return X.toarray() if hasattr(X, "toarray") else X


def test_sparse_arrays(seed):
    rng = np.random.default_rng(seed)
    A, B, D = rng.normal(size=(3, rng.integers(3, 9), rng.integers(2, 9)))
    A, B = (X * (rng.random(X.shape) < seed / 12) for X in (A, B))
    for name, operation in OPERATIONS.items():
        ours, theirs = (operation(s, s.csr_array(A), s.csr_array(B), D) for s in (own, sparse))
        assert own.issparse(ours) == sparse.issparse(theirs), name
        np.testing.assert_allclose(filled(ours), filled(theirs), atol=1e-12, err_msg=name)
    np.testing.assert_allclose(
        filled(learning.normalize(own.csr_array(A))), preprocessing.normalize(A)
    )
    with pytest.raises(NotImplementedError):
        own.csr_array(A)[[0], [1]]


def test_graphs(seed):
    rng = np.random.default_rng(seed)
    lengths = np.triu(rng.random((25, 25)), 1)
    few = lengths * (rng.random(lengths.shape) < 0.07)
    ours = graphs.connected_components(own.csr_array(few), directed=False)
    for a, b in zip(ours, csgraph.connected_components(few, directed=False), strict=True):
        np.testing.assert_array_equal(a, b)
    np.testing.assert_allclose(
        graphs.shortest_path(own.csr_array(few), "D", directed=False),
        csgraph.shortest_path(few, "D", directed=False),
    )
    np.testing.assert_array_equal(
        filled(graphs.minimum_spanning_tree(lengths)),
        filled(csgraph.minimum_spanning_tree(lengths)),
    )
    gains = rng.integers(0, 9, (1 + seed, 1 + seed + seed % 3))
    rows, columns = graphs.linear_sum_assignment(gains, maximize=True)
    assert len(set(columns)) == len(gains)
    assert gains[rows, columns].sum() == gains[optimize.linear_sum_assignment(gains, True)].sum()


def test_learning(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 4)) * [3, 2, 1, 1] + 4 * rng.integers(3, size=(80, 1))
    np.testing.assert_allclose(learning.pdist(X, "sqeuclidean"), distance.pdist(X, "sqeuclidean"))
    A, B = np.cov(X[:40].T), np.cov(X[40:].T)
    np.testing.assert_allclose(*(e(A, B, eigvals_only=True) for e in (learning.eigh, linalg.eigh)))

    ours, theirs = (
        kind(2, svd_solver="auto", random_state=0).fit(X)
        for kind in (learning.PCA, decomposition.PCA)
    )
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)

    ours, theirs = (
        kind(2 + seed % 5, n_init=4, random_state=seed).fit(X)
        for kind in (learning.KMeans, cluster.KMeans)
    )
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    for other in (rng.integers(3, size=80), X[:, 0] > 4, ours.labels_):
        expected = metrics.adjusted_rand_score(ours.labels_, other)
        assert learning.adjusted_rand_score(ours.labels_, other) == pytest.approx(expected)


def test_approximate_axes(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=[(60, 700), (600, 70), (600, 20)][seed % 3])
    ours, theirs = (
        kind(2 + seed, svd_solver="auto", random_state=0).fit(X)
        for kind in (learning.PCA, decomposition.PCA)
    )
    np.testing.assert_allclose(ours.components_, theirs.components_, atol=1e-8)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
