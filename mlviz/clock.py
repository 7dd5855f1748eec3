"""The processor time of the current thread, fine enough to time one step of a solver."""

import sys
import threading
import time
from collections.abc import Callable

WINDOWS_TICK_SECONDS = 1 / 64


class InterpolatedClock(threading.local):
    """Fills in between the ticks of a coarse `thread_time` with the wall clock."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._wall, self._processor = time.perf_counter(), time.thread_time()

    def __call__(self) -> float:
        wall, processor = time.perf_counter(), time.thread_time()
        passed, counted = wall - self._wall, processor - self._processor
        # If the two differ by more than a tick, the thread was waiting.
        self._seconds += passed if passed <= counted + WINDOWS_TICK_SECONDS else counted
        self._wall, self._processor = wall, processor
        return self._seconds


thread_seconds: Callable[[], float]
if sys.platform == "emscripten":  # a browser's worker has one thread, and no such clock
    thread_seconds = time.perf_counter
else:
    thread_seconds = InterpolatedClock() if sys.platform == "win32" else time.thread_time
