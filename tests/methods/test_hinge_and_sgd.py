import numpy as np
import pytest
from sklearn.datasets import load_wine

from mlviz import SGD, Hinge, InputError
from mlviz.objectives import pair_risk


def all_pairs(y):
    pairs = np.column_stack(np.triu_indices(len(y), 1))
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    return {"similar": pairs[same], "dissimilar": pairs[~same]}


def test_the_complete_statistic_is_the_list_of_all_pairs(wine):
    X, y = wine[0][::4], wine[1][::4]
    listed = Hinge().fit(X, **all_pairs(y))
    for learner in (Hinge(scheme="complete"), Hinge(scheme="subsample", n_terms=10**6)):
        assert learner.fit(X, y).objective_ == pytest.approx(listed.objective_, rel=2e-4)


@pytest.mark.parametrize("scheme", ["incomplete", "subsample"])
def test_each_sgd_step_is_the_textbook_one(scheme, wine):
    X, y = wine
    steps = list(SGD(scheme, batch_size=10, max_iter=60, random_state=0).steps(X, y))
    M = np.eye(13) / 13
    np.testing.assert_allclose(steps[0].metric.M, M)
    for t, step in enumerate(steps[1:]):
        assert len(step.focus.pairs) == 10
        assert scheme == "incomplete" or len(np.unique(step.focus.pairs)) == 5
        G = np.zeros((13, 13))
        for i, j in step.focus.pairs:
            v, sign = X[i] - X[j], 1 if y[i] == y[j] else -1
            G += sign * np.outer(v, v) * (1 + sign * (v @ M @ v - 2) > 0) / 10
        values, vectors = np.linalg.eigh(M - 0.01 / (1 + t / 50) * G)
        M = (vectors * np.maximum(values, 0)) @ vectors.T
        np.testing.assert_allclose(step.metric.M, M, atol=1e-12)


def test_sgd_approaches_the_optimum_of_the_complete_risk(wine):
    X, y = wine[0][:, :4], wine[1]
    best = Hinge(scheme="complete", strength=1e-6).fit(X, y).objective_
    for given in ({"y": y}, all_pairs(y)):
        learner = SGD(batch_size=300, learning_rate=0.3, max_iter=1500, random_state=0)
        assert best * (1 - 1e-3) < learner.fit(X, **given).objective_ < best * 1.01


def test_too_many_pairs_are_estimated_and_it_says_so(wine, monkeypatch):
    exact = SGD(random_state=0).fit(*wine)
    monkeypatch.setattr(pair_risk, "MAX_PAIRS", 100)
    estimated = SGD(random_state=0).fit(*wine)
    np.testing.assert_array_equal(estimated.metric_.M, exact.metric_.M)
    assert estimated.objective_ == pytest.approx(exact.objective_, rel=0.03)
    assert "estimated from 200,000" in estimated.notes_[0] and not exact.notes_


def test_a_subsample_says_what_it_cannot_do(wine):
    assert "5 points has 10 pairs" in SGD("subsample", 12, max_iter=1).fit(*wine).notes_[0]
    with pytest.raises(InputError, match="needs class labels"):
        SGD("subsample").fit(wine[0], **all_pairs(wine[1]))


def test_features_in_very_different_units_are_solved_too():
    X, y = load_wine(return_X_y=True)
    *_, last = Hinge(strength=0.05, random_state=0).steps(X, y)
    assert last.stop != "iteration limit" and last.gap < 0.05 * last.objective


def test_a_draw_of_one_kind_of_pair_is_pointed_out(wine):
    assert "similar pairs" in Hinge(n_terms=1, random_state=0).fit(*wine).notes_[0]
