"""The positive part of a small symmetric matrix, by the symmetric QR algorithm.

LAPACK does the same, but is built for large matrices. On one of 8 to 64 rows, which LMNN projects
at every step, it takes two to three times as long.
"""

import math

import numpy as np

from mlviz.arrays import Floats
from mlviz.jit import COMPILED, kernel, kernel_for
from mlviz.optim.projections import psd_factor

if COMPILED:
    from mlviz.metrics.simd import full, load, store, total

LANES = 8  # numbers that the kernels take at a time
MAX_ROWS = 64
ROUNDOFF = 1e-16  # beside the largest entry
MAX_SWEEPS = 60  # for one eigenvalue, which usually takes two


def positive_part(V: Floats) -> tuple[Floats, Floats]:
    """The symmetric V with its negative eigenvalues set to zero, and an L of which that is LᵀL.

    L's rows are eigenvectors, in any order, and their squared lengths are the eigenvalues.
    """
    small = LANES <= len(V) <= MAX_ROWS
    part, L = np.empty(V.shape), np.empty(V.shape)
    return part, L[: (_positive_part if small else _plain_positive_part)(V, part, L)]


def largest_eigenvalue(V: Floats) -> float:
    if LANES <= len(V) <= MAX_ROWS:
        return _largest_eigenvalue(V)
    return _plain_largest_eigenvalue(V)


def _plain_largest_eigenvalue(V: Floats) -> float:
    return float(np.linalg.eigvalsh(V)[-1])


@kernel_for(_plain_largest_eigenvalue)
def _largest_eigenvalue(V: Floats) -> float:
    return _decompose(V, np.empty((len(V), 0))).max()


def _plain_positive_part(V: Floats, part: Floats, L: Floats) -> int:
    factor = psd_factor(V)
    part[:], L[: len(factor)] = factor.T @ factor, factor
    return len(factor)


@kernel_for(_plain_positive_part)
def _positive_part(V: Floats, part: Floats, L: Floats) -> int:
    """Gives the rank."""
    n = len(V)
    A, Q = np.zeros((n, n + -n % LANES)), np.zeros((n, n + -n % LANES))
    for i in range(n):
        Q[i, i] = 1
    values, rank = _decompose(V, Q), 0
    for i in range(n):
        if values[i] <= 0:  # a NaN stays, and so is noticed
            continue
        root = math.sqrt(values[i])
        for j in range(n):
            L[rank, j] = Q[i, j] = root * Q[i, j]
        for a in range(0, A.shape[1], LANES):
            for j in range(n):
                store(A, j, a, load(A, j, a, LANES) + full(Q[i, j], LANES) * load(Q, i, a, LANES))
        rank += 1
    for i in range(n):
        for j in range(n):
            part[i, j] = A[i, j]
    return rank


@kernel
def _decompose(V: Floats, Q: Floats) -> Floats:
    """The eigenvalues. Each change of basis also acts on Q, and turns I into the eigenvectors."""
    n, scale = len(V), 1e-300
    for i in range(n):
        for j in range(i + 1):
            scale = max(scale, abs(V[i, j]))
    A = np.zeros((n, n + -n % LANES))
    for i in range(n):
        for j in range(i + 1):
            A[i, j] = A[j, i] = V[i, j] / scale  # so that no square overflows
    values, beside = _tridiagonalise(A, Q)
    _diagonalise(values, beside, Q)
    for i in range(n):
        values[i] *= scale
    return values


@kernel
def _tridiagonalise(A: Floats, Q: Floats) -> tuple[Floats, Floats]:
    """Reflections I − vvᵀ clear one column after another. Gives the diagonal and what is beside."""
    n, width = A.shape
    diagonal, beside = np.empty(n), np.zeros(n)
    v, Av = np.zeros((1, width)), np.zeros((1, width))
    for k in range(n):
        diagonal[k], squared = A[k, k], 0.0
        for i in range(k + 1, n):
            squared += A[k, i] ** 2
        if squared < ROUNDOFF**2:
            continue
        beside[k] = -math.copysign(math.sqrt(squared), A[k, k + 1])
        A[k, k + 1] -= beside[k]
        unit = 1 / math.sqrt(-beside[k] * A[k, k + 1])  # makes |v|² = 2
        for i in range(n):
            v[0, i] = unit * A[k, i] if i > k else 0

        first, products = (k + 1) // LANES * LANES, full(0.0, LANES)
        for a in range(first, width, LANES):
            part = full(0.0, LANES)
            for i in range(k + 1, n):
                part += full(v[0, i], LANES) * load(A, i, a, LANES)
            store(Av, 0, a, part)
            products += part * load(v, 0, a, LANES)
        half = total(products) / 2
        for a in range(first, width, LANES):  # A ← A − vwᵀ − wvᵀ, with w = Av − (vᵀAv / 2)·v
            vs = load(v, 0, a, LANES)
            ws = load(Av, 0, a, LANES) - full(half, LANES) * vs
            for i in range(k + 1, n):
                change = full(v[0, i], LANES) * ws + full(Av[0, i] - half * v[0, i], LANES) * vs
                store(A, i, a, load(A, i, a, LANES) - change)
        for a in range(0, Q.shape[1], LANES):  # Q ← Q − v(vᵀQ)
            part = full(0.0, LANES)
            for i in range(k + 1, n):
                part += full(v[0, i], LANES) * load(Q, i, a, LANES)
            for i in range(k + 1, n):
                store(Q, i, a, load(Q, i, a, LANES) - full(v[0, i], LANES) * part)
    return diagonal, beside


@kernel
def _diagonalise(diagonal: Floats, beside: Floats, Q: Floats) -> None:
    """Sweeps of plane rotations, with Wilkinson's shift, split off one eigenvalue after another."""
    for last in range(len(diagonal) - 1, 0, -1):
        for _ in range(MAX_SWEEPS):
            first = last
            while first > 0 and abs(beside[first - 1]) > ROUNDOFF:
                first -= 1
            if first == last:
                break
            half, squared = (diagonal[last - 1] - diagonal[last]) / 2, beside[last - 1] ** 2
            root = math.copysign(math.sqrt(half**2 + squared), half)
            x, bulge = diagonal[first] - diagonal[last] + squared / (half + root), beside[first]
            for k in range(first, last):  # each rotation moves the bulge one row down
                length = math.sqrt(x**2 + bulge**2)
                cos, sin = (x / length, bulge / length) if length > 1e-150 else (1.0, 0.0)
                if k > first:
                    beside[k - 1] = cos * x + sin * bulge
                mixed = sin * (diagonal[k + 1] - diagonal[k]) + 2 * cos * beside[k]
                diagonal[k] += sin * mixed
                diagonal[k + 1] -= sin * mixed
                x = beside[k] = cos * mixed - beside[k]
                if k + 1 < last:
                    bulge, beside[k + 1] = sin * beside[k + 1], cos * beside[k + 1]
                cosines, sines = full(cos, LANES), full(sin, LANES)
                for a in range(0, Q.shape[1], LANES):
                    upper, lower = load(Q, k, a, LANES), load(Q, k + 1, a, LANES)
                    store(Q, k, a, cosines * upper + sines * lower)
                    store(Q, k + 1, a, cosines * lower - sines * upper)
