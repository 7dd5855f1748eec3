"""What a teacher reads: the gradebook, and a debrief without names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mlviz.classroom.assignment import Assignment, Task
from mlviz.classroom.progress import Work
from mlviz.classroom.student import IDENTIFIER_TITLES


def gradebook(assignment: Assignment, works: Sequence[Work]) -> Iterator[list[Any]]:
    """The header, and a line a student. Points that are unknown are left empty."""
    asked = [title] if (title := IDENTIFIER_TITLES.get(assignment.ask_for)) else []
    counts = "tries", "hints", "solutions", "overridden"
    yield ["name", *asked, "seat", "total", *assignment.tasks, *counts]
    for work in works:
        each = work.progress.values()
        yield [
            work.student.name, *[work.student.identifier] * len(asked), work.student.seat,
            "" if work.unsettled else round(work.points, 6),
            *("" if p.unsettled else p.points for p in each),
            sum(len(p.answers) for p in each), sum(p.hints for p in each),
            sum(p.solution for p in each),
            " ".join(p.task.id for p in each if p.override is not None),
        ]  # fmt: skip


class Debrief(NamedTuple):
    task: Task
    tried: int
    passed: int
    stuck: int
    mistakes: list[tuple[str, int]]  # by name, with how many students made it; commonest first


def debrief(assignment: Assignment, works: Sequence[Work], now: float) -> Iterator[Debrief]:
    for task in assignment.exercises:
        each = [work.progress[task.id] for work in works]
        made = Counter(
            task.exercise.mistakes[mistake].name
            for progress in each
            for mistake in sorted({answer.mistake for answer in progress.answers})
            if mistake in task.exercise.mistakes
        )
        yield Debrief(
            task,
            sum(bool(progress.answers) or progress.solution for progress in each),
            sum(progress.passed for progress in each),
            sum(p is work.current and p.stuck(now) for p, work in zip(each, works, strict=True)),
            made.most_common(),
        )
