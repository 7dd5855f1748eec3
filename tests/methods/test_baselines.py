"""OASIS and the diagonal similarities."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from mlviz import HDSL, OASIS, Diag
from mlviz.arrays import dense
from mlviz.datasets.topics import Topics
from mlviz.methods.oasis import _update

DATA = Topics(n=60, vocabulary=200).load(0)


@pytest.mark.parametrize("C", [0.1, 1e6])
def test_an_oasis_update_is_passive_or_just_aggressive_enough(C):
    X = normalize(np.random.default_rng(0).normal(size=(3, 5)))
    x, u = X[0], X[1] - X[2]
    steps = OASIS(aggressiveness=C, triplets_per_step=1, max_iter=40).steps(X, triplets=[[0, 1, 2]])
    Ms = [step.metric.M for step in steps]
    tau = min(C, (1 - x @ u) / (u @ u))
    np.testing.assert_allclose(Ms[1], np.eye(5) + tau * np.outer(x, u))
    assert x @ Ms[-1] @ u == pytest.approx(1) and np.allclose(Ms[-1], Ms[-2], atol=1e-15)


def test_oasis_blocks_give_the_updates_of_single_triplets():
    rng = np.random.default_rng(0)
    X, triplets = normalize(rng.normal(size=(12, 5))), rng.integers(12, size=(250, 3))
    M, expected = np.eye(5), np.eye(5)
    _update(M, X, triplets, 0.5)
    for x, near, far in X[triplets]:
        if (u := near - far).any():
            expected += np.clip((1 - x @ expected @ u) / (u @ u), 0, 0.5) * np.outer(x, u)
    np.testing.assert_allclose(M, expected, atol=1e-12)


@pytest.mark.parametrize(
    "learner",
    [OASIS(), OASIS("random", 20), OASIS("pca", 20), Diag("l1"), Diag("l2")],
    ids=repr,
)
def test_neighbours_and_loss_match_the_dense_formula(learner):
    *_, last = learner.set_params(max_iter=20, random_state=0).steps(DATA.X, DATA.y)
    Z = X = dense(DATA.X)
    if reduction := getattr(last.metric, "reduction", None):
        Z = normalize(X @ reduction.P - reduction.shift)
    S = Z @ dense(learner.get_mahalanobis_matrix()) @ Z.T
    for rows in (DATA.X, X):
        found = learner.metric_.neighbors(rows[:9], rows, 4)
        np.testing.assert_allclose(np.take_along_axis(S[:9], found, 1), -np.sort(-S[:9])[:, :4])
    i, j, k = last.problem.triplets.T
    short = np.maximum(1 - S[i, j] + S[i, k], 0)
    losses = short if isinstance(learner, OASIS) else np.where(short < 1, short**2 / 2, short - 0.5)
    assert last.terms["loss"] == pytest.approx(losses.mean())
    assert np.allclose(S, S.T) == isinstance(learner, Diag)


def test_pca_centres_sparse_rows_without_filling_them_in():
    reduction = OASIS("pca", 5, max_iter=0).fit(DATA.X, DATA.y).metric_.reduction
    expected = PCA(5, svd_solver="full").fit_transform(dense(DATA.X))
    np.testing.assert_allclose(abs(reduction.project(DATA.X)), abs(expected), atol=1e-8)


def test_l1_empties_the_diagonal_and_l2_does_not():
    sizes = [Diag(p, random_state=0).fit(DATA.X, DATA.y).metric_.M.nnz for p in ("l1", "l2")]
    assert 0 < sizes[0] < sizes[1] / 2
    assert "Lower the penalty" in Diag(strength=10.0).fit(DATA.X, DATA.y).notes_[-1]


def test_one_seed_gives_every_similarity_the_same_triplets():
    learners = [HDSL(), OASIS("random"), OASIS("pca"), Diag()]
    first, *others = (next(m.set_params(random_state=4).steps(DATA.X, DATA.y)) for m in learners)
    for other in others:
        np.testing.assert_array_equal(other.problem.triplets, first.problem.triplets)
