"""The built site, on a plain host, in real browsers."""

import gzip
import html
import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from mlviz.classroom.lessons import course
from mlviz.pages.playground import FRONT_PAGE
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.site.live import LIVE_DATA
from mlviz.site.runtime import PACKAGES
from tests.support import iterates
from tests.support.axe import fetch_axe, serious_faults
from tests.support.firefox import firefox

expect.set_options(timeout=60_000)
FRONT = "?" + urlencode(FRONT_PAGE.spelled())
EMBEDDINGS = ("definitions", "clothes")
NEVER_LOADS = ""
KNOBS = ".mv-control, [data-control]"
FOLLOW = """(href) => {
    const link = Object.assign(document.body.appendChild(document.createElement("a")), { href });
    link.click();
    link.remove();
}"""
FITS = "document.documentElement.scrollWidth <= innerWidth"


def follow(visitor, address, link):
    visitor.page.evaluate(FOLLOW, f"{address}/{link}")
    return visitor


def shows(visitor, run):
    player = visitor.page.locator(".mv-player")
    expect(player).to_have_attribute("data-shown-run", re.compile(run))
    return visitor.rest()


def keys(visitor):
    return dict(parse_qsl(urlsplit(visitor.page.url).query))


def in_python(visitor, code):
    return visitor.page.workers[-1].evaluate("(code) => pyodide.runPython(code)", code)


def iterates_in(visitor, queries, count):
    in_python(visitor, Path(iterates.__file__).read_text("utf-8"))
    return map(np.array, json.loads(in_python(visitor, f"all_iterates({queries!r}, {count})")))


def test_the_browsers_iterates_are_numbas(live):
    showcases = (Experiment.showcase(entry) for entry in ENTRIES if entry != "gb-lmnn")
    queries = [urlencode(experiment.spelled()) for experiment in showcases]
    queries += [f"data={data}&method=lmnn&solver=textbook" for data in ("streaks", "wine")]
    queries += [f"data=penguins&method={m}" for m in ("lmnn", "itml", "mmc", "nca", "mcml", "sgd")]
    queries += ["data=topics&vocabulary=200&n=90&method=hdsl", "data=wine&method=eps-svm"]
    for query, theirs in zip(queries, iterates_in(live, queries, 12), strict=True):
        ours = np.array(iterates.iterates(query, 12))
        np.testing.assert_allclose(theirs, ours, rtol=1e-7, atol=1e-9, err_msg=query)


def test_every_dataset_and_task_is_drawn_from_the_same_numbers(live):
    queries = [f"data={data}&method=itml" for data in LIVE_DATA.keys() - {"topics", *EMBEDDINGS}]
    queries += [f"data={data}&max_rows=300&method=contrastive" for data in EMBEDDINGS]
    for task in ("knn", "clustering", "retrieval", "verification", "manifold"):
        queries += [f"data=topics&n=60&method=hdsl&task={task}", f"method=mmc&task={task}"]
    for query, theirs in zip(queries, iterates_in(live, queries, 1), strict=True):
        ours = np.array(iterates.iterates(query, 1))
        np.testing.assert_allclose(theirs, ours, rtol=1e-6, atol=1e-9, err_msg=query)


def test_where_rounding_breaks_a_tie_the_optimum_is_the_same(live):
    (theirs,) = iterates_in(live, [query := "data=iris&method=eps-svm"], 3000)
    assert theirs[-1, 0] == pytest.approx(iterates.iterates(query, 3000)[-1][0], rel=1e-4)


def test_the_playground(live, address):
    page = shows(follow(live, address, f"{FRONT}&step=3"), "streaks").page
    live.button("Step back").click()
    assert live.rest().step == 2
    page.get_by_role("slider", name="Push weight").fill("0.7")
    assert shows(live, "mu=0.7").step == 40
    live.button("Show why").click()
    live.button("Choose a point").click()
    expect(live.panel("cone")).to_be_visible()
    expect(live.button("Next point")).to_be_visible()
    page.locator("#objective").scroll_into_view_if_needed()
    expect(page.locator("#objective .katex-html")).to_contain_text("Step 40")
    page.go_back()
    assert shows(live, r"^(?!.*mu=)").step == 2

    live.pick("Set by hand")
    shows(live, "method=hand")
    live.pick("ITML")
    page.get_by_role("combobox", name="Dataset").select_option(label="Iris")
    shows(live, "data=iris&method=itml")
    live.button("Draw").click()
    before = keys(shows(live, "data=drawing"))["drawing"]
    live.page.get_by_role("toolbar").get_by_role("button").first.click()
    page.mouse.click(*live.pixel(0.3, 0.2))
    page.wait_for_url(lambda _: keys(live)["drawing"] != before)
    shows(live, re.escape(keys(live)["drawing"]))


