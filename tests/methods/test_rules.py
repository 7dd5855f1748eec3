"""The rule that a method prints, written again in plain NumPy, gives the iterates of its solver."""

import json
from itertools import combinations, islice, pairwise, product
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import mlviz
from mlviz.arrays import dense
from mlviz.errors import InputError
from mlviz.methods.lmnn import MAX_TEXTBOOK_ROWS
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.step import Stop
from tests.optima.make_optima import evaluate, infeasibility
from tests.support import reference

norm = np.linalg.norm
LMNN_OPTIMA = sorted((Path(__file__).parents[1] / "optima").rglob("lmnn*.json"))


@pytest.fixture(params=range(3))
def data(request):
    """Three overlapping classes, whose features are correlated and have unequal spreads."""
    rng = np.random.default_rng(request.param)
    y = np.arange(36) % 3
    X = rng.standard_normal((36, 4)) + 1.5 * np.eye(3, 4)[y]
    return X @ (np.diag([1, 2, 0.5, 3]) + 0.3 * rng.standard_normal((4, 4))), y


def same(A, B, rtol=1e-9):
    return norm(A - B) <= rtol * norm(B)


def differences(X, pairs):
    return X[pairs[:, 0]] - X[pairs[:, 1]]


def squares(V, M):
    return np.einsum("ta,ab,tb->t", V, M, V)


def cut(M):
    values, vectors = np.linalg.eigh(M)
    return vectors @ np.diag(values.clip(0)) @ vectors.T


def whitening(scatter):
    """Any T with TᵀCT = I will do: the rules do not depend on a rotation of N."""
    return np.linalg.inv(np.linalg.cholesky(scatter)).T


def neighbors(X, y, k, *, similar):
    """Each point with its k nearest of the same class, or of other classes."""
    table = norm(X[:, None] - X, axis=2)
    table[((y[:, None] == y) != similar) | np.eye(len(y), dtype=bool)] = np.inf
    return np.array([(i, j) for i, row in enumerate(table) for j in np.argsort(row)[:k]])


def all_triplets(pairs, y):
    return np.array([(i, j, k) for i, j in pairs for k in np.flatnonzero(y != y[i])])


def lmnn(X, pairs, triplets, mu, M, width=0.0):
    """The objective, and its gradient with the hinge's corner rounded over `width`."""
    V, near, far = (differences(X, p) for p in (pairs, triplets[:, :2], triplets[:, ::2]))
    r = 1 + squares(near, M) - squares(far, M)
    slopes = np.clip(r / width + 0.5, 0, 1) if width else r > 0
    G = (1 - mu) * V.T @ V + mu * ((near.T * slopes) @ near - (far.T * slopes) @ far)
    return (1 - mu) * squares(V, M).sum() + mu * r.clip(0).sum(), G


@pytest.mark.parametrize("constraints", ["all", "nearest", "explicit"])
def test_textbook_lmnn(data, constraints):
    X, y = data
    pairs = neighbors(X, y, 3, similar=True)
    triplets = all_triplets(pairs, y)
    learner, given = mlviz.LMNN(mu=0.3, solver="textbook", max_iter=60), {"y": y}
    if constraints == "nearest":
        learner.set_params(impostors="nearest")
        watched = set(map(tuple, neighbors(X, y, 5, similar=False)))
        triplets = np.array([t for t in triplets if (t[0], t[2]) in watched])
    elif constraints == "explicit":
        pairs, triplets = pairs[::2], triplets[::7]
        given = {"similar": pairs, "triplets": triplets}
    values, eta = [], None
    for before, step in pairwise(learner.steps(X, **given)):
        M = before.metric.M
        F, G = lmnn(X, pairs, triplets, 0.3, M)
        values.append(F)
        eta = 1.1 * eta if eta else 0.03 * norm(M) / norm(G)
        while lmnn(X, pairs, triplets, 0.3, cut(M - eta * G))[0] > max(values[-10:]):
            eta /= 2
        (phase,) = step.phases
        assert phase.name == "gradient" and step.facts["eta"] == pytest.approx(eta, rel=1e-12)
        assert same(phase.metric.M - M, -eta * G)
        assert same(step.metric.M, cut(M - eta * G))


def test_fast_lmnn(data):
    """The first steps, before the smoothing narrows. η is read off the step, and then checked."""
    X, y = data
    pairs = neighbors(X, y, 3, similar=True)
    V, U = differences(X, pairs), differences(X, neighbors(X, y, 1, similar=False))
    T, triplets = whitening(V.T @ V + 0.003 * U.T @ U), all_triplets(pairs, y)

    def whitened(metric):
        return np.linalg.solve(T, np.linalg.solve(T, metric.M).T)

    start, *steps = islice(mlviz.LMNN().steps(X, y), 11)
    N = Y = whitened(start.metric)
    theta, etas, shares = 1.0, [], []
    for step in steps:
        moved = whitened(step.phases[0].metric)
        for ahead in (Y, N):  # momentum that overshoots is dropped
            G = T.T @ lmnn(X, pairs, triplets, 0.5, T @ ahead @ T.T, width=0.2)[1] @ T
            eta = np.vdot(ahead - moved, G) / np.vdot(G, G)
            if same(moved - ahead, -eta * G):
                break
            theta = 1.0
        else:
            pytest.fail(f"Step {step.iteration} is not the printed one.")
        before, N = N, cut(moved)
        assert same(whitened(step.metric), N)
        theta = 1.0 if np.vdot(N - ahead, N - before) < 0 else theta
        grown = (1 + np.sqrt(1 + 4 * theta**2)) / 2
        rho, theta = (theta - 1) / grown, grown
        Y = N + rho * (N - before)
        etas.append(eta)
        shares.append(rho)
    allowed = np.outer([1.2, 1.5], 0.5 ** np.arange(20))
    assert all(np.isclose(new / old, allowed).any() for old, new in pairwise(etas))
    assert max(shares) > 0.4


