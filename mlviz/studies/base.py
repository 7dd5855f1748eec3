"""A Study is a dataclass of knobs that produces a table of results, a little at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, TypeVar

from mlviz.clock import thread_seconds
from mlviz.datasets import DATASETS
from mlviz.datasets.base import Source
from mlviz.knobs import Knob
from mlviz.runs import experiment
from mlviz.runs.spread import Row

Item = TypeVar("Item")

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
