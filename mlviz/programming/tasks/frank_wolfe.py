"""One Frank-Wolfe step over HDSL's atoms."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlviz.programming.task import RANDOM, Case, Function, Mistake, Task, numbers, pick

STATEMENT = r"""
Frank-Wolfe builds $M$ as a mixture of *atoms*. An atom joins two different features $a < b$ with
a sign $\sigma$, which is $+1$ or $-1$:

$$
B = \lambda\, (e_a + \sigma e_b)(e_a + \sigma e_b)^\top
$$

Here $e_a$ is 1 at place $a$ and 0 elsewhere. So $B$ holds $\lambda$ at $(a, a)$ and $(b, b)$,
$\sigma \lambda$ at $(a, b)$ and $(b, a)$, and 0 everywhere else. Let $G$ be the gradient of the
loss at $M$. Step number $k$ finds the atom with the **lowest** score $\sum_{c,d} B_{cd}\, G_{cd}$,
even if that is above 0, and mixes it in:

$$
M \leftarrow (1 - \gamma)\, M + \gamma\, B, \qquad \gamma = \frac{2}{k + 2}
$$

This $\gamma$ is the textbook's rule. The lesson's solver searches for the best $\gamma$ instead.

Write `frank_wolfe_step(M, G, scale, k)`.

- `M` and `G` have shape $(p, p)$, with $p \ge 2$. `G` need not be symmetric.
- `scale` is $\lambda > 0$, and `k` counts the steps from 0.

Return the new $M$, with shape $(p, p)$. If several atoms tie for the lowest score, any passes.
"""


def frank_wolfe_step(M: np.ndarray, G: np.ndarray, scale: float, k: int) -> np.ndarray:
    """The new M, after mixing in the best atom."""
    first, second = np.triu_indices(len(G), 1)
    cross = G[first, second] + G[second, first]
    best = np.argmin(G[first, first] + G[second, second] - np.abs(cross))
    u = np.zeros(len(G))
    u[first[best]], u[second[best]] = 1, -1 if cross[best] > 0 else 1
    gamma = 2 / (k + 2)
    return (1 - gamma) * M + gamma * scale * np.outer(u, u)


def _atoms(p: int) -> np.ndarray:
    """All of them, for λ = 1: first those with σ = +1, and then those with σ = −1."""
    a, b = np.eye(p)[np.array(np.triu_indices(p, 1))]
    U = np.vstack([a + b, a - b])
    return U[:, :, None] * U[:, None, :]


def nearest_best_step(given: np.ndarray, M: Any, G: Any, scale: float, k: int) -> np.ndarray:
    atoms, gamma = _atoms(len(G)), 2 / (k + 2)
    scores = (atoms * G).sum(axis=(1, 2))
    best = atoms[scores <= scores.min() + 1e-6 * np.abs(G).max()]
    steps = (1 - gamma) * M + gamma * scale * best
    return steps[np.abs(steps - given).sum(axis=(1, 2)).argmin()]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for p in 2 * (2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7):
        scale, G = pick(rng, 0.5, 2.0, 3.0, 10.0), rng.normal(size=(p, p)).round(2)
        M = scale * rng.permutation(_atoms(p))[: p - 1].mean(axis=0)
        yield Case(RANDOM, (M, G, scale, pick(rng, 1, 3, 6, 8, 18)))
    M, G = 2 * _atoms(3)[0], numbers(rng, 3, 3)
    yield Case("the first step, where γ is 1", (M, G, 2.0, 0))
    yield Case("G is zero, so all atoms tie", (M, np.zeros((3, 3)), 2.0, 3), "σ is never 0.")
    yield Case(
        "G is diagonal, so the signs tie", (M, np.diag([1.0, -2, -1]), 2.0, 3), "σ is never 0."
    )
    above = "Take the best atom even if its score is above 0."
    yield Case("every score is above 0", (M, G + 10 * np.eye(3), 2.0, 3), above)
    apart = "An atom joins two different features."
    yield Case("one feature stands out", (M, G - np.diag([0, 20, 0]), 2.0, 3), apart)
    lopsided = np.array([[0, 1, 2], [-4, 0, 0], [-2, 0, 0.0]])
    yield Case("G is far from symmetric", (M, lopsided, 2.0, 3))


def _scored_by(change: Function) -> Function:
    return lambda M, G, scale, k: frank_wolfe_step(M, change(G), scale, k)


def _mixed_by(mix: Function) -> Function:
    """`mix` takes M, the best atom and γ."""
    return lambda M, G, scale, k: mix(M, frank_wolfe_step(M, G, scale, 0), 2 / (k + 2))


def _among(offered: Function) -> Function:
    """`offered` gives the atoms for p features."""

    def step(M: Any, G: Any, scale: float, k: int) -> np.ndarray:
        atoms, gamma = offered(len(G)), 2 / (k + 2)
        return (1 - gamma) * M + gamma * scale * atoms[(atoms * G).sum(axis=(1, 2)).argmin()]

    return step


def _with_equal_features(p: int) -> np.ndarray:
    e = np.eye(p)
    return np.vstack([_atoms(p), 4 * e[:, :, None] * e[:, None, :], 0 * e[None]])


ONE_SIDE = "G is taken to be symmetric. An atom's score has both G[a, b] and G[b, a]."
MISTAKES = (
    Mistake(
        "A sign is wrong: this takes the atom with the highest score.", _scored_by(np.negative)
    ),
    Mistake(
        "σ has the wrong sign. It should make σ (G[a, b] + G[b, a]) negative.",
        _scored_by(lambda G: 2 * np.diag(np.diag(G)) - G),
    ),
    Mistake(ONE_SIDE, _scored_by(lambda G: np.triu(G) + np.triu(G, 1).T)),
    Mistake(ONE_SIDE, _scored_by(lambda G: np.tril(G) + np.tril(G, -1).T)),
    Mistake(ONE_SIDE, _scored_by(np.triu)),
    Mistake(
        "The score leaves out the diagonal entries G[a, a] and G[b, b].",
        _scored_by(lambda G: G - np.diag(np.diag(G))),
    ),
    Mistake("Only σ = +1 is tried.", _among(lambda p: np.split(_atoms(p), 2)[0])),
    Mistake(
        "a = b is tried too. An atom joins two different features.", _among(_with_equal_features)
    ),
    Mistake(
        "A factor is lost: the atom is multiplied by the scale λ.",
        lambda M, G, scale, k: frank_wolfe_step(M, G, 1.0, k),
    ),
    Mistake("A factor is lost: M is multiplied by 1 − γ.", _mixed_by(lambda M, B, g: M + g * B)),
    Mistake("γ and 1 − γ are swapped.", _mixed_by(lambda M, B, g: g * M + (1 - g) * B)),
    Mistake("This is the atom alone. Mix it with M.", _mixed_by(lambda M, B, g: B)),
    Mistake(
        "γ is not 2 / (k + 2): k is off by one.",
        lambda M, G, scale, k: frank_wolfe_step(M, G, scale, k + 1),
    ),
    Mistake(
        "γ is not 2 / (k + 2): k is off by one.",
        lambda M, G, scale, k: frank_wolfe_step(M, G, scale, k - 1),
    ),
)

TASK = Task(
    "frank-wolfe", "One Frank-Wolfe step", "frank-wolfe", STATEMENT.strip(), frank_wolfe_step,
    ("M",), lambda M, *_: [M.shape], cases, MISTAKES, nearest_best_step,
)  # fmt: skip
