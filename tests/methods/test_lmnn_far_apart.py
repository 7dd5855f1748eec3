"""Classes that lie far apart, against an optimum from SciPy's linear programs."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.optimize import linprog

from mlviz import LMNN, Stop
from mlviz.methods.lmnn import exact
from tests.optima.make_optima import target_triplets


def far_apart(seed, gap, p, n_classes=3, n=60):
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    return rng.normal(size=(n, p)) + gap * rng.normal(size=(n_classes, p))[y], y


def optimum(X, S, R, mu=0.5):
    """Cutting planes: add the violated triplets, and cᵀMc ≥ 0 for each negative eigenvector c."""

    def squares(V):
        return (V[:, :, None] * V[:, None]).reshape(len(V), -1)

    S, R, p = np.array(S), np.array(R), X.shape[1]
    pull = (1 - mu) * squares(X[S[:, 0]] - X[S[:, 1]]).sum(axis=0)
    near, far = (squares(X[R[:, 0]] - X[R[:, column]]) for column in (1, 2))
    unit = far[:, :: p + 1].sum(axis=1).min()  # the variable is M times this, so about 1
    A, axes = (far - near) / unit, np.eye(p)
    cuts = [*axes, *(u + sign * v for u, v in combinations(axes, 2) for sign in (1, -1))]
    used = np.argsort(A @ axes.ravel())[:30]
    for _ in range(300):
        m, C = len(used), squares(np.array(cuts))
        result = linprog(
            np.r_[pull, np.full(m, mu * unit)],
            A_ub=-np.block([[A[used], np.eye(m)], [C, np.zeros((len(C), m))]]),
            b_ub=np.r_[-np.ones(m), np.zeros(len(C))],
            bounds=[(None, None)] * p**2 + [(0, None)] * m,
        )
        M = result.x[: p**2].reshape(p, p)
        values, vectors = np.linalg.eigh((M + M.T) / 2)
        shortfalls = 1 - A @ M.ravel()
        shortfalls[used] = 0
        new = np.argsort(-shortfalls)[: min(30, (shortfalls > 1e-7).sum())]
        if not len(new) and values[0] > -1e-6 * values[-1]:
            return result.fun / unit
        used, cuts = np.r_[used, new], [*cuts, *vectors.T[values < 0]]
    raise AssertionError("The cutting planes did not converge.")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("gap", "p", "n_classes"), [(100, 3, 3), (300, 2, 3), (1000, 3, 4)])
def test_the_result_is_near_the_optimum(seed, gap, p, n_classes):
    X, y = far_apart(seed, gap, p, n_classes)
    best = optimum(X, *target_triplets(X, y, 3))
    *_, last = LMNN().steps(X, y)
    assert last.stop in (Stop.CONVERGED, Stop.SETTLED)
    assert last.bound <= best * (1 + 1e-5) and last.objective >= best * (1 - 1e-5)
    assert last.objective <= best * (1 + (1.1e-4 if last.stop is Stop.CONVERGED else 0.01))


@pytest.mark.parametrize(
    ("settings", "impostors"), [({}, None), ({"mu": 0.9}, None), ({"impostors": "nearest"}, 5)]
)
def test_the_exact_step_ends_a_run_that_is_stuck(settings, impostors):
    X, y = far_apart(303, 300, 3, 4)
    learner = LMNN(**settings)
    *_, before, last = learner.steps(X, y)
    best = optimum(X, *target_triplets(X, y, 3, impostors), learner.mu)
    assert before.objective > 1.03 * best
    assert last.stop is Stop.CONVERGED and last.objective == pytest.approx(best, rel=1e-4)
    assert "Newton's method" in learner.explain(last, before, [])


def test_a_tolerance_that_is_not_proven_is_not_called_convergence():
    *_, last = LMNN(tol=1e-12).steps(*far_apart(303, 300, 3, 4))
    assert last.stop is Stop.SETTLED and 0 <= last.gap <= exact.FINEST_TOL * last.objective


def test_many_classes_and_further_rounds():
    steps = list(LMNN(n_rounds=2).steps(*far_apart(0, 1000, 6, 10, 300)))
    ends = [step for step, after in pairwise(steps) if after.problem is not step.problem]
    assert len(ends) == 1
    assert all(step.gap <= 0.01 * step.objective for step in (*ends, steps[-1]))


def test_with_too_many_triplets_the_gradient_steps_go_on(monkeypatch):
    monkeypatch.setattr(exact, "MAX_TRIPLETS", 1)
    *_, last = LMNN(max_iter=1100).steps(*far_apart(303, 300, 3, 4))
    assert last.stop is Stop.LIMIT and "exact" not in last.facts
