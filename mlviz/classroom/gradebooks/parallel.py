"""Marks answer files on every core, since some exercises run a solver for each student."""

import os
from collections.abc import Iterator, Sequence
from functools import cache

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from mlviz.classroom.assignment import Assignment, read_assignment
from mlviz.classroom.gradebooks.grading import Marked, mark_file

FILES_A_PROCESS = 10  # fewer are marked before another process has started


def mark_files(
    assignment: Assignment, path: str | None, files: Sequence[tuple[str, bytes]]
) -> Iterator[Marked]:
    """In order. `path` is the assignment's, which each process reads for itself."""
    if (jobs := min(cpu_count(), len(files) // FILES_A_PROCESS)) < 2:
        with threadpool_limits(1):
            yield from (mark_file(assignment, *file) for file in files)
        return
    path = path and os.path.abspath(path)  # noqa: PTH100 (a link stays in its own folder)
    # A new Python would import from the current folder, where students' own files may lie.
    os.environ["PYTHONSAFEPATH"] = "1"
    tasks = (delayed(_mark)(path, *file) for file in files)
    yield from Parallel(jobs, return_as="generator")(tasks)


def _mark(path: str | None, name: str, data: bytes) -> Marked:
    return mark_file(_assignment(path), name, data)


@cache
def _assignment(path: str | None) -> Assignment:
    threadpool_limits(1)  # threads change the order of sums
    return read_assignment(path)
