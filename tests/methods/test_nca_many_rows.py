"""NCA on many rows: the pairs that it skips, its random groups and its stopping rule."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier

from mlviz import NCA, DataNote
from mlviz.methods import nca
from mlviz.objectives.soft_neighbors import SoftAccuracy
from mlviz.optim import softmax as kernels


def sample(n, seed=0):
    """Two of the five features tell three overlapping classes apart."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    X = rng.normal(size=(n, 5)) * [1, 1, 8, 8, 8]
    X[:, :2] += 2.5 * np.eye(3, 2)[y]
    return X, y


def soft_accuracy(L, X, y, allowed=True):
    squared = cdist(X @ L.T, X @ L.T, "sqeuclidean")
    P = softmax(np.where(allowed & ~np.eye(len(X), dtype=bool), -squared, -np.inf), axis=1)
    return P[y[:, None] == y].sum() / len(y)


@pytest.mark.parametrize(("single", "tolerance"), [(False, 1e-9), (True, 1e-3)])
@pytest.mark.parametrize("rank", [2, 5])
def test_skipping_unlikely_pairs_changes_nothing(single, tolerance, rank, monkeypatch):
    (X, y), rng, calls = sample(400), np.random.default_rng(1), []
    L, kernel = rng.normal(size=(rank, 5)), kernels._add_likely_pairs
    monkeypatch.setattr(kernels, "MANY_ROWS", 0)
    monkeypatch.setattr(kernels, "MAX_LIKELY_SHARE", 1)
    monkeypatch.setattr(kernels, "_add_likely_pairs", lambda *a: calls.append(1) or kernel(*a))
    loss, gradient = nca.loss_and_gradient(L, X, y)
    fast = nca.fast_loss_and_gradient(SoftAccuracy(X, y, len(y)), L, single)
    assert calls and fast[0] == pytest.approx(loss, rel=tolerance)
    assert np.abs(fast[1] - gradient).max() < tolerance * np.abs(gradient).max()


def test_held_out_rows_are_scored_exactly_among_many():
    (X, y), (Z, labels) = sample(2100), sample(90, seed=1)
    step = next(NCA().steps(X[:, :2], y))
    L = step.metric.L
    P = softmax(-cdist(Z[:, :2] @ L.T, X[:, :2] @ L.T, "sqeuclidean"), axis=1)
    risk = step.problem.held_out(Z[:, :2], labels).measure(step.metric).risk
    assert 1 - risk == pytest.approx(P[labels[:, None] == y].sum() / 90, rel=1e-9)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 400), min_size=2, max_size=30).filter(any), st.integers(100, 900))
def test_groups_share_out_all_rows_evenly(counts, size):
    y = np.repeat(np.arange(len(counts)), counts)
    groups = nca.random_groups(y, size, np.random.default_rng(0))
    assert sorted(np.concatenate(groups)) == list(range(len(y)))
    lengths = [len(group) for group in groups]
    assert (len(groups) - 1) * size < len(y) and max(lengths) <= min(size, min(lengths) + 1)


@pytest.mark.parametrize("per_class", [2, 5, 30, 1000])
def test_a_point_keeps_classmates_and_rivals_in_its_group(per_class):
    y = np.arange(6000) // per_class
    groups = nca.random_groups(y, 500, np.random.default_rng(0))
    counts = [np.unique(y[group], return_counts=True)[1] for group in groups]
    assert min(map(len, counts)) >= 6
    assert sum((count == 1).sum() for count in counts) <= 2 * len(groups)  # only at a cut


def test_the_steps_climb_the_grouped_objective_and_report_the_exact_one():
    (X, y), learner = sample(450), NCA(group_size=200, random_state=0)
    together = np.zeros((450, 450), dtype=bool)
    for group in nca.random_groups(y, 200, np.random.default_rng(0)):
        together[np.ix_(group, group)] = True
    steps = list(islice(learner.steps(X, y), 12))
    assert (np.diff([soft_accuracy(step.metric.L, X, y, together) for step in steps]) > 0).all()
    assert steps[-1].objective == pytest.approx(soft_accuracy(steps[-1].metric.L, X, y))
    assert "within 3 random groups" in learner.explain(steps[1], steps[0], [])

    # The first step follows that objective's gradient in K = LS, here by finite differences.
    L, S = steps[0].metric.L, X.std(axis=0)
    nudges = 1e-5 * np.eye(25).reshape(25, 5, 5) / S
    slopes = [
        np.subtract(*(soft_accuracy(L + s * h, X, y, together) for s in (1, -1))) for h in nudges
    ]
    move = ((steps[1].metric.L - L) * S).ravel()
    assert move / np.linalg.norm(move) == pytest.approx(slopes / np.linalg.norm(slopes), abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_announced_and_err_about_as_much(seed):
    (X, y), (Z, labels) = sample(900, seed), sample(3000, seed + 10)

    def error(embed):
        return 1 - KNeighborsClassifier(3).fit(embed(X), y).score(embed(Z), labels)

    with pytest.warns(DataNote, match="one of 3 random groups"):
        grouped = NCA(group_size=300, tol=1e-3, random_state=seed).fit(X, y)
    exact = NCA(group_size=900, tol=1e-3).fit(X, y)
    assert not exact.notes_
    assert error(grouped.transform) < min(error(exact.transform) + 0.02, error(np.asarray) - 0.03)


@pytest.mark.parametrize(("n", "tol"), [(150, 1e-6), (2100, 1e-3)])
def test_the_automatic_tolerance_is_the_stated_one(n, tol):
    auto, stated = (NCA(tol=value).fit(*sample(n)) for value in (None, tol))
    np.testing.assert_array_equal(auto.components_, stated.components_)
    assert auto.n_iter_ < NCA(tol=tol / 1000, max_iter=auto.n_iter_ + 1).fit(*sample(n)).n_iter_
