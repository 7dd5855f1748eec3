"""Lessons, exercises alone, and a whole class, in a real Chromium."""

import csv
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from mlviz.classroom.answers import read_answers
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import Store
from tests.support import joining
from tests.support.app_driver import MLVIZ, Visitor, free_port, serve
from tests.support.student import answer

expect.set_options(timeout=30_000)

LAB = read_assignment()
NAME = "=1+1 <b>Zoë</b> **x**"


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def join(visitor):
    return joining.join(visitor.page, NAME)


def saved(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.path()


def test_a_lesson_from_its_prediction_to_the_playground(visit):
    visitor = visit("lessons?lesson=ellipse", wait=False)
    page = visitor.page
    page.get_by_text("The long axis").click()
    page.keyboard.press("PageDown")
    page.get_by_text("All points collapse").click()
    expect(page.locator(".mv-player")).to_have_count(0)
    page.keyboard.press("a")
    expect(page.locator(".st-key-answer")).to_contain_text("You were right")
    expect(page.locator(".st-key-picture-text")).to_contain_text("ends at 0,")
    press(page, "Pull and push")
    expect(visitor.rest().page.get_by_role("slider")).to_have_count(2)

    page.get_by_role("slider", name="Push weight").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"lesson=lmnn&run=full&.*mu=0.55"))
    expect(page.locator(".st-key-picture-text")).to_contain_text("its own settings")
    size = "element => parseFloat(getComputedStyle(element).fontSize)"
    small = visitor.rest().page.locator(".mv-sentence").evaluate(size)
    page.keyboard.press("f")
    expect(page.get_by_role("link", name="Teach")).to_be_hidden()
    assert page.locator(".mv-sentence").evaluate(size) > 1.1 * small
    expect(page).to_have_url(re.compile("present=true"))
    page.reload()
    expect(visitor.rest().page.locator(".katex-error")).to_have_count(0)
    page.keyboard.press("t")
    press(page, "Open in the Playground")
    expect(page).to_have_url(re.compile(r"/\?data=streaks&method=lmnn&.*mu=0.55"))
    expect(page.get_by_role("link", name="Teach")).to_be_visible()


def test_the_index_keeps_ticks_for_each_person_at_a_shared_computer(visit, address):
    visitor = visit("lessons?lesson=units&run=raw", dark=True)
    page = visitor.page

    def expect_ticks(*lessons):
        page.get_by_role("link", name="Lessons", exact=True).click()
        expect(page.get_by_text(f"{len(lessons)} of 8 done")).to_be_visible()
        ticked = page.locator(".mv-card.mv-done").evaluate_all("c => c.map(c => c.dataset.lesson)")
        assert ticked == list(lessons)

    def exercises():
        page.get_by_role("link", name="Exercises", exact=True).click()

    page.goto(f"{address}/lessons")
    expect_ticks("units")
    expect(page.locator("[data-lesson=neighbours] svg")).to_be_visible(timeout=120_000)
    exercises()
    join(visitor)
    press(page, "Leave")
    expect(page.get_by_label("Your name")).to_be_visible()
    expect_ticks()

    exercises()
    code = join(visitor)
    expect_ticks()
    page.locator("[data-lesson=neighbours]").click()
    press(page, "Reveal the answer")
    visitor.rest()
    expect_ticks("neighbours")
    exercises()
    press(page, "Leave")
    expect(page.get_by_label("Your name")).to_be_visible()
    expect_ticks()
    exercises()
    joining.enter(page, "Your personal code", code)
    expect(page.locator(".st-key-own")).to_be_visible()
    expect_ticks("neighbours")
    press(page, "Clear my ticks")
    expect(page.locator(".mv-done")).to_have_count(0)


OVERFLOW = "main => [main.scrollWidth - main.clientWidth, main.scrollHeight - main.clientHeight]"


