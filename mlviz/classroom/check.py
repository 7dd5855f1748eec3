"""Finds the faults of a course before its students do. It runs every solver."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from mlviz.classroom import story
from mlviz.classroom.assignment import Assignment, OwnTask, Task, own_task, sound_part
from mlviz.classroom.course_data import LISTING, ListedData, course_of, data_beside, read_data
from mlviz.classroom.course_file import BLANK, id_of, measured
from mlviz.classroom.course_folder import exercises_in
from mlviz.classroom.datafile import Faults, suggestion
from mlviz.classroom.exercises.base import Exercise, Shown
from mlviz.classroom.exercises.from_toml.asking import Number
from mlviz.classroom.exercises.from_toml.numbers import MAX_RUN_SECONDS, RUN_ADVICE
from mlviz.classroom.exercises.from_toml.tuning import Tuning
from mlviz.classroom.exercises.from_toml.variant import TomlExercise
from mlviz.classroom.latex import check_markdown
from mlviz.classroom.lessons import read_course, read_lesson, toml_files
from mlviz.datasets.account import account_of
from mlviz.errors import InputError
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_playable, check_timed, trial
from mlviz.runs.trial import Charge
from mlviz.words import counted, duration, number

MAX_SECONDS = 120  # for all the runs that one student's answers can ask for
MAX_FAILED_SEATS = 3  # each takes all its draws, so more would only be slow
GUESSED_SEATS = 20  # the answers of fewer students could lie close together by chance


class Finding(NamedTuple):
    words: str  # what was checked
    faults: Sequence[str] = ()


def check_data(paths: Iterable[Path]) -> Iterator[Finding]:
    """Of the courses that hold these. It says how each file was understood, as that is guessed."""
    for course in dict.fromkeys(map(course_of, paths := list(paths))):
        listing, ids = Faults(), list[str]()
        with listing.noting():
            ids = list(read_data(course))
        yield from [Finding(LISTING, listing.found)] * bool(listing.found)
        for place, id in enumerate(ids, 1):
            faults, lines = Faults(), [f"data={id}"]
            with faults.noting(LISTING, f"datasets no. {place}"):
                data = read_data(course)[id]
                lines += [f"{title}: {words}" for title, words in account_of(data.dataset).lines()]
                lines += data.reader_notes if isinstance(data, ListedData) else ()
                lines += Experiment.on(data, "euclidean").split().notes
            yield Finding("\n  ".join(lines), faults.found)
    with (both := Faults()).noting():
        data_beside(*paths)
    yield from [Finding("The data", both.found)] * bool(both.found)


def check_assignments(
    paths: Sequence[Path], seats: range, lessons: Collection[str]
) -> Iterator[Finding]:
    """`lessons` are the ids that an exercise may point to."""
    for path in paths:
        faults, assignment = Faults(), None
        with faults.noting():
            assignment = sound_part(path, faults)
        yield Finding(f"{path.name}: {counted(len(faults.found), 'fault')}", faults.found)
        if assignment:
            yield from (_check_task(assignment, t, seats, lessons) for t in assignment.exercises)


def check_exercise_files(course: Path) -> Iterator[Finding]:
    """Those that no assignment sets must at least open."""
    for id, path in exercises_in(course).items():
        with (faults := Faults()).noting():
            _ = own_task(Task(id), path).exercise
        yield from [Finding(path.name, faults.found)] * bool(faults.found)


def _check_task(
    assignment: Assignment, task: Task, seats: range, lessons: Collection[str]
) -> Finding:
    faults, dealt, failed = Faults(), [], 0
    if isinstance(task, OwnTask) and seats:  # before dealing, which would sit through the runs
        _check_cost(assignment, task, seats[0], faults)
        if faults.found:
            return Finding(f"{task.id:<11} was not dealt", faults.found)
    for seat in tqdm(seats, task.id, leave=False, disable=None):
        try:
            dealt.append(assignment.variant(task, seat))  # only one that passed every check
        except InputError as error:
            faults.found.append(str(error))
            if (failed := failed + 1) == MAX_FAILED_SEATS:
                break
    words = f"{task.id:<11} {len(dealt)} of {len(dealt) + failed} fair"
    if isinstance(task, OwnTask):
        kind = task.exercise
        assert issubclass(kind, TomlExercise)
        _check_words(kind, lessons, faults)
        if dealt and isinstance(first := dealt[0].exercise, TomlExercise):
            _check_runs(first, faults)
            if isinstance(first, Number):
                with faults.noting(kind.file.file_name, "tolerance"):
                    _check_guessing(assignment, task, seats)
            if isinstance(first, Tuning):
                _check_goal(first, _sample(assignment, task, seats), faults)
            solutions = {str(variant.exercise.solution) for variant in dealt}
            words += f", with {counted(len(solutions), 'different solution')}"
            # A student who works alone has a random seat, which was not among these.
            share = len(dealt) / sum(variant.draw + 1 for variant in dealt)
            if (1 - share) ** kind.max_draws > 0.001:
                words += f"\n  Only {share:.0%} of its draws are fair, so another student may get "
                words += "none. Loosen its conditions, or raise draws."
    return Finding(words, faults.found)


def _sample(assignment: Assignment, task: Task, seats: range) -> Iterator[Exercise]:
    """The variants of these seats, and of further ones if these are few."""
    for seat in range(seats.start, max(seats.stop, seats.start + GUESSED_SEATS)):
        try:
            yield assignment.variant(task, seat).exercise
        except InputError:  # each further one could take as long
            return


def _check_guessing(assignment: Assignment, task: Task, seats: range) -> None:
    """Raises InputError if a number can be right without any work."""
    tried: list[Number] = []
    low, high = -math.inf, math.inf  # between these, an answer is right for all so far
    for exercise in _sample(assignment, task, seats):
        assert isinstance(exercise, Number)
        tried.append(exercise)
        low, high = max(low, exercise.accepted[0]), min(high, exercise.accepted[1])
        if len(tried) >= len(seats) and low > high:
            break
    truths = sorted({round(each.truth, 12) + 0 for each in tried})
    zero = [each for each in tried if each.accepted[0] <= 0 <= each.accepted[1]]
    if low <= high and (len(truths) > 1 or (zero and truths != [0])):
        guess = "0" if low <= 0 <= high else number((low + high) / 2)
        scale = " If you ask for per cent, multiply the answer by 100." * (truths[-1] <= 1)
        raise InputError(
            f"The answer {guess} is right for every student, as the true ones lie from "
            f"{number(truths[0])} to {number(truths[-1])}.{scale} Lower the tolerance, or let the "
            "answers differ more."
        )
    if near := [each.truth for each in zero if round(each.truth, 12)]:
        raise InputError(
            f"The answer 0 is right where the true one is {number(near[0])}. Lower the tolerance, "
            "or add a condition to fair that keeps the answer away from 0."
        )


def _check_goal(first: Tuning, sample: Iterable[Exercise], faults: Faults) -> None:
    """A condition that every setting meets is usually a slip, such as 20 for an error of 0.2."""
    idle, tried = dict(enumerate(first.spec.goal, 1)), 0
    for exercise in sample:
        tried += 1
        assert isinstance(exercise, Tuning)
        idle = {at: goal for at, goal in idle.items() if not exercise.rules_out_a_setting(goal)}
        if not idle:
            return
    for place, goal in idle.items() if tried else ():
        at_start = measured(goal, partial(first.numbers.value, "goal", setting=first.file.start))
        words = (
            f"It holds at every setting, for {counted(tried, 'student')}. At the knobs' "
            f"start, {at_start}. Tighten it, or remove it."
        )
        faults.found.append(str(first.fault(f"goal no. {place}", words)))


def _check_words(kind: type[TomlExercise], lessons: Collection[str], faults: Faults) -> None:
    file, mistakes = kind.file, enumerate(kind.mistakes.values(), 1)
    advice = [(f"mistakes no. {place}", " ".join(mistake)) for place, mistake in mistakes]
    for field, text in (*file.texts(), *advice):
        with faults.noting(file.file_name, field):
            check_markdown(BLANK.sub("1", text))
    with faults.noting(file.file_name, "lesson"):
        if kind.lesson and kind.lesson not in lessons:
            nearest = suggestion(id_of(kind.lesson), lessons)
            raise InputError(
                f"There is no lesson {kind.lesson!r}.{nearest} A lesson's id is its file's name, "
                "without the number and .toml."
            )


def _check_cost(assignment: Assignment, task: Task, seat: int, faults: Faults) -> None:
    """Of a seat's first draw. An estimate that is too long is corrected by a trial."""
    charges: list[Charge] = []
    with suppress(InputError):  # dealing tells of it
        exercise = assignment.variant(task, seat, 0).exercise
        assert isinstance(exercise, TomlExercise)
        numbers, settings = exercise.numbers, exercise.file.settings
        fits = (numbers.fitted(run, setting) for run in numbers.links for setting in settings)
        charges = [Charge.of(experiment) for experiment in dict.fromkeys(fits)]
    if not charges:
        return
    with faults.noting(numbers.file.file_name, "runs"):
        try:
            rising = sorted(charges, key=lambda charge: charge.seconds)
            for longest in {charge.experiment.method: charge for charge in rising}.values():
                if longest.seconds > MAX_RUN_SECONDS:
                    check_timed(longest.experiment, MAX_RUN_SECONDS)
        except InputError as error:
            raise InputError(f"{error} {RUN_ADVICE}") from None
        try:
            for _ in trial(charges, MAX_SECONDS, "One student's runs"):
                pass
        except InputError as error:
            raise InputError(
                f"{error} The limit is {duration(MAX_SECONDS)}. Offer fewer settings, or lower "
                "max_rows or max_iter."
            ) from None