def test_a_lessons_knob_keeps_its_words_and_numbers(live, address):
    page = follow(live, address, "lessons/?lesson=weights").page
    page.get_by_role("radio", name="Yes, with other weights").check()
    live.button("Reveal the answer").click()
    expect(page.locator(".st-key-answer")).to_contain_text("Not as you predicted")
    words = page.locator(".st-key-picture-text")
    errors = re.findall(r"[\d.]+%", words.inner_text())
    page.get_by_role("slider", name="Weight of the first").press("End")
    expect(words).to_contain_text("You have changed a setting")
    assert re.findall(r"[\d.]+%", words.inner_text()) == errors != []
    expect(page.locator(".st-key-changed-score")).to_contain_text("Validation error now")


def test_a_teachers_own_lesson(live, address):
    page = follow(live, address, "lessons/").page
    page.get_by_role("link", name="Café <b>crème</b>, déjà vu").click()
    expect(page.locator(".st-key-question")).to_contain_text("<img src=x onerror=alert(1)> À côté")
    live.button("Reveal the answer").click()
    page.get_by_role("spinbutton", name="Seed").fill("3")
    page.keyboard.press("Enter")
    shows(live, "seed=3")
    expect(page.locator(".st-key-explanation")).to_contain_text(re.compile(r"Très bien.*\d%"))
    live.button("MNIST").click()
    expect(page.locator(".mv-recording")).to_contain_text("too large for a browser")
    expect(shows(live, "mnist").page.locator(KNOBS)).to_have_count(0)


def test_bad_links_and_a_method_that_cannot_run(live, address):
    page = follow(live, address, "?data=iris&method=lmnn&mu=7").page
    expect(page.locator(".mv-warning")).to_contain_text("The link was not followed in full")
    shows(live, "iris").pick("GB-LMNN")
    live.button("Open GB-LMNN's showcase").click()
    expect(page.locator(".mv-recording")).to_contain_text("run make run")
    expect(shows(live, "gb-lmnn").page.locator(KNOBS)).to_have_count(0)
    follow(live, address, "?data=dexter&method=hdsl&scale=20")
    expect(page.locator(".mv-info")).to_contain_text("too large for a browser")
    assert keys(live)["scale"] == "20"
    follow(live, address, "lessons/?lesson=none")
    expect(page.locator(".mv-warning")).to_contain_text("There is no lesson 'none'")
    expect(page.locator(".mv-card-picture > *")).to_have_count(len(course()) + 2)


def test_a_thinned_recording_keeps_its_step_when_python_takes_over(live, address):
    page = shows(follow(live, address, "?method=scml&step=200"), "scml").page
    expect(page.locator(".mv-notes summary")).to_contain_text("This recording shows")
    counter = page.locator(".mv-counter").inner_text()
    expect(page.locator(".mv-warning")).to_contain_text(
        "leaves out step 200, and opens at step 201"
    )
    assert counter.startswith("201 /") and live.step < 200
    live.button("Choose a point").click()
    expect(page.locator(".mv-player")).to_have_attribute("data-step", counter.split()[0])
    expect(page.locator(".mv-counter")).to_contain_text(f"{counter.split()[0]} /")


def test_embed_gives_a_figure_of_this_site(live, address):
    page = shows(follow(live, address, "?data=iris&method=nca&step=2"), "iris").page
    live.button("Embed").click()
    page.get_by_role("checkbox", name="Seed").check()
    code = page.get_by_role("textbox", name="The iframe's HTML").input_value()
    page.keyboard.press("Escape")
    link = html.unescape(re.search(r'src="([^"]+)"', code)[1]).removeprefix(f"{address}/")
    assert link.startswith("figure/?")
    expect(follow(live, address, link).page.locator(".mv-control label")).to_have_text(["Seed"])
    assert live.rest().panel_names == ["original", "learned"] and live.step == 2
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")


def test_the_story_and_the_course_never_wait_for_python(visit, tmp_path):
    visitor, axe = (
        visit("?utm_source=mail", NEVER_LOADS, size=(390, 780), has_touch=True),
        fetch_axe(tmp_path),
    )
    page = visitor.page
    for scene in range(1, 11):
        expect(page.locator(".mv-story-words")).to_contain_text(f"{scene} of 10")
        page.wait_for_selector(".mv-player:is([data-state=resting], [data-state=playing])")
        assert page.evaluate(FITS)
        page.locator(".mv-story-buttons .mv-primary").click()
    shows(visitor, "streaks.*max_iter=40")
    assert page.evaluate(FITS) and serious_faults(page, axe) == []
    page.get_by_role("link", name="Lessons").click()
    page.locator("[data-lesson]").first.click()
    for lesson in list(course().values())[:8]:
        expect(page.locator(".mv-heading")).to_contain_text(lesson.title)
        visitor.button("Reveal the answer").click()
        for run in lesson.shown:
            page.wait_for_url(re.compile(f"run={run}"))
            assert visitor.rest().page.evaluate(FITS), (lesson.id, run)
            page.locator(".st-key-explanation .mv-primary").click()
    expect(page.get_by_role("status").filter(has_text="8 of 8 done")).to_be_visible()
    page.get_by_role("link", name="Reference").click()
    visitor.button("Methods").click()
    page.get_by_role("combobox", name="Method").select_option("itml")
    expect(page.get_by_role("link", name="Watch ITML")).to_be_visible()
    expect(page.locator(".katex-display").nth(1)).to_be_visible()
    assert page.evaluate(FITS) and serious_faults(page, axe) == []
    expect(page.locator("#python.mv-urgent, .katex-error")).to_have_count(0)


