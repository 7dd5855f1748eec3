"""A bounded queue: threads that would otherwise all compute at once take turns."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from mlviz.errors import InputError

POLL_SECONDS = 0.05
MAX_OVERDUE = 2


class Busy(InputError):
    def __init__(self) -> None:
        super().__init__("The server has too much work waiting. Trying again in a moment.")


class WorkQueue:
    """Threads start by rank, lowest first, and then in the order in which they came.

    A few may work on past `overdue_seconds`, but they then no longer keep the next one out.
    """

    def __init__(
        self, max_running: int, max_waiting: int, overdue_seconds: float = math.inf
    ) -> None:
        self.max_running, self.max_waiting = max_running, max_waiting
        self.overdue_seconds = overdue_seconds
        self.last_wait = -math.inf  # when someone last had to wait
        self._changed, self._numbers = threading.Condition(), count()
        self._waiting: list[tuple[float, int]] = []
        self._since: dict[int, float] = {}  # of those at work

    def n_waiting(self, rank: float) -> int:
        with self._changed:
            return sum(ticket[0] == rank for ticket in self._waiting)

    @contextmanager
    def slot(self, rank: float = 0, wait: Callable[[int], None] = lambda _: None) -> Iterator[None]:
        """`wait` is told now and then how many are ahead, and may raise to leave the queue."""
        with self._changed:
            if len(self._waiting) >= self.max_waiting:
                raise Busy
            self._waiting.append(ticket := (rank, next(self._numbers)))
        try:
            while ahead := self._enter(ticket):
                wait(ahead)
            yield
        finally:
            with self._changed:
                if self._since.pop(ticket[1], None) is None:
                    self._waiting.remove(ticket)
                self._changed.notify_all()

    def _enter(self, ticket: tuple[float, int]) -> int:
        """0 if it may start, or else how many are to finish or to start before it."""

        def ready() -> bool:
            now = time.monotonic()
            on_time = sum(now - since < self.overdue_seconds for since in self._since.values())
            free = on_time < self.max_running and len(self._since) < self.max_running + MAX_OVERDUE
            self.last_wait = self.last_wait if free else now
            return free and ticket == min(self._waiting)

        with self._changed:
            if not self._changed.wait_for(ready, POLL_SECONDS):
                return 1 + sum(other < ticket for other in self._waiting)
            self._waiting.remove(ticket)
            self._since[ticket[1]] = time.monotonic()
            self._changed.notify_all()  # another may start too
            return 0
