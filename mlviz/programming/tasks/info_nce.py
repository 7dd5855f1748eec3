"""The supervised InfoNCE loss, with its gradient in the embeddings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlviz.programming.task import RANDOM, Case, Function, Mistake, Task, pick

STATEMENT = r"""
A batch holds $n$ embeddings $z_i$ of length 1, so $s_{ia} = z_i \cdot z_a$ is a cosine. Row $i$
picks another row $a$ with the chance

$$
Q_{ia} = \frac{e^{s_{ia} / \tau}}{\sum_{b \ne i} e^{s_{ib} / \tau}}, \qquad Q_{ii} = 0
$$

Its *positives* $P(i)$ are the other rows of its class. The *anchors* $A$ are the rows that have a
positive. A row without one is no anchor, but others can still pick it. The loss is

$$
\ell = -\frac{1}{|A|} \sum_{i \in A} \frac{1}{|P(i)|} \sum_{a \in P(i)} \log Q_{ia}
$$

For the gradient, first find the slope of $\ell$ in each $s_{ia}$. Then note that $z_i$ occurs both
in $s_{ia}$ and in $s_{ai}$. Treat the entries of `Z` as free numbers: do not normalise the rows.

Write `info_nce(Z, y, temperature)`.

- `Z` has shape $(n, r)$, with an embedding in each row.
- `y` holds their $n$ classes, as whole numbers. There is at least one anchor.
- `temperature` is $\tau$. It can be as low as 0.001, where $e^{s / \tau}$ overflows. So subtract
  from each row of $s / \tau$ its largest entry off the diagonal, and find $\log Q$ without going
  through $Q$.

Return `loss, gradient`: the number $\ell$, and its gradient in `Z`, with the shape of `Z`.
"""


def info_nce(Z: np.ndarray, y: np.ndarray, temperature: float) -> tuple[float, np.ndarray]:
    """The loss, and its gradient in Z."""
    others = ~np.eye(len(Z), dtype=bool)
    logits = np.where(others, Z @ Z.T / temperature, -np.inf)
    logits -= logits.max(axis=1, keepdims=True)
    log_Q = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    positive = (y[:, None] == y) & others
    counts = positive.sum(axis=1, keepdims=True)
    wanted, anchor = positive / np.maximum(counts, 1), counts > 0
    loss = -(wanted[positive] * log_Q[positive]).sum() / anchor.sum()
    slopes = anchor * (np.exp(log_Q) - wanted) / (temperature * anchor.sum())  # in each cosine
    return loss, (slopes + slopes.T) @ Z


def _on_sphere(rng: np.random.Generator, n: int, r: int) -> np.ndarray:
    Z = rng.normal(size=(n, r))
    return Z / np.linalg.norm(Z, axis=1, keepdims=True)


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for sizes in ((2, 2), (2, 2), (3, 2), (2, 2, 2), (4, 3), (3, 2, 4), (3, 2, 1)):
        for r in (2, 3, 4):
            y = rng.permutation(np.repeat([5, 2, 8][: len(sizes)], sizes))
            yield Case(RANDOM, (_on_sphere(rng, len(y), r), y, pick(rng, 0.2, 0.5, 2.0)))
    Z, y = np.array([[1, 0], [0.6, 0.8], [0, -1], [0.8, 0.6]]), np.array([0, 0, 1, 1])
    alone = "A row without a positive is no anchor, but the others can pick it."
    yield Case("one row has no positive", (Z[:3], y[:3], 0.5), alone)
    yield Case("two rows of one class", (Z[:2], y[:2], 0.5))
    yield Case("there is one class", (Z, np.zeros_like(y), 0.5))
    same = "Leave out a row itself by its place, not by its cosine of 1."
    yield Case("two rows are equal", (Z[[0, 0, 1, 2]], y, 0.5), same)
    yield Case(
        "the temperature is very low",
        (np.vstack([Z[:2], [-0.6, -0.8], Z[3]]), y, 0.001),
        "exp overflows or underflows here. Subtract each row's largest entry off the diagonal, and "
        "compute log Q as a difference.",
    )


def _wrong(slip: str) -> Function:
    def loss_and_gradient(Z: Any, y: Any, temperature: float) -> Any:
        same, others = y[:, None] == y, ~np.eye(len(Z), dtype=bool)
        positive = same if slip == "own positive" else same & others
        picked = others | (slip in ("itself", "own positive"))
        logits = np.where(picked, Z @ Z.T / temperature, -np.inf)
        log_Q = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        counts = positive.sum(axis=1, keepdims=True)
        weights = positive / {
            "sum": np.maximum(counts, 1),
            "all rows": np.maximum(counts, 1) * len(Z),
            "no share": (counts > 0).sum(),
            "all pairs": positive.sum(),
        }.get(slip, np.maximum(counts, 1) * (counts > 0).sum())
        W = (weights.sum(axis=1, keepdims=True) * np.exp(log_Q) - weights) / temperature
        G = {"one side": W, "doubled": 2 * W}.get(slip, W + W.T) @ Z
        tangent = G - (G * Z).sum(axis=1, keepdims=True) * Z
        G = {"temperature": G * temperature, "normalised": tangent}.get(slip, G)
        return -(weights[positive] * log_Q[positive]).sum(), G

    return loss_and_gradient


BOTH_SIDES = "Each z is both an anchor and a candidate. With the slopes W, use (W + W.T) @ Z."
MISTAKES = (
    Mistake("A factor is lost: the gradient's 1 / temperature.", _wrong("temperature")),
    Mistake("The temperature is not used.", lambda Z, y, _: info_nce(Z, y, 1.0)),
    Mistake(
        "The cosines are multiplied by the temperature. Divide them by it.",
        lambda Z, y, temperature: info_nce(Z, y, 1 / temperature),
    ),
    Mistake(BOTH_SIDES, _wrong("one side")),
    Mistake(BOTH_SIDES, _wrong("doubled")),
    Mistake("A row can pick itself here. Leave the diagonal out of the softmax.", _wrong("itself")),
    Mistake("A row is its own positive here. Leave out the diagonal.", _wrong("own positive")),
    Mistake("A factor is lost: this is the sum over the anchors, not the mean.", _wrong("sum")),
    Mistake("The mean is over the anchors, not over all rows.", _wrong("all rows")),
    Mistake("A factor is lost: each anchor's 1 / |P(i)|.", _wrong("no share")),
    Mistake("Average over each anchor's positives first, then over anchors.", _wrong("all pairs")),
    Mistake("This differentiates through a normalisation. Take Z as it is.", _wrong("normalised")),
)

TASK = Task(
    "infonce", "The InfoNCE loss", "infonce", STATEMENT.strip(), info_nce, ("loss", "gradient"),
    lambda Z, *_: [(), Z.shape], cases, MISTAKES,
)  # fmt: skip
