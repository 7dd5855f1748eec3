"""The Mahalanobis distance."""

from collections.abc import Iterator

import numpy as np

from mlviz.programming.task import RANDOM, Case, Mistake, Task, numbers

STATEMENT = r"""
A matrix $L$ maps each point $x$ to $Lx$. The Mahalanobis distance under $M = L^\top L$ is the
ordinary distance after that map:

$$
d(x, z) = \sqrt{(x - z)^\top M (x - z)} = \lVert L (x - z) \rVert
$$

Write `mahalanobis(X, Z, L)`.

- `X` has shape $(n, p)$ and `Z` has shape $(m, p)$. Each row is a point.
- `L` has shape $(r, p)$. It need not be square, symmetric or invertible.

Return an array of shape $(n, m)$, whose entry $(i, j)$ is the distance from row $i$ of `X` to row
$j$ of `Z`. That is $d$ itself, and not $d^2$. Equal points are at distance 0.
"""


def mahalanobis(X: np.ndarray, Z: np.ndarray, L: np.ndarray) -> np.ndarray:
    """The distance from each row of X to each row of Z, with shape (n, m)."""
    differences = X[:, None, :] - Z[None, :, :]
    return np.linalg.norm(differences @ L.T, axis=2)


def cases(rng: np.random.Generator) -> Iterator[Case]:
    small = [(1, 1, 2, 2), (1, 2, 2, 2), (2, 2, 2, 2), (2, 3, 2, 2), (3, 2, 3, 3), (4, 4, 4, 4)]
    oblong = [(2, 1, 2, 1), (2, 3, 3, 2), (3, 2, 2, 3), (5, 7, 4, 2), (6, 3, 5, 6)]
    for n, m, p, r in 2 * (small + oblong):
        yield Case(RANDOM, (numbers(rng, n, p), numbers(rng, m, p), numbers(rng, r, p)))
    X, Z, L = numbers(rng, 3, 3), numbers(rng, 2, 3), numbers(rng, 3, 3)
    yield Case("one feature", (X[:, :1], numbers(rng, 5, 1), L[:1, :1]))
    yield Case("L is zero", (X, Z, np.zeros((3, 3))))
    yield Case("L has rank 1", (X, Z, np.outer(L[0], [1, -2, 1])), "M need not be invertible.")
    yield Case("large numbers", (1000 * X, 1000 * Z, L))
    yield Case("small numbers", (X / 100, Z / 100, L), "Add nothing under the root.")
    rounding = "Rounding can take a squared distance just below 0. Raise it to 0 before the root."
    for n in (2, 12):
        X = numbers(rng, n, 3)
        yield Case("X and Z hold the same points", (X, X[::-1], L), rounding)


def _form(X: np.ndarray, Z: np.ndarray, M: np.ndarray) -> np.ndarray:
    V = X[:, None, :] - Z[None, :, :]
    return np.sqrt(((V @ M) * V).sum(axis=2))


MISTAKES = (
    Mistake(
        "These are squared distances. Take the root.", lambda X, Z, L: mahalanobis(X, Z, L) ** 2
    ),
    Mistake(
        "L is transposed. M is L.T @ L, and points in rows are mapped by X @ L.T.",
        lambda X, Z, L: mahalanobis(X, Z, L.T),
    ),
    Mistake("L stands where M should. M is L.T @ L.", _form),
    Mistake(
        "M stands where L should, so the map is applied twice.",
        lambda X, Z, L: mahalanobis(X, Z, L.T @ L),
    ),
    Mistake(
        "M is inverted. It already plays the part of the inverse covariance.",
        lambda X, Z, L: _form(X, Z, np.linalg.inv(L.T @ L)),
    ),
    Mistake(
        "These are Euclidean distances: L is not used.",
        lambda X, Z, L: mahalanobis(X, Z, np.eye(X.shape[1])),
    ),
    Mistake(
        "A sign is wrong: this measures x + z, not x − z.", lambda X, Z, L: mahalanobis(X, -Z, L)
    ),
)

TASK = Task(
    "mahalanobis", "The Mahalanobis distance", "weights", STATEMENT.strip(), mahalanobis,
    ("distances",), lambda X, Z, L: [(len(X), len(Z))], cases, MISTAKES,
)  # fmt: skip
