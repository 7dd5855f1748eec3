"""The solver that most convex methods share: accelerated descent on a smoothed hinge.

The smoothing is narrowed whenever it is what most keeps the iterate from the optimum.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from mlviz.arrays import Floats
from mlviz.optim.proximal import Descent, Smooth
from mlviz.step import Stop

CHECK_EVERY = 5  # steps between certificates, which cost a gradient each
WINDOW = 8  # checks over which progress is measured, at first


class Check(NamedTuple):
    objective: float
    smooth: float  # the objective with the hinge smoothed
    dual: float = -math.inf  # a lower bound on the optimum
    smoothing_error: float = 0.0  # the part of the gap that only less smoothing can close


class Objective(Smooth):
    """The smooth part of an objective. By default that is all of it, and any point is allowed."""

    width = 1.0  # of the hinge's smoothing

    def prox(self, V: Floats, eta: float) -> Floats:
        """The allowed point that best trades nearness to V against the rest of the objective."""
        return V

    def check(self, z: Floats) -> Check:
        value = self.value(z)
        return Check(value, value)


class Iterate(NamedTuple):
    z: Floats
    unprojected: Floats  # the gradient step that led to it
    bound: float | None
    stop: Stop | None


def minimise(f: Objective, start: Floats, tol: float) -> Iterator[Iterate]:
    """Yield every iterate after the start, up to one with a reason to stop."""
    descent, window = Descent(start, first_step=0.1), WINDOW
    recent = deque[float](maxlen=window)
    first = f.check(start)
    bound = first.dual
    for iteration in count(1):
        stop = None if descent.step(f, f.prox) else Stop.DIVERGED
        if iteration % CHECK_EVERY == 0:
            objective, smooth, dual, smoothing_error = f.check(descent.z)
            bound = max(bound, dual)
            recent.append(smooth)
            progress = max(recent) - min(recent) if len(recent) == window else math.inf
            allowed = tol * max(abs(objective), 1e-4 * min(abs(first.objective), 1))
            if objective - bound <= allowed:
                stop = Stop.CONVERGED
            elif max(100 * progress, smoothing_error) <= allowed:
                stop = Stop.SETTLED
            elif smoothing_error > min((objective - bound) / 2, 30 * progress):
                f.width = max(f.width / 4, 1e-9)
                descent.restart()
                # Less smoothing means shorter steps, so progress takes longer to show.
                window = min(window + WINDOW // 2, 5 * WINDOW)
                recent = deque(maxlen=window)
        yield Iterate(descent.z, descent.unprojected, bound if bound > -math.inf else None, stop)
        if stop:
            return
