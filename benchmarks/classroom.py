"""How soon a lesson opens, and how soon a class's answers are marked."""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from benchmarks.figures import summary
from benchmarks.size import (
    ARGUMENTS,
    compile_solvers,
    sized,
)
from mlviz.classroom.assignment import Assignment, read_assignment
from mlviz.classroom.exercises.base import Answer, Exercise
from mlviz.classroom.lessons import course
from mlviz.knobs import Knob, spell
from tests.support.app_driver import MLVIZ, Visitor, serve
from tests.support.chromium import launch
from tests.support.wire_client import Tab

THINKING_SECONDS = sized(10, 0)  # at most, before each answer: far quicker than a real lab
SETTING_UP_SECONDS = sized(60, 0)  # in which the server finds the variants


def hand_in(student: Tab, exercise: Exercise, answer: Answer) -> None:
    changes: list[tuple[Any, str, Any]] = []
    for field in exercise.fields:
        widget, value = student.widget(field.label), answer[field.name]
        if isinstance(field, Knob) and field.choices:
            changes.append((widget, "string_value", dict(field.choices)[value]))
        elif isinstance(field, Knob) and field.log:
            changes.append((widget, "string_array_value", [spell(value)]))
        elif isinstance(field, Knob):
            changes.append((widget, "double_array_value", [value]))
        elif field.form == "some":
            changes.append((widget, "string_array_value", value))
        else:
            changes.append((widget, "string_value", str(value)))
    button = student.widget("Check" if exercise.kind in ("tune", "one line") else "Lock in")
    student.run(*changes, (button, "trigger_value", True))


def work_through(lab: Assignment, seat: int, student: Tab) -> list[float]:
    """A wrong answer and then the right one, where there is a second try."""
    times, rng = [], random.Random(seat)
    for task in lab.exercises:
        exercise = lab.variant(task, seat).exercise
        student.open("exercises", f"exercise={task.id}")
        wrong = [*exercise.wrong_answers.values()][:1] * (task.tries != 1)
        for answer in (*wrong, exercise.solution):
            time.sleep(rng.uniform(0, THINKING_SECONDS))
            started = time.perf_counter()
            hand_in(student, exercise, answer)
            times.append(time.perf_counter() - started)
        assert "**Right.**" in student.words, student.words
    return times


def marking(address: str, lab: Assignment, seats: range) -> None:
    with ExitStack() as tabs, ThreadPoolExecutor(len(seats)) as pool:
        students = [tabs.enter_context(Tab(address)) for _ in seats]
        for seat, student in zip(seats, students, strict=True):
            student.open("exercises").click("Join", {"Your name": f"Student {seat}"})
        times = pool.map(partial(work_through, lab), seats, students)
        print(f"an answer marked, saved and drawn: {summary(np.concatenate(list(times)))}")


def opening(address: str) -> None:
    with sync_playwright() as playwright:
        visitor = Visitor(launch(playwright))
        page, questions, players = visitor.page, [], []
        page.goto(f"{address}/lessons?lesson=lmnn&run=full")
        visitor.idle().page.goto(f"{address}/lessons?lesson={next(iter(course()))}")
        for place in range(sized(len(course()), 2)):
            started = time.perf_counter()
            if place:
                page.keyboard.press("PageDown")
            page.wait_for_function("document.querySelector('.st-key-prediction .mv-button')")
            questions += [time.perf_counter() - started] * bool(place)
            page.wait_for_timeout(1500)
            started = time.perf_counter()
            page.keyboard.press("a")
            page.wait_for_function("document.querySelector('.mv-player[data-shown-run]')")
            players.append(time.perf_counter() - started)
            page.wait_for_selector(".st-key-explanation")
            page.wait_for_selector(".st-key-question", state="detached")
            # The next lesson has the same player, which sets this again with its first picture.
            visitor.idle().page.evaluate(
                "delete document.querySelector('.mv-player').dataset.shownRun"
            )
    print(f"Next to a lesson's question: {summary(questions)}")
    print(f"Reveal to its first picture: {summary(players)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=sized(30, 1))
    seats = range(1, parser.parse_args(ARGUMENTS).students + 1)
    compile_solvers()
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as folder:
        command = (*MLVIZ, "class", "serve", "--database", str(Path(folder, "class.sqlite")))
        with serve(command=command) as address:
            ready, lab = time.monotonic() + SETTING_UP_SECONDS, read_assignment()
            for task in lab.exercises:
                for seat in seats:
                    lab.variant(task, seat)
            time.sleep(max(ready - time.monotonic(), 0))
            opening(address)
            marking(address, lab, seats)


if __name__ == "__main__":
    main()
