"""ITML's projection on one pair."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlviz.programming.task import RANDOM, Case, Function, Mistake, Task, numbers, pick

STATEMENT = r"""
ITML looks at one pair at a time, with the difference $v = x - x'$ and the squared distance
$d^2 = v^\top M v$. A similar pair has the sign $\delta = +1$, and should have $d^2 \le \xi$. A
dissimilar pair has $\delta = -1$, and should have $d^2 \ge \xi$. The bound $\xi$, or *slack*, gives
way at the price $\gamma$. The pair's *dual* $\lambda$ records how hard it has pushed so far, which
is the most that it may take back.

$$
\alpha = \min\left(\lambda,\; \delta\, \frac{\gamma}{\gamma + 1}
\left(\frac{1}{d^2} - \frac{1}{\xi}\right)\right),
\qquad \beta = \frac{\delta \alpha}{1 - \delta \alpha d^2}
$$

$$
M \leftarrow M + \beta\, (Mv)(Mv)^\top,
\qquad \xi \leftarrow \frac{\gamma \xi}{\gamma + \delta \alpha \xi},
\qquad \lambda \leftarrow \lambda - \alpha
$$

Every right-hand side uses the values from before the update. Unless $\alpha = \lambda$, the new
$d^2$ equals the new $\xi$: use that to test your work.

Write `itml_update(M, v, sign, slack, dual, gamma)`.

- `M` has shape $(p, p)$, and is symmetric and positive definite.
- `v` has shape $(p,)$, and is not zero.
- `sign` is $\delta$, `slack` is $\xi > 0$, `dual` is $\lambda \ge 0$, and `gamma` is $\gamma > 0$.

Return the three new values, as `M, slack, dual`.
"""


def itml_update(
    M: np.ndarray, v: np.ndarray, sign: int, slack: float, dual: float, gamma: float
) -> tuple[np.ndarray, float, float]:
    """The new M, slack and dual, after a projection on one pair."""
    Mv = M @ v
    squared = v @ Mv
    alpha = min(dual, sign * gamma / (gamma + 1) * (1 / squared - 1 / slack))
    beta = sign * alpha / (1 - sign * alpha * squared)
    new_slack = gamma * slack / (gamma + sign * alpha * slack)
    return M + beta * np.outer(Mv, Mv), new_slack, dual - alpha


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for p in (2, 3, 5):
        for sign in (1, -1):
            # A pair that misses its bound, and two that meet it, with more or less to take back.
            for ratio, dual in ((0.4, 0.0), (0.7, 0.3), (2.0, 5.0), (3.0, 0.01)):
                B, v = numbers(rng, p, p), numbers(rng, p)
                M = np.round(B @ B.T / p + np.eye(p), 1)
                slack = float(f"{v @ M @ v * ratio**sign:.2g}")
                yield Case(RANDOM, (M, v, sign, slack, dual, pick(rng, 0.1, 0.5, 3.0, 10.0)))
    M, v = np.array([[2.0, 1], [1, 3]]), np.array([1.0, -1])  # d² is 3
    yield Case("gamma is 1", (M, v, 1, 1.0, 0.0, 1.0))
    yield Case("gamma is huge, so the bound is firm", (M, v, -1, 6.0, 0.0, 1e9))
    yield Case("the pair meets its bound, and has never pushed", (M, v, 1, 5.0, 0.0, 2.0))
    yield Case("the pair is exactly at its bound", (M, v, -1, 3.0, 0.5, 2.0))
    yield Case("large numbers", (100 * M, 10 * v, 1, 5000.0, 0.0, 2.0))
    yield Case("small numbers", (M, v / 100, -1, 0.001, 0.0, 2.0), "Add nothing to a denominator.")
    yield Case("one feature", (M[:1, :1], v[:1], 1, 0.5, 0.0, 2.0))


def _wrong(slip: str) -> Function:
    def update(M: Any, v: Any, sign: int, slack: float, dual: float, gamma: float) -> Any:
        d = np.sqrt(v @ M @ v) if slip == "root" else v @ M @ v
        wanted = {
            "misprint": (1 / d - gamma / slack) / 2,
            "half": (1 / d - 1 / slack) / 2,
            "whole": 1 / d - 1 / slack,
        }.get(slip, gamma / (gamma + 1) * (1 / d - 1 / slack))
        free = sign * wanted
        alpha = {"no min": free, "max": max(dual, free)}.get(slip, min(dual, free))
        beta = sign * alpha / (1 + (1 if slip == "beta" else -1) * sign * alpha * d)
        g = v if slip == "v" else M @ v
        change = {"inner": g @ g, "minus": -np.outer(g, g)}.get(slip, np.outer(g, g))
        new_slack = slack if slip == "slack" else gamma * slack / (gamma + sign * alpha * slack)
        return M + beta * change, new_slack, dual + (alpha if slip == "dual" else -alpha)

    return update


MISTAKES = (
    Mistake(
        "The sign δ is not used, so every pair is treated as similar.",
        lambda M, v, sign, *rest: itml_update(M, v, 1, *rest),
    ),
    Mistake(
        "The sign δ is reversed: it is +1 for a similar pair.",
        lambda M, v, sign, *rest: itml_update(M, v, -sign, *rest),
    ),
    Mistake("This uses the distance. The update needs its square, v @ M @ v.", _wrong("root")),
    Mistake(
        "α is often printed with (1/d² − γ/ξ) / 2, which is right only at γ = 1.",
        _wrong("misprint"),
    ),
    Mistake("α has 1/2 in place of γ / (γ + 1), which is right only at γ = 1.", _wrong("half")),
    Mistake("A factor is lost: the γ / (γ + 1) in α.", _wrong("whole")),
    Mistake("α is not limited by the dual, so a pair takes back too much.", _wrong("no min")),
    Mistake("α is the smaller of its two values, not the larger.", _wrong("max")),
    Mistake("A sign is wrong in the denominator of β.", _wrong("beta")),
    Mistake("A sign is wrong: β (Mv)(Mv)ᵀ is added to M.", _wrong("minus")),
    Mistake("M changes along v here. It should change along M @ v.", _wrong("v")),
    Mistake(
        "One number is added to all of M. A vector's .T changes nothing: use np.outer.",
        _wrong("inner"),
    ),
    Mistake("The slack is not updated.", _wrong("slack")),
    Mistake("A sign is wrong: the new dual is λ − α.", _wrong("dual")),
    Mistake(
        "The slack and the dual are swapped. Return M, slack, dual.",
        lambda *given: tuple(itml_update(*given)[place] for place in (0, 2, 1)),
    ),
)

TASK = Task(
    "itml", "ITML's update", "itml", STATEMENT.strip(), itml_update, ("M", "slack", "dual"),
    lambda M, *_: [M.shape, (), ()], cases, MISTAKES,
)  # fmt: skip