def test_mmc(data):
    X, y = data
    start, *steps = islice(mlviz.MMC(random_state=0).steps(X, y), 11)
    V, U = differences(X, start.problem.S), differences(X, start.problem.D)
    T = whitening(V.T @ V)
    Z, N, eta = U @ T, np.linalg.inv(T.T @ T) / (V * V).sum(), None

    def project(A):
        values, vectors = np.linalg.eigh(A)
        shift = max((values[-k:].sum() - 1) / k for k in range(1, len(A) + 1))
        return vectors @ np.diag((values - shift).clip(0)) @ vectors.T

    for step in steps:
        d = np.sqrt(squares(Z, N))
        G = T.T @ (U.T / (2 * d)) @ U @ T
        eta = 1.5 * eta if eta else 0.01 * norm(N) / norm(G)
        while True:
            move = project(N + eta * G) - N
            enough = np.vdot(G, move) - np.vdot(move, move) / (2 * eta)
            if np.sqrt(squares(Z, N + move)).sum() >= d.sum() + enough:
                break
            eta /= 2
        assert same(step.phases[0].metric.M, T @ (N + eta * G) @ T.T)
        N = N + move
        assert same(step.metric.M, T @ N @ T.T)


def test_diagonal_mmc(data):
    X, y = data
    for before, step in pairwise(islice(mlviz.MMC(diagonal=True, random_state=0).steps(X, y), 20)):
        V, U = differences(X, step.problem.S), differences(X, step.problem.D)
        d = np.sqrt(squares(U, before.metric.M))
        G = (U.T / (2 * d)) @ U
        w = np.diag(before.metric.M) * np.diag(G) / d.sum() / (V * V).sum(axis=0)
        assert same(step.metric.M, np.diag(w))


@pytest.mark.parametrize("gamma", [0.3, 4.0])
def test_itml(data, gamma):
    X, y = data
    pairs = np.array(list(combinations(range(6), 2)))
    agree = y[pairs[:, 0]] == y[pairs[:, 1]]
    learner = mlviz.ITML(gamma, "projection", bounds=(2.0, 30.0), max_iter=60, random_state=0)
    M, memory = np.eye(4), {}
    for step in islice(learner.steps(X, similar=pairs[agree], dissimilar=pairs[~agree]), 1, None):
        i, j, similar = step.focus
        v, delta = X[i] - X[j], 1 if similar else -1
        xi, lam = memory.get((i, j), (2.0 if similar else 30.0, 0.0))
        squared = v @ M @ v
        alpha = min(lam, delta * gamma / (gamma + 1) * (1 / squared - 1 / xi))
        M = M + delta * alpha / (1 - delta * alpha * squared) * M @ np.outer(v, v) @ M
        memory[i, j] = gamma * xi / (gamma + delta * alpha * xi), lam - alpha
        assert same(step.metric.M, M)
    assert step.iteration > 2 * len(pairs)  # so every pair came round with a changed ξ and λ


def test_nca(data):
    X, y = data
    start, *steps = islice(mlviz.NCA().steps(X, y), 15)
    S = X.std(axis=0)
    V, classmates = (X[:, None] - X) / S, y[:, None] == y

    def f(flat):
        K = flat.reshape(4, 4)
        squared = ((V @ K.T) ** 2).sum(axis=2) + np.diag(np.full(len(y), np.inf))
        P = np.exp(squared.min(axis=1, keepdims=True) - squared)
        P /= P.sum(axis=1, keepdims=True)
        right = (P * classmates).sum(axis=1, keepdims=True)
        G = 2 * K @ np.einsum("ij,ija,ijb->ab", P * (right - classmates), V, V) / len(y)
        return right.mean(), G.ravel()

    K, share, memory, identity = (start.metric.L * S).ravel(), 0.03, [], np.eye(16)
    for step in steps:
        (value, G), H = f(K), identity
        if memory:  # BFGS's update, as a full matrix
            s, change = memory[-1]
            H = identity * (s @ change) / (change @ change)
            for s, change in memory[-10:]:
                A = identity - np.outer(s, change) / (s @ change)
                H = A @ H @ A.T + np.outer(s, s) / (s @ change)
        eta = min(share * norm(K) / norm(H @ G), 1 if memory else np.inf)
        while f(K + eta * H @ G)[0] < value + 1e-4 * eta * G @ H @ G:
            eta /= 2
        s = eta * H @ G
        K, share = K + s, min(2 * share, 1)
        change = G - f(K)[1]
        memory = [*memory, (s, change)] if s @ change > 0 else []
        assert same(step.metric.L, K.reshape(4, 4) / S, 1e-7)


