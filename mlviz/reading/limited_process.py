"""Runs a generator in a process of its own, with limits on its memory and time.

loky starts the process. Unlike multiprocessing, it does not run the caller's script again. Its
executors are of no use here: they cannot stream a result, and replace a worker that grows.
"""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import psutil

POLL_SECONDS = 0.01
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # each thread would reserve memory
    "PYTHONSAFEPATH": "1",  # import nothing from the current folder
}
# Rust aborts when it is refused memory, and a system that has none left kills the process.
OUT_OF_MEMORY_EXITS = (
    -6,  # SIGABRT
    -9,  # SIGKILL
    0xC0000409,  # an abort on Windows
    0xC0000017,  # STATUS_NO_MEMORY
)


class ProcessError(Exception):
    """The generator raised an error, or its process crashed."""


def iterate(
    generate: Callable[[], Iterator[Any]], max_bytes: int, max_seconds: float
) -> Generator[Any, None, None]:
    """The items of `generate()`. Raises MemoryError, TimeoutError or ProcessError.

    Closing the iterator ends the process. Time that the caller spends on an item does not count.
    """
    from joblib.externals.loky.backend.context import get_context

    ours, theirs = Pipe()
    process = get_context("loky").Process(
        target=_serve, args=(theirs, max_bytes), env=ENVIRONMENT, daemon=True
    )
    with ours, theirs:
        process.start()
        theirs.close()
        try:
            ours.send(generate)
            while True:
                max_seconds -= _wait(ours, process.pid, max_bytes, max_seconds)
                if isinstance(item := ours.recv(), StopIteration):
                    return
                if isinstance(item, Exception):
                    raise item
                yield item
        except TimeoutError:  # an OSError, but no sign of a crash
            raise
        except (EOFError, OSError):
            process.join()
            if process.exitcode in OUT_OF_MEMORY_EXITS:
                raise MemoryError from None
            raise ProcessError("its reader crashed") from None
        finally:
            process.terminate()
            process.join()


def _wait(connection: Any, pid: int, max_bytes: int, max_seconds: float) -> float:
    """Watches the process until it has sent something or ended. Returns the seconds waited."""
    started = time.monotonic()
    while True:
        ready = connection.poll(POLL_SECONDS)
        if _memory_used(pid) > max_bytes:
            raise MemoryError
        waited = time.monotonic() - started
        if waited > max_seconds:
            raise TimeoutError
        if ready:
            return waited


def _memory_used(pid: int) -> int:
    try:
        memory = psutil.Process(pid).memory_info()
    except (psutil.NoSuchProcess, psutil.AccessDenied):  # it is ending
        return 0
    # On Windows, vms is what the process has been granted, in RAM or paged out.
    return int(memory.vms if sys.platform == "win32" else memory.rss)


def _serve(connection: Any, max_bytes: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the caller reports a crash in its own words
    try:
        generate = connection.recv()
        _set_system_limits(max_bytes)
        for item in generate():
            connection.send(item)
        outcome: Exception = StopIteration()
    except MemoryError:
        outcome = MemoryError()
    except BaseException as error:  # a Rust panic is not an Exception
        outcome = ProcessError(str(error))
    connection.send(outcome)


def _set_system_limits(max_bytes: int) -> None:
    """Linux refuses memory before it is used. Elsewhere the caller's watch is the only limit."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave no copy on disk
        if sys.platform == "linux":
            with suppress(ValueError):  # a lower limit is already in force
                resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
