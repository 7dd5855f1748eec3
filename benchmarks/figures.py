"""What several benchmarks report."""

import sys
from collections.abc import Sequence

import numpy as np

from mlviz.arrays import Floats


def peak_megabytes() -> float:
    """Of this process, so far."""
    import resource  # not on Windows, where the others still work

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def summary(times: Sequence[float] | Floats) -> str:
    median, high, worst = np.percentile(times, [50, 95, 100])
    return (
        f"median {median:.2f} s, 95th percentile {high:.2f} s, worst of {len(times)} {worst:.2f} s"
    )