def test_every_picture_of_every_lesson_is_recorded(folder):
    index = json.loads(gzip.decompress(next(folder.glob("app-*/index.bin")).read_bytes()))
    for lesson in course().values():
        for run in lesson.shown:
            assert lesson.scene_spec(run, lesson.link(run)).scene_key in index["scenes"]
    notices = (folder / "licences.txt").read_text("utf-8-sig").lower()
    assert [p.name for p in PACKAGES if f"{p.name} {p.version}" not in notices] == []
    shipped = (p for p in folder.rglob("*.*") if not {"recordings", "manual"} & {*p.parts})
    assert sum(path.stat().st_size for path in shipped) < 20e6  # more than any visit fetches


def test_a_knob_that_is_turned_early_waits_for_python_and_survives_a_reload(visit):
    visitor = visit(FRONT).rest()
    visitor.page.get_by_role("slider", name="Push weight").fill("0.7")
    expect(visitor.page.locator("#python")).to_contain_text("What you asked for comes next")
    visitor.context.route("**/stdlib.bin", lambda route: route.fulfill(body="cut short"), times=1)
    visitor.page.reload()
    shows(visitor, "mu=0.7")
    expect(visitor.page.locator("#python")).to_be_hidden()


def test_a_browser_without_webassembly_keeps_the_recordings(visit):
    worker = "delete self.WebAssembly; onmessage = async (event) => { await import('./worker.js?real'); onmessage(event) }"  # noqa: E501
    visitor = visit(f"{FRONT}&step=0", worker)
    page = visitor.page
    expect(page.locator("#python")).to_contain_text("WebAssembly is switched off")
    expect(page.locator(KNOBS)).to_have_count(0)
    visitor.button("Step forward").click()
    assert visitor.rest().step == 1
    page.get_by_role("link", name="Choose a method's recording").click()
    page.get_by_role("link", name="NCA", exact=True).click()
    shows(visitor, "nca")


def test_a_step_that_does_not_end_costs_only_its_run(visit):
    worker = "onmessage = ({ data }) => data.settings && postMessage({ ready: true })"
    visitor = visit(FRONT, worker).rest()
    visitor.page.wait_for_selector("[data-python=ready]")
    visitor.page.clock.install()
    visitor.page.get_by_role("slider", name="Push weight").fill("0.7")
    visitor.page.wait_for_timeout(500)
    visitor.page.clock.fast_forward(21_000)
    expect(visitor.page.locator(".mv-warning")).to_contain_text("takes too long in a browser")
    visitor.button("Step back").click()
    assert visitor.rest().step == 39


# Each opens one page, as Firefox logs an error if a page is left while a download is under way.
def test_the_story_in_firefox(address, tmp_path):
    player = "document.querySelector('.mv-player[data-state=resting]')"
    with firefox(tmp_path) as browser:
        browser.open(f"{address}/", (390, 780))
        browser.until(f"{player} && {FITS}")
        browser.click(".mv-story-buttons .mv-primary")
        browser.until("document.body.innerText.includes('2 of 10')")
        browser.until(player)
        assert browser.errors == []


def test_a_live_knob_in_firefox(address, tmp_path):
    player = "document.querySelector('.mv-player[data-state=resting]')"
    with firefox(tmp_path) as browser:
        browser.open(f"{address}/{FRONT}")
        browser.until("document.documentElement.dataset.python === 'ready'")
        browser.click(".mv-picker ~ .mv-slider input", 0.8)
        query = browser.until(
            f"{player}?.dataset.shownRun.includes('mu=') && {player}.dataset.shownRun"
        )
        sentence = browser.until("document.querySelector('.mv-sentence').innerText")
        assert browser.errors == []
    objective = float(re.search(r"to ([\d.]+\d)", sentence)[1])
    assert objective == pytest.approx(iterates.iterates(query, 40)[-1][0], rel=1e-3)


def test_the_courses_data_and_method_are_live(live, address):
    page = shows(follow(live, address, "?data=beans&method=subgradient&max_iter=5"), "beans").page
    assert live.step == 5
    expect(page.get_by_role("combobox", name="Dataset")).to_have_value("beans")
    follow(live, address, "lessons/?lesson=beans").button("Reveal the answer").click()
    shows(live, "data=beans")
