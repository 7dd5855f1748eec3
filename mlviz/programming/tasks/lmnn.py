"""The gradient of LMNN's objective in L."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from mlviz.programming.task import RANDOM, Case, Function, Mistake, Task, numbers, pick

KINK = 1e-9  # a term this near 0 is at its kink, but for rounding

STATEMENT = r"""
LMNN pulls each point $i$ towards its targets $j$. It pushes each point $l$ of another class
away, until $l$ is farther from $i$ than the target by a margin $m$. With $M = L^\top L$, the
squared distance is $d^2_{ij} = \lVert L (x_i - x_j) \rVert^2$, and the objective is

$$
f(L) = (1 - \mu) \sum_{(i,j)} d^2_{ij}
+ \mu \sum_{(i,j)} \; \sum_{l:\, y_l \ne y_i} \max(0,\; m + d^2_{ij} - d^2_{il})
$$

These are sums, not means, and $(i, j)$ runs over the rows of `pairs`. To differentiate $f$, use
that the gradient of $\lVert Lv \rVert^2$ in $L$ is $2 L v v^\top$.

Write `lmnn_gradient(L, X, y, pairs, mu, margin)`.

- `L` has shape $(r, p)$. It need not be square or symmetric.
- `X` has shape $(n, p)$, with a point in each row. `y` holds their $n$ classes, as whole numbers.
- `pairs` has shape $(t, 2)$. A row `i, j` says that $j$ is a target of $i$, but not the reverse. A
  point can have several targets, or none.
- `mu` is $\mu$, from 0 to 1, and `margin` is $m > 0$.

Return the gradient of $f$ in $L$, with the shape of `L`. A term with $m + d^2_{ij} - d^2_{il}$
exactly 0 may count or not: any subgradient passes.
"""


def lmnn_gradient(
    L: np.ndarray, X: np.ndarray, y: np.ndarray, pairs: np.ndarray, mu: float, margin: float
) -> np.ndarray:
    """The gradient of LMNN's objective in L, with the shape of L."""
    i, j = pairs.T
    to_target = X[i] - X[j]  # (t, p)
    to_others = X[i, None] - X  # (t, n, p)
    near = ((to_target @ L.T) ** 2).sum(axis=1)
    far = ((to_others @ L.T) ** 2).sum(axis=2)
    impostor = (y[i, None] != y) & (margin + near[:, None] - far > 0)  # (t, n)
    pulls = 1 - mu + mu * impostor.sum(axis=1)
    pushed = to_others[impostor]
    return 2 * L @ ((to_target.T * pulls) @ to_target - mu * pushed.T @ pushed)


def hinges(L: Any, X: Any, y: Any, pairs: Any, margin: float, power: int = 2) -> np.ndarray:
    """m + d²(i, j) − d²(i, l) for each pair and each l; −∞ where l is of i's class."""
    i, j = pairs.T
    table = np.linalg.norm((X[i, None] - X) @ L.T, axis=2) ** power
    near = table[np.arange(len(i)), j]
    return np.where(y[i, None] != y, margin + near[:, None] - table, -np.inf)


def _scatter(X: Any, pairs: Any, pull: float, near: Any, far: Any) -> np.ndarray:
    """The gradient in M, if each triplet's two distances have the weights `near` and `far`."""
    i, j = pairs.T
    V, U = X[i] - X[j], (X[i, None] - X).reshape(-1, X.shape[1])
    return (V.T * (pull + near.sum(axis=1))) @ V - (U.T * far.ravel()) @ U


def nearest_subgradient(
    given: np.ndarray, L: Any, X: Any, y: Any, pairs: Any, mu: float, margin: float
) -> np.ndarray:
    """A term at its kink may count by any share from 0 to 1. No case has two such terms."""
    values = hinges(L, X, y, pairs, margin)
    least, most = (
        2 * L @ _scatter(X, pairs, 1 - mu, w, w)
        for w in (mu * (values > KINK), mu * (values >= -KINK))
    )
    span = most - least
    share = np.vdot(given - least, span) / (np.vdot(span, span) or 1)
    return least + np.clip(share, 0, 1) * span


def _random(rng: np.random.Generator, n: int, p: int, r: int, unit: int = 1) -> tuple[Any, ...]:
    """With an impostor, and far enough from every kink that rounding decides nothing."""
    while True:
        y = rng.permutation(np.resize([4, 4, 1, 1, 7, 4], n))
        classmates = np.argwhere((y[:, None] == y) & ~np.eye(n, dtype=bool))
        pairs = rng.permutation(classmates)[: 1 if n == 3 else n + 1]
        L, X, margin = numbers(rng, r, p), numbers(rng, n, p), pick(rng, 0.5, 1.0, 2.0, 4.0)
        L, X = unit * L, unit * X
        values = hinges(L, X, y, pairs, margin)
        if (values > 0).any() and np.abs(values).min() > 1e-3 * unit**4:
            return L, X, y, pairs, pick(rng, 0.2, 0.3, 0.7, 0.9), margin


