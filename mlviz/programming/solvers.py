"""For each task, a small solver that is built around its function.

A solver yields its iterates. Their values are always measured by the right formula, whoever's
function made them, so two curves can be compared.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlviz.programming.task import Function
from mlviz.programming.tasks.info_nce import info_nce
from mlviz.words import number

STEPS = 30
MU, MARGIN = 0.3, 2.0  # not the usual 0.5 and 1, which would hide some mistakes


class Iterate(NamedTuple):
    value: float  # on the curve; NaN where it is not defined
    words: str
    matrix: np.ndarray  # M, or a table of distances or cosines
    mapped: np.ndarray  # the points in the learned space, or a table of their similarities
    outline: np.ndarray | None = None  # the places at distance 1, if `matrix` does not give them
    pairs: np.ndarray | None = None  # rows to join by a line
    reported: float | None = None  # what the function itself said the value was


@dataclass(frozen=True, eq=False)
class Demo:
    X: np.ndarray
    y: np.ndarray
    solver: Callable[[np.ndarray, np.ndarray, Function], Iterator[Iterate]]
    curve: str  # what the value is
    how: str  # what the function is used for


def streaks() -> tuple[np.ndarray, np.ndarray]:
    """Two long, slanted classes, side by side."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 10)
    along = np.tile(np.linspace(-2.2, 2.0, 10), 2) + 0.23 * y + rng.normal(0, 0.05, 20)
    across = 0.4 * (y - 0.5) + rng.normal(0, 0.05, 20)
    return np.column_stack([along, across]) @ _turn(np.pi / 6), y


def documents() -> tuple[np.ndarray, np.ndarray]:
    """Which of 8 words each has. Each topic has three words, and the last two are anyone's."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 6)
    X = np.zeros((12, 8))
    X[np.arange(12), 3 * y + np.arange(12) % 3] = 1
    X[:, 6:] = rng.random((12, 2)) < 0.5
    return X + (rng.random(X.shape) < 0.08) * (X == 0), y


def fan() -> tuple[np.ndarray, np.ndarray]:
    """Three classes in nearly the same direction, so all cosines start near 1."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [4, 5, 6])
    angles = 0.6 + 0.3 * (y - 1) + rng.normal(0, 0.045, 15)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(1, 2.4, (15, 1)), y


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _squared_table(X: np.ndarray, M: np.ndarray) -> np.ndarray:
    V = X[:, None] - X
    return ((V @ M) * V).sum(axis=2)