@pytest.mark.parametrize("place", ["lmnn&run=full", "weights&run=turned", "overfitting&run=many"])
def test_a_lesson_fits_a_laptop_and_present_gives_the_plots_two_thirds(visit, place):
    visitor = visit(f"lessons?lesson={place}", size=(1366, 768))
    page, main = visitor.page, visitor.page.get_by_test_id("stMain")
    expect(visitor.button("Open in the Playground")).to_be_visible()
    text, figure = (page.locator(part).bounding_box() for part in (".st-key-words", ".mv-player"))
    assert text["x"] + text["width"] <= figure["x"] and main.evaluate(OVERFLOW) == [0, 0]
    page.keyboard.press("f")
    expect(page.locator(".st-key-explanation")).to_be_hidden()
    assert main.evaluate(OVERFLOW) == [0, 0]
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.locator(".st-key-answer")).to_be_in_viewport()
    panels, plots = (
        [each.bounding_box() for each in page.locator(f".mv-player {part}").all()]
        for part in (".mv-panel", ".mv-area")
    )
    assert sum(box["width"] * box["height"] for box in panels) >= 2 / 3 * 1280 * 720
    assert max(box["height"] for box in plots) >= 2 / 3 * 720
    assert main.evaluate(OVERFLOW) == [0, 0]


def test_on_a_phone_the_answer_is_in_view_at_once(visit):
    visitor = visit("lessons?lesson=pairs", wait=False, size=(390, 640))
    page, main = visitor.page, visitor.page.get_by_test_id("stMain")
    visitor.button("Reveal the answer").scroll_into_view_if_needed()
    assert main.evaluate("main => main.scrollTop") > 0
    visitor.button("Reveal the answer").click()
    expect(page.locator(".st-key-answer")).to_be_in_viewport(ratio=1)
    expect(visitor.rest().panel("original")).to_be_in_viewport()
    assert main.evaluate(OVERFLOW)[0] == 0
    press(page, "Now see")
    expect(page.locator(".st-key-picture-text")).to_contain_text("other person")
    expect(page.locator(".st-key-picture-text")).to_be_in_viewport()


def test_alone_with_hints_the_solution_and_an_answer_file(visit):
    # In a window of its own, so that no later test finds itself signed in.
    visitor = visit("exercises?exercise=projection", wait=False, size=(1366, 768))
    page = visitor.page
    join(visitor)
    joining.enter(page, "The projection =", "V @ diag(w")
    expect(page.get_by_role("alert")).to_contain_text("not valid Python")
    for left in ("2 hints left", "1 hint left"):
        press(page, left)
    page.get_by_text("Give up").click()
    press(page, "Show the solution")
    expect(page.locator(".st-key-worked")).to_contain_text("maximum(w, 0)")
    file = saved(page, "Answer file")
    progress = read_answers(LAB, "a.json", file.read_bytes()).progress["projection"]
    assert (progress.answers, progress.hints, progress.solution) == ([], 2, True)
    press(page, "Leave")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".st-key-worked")).to_be_visible()
    press(page, "Leave")


def test_the_first_answer_after_a_restart_counts_as_it_was_given(browser, tmp_path):
    command = [*MLVIZ, "class", "serve", "--database", str(tmp_path / "class.sqlite")]
    visitor, port, exercise = (
        Visitor(browser),
        free_port(),
        LAB.variant(LAB.exercises[2], 1).exercise,
    )
    with serve(port, command=command) as address:
        visitor.page.goto(f"{address}/exercises?exercise=ellipse")
        join(visitor)
        expect(visitor.page.locator(".mv-report")).to_contain_text("Validation error")
    with serve(port, command=command):
        expect(visitor.button("Check")).to_be_enabled(timeout=90_000)
        answer(visitor.page, exercise, exercise.solution)
        expect(visitor.page.locator(".st-key-feedback")).to_contain_text(re.compile("Right.*Try 1"))
    visitor.context.close()


