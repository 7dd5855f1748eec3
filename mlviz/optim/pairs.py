"""Sums over pairs of points, without forming their difference vectors."""

import numpy as np

from mlviz.arrays import Floats, Ints, sum_by
from mlviz.jit import kernel_for


def _plain_pair_products(A: Floats, B: Floats, pairs: Ints, out: Floats) -> None:
    i, j = pairs.T
    out[:] = np.einsum("ta,ta->t", A[i] - A[j], B[i] - B[j])


@kernel_for(_plain_pair_products)
def _pair_products(A: Floats, B: Floats, pairs: Ints, out: Floats) -> None:
    for t in range(len(pairs)):
        i, j, total = pairs[t, 0], pairs[t, 1], 0.0
        for a in range(A.shape[1]):
            total += (A[i, a] - A[j, a]) * (B[i, a] - B[j, a])
        out[t] = total


def _plain_add_pair_gradients(
    X: Floats, pairs: Ints, weights: Floats, row_gradients: Floats
) -> None:
    i, j = pairs[weights != 0].T
    forces = weights[weights != 0, None] * (X[i] - X[j])
    row_gradients += sum_by(i, forces, len(X)) - sum_by(j, forces, len(X))


@kernel_for(_plain_add_pair_gradients)
def _add_pair_gradients(X: Floats, pairs: Ints, weights: Floats, row_gradients: Floats) -> None:
    for t in range(len(pairs)):
        i, j, weight = pairs[t, 0], pairs[t, 1], weights[t]
        if weight == 0:
            continue
        for a in range(X.shape[1]):
            row_gradients[i, a] += weight * (X[i, a] - X[j, a])
        for a in range(X.shape[1]):
            row_gradients[j, a] -= weight * (X[i, a] - X[j, a])


def quadratic_forms(X: Floats, M: Floats, pairs: Ints) -> Floats:
    """(x_i − x_j)ᵀM(x_i − x_j) for each pair."""
    out = np.empty(len(pairs))
    _pair_products(X, X @ M, np.ascontiguousarray(pairs), out)
    return out


def squared_distances(X: Floats, M: Floats, pairs: Ints) -> Floats:
    """d²(i, j) for each pair under a PSD matrix M: never below 0, even by rounding."""
    return np.maximum(quadratic_forms(X, M, pairs), 0)


def laplacian_product(X: Floats, pairs: Ints, weights: Floats) -> Floats:
    """ΛX for the pairs' graph Laplacian Λ: half the gradient in X of Σ weight·‖x_i − x_j‖²."""
    row_gradients = np.zeros(X.shape)
    _add_pair_gradients(X, np.ascontiguousarray(pairs), weights, row_gradients)
    return row_gradients


def scatter(X: Floats, pairs: Ints, weights: Floats) -> Floats:
    """Σ weight·(x_i − x_j)(x_i − x_j)ᵀ."""
    C = X.T @ laplacian_product(X, pairs, weights)
    return (C + C.T) / 2
