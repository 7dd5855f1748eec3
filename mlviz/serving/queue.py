"""A bounded queue: threads that would otherwise all compute at once take turns."""

import math
import threading
import time
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from mlviz.errors import InputError

POLL_SECONDS = 0.1
MAX_OVERDUE = 2


class Busy(InputError):
    def __init__(self) -> None:
        super().__init__("The server has too much work waiting. Trying again in a moment.")


class _Ticket(NamedTuple):
    rank: float
    number: int
    called: threading.Condition  # its own, so that a free place wakes one thread and not all


class WorkQueue:
    """Threads start by rank, lowest first, and then in the order in which they came.

    A few may work on past `overdue_seconds`, but they then no longer keep the next one out.
    """

    def __init__(
        self, max_running: int, max_waiting: int, overdue_seconds: float = math.inf
    ) -> None:
        self.max_running, self.max_waiting = max_running, max_waiting
        self.overdue_seconds = overdue_seconds
        self._lock, self._numbers = threading.RLock(), count()
        self._waiting: list[_Ticket] = []  # in order
        self._since: dict[int, float] = {}  # of those at work
        self._last_left = -math.inf

    @property
    def length(self) -> int:
        """How many are at work or waiting."""
        return len(self._waiting) + len(self._since)

    @property
    def idle_seconds(self) -> float:
        return 0 if self.length else time.monotonic() - self._last_left

    @contextmanager
    def slot(self, rank: float = 0, wait: Callable[[int], None] = lambda _: None) -> Iterator[None]:
        """`wait` is told now and then how many are ahead, and may raise to leave the queue."""
        with self._lock:
            if len(self._waiting) >= self.max_waiting:
                raise Busy
            ticket = _Ticket(rank, next(self._numbers), threading.Condition(self._lock))
            insort(self._waiting, ticket)
        try:
            while ahead := self._enter(ticket):
                wait(ahead)
            yield
        finally:
            with self._lock:
                if self._since.pop(ticket.number, None) is None:
                    self._waiting.remove(ticket)
                self._last_left = time.monotonic()
                self._call_next()

    def _call_next(self) -> None:
        if self._waiting:
            self._waiting[0].called.notify()

    def _has_room(self) -> bool:
        now = time.monotonic()
        on_time = sum(now - since < self.overdue_seconds for since in self._since.values())
        return on_time < self.max_running and len(self._since) < self.max_running + MAX_OVERDUE

    def _enter(self, ticket: _Ticket) -> int:
        """0 if it may start, or else how many are to finish or to start before it."""

        def ready() -> bool:
            return self._waiting[0] is ticket and self._has_room()

        with self._lock:
            if not ticket.called.wait_for(ready, POLL_SECONDS):
                return 1 + bisect_left(self._waiting, ticket)
            del self._waiting[0]
            self._since[ticket.number] = time.monotonic()
            self._call_next()  # it may have room too
            return 0
