"""Advances a solver when asked, scores it, and can go back to any step in bounded memory."""

import math
import time
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import Generic, Protocol, TypeVar

from cachetools import LRUCache

from mlviz.clock import thread_seconds
from mlviz.methods.driver import closing_notes
from mlviz.runs.cost import sampled_queries
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Step, Stop

HISTORY_BYTES = 16_000_000
STEP_OVERHEAD = 4000  # the Python objects around a step's arrays
MIN_KEPT = 3  # steps, however large they are
MAX_SCORES = 600
OPENING = 10  # the first steps, where most happens, are always scored


class Scored(Protocol):
    @property
    def iteration(self) -> int: ...

    @property
    def objective(self) -> float: ...


Score = TypeVar("Score", bound=Scored)


class Recording(PreparedExperiment, ABC, Generic[Score]):
    """Recent steps are kept; older ones are computed again, which the seed makes exact.

    The curve scores every `stride`-th step, and the stride doubles as the run grows.
    """

    def __init__(self, experiment: Experiment) -> None:
        started = thread_seconds()
        super().__init__(experiment)
        self.curve: list[Score] = []
        self.stride = 2 ** max(math.floor(math.log2(len(self.split.train.y) / 400)), 0)
        self._kept: LRUCache[int, Step] = LRUCache(
            HISTORY_BYTES, partial(_step_bytes, n_rows=len(self.split.train.y))
        )
        self._replay: tuple[Iterator[Step], int] | None = None  # and its next iteration
        self._steps, self._notes = self.start()
        if most := sampled_queries(experiment):
            self.scorer.max_queries, self.stride = most, 4 * self.stride
            self._notes.append(f"Each error is that of a fixed sample of at most {most:,} rows.")
        self._record(next(self._steps))
        self.seconds = thread_seconds() - started  # of processor time, to reach the latest step

    @property
    def nbytes(self) -> int:
        """Of the steps that it keeps."""
        return int(self._kept.currsize)

    @property
    def stop(self) -> Stop | None:
        at_limit = self.latest.iteration >= self.experiment.limit
        return self.latest.stop or (Stop.LIMIT if at_limit else None)

    @property
    def notes(self) -> list[str]:
        closing = closing_notes(self.curve[0].objective, self.latest) if self.stop else []
        return self._notes + closing

    def adopt(self, experiment: Experiment) -> bool:
        """Become `experiment`, if it differs only by a limit that has not been passed."""
        limit = experiment.limit
        if experiment.method != self.experiment.method or limit < self.latest.iteration:
            return False
        extended = {"max_iter": limit} if limit != self.experiment.limit else {}
        if self.experiment.with_settings(extended) != experiment:
            return False
        self.experiment = experiment
        if self.stop and self.curve[-1].iteration != self.latest.iteration:
            self.curve.append(self.score(self.latest))
        return True

    def advance(self, iteration: float, deadline: float = math.inf) -> None:
        """Run the solver up to `iteration`, its stop, or the `time.monotonic` deadline."""
        while self.latest.iteration < iteration and not self.stop:
            started = thread_seconds()
            self._record(next(self._steps))
            self.seconds += thread_seconds() - started
            if time.monotonic() > deadline:
                return

    def step(self, iteration: int, deadline: float = math.inf) -> Step | None:
        """The step, or None if the run ends before it or time ran out; asking again continues."""
        self.advance(iteration, deadline)
        if iteration > self.latest.iteration:
            return None
        if iteration == self.latest.iteration:  # the solver knows no limit, as it can be raised
            cut_short = self.stop and not self.latest.stop
            return self.latest.numbered(iteration, self.stop) if cut_short else self.latest
        while iteration not in self._kept:
            if self._replay is None or self._replay[1] > iteration:
                self._replay = self.start()[0], 0
            step = next(self._replay[0])
            self._replay = self._replay[0], step.iteration + 1
            self._kept[step.iteration] = step
            if step.iteration < iteration and time.monotonic() > deadline:
                return None
        return self._kept[iteration]

    def kept(self, iteration: int) -> Step | None:
        """The step, if it is at hand without computing."""
        return self.latest if iteration == self.latest.iteration else self._kept.get(iteration)

    def score(self, step: Step) -> Score:
        if (earlier := self._scored_before(step.iteration)) and earlier.iteration == step.iteration:
            return earlier
        return self._score(step, earlier)

    @abstractmethod
    def _score(self, step: Step, earlier: Score | None) -> Score:
        """What the curves show of a step. `earlier` is the last point on them before it."""

    def _scored_before(self, iteration: int) -> Score | None:
        place = bisect_right(self.curve, iteration, key=lambda score: score.iteration)
        return self.curve[place - 1] if place else None

    def _record(self, step: Step) -> None:
        self.latest = self._kept[step.iteration] = step
        if len(self.curve) >= MAX_SCORES:
            self.stride *= 2
            self.curve = [score for score in self.curve if self._due(score.iteration)]
        if self._due(step.iteration) or self.stop:
            self.curve.append(self.score(step))

    def _due(self, iteration: int) -> bool:
        return iteration <= OPENING or iteration % self.stride == 0


def _step_bytes(step: Step, n_rows: int) -> int:
    metrics = step.metric.nbytes + sum(phase.metric.nbytes for phase in step.phases)
    size = metrics + STEP_OVERHEAD + 8 * n_rows  # a step has one count for each row
    return min(size, HISTORY_BYTES // MIN_KEPT)
