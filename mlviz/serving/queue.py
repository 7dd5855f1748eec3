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
        super().__init__("The server has too much work waiting. Try again in a moment.")


class WorkQueue:
    """`places` threads work at once, and up to `room` wait: by rank, and then as they came.

    A few threads may outstay their `lease` and work on, but they no longer keep the next one out.
    """

    def __init__(self, places: int, room: int, lease: float = math.inf) -> None:
        self.places, self.room, self.lease = places, room, lease
        self.last_wait = -math.inf  # when someone last had to wait
        self._changed, self._numbers = threading.Condition(), count()
        self._waiting: list[tuple[float, int]] = []
        self._since: dict[int, float] = {}  # of those at work
        self._rushing: dict[int, float] = {}  # by thread, until when

    @property
    def n_rushing(self) -> int:
        return len(self._rushing)

    @contextmanager
    def rush(self, seconds: float) -> Iterator[None]:
        """Meanwhile, but no longer than this, other threads start only turns of rank 0."""
        with self._changed:
            self._rushing[threading.get_ident()] = time.monotonic() + seconds
        try:
            yield
        finally:
            with self._changed:
                del self._rushing[threading.get_ident()]
                self._changed.notify_all()

    @contextmanager
    def turn(self, rank: float = 0, wait: Callable[[int], None] = lambda _: None) -> Iterator[None]:
        """`wait` is told now and then how many are ahead, and may raise to leave the line."""
        with self._changed:
            if len(self._waiting) >= self.room:
                raise Busy
            rank = 0 if threading.get_ident() in self._rushing else rank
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
        """0 if its turn has come, or else how many are to finish or to start before it."""

        def ready() -> bool:
            now = time.monotonic()
            on_time = sum(now - since < self.lease for since in self._since.values())
            free = on_time < self.places and len(self._since) < self.places + MAX_OVERDUE
            self.last_wait = self.last_wait if free else now
            yielding = ticket[0] > 0 and any(now < until for until in self._rushing.values())
            return free and not yielding and ticket == min(self._waiting)

        with self._changed:
            if not self._changed.wait_for(ready, POLL_SECONDS):
                return 1 + sum(other < ticket for other in self._waiting)
            self._waiting.remove(ticket)
            self._since[ticket[1]] = time.monotonic()
            self._changed.notify_all()  # another place may be free
            return 0


# Python runs one thread at a time anyway. A heavy run is mostly in BLAS, and can use another core.
LIGHT, HEAVY = WorkQueue(1, room=500, lease=0.25), WorkQueue(1, room=8)
