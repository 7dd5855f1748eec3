"""Players in a real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.app_driver import Visitor
from tests.support.jupyter import open_notebook

expect.set_options(timeout=90_000)
CELLS = [
    "import mlviz\na = mlviz.show(mlviz.LMNN(), 'streaks', step=2)\na",
    "b = mlviz.show(mlviz.ITML(), 'iris', step=1)\nb",
    "print('read', a.step, a.estimator.mu, b.step, a.iterate.iteration)\nb.step = 4",
]
STUDENT = [
    """import mlviz, numpy as np
from mlviz.programming import TASKS
def uphill(L, X, y, pairs, mu, margin):
    return -TASKS["lmnn"].reference(L, X, y, pairs, mu, margin)
mlviz.watch("lmnn", uphill)""",
    """def step(M, G, scale, k):
    if k == 5:
        raise ValueError("<b>five</b>")
    return TASKS["frank-wolfe"].reference(M, G, scale, k)
mlviz.watch("frank-wolfe", step)""",
]


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    visitor = Visitor(browser, size=(1500, 4000))
    with open_notebook(visitor.page, tmp_path_factory.mktemp("lab"), CELLS + STUDENT) as run_cell:
        yield visitor, run_cell
    visitor.context.close()


def test_two_players_answer_their_own_knobs_and_keys_and_python_reads_them(lab):
    visitor, run_cell = lab
    page = visitor.page
    run_cell(0)
    run_cell(1)
    widgets = page.locator(".mv-notebook")
    first, second = (widgets.nth(place).locator(".mv-player") for place in (0, 1))
    expect(first).to_have_attribute("data-step", "2")
    expect(second).to_have_attribute("data-step", "1")

    widgets.first.get_by_role("slider", name="Push weight").fill("0.7")
    expect(first).to_have_attribute("data-shown-run", re.compile("mu=0.7"))
    first.get_by_role("button", name="Go to the start").click()
    page.keyboard.press("ArrowRight")
    expect(first).to_have_attribute("data-step", "1")
    first.get_by_role("button", name="Show why").click()
    expect(first.locator("[data-panel=loss]")).to_be_visible()
    expect(second.locator("[data-panel=loss]")).to_have_count(0)

    run_cell(2)
    expect(page.get_by_text("read 1 0.7 1 1")).to_be_attached()
    expect(second).to_have_attribute("data-step", "4")
    expect(first).to_have_attribute("data-step", "1")
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:")) for url in visitor.requests)


def test_a_students_function_plays_beside_the_reference(lab):
    visitor, run_cell = lab
    run_cell(3)
    run_cell(4)
    wrong, failing = (visitor.page.locator(".jp-CodeCell").nth(place) for place in (3, 4))

    def values():
        legends = (wrong.locator(f"[data-panel={side}error] b") for side in ("pinned-", ""))
        return [float(legend.inner_text()) for legend in legends]

    expect(wrong.locator(".mv-player")).to_have_attribute("data-step", "30")
    expect(wrong.locator(".mv-side b")).to_have_text(["Your function", "The reference"])
    theirs, reference = values()
    wrong.get_by_role("button", name="Go to the start").click()
    expect(wrong.locator(".mv-player")).to_have_attribute("data-step", "0")
    start, same = values()
    assert reference < start == same < theirs

    alert = failing.get_by_role("alert")
    expect(alert).to_contain_text("stopped at step 6. Your function raised ValueError: <b>five</b>")
    expect(alert).to_contain_text('Line 3, in step: raise ValueError("<b>five</b>")')
    expect(failing.locator(".mv-side b").first).to_contain_text("failed at step 6, shown at 5")
