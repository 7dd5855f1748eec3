"""Repeated measurements of one quantity, such as an error on several splits."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import stdtrit

Row: TypeAlias = dict[str, Any]

MIN_REPEATS = 3  # on which two means are compared


class Spread(NamedTuple):
    """Repeated measurements of one quantity."""

    mean: float
    deviation: float  # of single measurements; 0 if there is only one
    size: int

    @classmethod
    def of(cls, rows: Iterable[Row], column: str) -> "Spread":
        values = [row[column] for row in rows]
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
        return cls(float(np.mean(values)), deviation, len(values))

    @property
    def error(self) -> float:
        """The standard error of the mean."""
        return float(self.deviation / self.size**0.5)

    def differs(self, other: "Spread") -> bool:
        """Whether a cautious t-test tells the means apart, with 95% confidence."""
        if (size := min(self.size, other.size)) < MIN_REPEATS:
            return False
        noise = stdtrit(size - 1, 0.975) * np.hypot(self.error, other.error)
        return bool(abs(self.mean - other.mean) > noise)


def spreads(rows: Iterable[Row], by: str, column: str) -> dict[Any, Spread]:
    """The spread of `column` at each value of `by`, in rising order."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[by]].append(row)
    return {key: Spread.of(groups[key], column) for key in sorted(groups)}
