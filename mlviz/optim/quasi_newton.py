"""L-BFGS, one iterate at a time. SciPy's cannot be paused between two steps."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats

MEMORY = 10  # recent steps, from which the curvature is estimated
MAX_HALVINGS = 20


class Iterate(NamedTuple):
    z: Floats
    value: float
    stuck: bool  # no step lowers the value any more


def quasi_newton(
    f: Callable[[Floats], tuple[float, Floats]], z: Floats, first_step: float
) -> Iterator[Iterate]:
    """Yield each iterate after z. `f` gives the value and the gradient.

    No step is longer than a share of z, which begins at `first_step` and doubles up to 1.
    """
    memory: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    (value, gradient), share = f(z), min(first_step, 1.0)
    while True:
        direction = -_two_loop_recursion(gradient, memory)
        longest = share * np.linalg.norm(z) / (np.linalg.norm(direction) or 1.0)
        move = direction * (min(longest, 1.0) if memory else longest)
        for _ in range(MAX_HALVINGS):
            new_value, new_gradient = f(z + move)
            if new_value <= value + 1e-4 * np.vdot(gradient, move):
                break
            move = move / 2
        else:
            yield Iterate(z, value, True)
            return
        if np.vdot(move, gradient_change := new_gradient - gradient) > 0:
            memory.append((move, gradient_change))
        else:  # the function curves down here, which the memory cannot describe
            memory.clear()
        z, value, gradient, share = z + move, new_value, new_gradient, min(2 * share, 1.0)
        yield Iterate(z, value, False)


def _two_loop_recursion(gradient: Floats, memory: deque[tuple[Floats, Floats]]) -> Floats:
    """The gradient times an estimate of the inverse Hessian: Nocedal's two loops."""
    if not memory:
        return gradient
    q, alphas = gradient, []
    for move, gradient_change in reversed(memory):
        alphas.append(np.vdot(move, q) / np.vdot(move, gradient_change))
        q = q - alphas[-1] * gradient_change
    move, gradient_change = memory[-1]
    q = q * (np.vdot(move, gradient_change) / np.vdot(gradient_change, gradient_change))
    for (move, gradient_change), alpha in zip(memory, reversed(alphas), strict=True):
        q = q + (alpha - np.vdot(gradient_change, q) / np.vdot(move, gradient_change)) * move
    return q
