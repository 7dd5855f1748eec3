"""Frank-Wolfe's exact line search, for the smoothed hinge."""

from mlviz.arrays import Floats
from mlviz.jit import kernel, kernel_for


def _plain_slope(margins: Floats, direction: Floats, share: float) -> float:
    return -float((1 - margins - share * direction).clip(0, 1) @ direction)


@kernel_for(_plain_slope)
def _slope(margins: Floats, direction: Floats, share: float) -> float:
    total = 0.0
    for t in range(len(margins)):
        total -= min(max(1 - margins[t] - share * direction[t], 0.0), 1.0) * direction[t]
    return total


@kernel
def line_search(margins: Floats, direction: Floats, longest: float) -> float:
    """The share in [0, longest] that minimises the smoothed hinge of margins + share·direction."""
    if _slope(margins, direction, 0.0) >= 0:
        return 0.0
    if _slope(margins, direction, longest) <= 0:
        return longest
    low, high = 0.0, longest
    for _ in range(1100):  # enough to reach the smallest float, for data in a huge unit
        middle = (low + high) / 2
        if _slope(margins, direction, middle) < 0:
            low = middle
        else:
            high = middle
        if high - low <= 1e-10 * high:
            break
    return low