def test_a_teacher_and_two_students_through_a_whole_class(visit, tmp_path):
    with closing(Store(path := tmp_path / "class.sqlite", LAB)) as store:
        key = store.teacher_key
    with serve(command=[*MLVIZ, "class", "serve", "--database", str(path)]) as address:
        first, second = (visit("exercises", address, wait=False) for _ in range(2))
        codes = join(first), join(second)
        for task in LAB.exercises:
            exercise, page = LAB.variant(task, 1).exercise, first.page
            expect(page.get_by_role("heading", name=exercise.title)).to_be_visible()
            answer(page, exercise, exercise.solution)
            expect(page.locator(".st-key-feedback")).to_contain_text("Right.")
            if task is not LAB.exercises[-1]:
                page.get_by_role("link", name="Next exercise").click()
        page.reload()
        expect(page.locator(".st-key-own")).to_contain_text("(no. 1): 12 of 12 points")
        assert codes[0] not in page.url

        nearest, distance = (LAB.variant(task, 2).exercise for task in LAB.exercises[:2])
        answer(page := second.page, nearest, nearest.wrong_answers["euclidean"])
        expect(page.locator(".st-key-feedback")).to_contain_text("The Euclidean neighbour")
        expect(page.get_by_role("button", name="Lock in")).to_have_count(0)
        press(page, "Leave")
        joining.enter(page, "Your personal code", codes[1].lower())
        page.get_by_role("link", name="Next exercise").click()
        expect(page.get_by_role("heading", name=distance.title)).to_be_visible()
        for attempt in (1, 2, 3):
            answer(page, distance, distance.wrong_answers["root"])
            expect(page.locator(".st-key-feedback")).to_contain_text(f"Try {attempt} is saved")
        page.goto(f"{address}/class?key={codes[1]}")
        expect(page.get_by_text("It opens by the secret link")).to_be_visible()
        expect(page.locator("body")).not_to_contain_text("Zoë")

        teacher = visit(f"class?key={key}", address, wait=False).page
        expect(teacher.get_by_test_id("stImage")).to_be_visible()
        expect(teacher).to_have_url(f"{address}/class?view=join")
        teacher.get_by_role("button", name="Progress").click()
        stuck = f"{NAME} (no. 2)The distance in one line: 3 wrong"
        expect(report := teacher.locator(".mv-report")).to_contain_text(stuck)
        teacher.get_by_role("button", name="Debrief").click()
        expect(report).to_contain_text("1 of 2 (50%)1No square (1)")
        expect(teacher.locator("body")).not_to_contain_text("Zoë")
        teacher.get_by_role("button", name="Preview").click()
        answer(teacher, exercise := LAB.variant(LAB.exercises[0], 1).exercise, exercise.solution)
        expect(teacher.locator(".st-key-feedback")).to_contain_text("Right.")
        teacher.get_by_role("button", name="Marks").click()
        for typed in ("0.25", "2"):
            teacher.get_by_role("spinbutton", name="Points").fill(typed)
            teacher.get_by_role("spinbutton", name="Points").blur()
        press(teacher, "Override")
        expect(teacher.get_by_text("Give from 0 to 1 points")).to_be_visible()
        expect(teacher.get_by_text("Mark: 1 of 1, computed")).to_be_visible()
        teacher.get_by_role("spinbutton", name="Points").fill("0.5")
        press(teacher, "Override")
        expect(teacher.get_by_text("set by you")).to_be_visible()
        with saved(teacher, "Gradebook").open(encoding="utf-8-sig") as file:
            rows = [(row["name"], float(row["total"])) for row in csv.DictReader(file)]
        assert rows == [(f"'{NAME}", 11.5), (f"'{NAME}", 0)]
        for each in (first.page, second.page, teacher):
            each.goto("about:blank")


def test_a_clicker_goes_through_a_lesson_s_pictures_and_each_opens_where_it_points(visit):
    page = visit("lessons?lesson=cone&present=true", wait=False).page
    expect(page.get_by_text("Your prediction")).to_be_visible()
    cone = page.locator("[data-panel=cone] .mv-caption")
    page.keyboard.press("PageDown")
    expect(cone).to_have_text(re.compile(r"fell to \S+\.$"))
    page.keyboard.press("PageDown")  # the same run, half a step later
    expect(cone).to_contain_text("brings M back")
    page.keyboard.press("PageUp")
    expect(cone).not_to_contain_text("brings M back")
