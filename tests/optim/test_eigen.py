"""The eigenvalue kernel against matrices whose eigenvalues are chosen, and against LAPACK."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.optim.eigen import largest_eigenvalue, positive_part

SPECTRA = {
    "random": lambda rng, n: rng.normal(size=n),
    "repeated": lambda rng, n: rng.integers(-1, 2, n).astype(float),
    "graded": lambda rng, n: rng.choice([-1, 1], n) * 10.0 ** -rng.uniform(0, 30, n),
    "clustered": lambda rng, n: 1 + 1e-15 * rng.normal(size=n),
    "negative": lambda rng, n: -1 - rng.random(n),
    "rank one": lambda rng, n: np.eye(n)[0],
    "zero": lambda rng, n: np.zeros(n),
}


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.integers(0, 10**6),
    st.integers(1, 70),
    st.sampled_from(list(SPECTRA)),
    st.sampled_from([1.0, 1e-200, 1e200]),
    st.booleans(),
)
def test_the_positive_part_keeps_the_positive_eigenvalues(seed, n, kind, unit, turned):
    rng = np.random.default_rng(seed)
    Q = np.linalg.qr(rng.normal(size=(n, n)))[0] if turned else np.eye(n)
    values = SPECTRA[kind](rng, n)
    V, error = (Q * values) @ Q.T * unit, 1e-13 * unit * abs(values).max()
    part, L = positive_part(V)
    assert abs(part - (Q * values.clip(0)) @ Q.T * unit).max() <= error
    assert abs(part - L.T @ L).max() <= error
    assert abs(largest_eigenvalue(V) - values.max() * unit) <= error


@pytest.mark.parametrize("diagonal", [np.zeros(21), abs(np.arange(21.0) - 10)])
def test_matrices_that_stall_a_poor_shift(diagonal):
    V = np.diag(diagonal) + np.eye(21, k=1) + np.eye(21, k=-1)
    values, vectors = np.linalg.eigh(V)
    expected = (vectors * values.clip(0)) @ vectors.T
    np.testing.assert_allclose(positive_part(V)[0], expected, atol=1e-12)


@pytest.mark.parametrize("entry", [np.nan, np.inf])
def test_a_broken_matrix_does_not_become_a_finite_one(entry):
    V = np.eye(10)
    V[3, 5] = V[5, 3] = entry
    assert not np.isfinite(positive_part(V)[0]).all()
