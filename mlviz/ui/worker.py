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
from mlviz.paths import PACKAGE
from mlviz.studies.base import Update
from mlviz.ui.line import Line

SLICE_SECONDS = 0.05
Start = Callable[[], Iterator[Update]]  # it is pickled

DROP = "drop"
LOST = "The work was lost, perhaps for lack of memory. Choose smaller settings."


class Worker:
    """Works on one study at a time, in slices. The one that has had least time goes first."""

    def __init__(self) -> None:
        self._line, self._numbers = Line(1, room=1000), count()
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def launch(self) -> subprocess.Popen[bytes]:
        """Unless it is running."""
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-m", __name__], cwd=PACKAGE.parent,
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                )  # fmt: skip
            return self._process

    def updates(self, start: Start) -> Iterator[Update]:
        """Those of `start()`. When the iterator is dropped, so is its state in the worker."""
        number, used = next(self._numbers), 0.0
        order: Start | None = start
        try:
            while True:
                with self._line.turn(used):
                    began = time.monotonic()
                    outcome = self._ask(number, order)
                    used, order = used + time.monotonic() - began, None
                if isinstance(outcome, Exception):
                    raise outcome
                update, finished = outcome
                yield update
                if finished:
                    return
        finally:
            # This may run inside any thread's garbage collection, where it must take no lock.
            with suppress(RuntimeError):  # as Python ends
                _thread.start_new_thread(self._drop, (number,))

    def _drop(self, number: int) -> None:
        with suppress(InputError), self._line.turn(-1):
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


def _slice(updates: Iterator[Update]) -> tuple[Update, bool]:
    """A moment's updates as one, and whether they were the last."""
    deadline, rows = time.monotonic() + SLICE_SECONDS, list[Any]()
    for update in updates:
        rows += update.rows
        if time.monotonic() > deadline:
            return update._replace(rows=rows), False
    return Update(1, "Finishing", rows), True


def _answer(studies: dict[int, Iterator[Update]], number: int, order: Any) -> Any:
    if order == DROP:
        studies.pop(number, None)
        return gc.collect()  # it may hold a visitor's file
    try:
        if order is not None:
            studies[number] = order()
        return _slice(studies[number]) if number in studies else InputError(LOST)
    except InputError as error:
        return InputError(str(error))
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(traceback.format_exc())


def _serve(orders: IO[bytes], answers: IO[bytes]) -> None:
    from threadpoolctl import threadpool_limits

    import mlviz.compare.plan  # noqa: F401
    from mlviz.warmup import warm

    warm(["lmnn"])
    threadpool_limits(1)
    gc.freeze()
    studies: dict[int, Iterator[Update]] = {}
    with suppress(EOFError, BrokenPipeError):  # the server has ended
        while True:
            answers.write(pickle.dumps(_answer(studies, *pickle.load(orders))))
            answers.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that prints can garble an answer
    with suppress(KeyboardInterrupt):
        _serve(sys.stdin.buffer, pipe)