def _check_runs(exercise: TomlExercise, faults: Faults) -> None:
    """Of one variant: every setting of its knobs, and its pictures."""
    file, numbers = exercise.file, exercise.numbers
    with faults.noting(file.file_name, "runs"):
        for setting in file.settings if file.knobs else ():
            with faults.noting():
                numbers.check(setting, "goal", "feedback", "charts")
    for place, run in enumerate(file.spec.runs, 1):
        with faults.noting(file.file_name, f"runs no. {place}.label"):
            if run.label:
                check_playable(numbers.link(run.name, file.start).experiment)
    for answer in (exercise.defaults, exercise.solution, *exercise.wrong_answers.values()):
        for revealed in (False, True):
            with faults.noting(file.file_name, "charts"):
                exercise.picture(Shown(answer, "", revealed))


def check_lessons(folder: Path) -> Iterator[Finding]:
    for path in (*toml_files(folder), *toml_files(folder / story.FOLDER)):
        read = read_lesson if path.parent == folder else story.read_story
        with (faults := Faults()).noting():
            faults.found += read(path).faults()
        yield Finding(f"{path.name}: {counted(len(faults.found), 'fault')}", faults.found)
    with (together := Faults()).noting():
        read_course(folder)
    yield from [Finding("The lessons together", together.found)] * bool(together.found)
