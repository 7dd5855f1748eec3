"""A teacher's own data, exercises and method, in a served class and a real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from mlviz.classroom.assignment import read_assignment
from mlviz.paths import DATA
from tests.support.app_driver import MLVIZ, serve
from tests.support.joining import join
from tests.support.menus import choose
from tests.support.own_method import own_method_source
from tests.support.student import answer

EVERY_KNOB = """
version = 1
kind = "tune"
title = "Every kind of knob"
question = "Set them."
worked = "So."
goal = ["run.mu == 0.35", "run.kernel == 1", "run.n_components == 2"]
[[runs]]
name = "run"
link = "data=beans&method=lmnn&max_iter=3&kernel_components=10"
[[knobs]]
name = "mu"
values = { low = 0.3, high = 0.4, step = 0.05 }
[[knobs]]
name = "kernel"
[[knobs]]
name = "n_components"
values = ["auto", 2]
[[knobs]]
name = "init"
[[charts]]
shows = "data"
title = "<<run.mu>> and <<run.kernel>> and <<run.n_components == 2>>"
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = shutil.copytree(DATA / "example-course", tmp_path_factory.mktemp("own") / "mine")
    (folder / "own.py").write_text(own_method_source(), "utf-8")
    (folder / "exercises/knobs.toml").write_text(EVERY_KNOB)
    with (folder / "beans.toml").open("a") as file:
        file.write('[[exercises]]\nid = "knobs"\n')
    return folder


@pytest.fixture(scope="module")
def served(course):
    options = ["--database", str(course / "class.sqlite"), "--own-method", str(course / "own.py")]
    with serve(command=[*MLVIZ, "class", "serve", str(course), *options]) as address:
        yield address


def test_a_student_answers_each_kind_and_turns_each_kind_of_knob(visit, served, course):
    page, assignment = visit("exercises", served, wait=False).page, read_assignment(course)
    join(page, "Student 1")
    feedback, picture = page.locator(".st-key-feedback"), page.locator(".mv-report")
    for task in assignment.exercises:
        exercise = assignment.variant(task, 1).exercise
        expect(page.get_by_role("heading", name=exercise.title)).to_be_visible(timeout=60_000)
        expect(picture.locator(".main-svg").first).to_be_visible()
        if task.id == "beans-tune":
            page.get_by_role("button", name="Check").click()
            expect(feedback).to_contain_text("More than one number")
        elif task.id == "knobs":
            for label, title in (("Push", "0.35 and 0 and 0"), ("Rank", "0.35 and 0 and 1")):
                page.get_by_role("slider", name=label).press("ArrowRight")
                expect(picture).to_contain_text(title)
            choose(page, exercise.fields[1].label, "On")
            expect(picture).to_contain_text("0.35 and 1 and 1")
            page.get_by_role("button", name="Check").click()
            expect(feedback).to_contain_text("Right.")
            break
        elif task.id == "beans-number":
            answer(page, exercise, {"number": "12 %"})
            expect(page.get_by_role("alert")).to_contain_text("This cost no try")
            expect(picture.locator(".mv-keys > span")).to_have_count(3)
            comma = f"{exercise.solution['number']:.1f}".replace(".", ",")
            answer(page, exercise, {"number": comma})
            expect(feedback).to_contain_text("Right.")
        else:
            answer(page, exercise, exercise.solution)
            expect(feedback).to_contain_text("Right.")
        later = assignment.exercises[assignment.exercises.index(task) + 1]
        page.get_by_role("link", name=later.exercise.title).first.click()


def test_the_worker_compares_the_own_method_on_the_own_data(visit, served):
    visitor = visit("compare?data=beans&methods=subgradient&splits=3", served, wait=False)
    watch = visitor.page.get_by_role("button", name="Watch Subgradient learn")
    watch.click(timeout=120_000)
    expect(visitor.rest().page.locator("body")).to_contain_text("beans.csv: predicting")
    assert "data=beans" in visitor.page.url and "method=subgradient" in visitor.page.url
