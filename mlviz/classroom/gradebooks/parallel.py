"""Marks answer files on several cores, since some exercises run a solver for each student."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from mlviz.classroom.assignment import Assignment
from mlviz.classroom.gradebooks.grading import Marked, mark_file

FILES_A_PROCESS = 10  # fewer are marked before another process has started
SAFE_PATH = "PYTHONSAFEPATH"
MAX_PROCESSES = 6  # each takes some 300 MB


def mark_files(assignment: Assignment, files: Sequence[tuple[str, bytes]]) -> Iterator[Marked]:
    """In order, and with one BLAS thread, as more would change the order of sums."""
    if (count := min(cpu_count(), MAX_PROCESSES, len(files) // FILES_A_PROCESS)) < 2:
        with threadpool_limits(1):
            yield from (mark_file(assignment, *file) for file in files)
        return
    with _safe_path():
        pool = ProcessPoolExecutor(count, initializer=_hold_blas, env={SAFE_PATH: "1"})
        futures = [pool.submit(mark_file, assignment, *file) for file in files]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:  # if the teacher has left
            future.cancel()
        pool.shutdown()


def _hold_blas() -> None:
    threadpool_limits(1)


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new Python would import from the current folder, where students' own files may lie.

    The pool's `env` does not reach the helper process that it starts.
    """
    before = os.environ.get(SAFE_PATH, "")  # an empty one counts as none
    os.environ[SAFE_PATH] = "1"
    try:
        yield
    finally:
        os.environ[SAFE_PATH] = before
