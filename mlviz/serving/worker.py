"""Studies run in a process of their own, where they cannot hold up anyone's page.

The server keeps one, and both ends of its pipe are ours. Run as a module, this is its far end.
"""

import _thread
import gc
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import IO, Any

from mlviz.errors import InputError
from mlviz.serving.queue import WorkQueue
from mlviz.studies.base import Update
from mlviz.warmup import start_module, warm_worker

SLICE_SECONDS = 0.05
Start = Callable[[], Iterator[Update]]  # it is pickled

DROP = "drop"
LOST = "The work was lost, perhaps for lack of memory. Choose smaller settings."


class Worker:
    """Works on one study at a time, in slices. The one that has had least time goes first."""

    def __init__(self) -> None:
        self._queue, self._numbers = WorkQueue(1, max_waiting=1000), count()
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def launch(self) -> subprocess.Popen[bytes]:
        """Unless it is running."""
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                self._process = start_module(__name__, subprocess.PIPE)
            return self._process

    def updates(self, start: Start) -> Iterator[Update]:
        """Those of `start()`. When the iterator is dropped, so is its state in the worker."""
        number, used = next(self._numbers), 0.0
        order: Start | None = start
        try:
            while True:
                with self._queue.slot(used):
                    began = time.monotonic()
                    outcome = self._ask(number, order)
                    used, order = used + time.monotonic() - began, None
                if isinstance(outcome, Exception):
                    raise outcome
                if outcome is None:
                    return
                yield outcome
        finally:
            # This may run inside any thread's garbage collection, where it must take no lock.
            with suppress(RuntimeError):  # as Python ends
                _thread.start_new_thread(self._drop, (number,))

    def _drop(self, number: int) -> None:
        with suppress(InputError), self._queue.slot(-1):
            self._ask(number, DROP)

    def _ask(self, number: int, order: Any) -> Any:
        process = self.launch()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(pickle.dumps((number, order)))
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            process.kill()
            process.wait()
            raise InputError(LOST) from None


WORKER = Worker()


def _slices(updates: Iterator[Update]) -> Iterator[Update]:
    """Each moment's updates as one."""
    deadline, latest, rows = time.monotonic() + SLICE_SECONDS, Update(0, "Starting"), list[Any]()
    try:
        for latest in updates:
            rows += latest.rows
            if time.monotonic() > deadline:
                yield latest._replace(rows=rows)
                deadline, rows = time.monotonic() + SLICE_SECONDS, []
    except Exception:
        yield latest._replace(rows=rows)  # they are kept, and the failure comes next
        raise
    yield latest._replace(rows=rows)


def _answer(studies: dict[int, Iterator[Update]], number: int, order: Any) -> Any:
    if order == DROP:
        studies.pop(number, None)
        return gc.collect()  # it may hold a visitor's file
    try:
        if order is not None:
            studies[number] = _slices(order())
        return next(studies[number], None) if number in studies else InputError(LOST)
    except InputError as error:
        return InputError(str(error))
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(traceback.format_exc())


def _serve(orders: IO[bytes], answers: IO[bytes]) -> None:
    from threadpoolctl import threadpool_limits

    import mlviz.compare.plan  # noqa: F401

    threadpool_limits(1)
    warm_worker()
    gc.freeze()
    studies: dict[int, Iterator[Update]] = {}
    with suppress(EOFError, BrokenPipeError):  # the server has ended
        while True:
            answers.write(pickle.dumps(_answer(studies, *pickle.load(orders))))
            answers.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that prints can garble an answer
    with suppress(KeyboardInterrupt):
        _serve(sys.stdin.buffer, pipe)
