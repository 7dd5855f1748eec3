"""The projection on the cone of PSD matrices."""

from collections.abc import Callable, Iterator

import numpy as np

from mlviz.programming.task import RANDOM, Case, Mistake, Task, numbers

STATEMENT = r"""
A step of learning can leave a matrix $A$ that gives no distance. The repair is the nearest
matrix that is PSD: symmetric, with no eigenvalue below 0. “Nearest” means the least sum of squared
differences between the entries. To find it, decompose the symmetric part of $A$, and set its
negative eigenvalues to 0:

$$
\frac{A + A^\top}{2} = \sum_a e_a\, q_a q_a^\top
\quad\longrightarrow\quad
\sum_a \max(e_a, 0)\, q_a q_a^\top
$$

Here $e_a$ are the eigenvalues, and $q_a$ are orthonormal eigenvectors. `np.linalg.eigh` gives both.

Write `project_psd(A)`.

- `A` has shape $(p, p)$. It need not be symmetric.

Return the nearest PSD matrix, with shape $(p, p)$.
"""


def project_psd(A: np.ndarray) -> np.ndarray:
    """The nearest PSD matrix to the square matrix A."""
    values, vectors = np.linalg.eigh((A + A.T) / 2)
    return (vectors * np.maximum(values, 0)) @ vectors.T


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for p in (2, 2, 2, 3, 3, 3, 4, 4, 5, 7):
        A = numbers(rng, p, p)
        yield Case(RANDOM, (np.triu(A) + np.triu(A, 1).T,))
        yield Case(RANDOM, (numbers(rng, p, p),))
    B, v = numbers(rng, 3, 3), numbers(rng, 5)
    yield Case("one negative entry", (np.array([[-2.0]]),))
    yield Case("one positive entry", (np.array([[1.5]]),))
    yield Case("A is zero", (np.zeros((2, 2)),))
    yield Case("A is PSD, with negative entries", (np.array([[2.0, -1], [-1, 2]]),))
    yield Case("positive entries, but not PSD", (np.array([[1.0, 2], [2, 1]]),))
    yield Case("no eigenvalue is positive", (-B @ B.T,))
    yield Case("large numbers", (1000 * B,))
    yield Case("small numbers", (B / 1000,), "Keep every positive eigenvalue, however small.")
    yield Case(
        "an eigenvalue is repeated",
        (np.eye(5) - np.outer(v, v),),
        "Use np.linalg.eigh. For a repeated eigenvalue, eig's vectors need not be orthogonal.",
    )


def _rebuilt(A: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    values, vectors = np.linalg.eigh((A + A.T) / 2)
    return (vectors * change(values)) @ vectors.T


def _from_rows(A: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh((A + A.T) / 2)
    return (vectors.T * np.maximum(values, 0)) @ vectors


ENTRIES = "This sets negative entries to 0. PSD is about the eigenvalues."
MISTAKES = (
    Mistake(ENTRIES, lambda A: np.maximum(A, 0)),
    Mistake(ENTRIES, lambda A: np.maximum(A + A.T, 0) / 2),
    Mistake(
        "A is not made symmetric first, and eigh reads only its lower triangle.",
        lambda A: project_psd(np.tril(A) + np.tril(A, -1).T),
    ),
    Mistake(
        "A factor is lost: the symmetric part is half of A + A.T.", lambda A: project_psd(2 * A)
    ),
    Mistake("The eigenvectors are transposed. eigh returns them as columns.", _from_rows),
    Mistake(
        "Negative eigenvalues change their sign here. They should become 0.",
        lambda A: _rebuilt(A, np.abs),
    ),
    Mistake(
        "A sign is wrong: this keeps the negative eigenvalues, and drops the positive ones.",
        lambda A: -project_psd(-A),
    ),
    Mistake(
        "This raises all eigenvalues. The result is PSD, but not the nearest PSD matrix.",
        lambda A: _rebuilt(A, lambda values: values - min(values[0], 0)),
    ),
    Mistake("The negative eigenvalues are still there.", lambda A: (A + A.T) / 2),
    Mistake("This is A, unchanged.", lambda A: A),
)

TASK = Task(
    "psd", "The PSD projection", "cone", STATEMENT.strip(), project_psd, ("projection",),
    lambda A: [A.shape], cases, MISTAKES,
)  # fmt: skip