def _mapped(X: np.ndarray, M: np.ndarray) -> np.ndarray:
    """By the symmetric root, which does not jump between steps. It drops negative eigenvalues."""
    values, vectors = np.linalg.eigh((M + M.T) / 2)
    return X @ (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T


def targets(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each point with its nearest classmate."""
    classmate = (y[:, None] == y) & ~np.eye(len(y), dtype=bool)
    table = np.where(classmate, _squared_table(X, np.eye(X.shape[1])), np.inf)
    return np.column_stack([np.arange(len(y)), table.argmin(axis=1)])


def large_margin(M: np.ndarray, X: Any, y: Any, pairs: Any) -> tuple[float, np.ndarray]:
    """LMNN's objective, and its gradient in M."""
    table, (i, j) = _squared_table(X, M), pairs.T
    hinges = np.maximum(MARGIN + table[i, j, None] - table[i], 0) * (y[i, None] != y)
    weights = -MU * (hinges > 0)  # of each squared distance from i
    weights[np.arange(len(i)), j] = 1 - MU - weights.sum(axis=1)
    V = X[i, None] - X
    value = (1 - MU) * table[i, j].sum() + MU * hinges.sum()
    return float(value), np.einsum("tl,tla,tlb->ab", weights, V, V)


def sweep_metrics(X: np.ndarray, y: np.ndarray, mahalanobis: Function) -> Iterator[Iterate]:
    """A distance learns nothing, so L is moved by hand: one axis shrinks, and then both turn."""
    angles = np.linspace(0, 2 * np.pi, 49)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    for step in range(STEPS + 1):
        weight, degrees = 1 - 0.06 * min(step, 10), 6 * max(step - 10, 0)
        L = np.diag([1, weight]) @ _turn(np.radians(degrees))
        table = mahalanobis(X, X, L)
        lengths = mahalanobis(directions, np.zeros((1, 2)), L)
        nearest = np.where(np.eye(len(X), dtype=bool), np.inf, table).argmin(axis=1)
        wrong = int((y[nearest] != y).sum())
        words = (
            f"L has the weights 1 and {number(weight)}, turned by {degrees}°. The nearest "
            f"neighbour is of another class for {wrong} of {len(X)} points."
        )
        pairs = np.column_stack([np.arange(len(X)), nearest])
        yield Iterate(wrong, words, table, X @ L.T, directions / np.maximum(lengths, 1e-3), pairs)


def project_steps(X: np.ndarray, y: np.ndarray, project_psd: Function) -> Iterator[Iterate]:
    """Far targets pull the streaks' length to 0, so that steps keep overshooting the cone."""
    rows = np.arange(len(y))
    pairs = np.column_stack([rows, 10 * y + (rows + 5) % 10])
    M, words = np.eye(2), "M starts as the identity."
    for step in range(STEPS + 1):
        value, gradient = large_margin(M, X, y, pairs)
        # Outside the cone the formula can go lower, but only by negative squared distances.
        yield Iterate(
            value if _lowest(M) > -1e-5 * np.abs(M).max() - 1e-9 else np.nan,
            words,
            M,
            _mapped(X, M),
        )
        if step < STEPS:
            A = M - 0.05 * gradient
            M = project_psd(A)
            before, after = (number(round(_lowest(B), 4) + 0.0, 2) for B in (A, M))
            words = f"The step left a lowest eigenvalue of {before}. Projected, it is {after}."


def _length(gradient: np.ndarray) -> str:
    return number(float(np.linalg.norm(gradient)), 3)


def _lowest(M: np.ndarray) -> float:
    return float(np.linalg.eigvalsh((M + M.T) / 2)[0])


def descend(X: np.ndarray, y: np.ndarray, lmnn_gradient: Function) -> Iterator[Iterate]:
    # Not the identity: a symmetric L would hide a transposed one.
    L, pairs, words = _turn(1.0), targets(X, y), "L starts as a rotation, so M is the identity."
    for step in range(STEPS + 1):
        yield Iterate(large_margin(L.T @ L, X, y, pairs)[0], words, L.T @ L, X @ L.T)
        if step < STEPS:
            gradient = lmnn_gradient(L, X, y, pairs, MU, MARGIN)
            L = L - 0.01 * gradient
            words = f"L moved against a gradient of length {_length(gradient)}."


def project_pairs(X: np.ndarray, y: np.ndarray, itml_update: Function) -> Iterator[Iterate]:
    pairs = np.array([[2, 4], [4, 14], [11, 16], [7, 16], [0, 8], [2, 12], [17, 19], [9, 19]])
    V, signs = X[pairs[:, 0]] - X[pairs[:, 1]], np.where(np.equal(*y[pairs].T), 1, -1)
    bounds, gamma = np.where(signs > 0, 0.5, 2.0), 3.0
    M, slacks, duals = np.eye(2), bounds.copy(), np.zeros(len(pairs))

    def objective(M: np.ndarray) -> float:
        if _lowest(M) <= 0:
            return np.nan
        t = ((V @ M) * V).sum(axis=1) / bounds
        t = np.where(signs > 0, np.maximum(t, 1), np.minimum(t, 1))
        return float(np.trace(M) - np.linalg.slogdet(M)[1] - 2 + gamma * (t - np.log(t) - 1).sum())

    yield Iterate(objective(M), "M starts as the identity.", M, X)
    for c in np.tile(np.arange(len(pairs)), 4):
        before = V[c] @ M @ V[c]
        state = float(slacks[c]), float(duals[c])
        M, slacks[c], duals[c] = itml_update(M, V[c], int(signs[c]), *state, gamma)
        words = (
            f"A {'similar' if signs[c] > 0 else 'dissimilar'} pair's d² went from "
            f"{number(before, 3)} to {number(V[c] @ M @ V[c], 3)}. Its slack is now "
            f"{number(slacks[c], 3)}."
        )
        yield Iterate(objective(M), words, M, _mapped(X, M), pairs=pairs[[c]])


def mix_atoms(X: np.ndarray, y: np.ndarray, frank_wolfe_step: Function) -> Iterator[Iterate]:
    same = y[:, None] == y
    i, j, k = np.nonzero((same & ~np.eye(len(y), dtype=bool))[:, :, None] & ~same[:, None, :])
    U, scale, M = X[j] - X[k], 3.0, np.zeros((X.shape[1], X.shape[1]))
    M[-2:, -2:] = scale
    for step in range(STEPS + 1):
        short = 1 - ((X[i] @ M) * U).sum(axis=1)  # by how much each triplet misses its margin
        slopes = np.clip(short, 0, 1)
        words = (
            f"M has {np.count_nonzero(M)} nonzero entries, and its trace is "
            f"{number(np.trace(M), 3)}. That of any mixture of atoms is {number(2 * scale)}."
        )
        yield Iterate(float(np.mean(slopes * (short - slopes / 2))), words, M, X @ M @ X.T)
        if step < STEPS:
            M = frank_wolfe_step(M, -(X[i].T * slopes) @ U / len(i), scale, step)


def contrast(X: np.ndarray, y: np.ndarray, loss_and_gradient: Function) -> Iterator[Iterate]:
    W, temperature = np.eye(2), 0.25
    for _ in range(STEPS + 1):
        lengths = np.linalg.norm(X @ W.T, axis=1, keepdims=True)
        Z = X @ W.T / lengths
        reported, gradient = loss_and_gradient(Z, y, temperature)
        words = f"The gradient in Z has the length {_length(gradient)}."
        yield Iterate(info_nce(Z, y, temperature)[0], words, Z @ Z.T, Z, reported=float(reported))
        along_sphere = gradient - (gradient * Z).sum(axis=1, keepdims=True) * Z
        W = W - 0.06 * (along_sphere / lengths).T @ X


DEMOS = {
    "mahalanobis": Demo(
        *streaks(),
        sweep_metrics,
        "Wrong neighbours",
        "L is set by hand, and the function measures.",
    ),
    "psd": Demo(
        *streaks(), project_steps, "LMNN's objective", "Gradient steps in M, each one projected."
    ),
    "lmnn": Demo(*streaks(), descend, "LMNN's objective", "Gradient steps in L, at a fixed rate."),
    "itml": Demo(*streaks(), project_pairs, "ITML's objective", "Four sweeps over eight pairs."),
    "frank-wolfe": Demo(
        *documents(), mix_atoms, "Loss", "The smoothed hinge of triplets, by Frank-Wolfe."
    ),
    "infonce": Demo(*fan(), contrast, "InfoNCE loss", "Gradient steps in W, where z = Wx / ‖Wx‖."),
}
