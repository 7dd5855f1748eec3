"""The teacher's tables."""

from collections.abc import Sequence

from mlviz.classroom.assignment import Assignment
from mlviz.classroom.progress import Progress, Work
from mlviz.classroom.reports import debrief
from mlviz.figures.report import Report, Table
from mlviz.words import counted


def _cell(progress: Progress) -> str:
    if progress.override is not None:
        return f"={progress.override:g}"
    if progress.finished:
        return "✓" if progress.passed else "✗"
    return f"… {len(progress.answers) or ''}" if progress.opened else ""


def _why_stuck(work: Work, now: float) -> str:
    if (current := work.current) is None or not current.stuck(now):
        return ""
    return (
        f"{current.task.exercise.title}: {len(current.answers)} wrong in "
        f"{counted(round(current.seconds(now) / 60), 'minute')}"
    )


def progress_report(assignment: Assignment, works: Sequence[Work], now: float) -> Report:
    stuck = [[work.student.label, words] for work in works if (words := _why_stuck(work, now))]
    numbers = [str(place + 1) for place in range(len(assignment.exercises))]
    rows = [
        [work.student.label, *map(_cell, work.progress.values()), f"{work.points:g}"]
        for work in works
    ]
    titles = (
        f"{n} {task.exercise.title}" for n, task in zip(numbers, assignment.exercises, strict=True)
    )
    caption = "✓ passed, ✗ finished without passing, … open (with the wrong tries), = set by you. "
    tables = [
        Table("Stuck", "", ["Student", "Where"], stuck),
        Table("Everyone", caption + " · ".join(titles), ["Student", *numbers, "Points"], rows),
    ]
    return Report(f"{len(works)} joined, {len(stuck)} stuck.", [], tables)


def debrief_report(assignment: Assignment, works: Sequence[Work], now: float) -> Report:
    rows = [
        [
            f"{place + 1} {task.exercise.title}",
            f"{passed} of {tried} ({passed / tried:.0%})" if tried else "",
            str(stuck or ""),
            "; ".join(f"{name} ({count})" for name, count in mistakes[:2]),
        ]
        for place, (task, tried, passed, stuck, mistakes) in enumerate(
            debrief(assignment, works, now)
        )
    ]
    header = ["Exercise", "Passed, of those who tried", "Stuck now", "Commonest mistakes"]
    table = Table("", "Each student counts once for a mistake.", header, rows)
    return Report(
        f"{len(works)} joined. This view has no names, so it can be projected.", [], [table]
    )
