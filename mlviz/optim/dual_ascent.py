"""Coordinate ascent on the dual of a linear SVM without intercept."""

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.jit import kernel_for


def _plain_sweep(
    Z: Floats, duals: Floats, a: Floats, gain: float, upper: float, floor: float, order: Ints
) -> int:
    moved, sizes = 0, gain * (Z * Z).sum(axis=1)
    for t in order:
        margin = gain * (np.maximum(a, floor) @ Z[t])
        new = min(max(duals[t] + (1 - margin) / sizes[t], 0.0), upper) if sizes[t] > 0 else upper
        if new != duals[t]:
            a += (new - duals[t]) * Z[t]
            duals[t], moved = new, moved + 1
    return moved


@kernel_for(_plain_sweep)
def sweep(
    Z: Floats, duals: Floats, a: Floats, gain: float, upper: float, floor: float, order: Ints
) -> int:
    """Move each dual in turn towards a margin w·z of 1, and count those that moved.

    a = Σ dual·z is kept up to date, and w = gain·max(a, floor). `a` itself is never clipped.
    """
    moved = 0
    for t in order:
        margin = size = 0.0
        for b in range(len(a)):
            margin += gain * max(a[b], floor) * Z[t, b]
            size += gain * Z[t, b] ** 2
        new = min(max(duals[t] + (1 - margin) / size, 0.0), upper) if size > 0 else upper
        if new != duals[t]:
            for b in range(len(a)):
                a[b] += (new - duals[t]) * Z[t, b]
            duals[t], moved = new, moved + 1
    return moved
