"""A Study is a dataclass of knobs that produces a table of results, a little at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy.special import stdtrit

from mlviz.clock import thread_seconds
from mlviz.datasets import DATASETS
from mlviz.datasets.base import Source
from mlviz.knobs import Knob
from mlviz.runs import experiment

Row: TypeAlias = dict[str, Any]
Item = TypeVar("Item")

FEWEST_REPEATS = 3  # on which two means are compared
SEED = replace(experiment.SEED, advanced=True, help="Decides every random draw.")


class Update(NamedTuple):
    """How far a study is, and the results that are new. It may be stopped at any of these."""

    share: float
    doing: str
    rows: Sequence[Row] = ()


class Study:
    id: ClassVar[str]
    instant: ClassVar[bool] = False  # its figures follow from its knobs, with nothing to run

    def run(self) -> Iterator[Update]:
        return iter(())

    def source(self) -> Source | None:
        """The dataset that it needs, if any."""
        data = getattr(self, "data", None)
        return DATASETS[data]() if data else None

    def results(self) -> list[Row]:
        return [row for update in self.run() for row in update.rows]


def data_knob(*ids: str) -> Knob:
    return Knob(
        "Dataset", choices=tuple((key, DATASETS[key].name) for key in ids),
        help="Nothing is downloaded until you ask for it.",
    )  # fmt: skip


def timed(
    start: Callable[[], Iterator[Item]], clock: Callable[[], float] = thread_seconds
) -> Iterator[tuple[Item, float]]:
    """Each item of `start()`, with the processor seconds spent so far on starting and on items.

    Whatever happens between items, or in other threads, does not count.
    """
    seconds, started = 0.0, clock()
    for item in start():
        seconds += clock() - started
        yield item, seconds
        started = clock()


def select(rows: Iterable[Row], **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row.get(key) == value for key, value in wanted.items())]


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
        if (size := min(self.size, other.size)) < FEWEST_REPEATS:
            return False
        noise = stdtrit(size - 1, 0.975) * np.hypot(self.error, other.error)
        return bool(abs(self.mean - other.mean) > noise)


def spreads(rows: Iterable[Row], by: str, column: str) -> dict[Any, Spread]:
    """The spread of `column` at each value of `by`, in rising order."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[by]].append(row)
    return {key: Spread.of(groups[key], column) for key in sorted(groups)}
