"""Homework on the built site: from a name to a graded file."""

import json
from pathlib import Path

import pytest
from msgspec import structs
from playwright.sync_api import expect

from mlviz.classroom.answers import read_answers
from mlviz.classroom.assignment import read_assignment
from mlviz.knobs import Knob, spell
from tests.support import verdicts
from tests.support.axe import fetch_axe, serious_faults

expect.set_options(timeout=60_000)
NO_STORAGE = (
    "Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }"
)
TAKE_SEAT = """(seat) => {
    const key = Object.keys(localStorage).find((key) => key.startsWith("mlviz-homework"));
    const work = JSON.parse(localStorage[key]);
    localStorage[key] = JSON.stringify({ ...work, student: { ...work.student, seat }, events: [] });
    dispatchEvent(new StorageEvent("storage", { key }));
}"""
SLIDE = """(input, wanted) => {
    for (let place = +input.min; place <= +input.max; place += +input.step || 1) {
        input.value = place;
        input.dispatchEvent(new Event("input"));
        const shown = +input.getAttribute("aria-valuetext");
        if (shown === wanted) return input.dispatchEvent(new Event("change"));
    }
    throw new Error(`The slider cannot reach ${wanted}`);
}"""


@pytest.fixture
def assignment(course_folder):
    """Without the one exercise that needs the app."""
    whole = read_assignment(course_folder / "lab.toml")
    return structs.replace(whole, exercises=tuple(t for t in whole.exercises if t.id != "stopping"))


def start(visitor):
    visitor.page.get_by_role("textbox", name="Your name").fill("<b>Zoë</b>", timeout=120_000)
    visitor.page.get_by_role("textbox", name="Your student ID").fill("0042")
    visitor.button("Start").click()
    expect(visitor.page.locator("[data-slot=sidebar]")).to_contain_text("<b>Zoë</b>")
    return visitor.page


def saved_file(visitor):
    with visitor.page.expect_download() as started:
        visitor.page.locator("[data-slot=sidebar] > .mv-primary").click()
    return Path(started.value.path()).read_bytes()


def fill_in(page, field, value):
    form = page.locator(".mv-question")
    if isinstance(field, Knob) and field.choices:
        form.get_by_role("combobox", name=field.label).select_option(value)
    elif isinstance(field, Knob):
        form.get_by_role("slider", name=field.label).evaluate(SLIDE, value)
    elif field.form in ("one", "some"):
        for option in [value] if field.form == "one" else value:
            group = form.get_by_role("group", name=field.label)
            group.get_by_role("radio" if field.form == "one" else "checkbox").nth(
                list(field.options).index(option)
            ).check()
    else:
        blank = form.get_by_role("textbox", name=field.label, exact=True)
        blank.fill(value if isinstance(value, str) else spell(value))


def test_a_student_does_every_exercise_and_hands_it_in(visit, assignment, tmp_path):
    visitor, axe = visit("exercises/", size=(390, 780)), fetch_axe(tmp_path)
    page = start(visitor)
    page.evaluate(TAKE_SEAT, seat := 7)
    expect(page.locator("[data-slot=sidebar]")).to_contain_text(f"(no. {seat})")
    for task in assignment.exercises:
        page.locator(".mv-contents").get_by_role("link", name=task.exercise.title).click()
        expect(page.locator(".mv-question h3")).to_have_text(task.exercise.title)
        variant = assignment.variant(task, seat)
        for field in variant.fields:
            fill_in(page, field, variant.exercise.solution[field.name])
        page.locator(".mv-question form > button").dblclick()
        expect(page.locator(".mv-feedback")).to_contain_text("Right.")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), task.id
    page.get_by_role("link", name="Stop in time").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be done on this site")
    assert serious_faults(page, axe) == [] and "Zo" not in page.url
    work = read_answers(assignment, "file", saved_file(visitor))
    assert work.student.identifier == "0042"
    assert [(p.passed, len(p.answers)) for p in work.progress.values()] == [(True, 1)] * len(
        assignment.exercises
    )


def test_work_survives_a_reload_and_moves_to_a_browser_that_cannot_store_it(visit):
    first = visit("exercises/?exercise=distance")
    page = start(first)
    page.get_by_role("button", name="A hint").click()
    expect(page.get_by_text("Hint 1.")).to_be_visible()
    page.locator(".mv-question [type=text]").fill("sum((L @ (x - z)")
    page.reload()
    expect(page.get_by_text("Hint 1.")).to_be_visible()
    page.locator(".mv-question [type=text]").press("End")
    page.keyboard.type(") ** 2)\n")
    expect(page.locator(".mv-feedback")).to_contain_text("Right.")
    file = {"name": "mine.json", "mimeType": "application/json", "buffer": saved_file(first)}
    first.button("Leave").click()
    first.button("Delete my work here").click()
    expect(first.button("Start")).to_be_visible()
    assert page.evaluate("JSON.stringify(localStorage)") == "{}"

    page.evaluate(f"() => {{ {NO_STORAGE} }}")
    page.locator("[type=file]").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("cannot store your work")
    expect(page.locator(".mv-feedback")).to_contain_text("Right.")
    assert json.loads(saved_file(first)) == json.loads(file["buffer"])


def test_the_browser_asks_and_marks_as_the_grader_does(live, assignment):
    seats = [9999]
    code = Path(verdicts.__file__).read_text("utf-8")
    code += f"""
from mlviz.site import worker
verdicts(worker.homework_set()[0], {seats}, {list(assignment.tasks)})"""
    theirs = live.page.workers[-1].evaluate("(code) => pyodide.runPython(code)", code)
    assert json.loads(theirs) == json.loads(verdicts.verdicts(assignment, seats, assignment.tasks))
