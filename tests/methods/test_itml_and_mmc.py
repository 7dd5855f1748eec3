import numpy as np
import pytest

from mlviz import ITML, MMC
from mlviz.methods.itml import project_pairs


@pytest.mark.parametrize("gamma", [0.1, 1, 10])
def test_projections_keep_their_invariants(gamma):
    rng = np.random.default_rng(0)
    V, signs = rng.normal(size=(12, 4)), np.repeat([1.0, -1.0], 6)
    wanted = np.where(signs > 0, 0.5, 8.0)
    M, slacks, duals = np.eye(4), wanted.copy(), np.zeros(12)
    for c in rng.integers(12, size=200):
        project_pairs(M, V, signs, slacks, duals, float(gamma), np.array([c]))
        if duals[c] > 0:
            assert V[c] @ M @ V[c] == pytest.approx(slacks[c])
    assert duals.min() >= 0 < duals.max() and np.linalg.eigvalsh(M)[0] > 0
    np.testing.assert_allclose(np.linalg.inv(M), np.eye(4) + (V.T * signs * duals) @ V, atol=1e-9)
    np.testing.assert_allclose(1 / slacks, 1 / wanted - signs * duals / gamma)


def test_single_projections_follow_the_path_of_the_sweeps(wine):
    common = {"n_pairs": 10, "gamma": 3.0, "random_state": 0}
    sweeps = list(ITML(max_iter=3, **common).steps(*wine))
    singles = list(ITML(max_iter=60, step_by="projection", **common).steps(*wine))
    for sweep, single in zip(sweeps, singles[::20], strict=True):
        np.testing.assert_array_equal(sweep.metric.M, single.metric.M)
    assert np.diff([step.bound for step in singles]).min() > -1e-9
    for before, after in zip(singles, singles[1:], strict=False):  # noqa: RUF007
        assert (
            np.linalg.matrix_rank(after.metric.M - before.metric.M, 1e-10) == after.facts["moved"]
        )


def test_a_small_gamma_stays_at_the_prior(wine):
    M = ITML(gamma=1e-7, prior="covariance").fit(*wine).get_mahalanobis_matrix()
    np.testing.assert_allclose(M, np.linalg.inv(np.cov(wine[0].T) + 0.1 * np.eye(13)), atol=1e-3)


def test_default_bounds_are_percentiles_of_squared_distances(wine):
    problem = next(ITML().steps(*wine)).problem
    i, j = np.triu_indices(178, 1)
    expected = np.percentile(((wine[0][i] - wine[0][j]) ** 2).sum(axis=1), [5, 95])
    np.testing.assert_allclose([problem.upper, problem.lower], expected)


@pytest.mark.parametrize(("diagonal", "budget", "direction"), [(False, 1, 1), (True, 0.5, -1)])
def test_mmc_improves_at_every_step_on_a_fixed_budget(diagonal, budget, direction, wine):
    steps = list(MMC(diagonal=diagonal, random_state=0, max_iter=60).steps(*wine))
    assert (direction * np.diff([step.objective for step in steps])).min() > -1e-10
    for step in steps:
        V = wine[0][step.problem.S[:, 0]] - wine[0][step.problem.S[:, 1]]
        assert ((V @ step.metric.M) * V).sum() == pytest.approx(budget)


@pytest.mark.parametrize("diagonal", [False, True])
def test_an_unbounded_mmc_claims_no_certificate(diagonal, wine):
    *_, last = MMC(diagonal=diagonal, random_state=0).steps(np.column_stack(wine), wine[1])
    assert last.bound is None and last.stop == "settled"


def test_itml_points_out_features_in_very_different_units(wine):
    assert ITML().fit(*wine).notes_ == []
    assert "standardising" in ITML().fit(wine[0] * np.r_[1e4, np.ones(12)], wine[1]).notes_[0]