def test_hdsl(data):
    X, y = data
    X = X / norm(X, axis=1, keepdims=True)
    start, *steps = mlviz.HDSL(5.0, "exact", max_iter=25, random_state=0).steps(X, y)
    i, j, k = start.problem.triplets.T
    e, links = np.eye(4), product(combinations(range(4), 2), (1, -1))
    atoms = np.array([5 * np.outer(v := e[a] + sign * e[b], v) for (a, b), sign in links])
    margins = np.einsum("ta,nab,tb->nt", X[i], atoms, X[j] - X[k])
    weights = np.array([same(B, dense(start.metric.M)) for B in atoms], dtype=float)

    def loss(share, weights, direction):
        m = (weights + share * direction) @ margins
        return np.where(m <= 0, 0.5 - m, 0.5 * (1 - m).clip(0) ** 2).mean()

    for step in steps:
        gains = margins @ (1 - weights @ margins).clip(0, 1)
        best, worst = gains.argmax(), np.where(weights > 1e-12, gains, np.inf).argmin()
        away = weights @ gains - gains[worst] > gains[best] - weights @ gains
        direction, longest = np.eye(len(atoms))[best] - weights, 1.0
        if away:
            direction = weights - np.eye(len(atoms))[worst]
            longest = weights[worst] / (1 - weights[worst])
        share = abs(step.facts["share"])
        found = minimize_scalar(loss, bounds=(0, longest), args=(weights, direction))
        assert share <= longest + 1e-12 and loss(share, weights, direction) <= found.fun + 1e-12
        weights = weights + share * direction
        assert same(dense(step.metric.M), np.tensordot(weights, atoms, 1))


@pytest.mark.parametrize("file", LMNN_OPTIMA, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_the_textbook_solver_reaches_the_optimum(file):
    problem = json.loads(file.read_text())
    learner, given = reference.estimator_for(problem)
    learner.set_params(solver="textbook").fit(np.array(problem["data"]["X"]), **given)
    point = reference.point_of(problem, learner.metric_)
    assert learner.stop_reason_ is Stop.SETTLED
    assert infeasibility({**problem, "solution": point}) < 1e-9
    assert -1e-6 <= evaluate(problem, point) / problem["optimal_value"] - 1 <= 1e-3


@pytest.mark.parametrize("step_size", [1e-9, 1e3])
def test_the_textbook_solver_recovers_from_a_bad_first_step(step_size):
    iris = Experiment("iris", "lmnn").split().train
    learner = mlviz.LMNN(solver="textbook", step_size=step_size).fit(iris.X, iris.y)
    best = mlviz.LMNN().fit(iris.X, iris.y).objective_
    assert learner.objective_ == pytest.approx(best, rel=1e-3)


def test_the_textbook_solver_collapses_the_space_when_nothing_pushes(data):
    *_, last = mlviz.LMNN(mu=0, solver="textbook").steps(*data)
    assert last.stop is Stop.SETTLED and not last.metric.M.any()


def test_a_textbook_round_goes_on_from_the_last_with_new_targets(data):
    X, y = data
    steps = list(mlviz.LMNN(solver="textbook", n_rounds=2, tol=1e-2).steps(X, y))
    before, step = next((a, b) for a, b in pairwise(steps) if b.facts["round"] == 2)
    pairs = neighbors(X @ before.metric.L.T, y, 3, similar=True)
    G = lmnn(X, pairs, all_triplets(pairs, y), 0.5, before.metric.M)[1]
    assert same(step.phases[0].metric.M - before.metric.M, -step.facts["eta"] * G)
    assert [s.stop for s in steps if s.stop] == [Stop.SETTLED]


def test_the_textbook_solver_says_what_it_cannot_do():
    X = np.random.default_rng(0).standard_normal((MAX_TEXTBOOK_ROWS + 1, 2))
    y = np.arange(len(X)) % 2
    with pytest.raises(InputError, match="at most 2,000 training rows, not 2,001"):
        mlviz.LMNN(solver="textbook").fit(X, y)
    with pytest.raises(InputError, match="cannot keep a rank limit"):
        mlviz.LMNN(solver="textbook", n_components=1).fit(X[:20], y[:20])


@pytest.mark.parametrize("kernel", [False, True])
def test_the_rule_and_the_cost_follow_the_chosen_solver(kernel):
    fast = Experiment("wine", "lmnn").with_settings({"kernel": kernel})
    textbook = fast.with_settings({"solver": "textbook"})
    assert fast.estimator().update_rule == mlviz.LMNN.about.update
    assert "Momentum" in fast.estimator().update_rule
    assert r"M \leftarrow \Pi\big(M - \eta\, G\big)" in textbook.estimator().update_rule
    assert estimate(textbook).fit_seconds > 5 * estimate(fast).fit_seconds
