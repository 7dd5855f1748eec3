"""Methods without a reference optimum, against plain NumPy and finite differences."""

from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import rosen, rosen_der
from scipy.special import softmax
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import mlviz
from mlviz.methods import mcml, nca
from mlviz.methods.plml import AnchorWeights
from mlviz.metrics import Bilinear, Mahalanobis, Warped
from mlviz.optim.quasi_newton import quasi_newton
from mlviz.optim.smoothed_hinge import Cone, SmoothedHinge

seeds = given(seed=st.integers(0, 10**6))
few = settings(max_examples=8)


def sample(seed, n=30, p=3):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    return rng, rng.normal(size=(n, p)) + 0.7 * np.eye(3, p)[y], y


def assert_gradient(value, gradient, z, rng, symmetric=False):
    for _ in range(3):
        direction = rng.normal(size=z.shape)
        direction = 1e-6 * (direction + direction.mT if symmetric else direction)
        slope = (value(z + direction) - value(z - direction)) / 2
        assert slope == pytest.approx(np.vdot(gradient, direction), rel=1e-4, abs=1e-13)


def start_of(learner, X, y, **given):
    return next(learner.set_params(random_state=0).steps(X, y, **given))


def picks(X, M):
    V = X[:, None] - X
    return softmax(-((V @ M) * V).sum(axis=2) - 1e9 * np.eye(len(X)), axis=1)


@few
@seeds
def test_nca(seed):
    rng, X, y = sample(seed, n=150)  # more rows than one block holds at least
    problem, L = start_of(mlviz.NCA(), X, y).problem, rng.normal(size=(2, 3))
    expected = (picks(X, L.T @ L) * (y[:, None] == y)).sum() / len(y)
    assert problem.measure(Mahalanobis.from_map(L)).terms["soft accuracy"] == pytest.approx(
        expected
    )
    assert_gradient(
        lambda z: nca.fast_loss_and_gradient(problem, z)[0],
        nca.fast_loss_and_gradient(problem, L)[1],
        L,
        rng,
    )


@pytest.mark.parametrize(
    ("n", "rank", "scale"), [(5, 3, 1), (150, 2, 1), (150, 3, 30), (900, 3, 1)]
)
def test_the_kernel_of_nca_matches_its_plain_lines(n, rank, scale):
    rng, X, y = sample(0, n=n)
    problem, L = start_of(mlviz.NCA(), X, y).problem, scale * rng.normal(size=(rank, 3))
    loss, gradient = nca.loss_and_gradient(L, X, y)
    fast_loss, fast_gradient = nca.fast_loss_and_gradient(problem, L)
    assert fast_loss == pytest.approx(loss, rel=1e-10)
    np.testing.assert_allclose(fast_gradient, gradient, rtol=0, atol=1e-8 * np.abs(gradient).max())


@few
@seeds
def test_the_plain_lines_of_nca_give_the_gradient_of_their_loss(seed):
    rng, X, y = sample(seed)
    gradient = nca.loss_and_gradient(L := rng.normal(size=(2, 3)), X, y)[1]
    assert_gradient(lambda z: nca.loss_and_gradient(z, X, y)[0], gradient, L, rng)


def test_soft_neighbours_in_several_blocks():
    rng, X, y = sample(0, n=900)
    problem, L = start_of(mlviz.NCA(), X, y).problem, rng.normal(size=(3, 3))
    value, gradient = nca.fast_loss_and_gradient(problem, L)
    assert -value == pytest.approx((picks(X, L.T @ L) * (y[:, None] == y)).sum() / 900)
    assert_gradient(lambda z: nca.fast_loss_and_gradient(problem, z)[0], gradient, L, rng)
    single = nca.fast_loss_and_gradient(problem, L, single_precision=True)
    assert single[0] == pytest.approx(value, rel=1e-5)
    assert np.abs(single[1] - gradient).max() < 1e-3 * np.abs(gradient).max()


