"""Studies run in a process of their own, where they cannot hold up anyone's page.

loky starts it: multiprocessing would run `__main__` again, which Streamlit sets to a page's script.
A plain connection serves better than an executor. When either process dies, the other reads the end
of the stream at once, and nothing replaces a worker that has grown.
"""

import gc
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from multiprocessing import Pipe
from queue import SimpleQueue
from typing import Any, TypeVar

from mlviz.errors import InputError
from mlviz.serving.memory import Share, free_unused
from mlviz.serving.queue import WorkQueue
from mlviz.studies.base import Update
from mlviz.warmup import warm_worker

SLICE_SECONDS = 0.05
LOST = "The work was lost, perhaps for lack of memory. Choose smaller settings."

Result = TypeVar("Result")
Start = Callable[[], Iterator[Update]]  # it is pickled
Studies = dict[int, Iterator[Update]]  # those that the worker has begun, by number


class Worker:
    """Works on one study at a time, in slices. The one that has had least time goes first."""

    def __init__(self, prepare: Callable[[], object] = warm_worker) -> None:
        self._prepare, self._numbers = prepare, count()
        self._queue = WorkQueue(1, max_waiting=sys.maxsize)  # only its slot uses the connection
        self._dropped: SimpleQueue[int] = SimpleQueue()
        self._dropper = threading.Thread(target=self._keep_dropping, daemon=True)
        self._process: Any = None
        self._connection: Any = None

    @property
    def queue_length(self) -> int:
        return self._queue.length

    def launch(self) -> int:
        """Unless it is running. Returns its process ID."""
        with self._queue.slot():
            self._ensure_running()
            return int(self._process.pid)

    def call(
        self, function: Callable[[], Result], wait: Callable[[int], None], seconds: float
    ) -> Result:
        """A short piece of work, in its turn, once it is launched. `wait` is as for the queue."""
        with self._queue.slot(wait=wait):
            return self._call(_apply, function, seconds=seconds)

    def updates(self, start: Start, n_bytes: int = 0) -> Iterator[Update]:
        """Those of `start()`. When the iterator is dropped, so is its state in the worker.

        Until then it holds `n_bytes` of the uploads' memory budget.
        """
        number, used, share = next(self._numbers), 0.0, Share()
        share.resize(n_bytes, "This work")
        first: Start | None = start
        try:
            while True:
                with self._queue.slot(used):
                    self._ensure_running()
                    began = time.monotonic()
                    outcome = self._call(_advance, number, first)
                    used, first = used + time.monotonic() - began, None
                if isinstance(outcome, Exception):
                    raise outcome
                if outcome is None:
                    return
                yield outcome
        finally:
            # This may run inside any thread's garbage collection, so it must wait for no lock.
            share.shrink(0)
            self._dropped.put(number)

    def _keep_dropping(self) -> None:
        while True:
            numbers = [self._dropped.get()]
            with suppress(InputError, MemoryError), self._queue.slot(-1):
                numbers += [self._dropped.get() for _ in range(self._dropped.qsize())]
                self._call(_drop, numbers)

    def _ensure_running(self) -> None:
        from joblib.externals.loky.backend.context import get_context

        if self._dropper.ident is None:
            self._dropper.start()
        if self._process is None or self._connection.closed or not self._process.is_alive():
            ours, theirs = Pipe()
            process = get_context("loky").Process(
                target=_serve, args=(theirs, self._prepare), daemon=True,
                env={"PYTHONSAFEPATH": "1"},  # import nothing from the current folder
            )  # fmt: skip
            with theirs:
                process.start()
            self._process, self._connection = process, ours

    def _call(
        self, function: Callable[..., Any], *arguments: Any, seconds: float | None = None
    ) -> Any:
        """`function(studies, *arguments)`, in the worker."""
        if self._process is None:
            raise InputError(LOST)
        sent = False
        try:
            self._connection.send((function, arguments))
            sent = True
            if not self._connection.poll(seconds):
                raise TimeoutError
            return self._connection.recv()
        except Exception as error:
            if not (sent or isinstance(error, OSError)):
                raise  # it could not be pickled, so the worker has seen none of it
            # The rest of a broken message must not reach another study.
            self._connection.close()
            self._process.terminate()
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


def _advance(studies: Studies, number: int, start: Start | None) -> Update | Exception | None:
    try:
        if start is not None:
            studies[number] = _slices(start())
        return next(studies[number], None) if number in studies else InputError(LOST)
    except InputError as error:
        return InputError(str(error))
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(traceback.format_exc())


def _apply(_: Studies, function: Callable[[], Result]) -> Result:
    return function()


def _drop(studies: Studies, numbers: list[int]) -> None:
    for number in numbers:
        studies.pop(number, None)
    free_unused()  # they may have held a visitor's file


def _serve(connection: Any, prepare: Callable[[], object]) -> None:
    from threadpoolctl import threadpool_limits

    import mlviz.compare.plan  # noqa: F401

    if hasattr(os, "nice"):
        os.nice(5)
    threadpool_limits(1)
    studies: Studies = {}
    with suppress(EOFError, OSError, KeyboardInterrupt):  # the server has ended
        prepare()
        gc.freeze()
        while True:
            function, arguments = connection.recv()
            connection.send(function(studies, *arguments))