def cases(rng: np.random.Generator) -> Iterator[Case]:
    square = [(3, 2, 2), (3, 2, 2), (4, 2, 2), (6, 2, 2), (7, 3, 3), (10, 2, 2)]
    for n, p, r in 2 * [*square, (4, 2, 1), (5, 3, 2), (6, 2, 3), (9, 4, 2)]:
        yield Case(RANDOM, _random(rng, n, p, r))
    yield Case("large numbers", _random(rng, 6, 2, 2, unit=10))
    L, X, y, pairs, mu, margin = _random(rng, 5, 2, 2)
    yield Case("mu is 0, so nothing is pushed", (L, X, y, pairs, 0.0, margin))
    yield Case("mu is 1, so there is no pull term", (L, X, y, pairs, 1.0, margin))
    yield Case("there is one class", (L, X, np.zeros_like(y), pairs, mu, margin))
    yield Case("L is zero", (np.zeros((2, 2)), X, y, pairs, mu, margin))
    L, y, pairs = np.array([[1.0, 1], [0, 1]]), np.array([0, 0, 1]), np.array([[0, 1]])
    for name, target, other, margin in (  # from the origin, d² is 1 to (1, 0) and 5 to (1, 1)
        ("the other class is beyond the margin", (1, 0), (1, 1), 3.0),
        ("the other class is exactly on the margin", (1, 0), (1, 1), 4.0),
        ("the other class is beyond the target, but inside the margin", (1, 0), (1, 1), 4.5),
        ("a point equals its target", (0, 0), (1, 0), 2.0),
        ("a point of another class is in the same place", (1, 1), (0, 0), 1.0),
    ):
        yield Case(name, (L, np.array([(0.0, 0.0), target, other]), y, pairs, 0.25, margin))


def _wrong(
    *, pull: Any = None, near: int = 1, far: int = 1, active: Any = None, last: Any = None
) -> Function:
    """The gradient with one part replaced."""

    def gradient(L: Any, X: Any, y: Any, pairs: Any, mu: float, margin: float) -> np.ndarray:
        weights = mu * ((active or hinges)(L, X, y, pairs, margin) > KINK)
        G = _scatter(X, pairs, pull(mu) if pull else 1 - mu, near * weights, far * weights)
        return last(L, G) if last else 2 * L @ G

    return gradient


def _misread(change: Function) -> Function:
    return lambda L, X, y, pairs, mu, margin: lmnn_gradient(L, X, y, pairs, *change(mu, margin))


def _any_class(L: Any, X: Any, y: Any, pairs: Any, margin: float) -> np.ndarray:
    return hinges(L, X, np.arange(len(y)), pairs, margin)


TRANSPOSED = "L is transposed. Points in rows are mapped by X @ L.T, and the gradient is 2 L @ (…)."
MISTAKES = (
    Mistake("A factor is lost: the 2 in 2 L v vᵀ.", _wrong(last=lambda L, G: L @ G)),
    Mistake("This is the gradient in M. That in L is 2 L times it.", _wrong(last=lambda L, G: G)),
    Mistake(TRANSPOSED, lambda L, *rest: lmnn_gradient(L.T, *rest)),
    Mistake(TRANSPOSED, lambda L, *rest: lmnn_gradient(L.T, *rest).T),
    Mistake(TRANSPOSED, _wrong(active=lambda L, *rest: hinges(L.T, *rest))),
    Mistake(TRANSPOSED, _wrong(last=lambda L, G: 2 * L.T @ G)),
    Mistake(
        "L is on the wrong side of the product. The gradient is 2 L @ (…).",
        _wrong(last=lambda L, G: 2 * G @ L),
    ),
    Mistake(
        "The margin is missing. A point beyond the target but inside the margin is pushed too.",
        _misread(lambda mu, margin: (mu, 0.0)),
    ),
    Mistake("The margin is fixed at 1. Use the argument.", _misread(lambda mu, margin: (mu, 1.0))),
    Mistake("The margin has the wrong sign.", _misread(lambda mu, margin: (mu, -margin))),
    Mistake("mu is fixed at 0.5. Use the argument.", _misread(lambda mu, margin: (0.5, margin))),
    Mistake(
        "The weights are swapped: mu is for the push, and 1 − mu for the pull.",
        _misread(lambda mu, margin: (1 - mu, margin)),
    ),
    Mistake("A factor is lost: the pull term has the weight 1 − mu.", _wrong(pull=lambda mu: 1)),
    Mistake("The pull term is missing.", _wrong(pull=lambda mu: 0)),
    Mistake("The push term is missing.", _wrong(near=0, far=0)),
    Mistake("The push term has the wrong sign.", _wrong(near=-1, far=-1)),
    Mistake("A sign is wrong: the distance to an impostor is subtracted.", _wrong(far=-1)),
    Mistake("Each active triplet also pulls its target. That part is missing.", _wrong(near=0)),
    Mistake(
        "Every point of another class is pushed. A term counts only while it is above 0.",
        _wrong(active=lambda L, X, y, pairs, margin: y[pairs[:, 0], None] != y),
    ),
    Mistake("Classmates are pushed too. Only other classes should be.", _wrong(active=_any_class)),
    Mistake(
        "The margin is compared with plain distances. Use squared ones.",
        _wrong(active=partial(hinges, power=1)),
    ),
)

TASK = Task(
    "lmnn", "LMNN's gradient", "lmnn", STATEMENT.strip(), lmnn_gradient, ("gradient",),
    lambda L, *_: [L.shape], cases, MISTAKES, nearest_subgradient,
)  # fmt: skip