def test_quasi_newton_finds_the_end_of_rosenbrocks_valley():
    steps = list(islice(quasi_newton(lambda z: (rosen(z), rosen_der(z)), -np.ones(3), 0.03), 200))
    assert all(b.value <= a.value for a, b in pairwise(steps))
    assert steps[-1].z == pytest.approx(np.ones(3), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_nca_finds_a_feature_in_a_tiny_unit(seed):
    X, y = np.random.default_rng(seed).normal(size=(400, 3)), np.arange(400) % 2
    X[:, 0] = (X[:, 0] + 4 * y) / 1000
    assert mlviz.NCA().fit(X, y).objective_ > 0.9


def test_nca_scores_as_well_as_scikit_learn(wine):
    X, y = wine[0][:, :5], wine[1]
    ours, L = mlviz.NCA().fit(X, y), NeighborhoodComponentsAnalysis().fit(X, y).components_
    assert ours.objective_ > (picks(X, L.T @ L) * (y[:, None] == y)).sum() / len(y) - 0.02


@few
@seeds
def test_mcml(seed):
    rng, X, y = sample(seed)
    y[0] = 3  # a class of one is skipped
    problem, L = start_of(mlviz.MCML(), X, y).problem, rng.normal(size=(3, 3))
    P, same = picks(X, L.T @ L), (y[:, None] == y) & ~np.eye(len(y), dtype=bool)
    Q = same / np.maximum(same.sum(axis=1, keepdims=True), 1)
    expected = (Q[same] * np.log(Q[same] / P[same])).sum() / len(y)
    assert problem.measure(Mahalanobis(L.T @ L)).risk == pytest.approx(expected)
    f = mcml._Divergence(problem, Cone.preconditioned(np.cov(X.T)))
    assert_gradient(f.value, f.value_and_gradient(L.T @ L)[1], L.T @ L, rng, symmetric=True)


def test_mcml_ends_where_no_psd_direction_descends(wine):
    X, y = wine[0][:, :4], wine[1]
    M = mlviz.MCML(tol=1e-6).fit(X, y).get_mahalanobis_matrix()
    same = (y[:, None] == y) & ~np.eye(len(y), dtype=bool)
    V, weights = X[:, None] - X, same / same.sum(axis=1, keepdims=True) - picks(X, M)
    G = np.einsum("ij,ija,ijb->ab", weights, V, V) / len(y)
    assert np.linalg.eigvalsh(G)[0] > -1e-4 and abs(np.vdot(G, M)) < 1e-4


@few
@seeds
def test_the_network(seed):
    rng, X, y = sample(seed)
    step = start_of(mlviz.Siamese(hidden=5, n_pairs=40), X, y)
    problem, network = step.problem, step.metric.warp
    near, far = (
        np.linalg.norm(np.diff(network(X)[P], axis=1), axis=2) for P in (problem.S, problem.D)
    )
    assert step.objective == pytest.approx((np.r_[near, np.maximum(1 - far, 0)] ** 2).mean() / 2)
    for c, gradient in enumerate(problem.gradient(network, problem.S, problem.D)):

        def value(layer, c=c):
            layers = (*network.layers[:c], layer, *network.layers[c + 1 :])
            return problem.measure(Warped(type(network)(network.centre, network.size, layers))).risk

        assert_gradient(value, gradient, network.layers[c], rng)


@few
@seeds
def test_the_gradient_that_gb_lmnn_fits(seed):
    rng, X, y = sample(seed)
    problem, Z = start_of(mlviz.LMNN(mu=0.3), X, y).problem, rng.normal(size=(30, 2))
    squared = ((Z[:, None] - Z) ** 2).sum(axis=2)
    expected = sum(
        0.7 * squared[i, j] + 0.3 * np.maximum(1 + squared[i, j] - squared[i, y != y[i]], 0).sum()
        for i, j in problem.pairs
    )
    value, gradient = problem.value_and_gradient(Z)
    assert value == pytest.approx(expected)
    assert_gradient(lambda E: problem.value_and_gradient(E)[0], gradient, Z, rng)


@few
@seeds
def test_the_fixed_rank_similarity(seed):
    rng, X, y = sample(seed)
    problem, M = start_of(mlviz.Riemannian(strength=0.1), X, y).problem, rng.normal(size=(3, 3))
    assert_gradient(
        lambda A: sum(problem.measure(Bilinear(A)).terms.values()), problem.gradient(M), M, rng
    )


@few
@seeds
def test_plml_shares(seed):
    rng, X, _ = sample(seed)
    f, W = AnchorWeights(X, X[:4], 0.7, 1.3), rng.random((30, 4))
    assert_gradient(f.value, f.value_and_gradient(W)[1], W, rng)
    best = f.solve()
    assert best.min() >= 0 and np.allclose(best.sum(axis=1), 1)
    slopes = f.value_and_gradient(best)[1]  # no row gains by moving to another anchor
    assert ((best * slopes).sum(axis=1) - slopes.min(axis=1)).max() < 1e-2


@pytest.mark.parametrize(
    "learner", [mlviz.PLML(), mlviz.SCML(), mlviz.DAML(kernel=False), mlviz.ISD("l2")], ids=repr
)
@few
@seeds
def test_the_shared_solver_follows_the_stated_objective(learner, seed):
    rng, X, y = sample(seed)
    problem = start_of(learner, X, y, target=np.arange(30) > 20).problem
    f = SmoothedHinge(problem.terms, problem.weight, problem.penalties, problem.space)
    z = problem.space.variable(problem.start * rng.uniform(0.5, 2))
    assert_gradient(f.value, f.value_and_gradient(z)[1], z, rng, isinstance(problem.space, Cone))
    f.width = 1e-9
    exact = sum(problem.measure(problem.metric_of(problem.space.parameters(z))).terms.values())
    assert f.value(z) == pytest.approx(exact, rel=1e-6)
