"""What is said around an exercise, in the app and on the static site. It is Markdown."""

from contextlib import suppress

from mlviz.classroom.assignment import Assignment, Task, Variant
from mlviz.classroom.exercises.base import Answer, Shown, Verdict
from mlviz.classroom.expression import FUNCTIONS
from mlviz.classroom.progress import Progress, Work
from mlviz.errors import InputError
from mlviz.figures.report import Report
from mlviz.knobs import spell
from mlviz.words import counted, listed

OPERATIONS = f"You may use + - \\* / \\*\\* @ .T, indices, and {', '.join(FUNCTIONS)}."
GIVE_UP, SHOW_SOLUTION = "Give up", "Show the solution, for no points"
CHANGED = "Your teacher has changed this exercise's numbers since you answered it."


def terms(task: Task, progress: Progress | None) -> str:
    exercise = task.exercise
    tries = (
        "Only your first try counts" if task.tries == 1 else f"{task.tries or 'Unlimited'} tries"
    )
    if task.tries and progress and progress.answers and not progress.finished:
        tries = f"{task.tries - len(progress.answers)} of {tries} left"
    points = f"{task.points:g} point" + "s" * (task.points != 1)
    return f"{exercise.kind.capitalize()} · {exercise.minutes} minutes · {points} · {tries}"


def without_points(assignment: Assignment) -> list[str]:
    """Says why there are fewer points than exercises."""
    count = sum(not task.points for task in assignment.exercises)
    return [f"Exercises that give no points: {count}"] if count else []


def hand_in_label(task: Task) -> str:
    return "Lock in my answer" if task.tries == 1 and task.exercise.kind != "tune" else "Check"


def fixed_controls(variant: Variant) -> list[str]:
    solution = variant.exercise.solution if variant.locked else {}
    return [f"Your teacher has fixed {name} at {spell(solution[name])}." for name in variant.locked]


def last_verdict(variant: Variant, progress: Progress) -> Verdict | None:
    if not progress.answers:
        return None
    if not variant.rests_on((last := progress.answers[-1]).basis):  # a class keeps its marks
        return Verdict(last.correct, f"{CHANGED} This was the mark for the earlier ones.")
    return variant.exercise.mark(last.answer)


def change_notice(work: Work) -> str:
    """Empty unless an answer no longer counts, and can be given again."""
    again = [p.task.exercise.title for p in work.progress.values() if p.outdated and not p.finished]
    return (
        f"Your teacher has changed the numbers of {listed(again, len(again))} since you answered. "
        "Your earlier answer no longer counts, and has used no try. Answer again, and hand in a "
        "new answer file."
    ) * bool(again)


def feedback(verdict: Verdict, progress: Progress) -> str:
    lead = "Right." if verdict.correct else "Not right."
    return f"**{lead}** {verdict.words} *(Try {len(progress.answers)} is saved.)*"


def hints(variant: Variant, progress: Progress) -> list[str]:
    taken = variant.exercise.hints[: progress.hints]
    return [f"**Hint {number}.** {hint}" for number, hint in enumerate(taken, 1)]


def hint_label(variant: Variant, progress: Progress) -> str:
    """Empty if no hint is left."""
    left = min(progress.task.hints, len(variant.exercise.hints)) - progress.hints
    return f"A hint ({counted(left, 'hint')} left, free)" if left > 0 else ""


def is_revealed(progress: Progress) -> bool:
    return progress.passed or (progress.finished and progress.task.solution)


def worked(variant: Variant) -> str:
    return f"**Worked solution.** {variant.exercise.worked}"


def pictured(variant: Variant, progress: Progress, draft: Answer) -> Shown:
    """While tuning, the picture follows the controls. Otherwise it shows the last answer."""
    last = progress.answers[-1] if progress.answers else None
    answer = draft if variant.exercise.kind == "tune" else last.answer if last else {}
    return Shown(variant.whole(answer), last.mistake if last else "", is_revealed(progress))


def next_unfinished(work: Work, chosen: str) -> str | None:
    ids = list(work.progress)
    after = ids[ids.index(chosen) + 1 :] + ids[: ids.index(chosen)]
    return next((id for id in after if not work.progress[id].finished), None)


def picture(variant: Variant, progress: Progress, draft: Answer) -> tuple[Report | None, str]:
    """With the reason, if the draft cannot be drawn yet, as with a half-typed list of pairs."""
    exercise = variant.exercise
    try:
        return exercise.picture(pictured(variant, progress, draft)), ""
    except InputError as error:
        with suppress(InputError):
            return exercise.picture(pictured(variant, progress, exercise.defaults)), str(error)
        return None, str(error)


def standing(progress: Progress) -> str:
    """The look of an exercise in the list of them."""
    return "open" if not progress.finished else "passed" if progress.passed else "failed"
