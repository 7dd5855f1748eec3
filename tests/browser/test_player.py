"""The timeline, in a real Chromium."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from mlviz.paths import PLAYER
from mlviz.player.protocol import Request, handle_request
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run

expect.set_options(timeout=30_000)
WINE = "?data=wine&method=lmnn"


def at_step(visitor, step):
    expect(visitor.page.locator(".mv-player")).to_have_attribute("data-step", str(step))


def cells(visitor):
    return np.array(visitor.plot("matrix", "plot.data[0].z.map(row => [...row])"))


def test_a_link_opens_on_a_finished_run_whose_details_fit_the_screen(visit):
    visitor = visit("?method=lmnn&details=true")
    assert visitor.step == int(visitor.slider.get_attribute("max")) > 10
    expect(visitor.page.locator(".mv-state")).to_have_text(re.compile("converged|settled"))
    for name in ("original", "learned", "matrix", "risk", "objective", "error"):
        box = visitor.panel(name).bounding_box()
        assert box["height"] > 200 and box["y"] + box["height"] <= 768
        assert box["x"] + box["width"] <= 1366


def test_pick_wine_and_play(visit):
    visitor = visit("?method=lmnn")
    visitor.choose("Dataset", "Wine")
    expect(visitor.panel("matrix")).to_contain_text("alcohol")
    end = visitor.rest().step
    visitor.button("Go to the start").click()
    at_step(visitor, 0)
    start = {name: visitor.rest().panel(name).inner_text() for name in ("risk", "error", "matrix")}
    ellipses = visitor.plot("original", "[...plot.data[1].x].slice(0, 20)")

    visitor.button("Play").click()
    visitor.page.wait_for_function("+document.querySelector('.mv-player').dataset.step >= 12")
    visitor.button("Pause").click()
    paused = visitor.rest().step
    assert 12 <= paused < end
    assert all(visitor.panel(name).inner_text() != text for name, text in start.items())
    assert visitor.plot("original", "[...plot.data[1].x].slice(0, 20)") != ellipses
    visitor.page.wait_for_timeout(400)
    assert visitor.step == paused

    M = Run(Experiment("wine", "lmnn")).step(paused).metric.M
    np.testing.assert_allclose(cells(visitor), M / np.abs(M).max(), atol=1e-4)


def test_step_scrub_rewind_and_keys(visit):
    visitor = visit(f"{WINE}&step=5")
    before = cells(visitor)
    visitor.button("Step forward").click()
    at_step(visitor, 6)
    assert not np.allclose(cells(visitor.rest()), before)
    visitor.button("Step back").click()
    at_step(visitor, 5)
    np.testing.assert_array_equal(cells(visitor.rest()), before)

    visitor.slider.fill("40")
    at_step(visitor, 40)
    expect(visitor.page).to_have_url(re.compile("step=40$"))
    expect(visitor.page.locator(".katex").first).to_contain_text(re.compile(r"Step\s40"))
    for key, step in (("ArrowRight", 41), ("ArrowLeft", 40), ("Home", 0), ("ArrowLeft", 0)):
        visitor.page.keyboard.press(key)
        at_step(visitor, step)
    visitor.page.keyboard.press("+")
    expect(visitor.page.get_by_label("Speed")).to_have_value("30")
    visitor.page.keyboard.press("Space")
    expect(visitor.page.locator(".mv-player")).to_have_attribute("data-state", "playing")
    visitor.page.keyboard.press("End")
    assert visitor.rest().step == int(visitor.slider.get_attribute("max"))


def test_continue_past_the_limit(visit):
    visitor = visit(f"{WINE}&max_iter=10")
    expect(visitor.page.locator(".mv-state")).to_have_text("iteration limit at 10")
    visitor.button("Continue").click()
    at_step(visitor, 20)
    expect(visitor.page).to_have_url(re.compile("max_iter=20&step=20"))


def test_a_long_run_shows_progress_and_can_be_abandoned(visit):
    visitor = visit("?data=dexter&method=hdsl&search=exact&max_iter=100000&tol=1e-8", wait=False)
    visitor.page.wait_for_function("+document.querySelector('.mv-player')?.dataset.step > 0")
    expect(visitor.page.locator(".mv-state")).to_have_text("solving…")
    visitor.button("Pause").click()
    expect(visitor.page.locator(".mv-state")).to_have_text("not finished")
    visitor.choose("Dataset", "Iris")
    expect(visitor.panel("matrix")).to_contain_text("sepal")


def test_slow_mode_shows_the_phases(visit):
    visitor = visit(f"{WINE}&details=true&step=11")
    visitor.button("Slow").click()
    expect(visitor.button("Slow")).to_have_attribute("aria-pressed", "true")
    sentence = visitor.page.locator(".mv-sentence")
    visitor.button("Step forward").click()
    expect(sentence).to_contain_text(re.compile("Step 12, gradient:.*negative eigenvalue"))
    assert min(visitor.rest().plot("matrix", "[...plot.data[1].y]")) < 0
    expect(visitor.page).to_have_url(re.compile("step=12&phase=0"))
    visitor.button("Step forward").click()
    expect(sentence).to_contain_text(re.compile("Step 12:.*projection cut"))
    assert min(visitor.rest().plot("matrix", "[...plot.data[1].y]")) == 0


def test_zoom_and_equal_axes_survive_play(visit):
    visitor = visit(f"{WINE}&step=0")
    ranges = "[plot.layout.xaxis.range, plot.layout.yaxis.range]"
    whole = visitor.plot("original", ranges)
    visitor.zoom("original")
    zoomed = visitor.plot("original", ranges)
    assert np.ptp(zoomed[0]) < 0.7 * np.ptp(whole[0])
    visitor.button("Play").click()
    visitor.page.wait_for_function("+document.querySelector('.mv-player').dataset.step >= 5")
    visitor.button("Pause").click()
    np.testing.assert_allclose(visitor.rest().plot("original", ranges), zoomed)
    for name in ("original", "learned"):
        x, y = visitor.plot(name, "[plot._fullLayout.xaxis._m, plot._fullLayout.yaxis._m]")
        assert x == pytest.approx(-y, rel=1e-3)


@pytest.mark.parametrize(
    "query", ["?regions=1&step=9", f"{WINE}&point=7&step=9", "?method=hdsl&step=9"]
)
def test_the_canvas_looks_like_plotly(visit, query):
    visitor = visit(query).idle()

    def pictures():
        areas = [
            visitor.panel(name).locator(".mv-area") for name in ("original", "learned", "matrix")
        ]
        shots = [Image.open(io.BytesIO(area.screenshot())).convert("L").reduce(3) for area in areas]
        return [np.asarray(shot, dtype=float) for shot in shots]

    by_plotly = pictures()
    # With the clock stopped the player never comes to rest, so the canvas stays up.
    visitor.page.evaluate("() => { const now = performance.now(); performance.now = () => now; }")
    for key in ("ArrowRight", "ArrowLeft"):
        visitor.page.keyboard.press(key)
    expect(visitor.page.locator(".mv-live")).to_have_count(3)
    for painted, drawn in zip(pictures(), by_plotly, strict=True):
        assert (np.abs(painted - drawn) > 40).sum() < 0.05 * (drawn < 215).sum()


def test_keys_go_to_the_timeline_after_a_click_in_the_player(visit):
    visitor = visit("?data=moons&step=12")
    visitor.page.get_by_role("slider", name="Push weight").focus()
    visitor.panel("risk").locator("h2").click()
    visitor.page.keyboard.press("ArrowLeft")
    at_step(visitor, 11)
    visitor.button("Regions").click()
    expect(visitor.button("Regions")).to_have_attribute("aria-pressed", "true")
    visitor.page.keyboard.press("Space")
    expect(visitor.page.locator(".mv-player")).to_have_attribute("data-state", "playing")


def test_a_double_click_zooms_out_and_picks_nothing(visit):
    visitor = visit("?data=two-blobs&step=5")
    whole = visitor.plot("original", "plot.layout.xaxis.range")
    visitor.zoom("original")
    visitor.page.wait_for_timeout(400)
    box = visitor.panel("original").locator(".mv-plot").bounding_box()
    marks = [mark.bounding_box() for mark in visitor.panel("original").locator(".point").all()]
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    places = np.array([(mark["x"] + 4, mark["y"] + 4) for mark in marks if mark])
    visitor.page.mouse.dblclick(*places[np.linalg.norm(places - middle, axis=1).argmin()], delay=30)
    np.testing.assert_allclose(visitor.idle().plot("original", "plot.layout.xaxis.range"), whole)
    assert "point=" not in visitor.page.url


def test_the_link_follows_knobs_turned_quickly_during_play(visit):
    visitor = visit(f"{WINE}&step=3")
    visitor.button("Play").click()
    visitor.page.get_by_role("slider", name="Push weight").focus()
    for pause in (50, 150, 250, 350):
        for key in ("ArrowLeft", "ArrowRight"):
            visitor.page.keyboard.press(key)
            visitor.page.wait_for_timeout(pause)
    player = visitor.page.locator(".mv-player")
    expect(player).to_have_attribute("data-shown-run", "data=wine&method=lmnn")
    expect(player).to_have_attribute("data-state", "playing")
    visitor.button("Pause").click()
    expect(visitor.page).to_have_url(re.compile(rf"method=lmnn&step={visitor.idle().step}$"))


def test_a_step_past_the_end_gives_a_notice(visit):
    visitor = visit("?data=iris&method=itml&step=9999")
    expect(visitor.page.get_by_role("alert")).to_contain_text(f"ends at step {visitor.step},")


TWO_PLAYERS = """async (script) => {
    const { createPlayer } = await import(script);
    window.players = [];
    for (const scene of ["itml", "mmc"]) {
        const ask = async (_, wanted) => new TextEncoder().encode(await answer(scene, wanted));
        const player = await createPlayer({ request: ask });
        player.root.id = scene;
        document.body.append(player.root);
        player.open({ ...JSON.parse(await window.keys(scene)), step: 2, phase: null });
    }
}"""


def test_two_players_on_a_page_of_their_own_share_nothing_and_leave_the_address_alone(
    visit, address
):
    visitor = visit("_stcore/health", wait=False, size=(1366, 1500))
    page, states = visitor.page, {method: PlayerState() for method in ("itml", "mmc")}
    specs = {method: SceneSpec(Experiment("iris", method)) for method in states}

    def answer(method, request):
        return handle_request(states[method], specs[method], Request(**request)).decode()

    page.expose_function("answer", answer)
    page.expose_function(
        "keys", lambda m: json.dumps({"run": specs[m].run_key, "scene": specs[m].scene_key})
    )
    page.add_style_tag(path=PLAYER / "player.css")
    page.add_style_tag(content=".mv-player { height: 700px }")
    front_page = page.request.get(address).text()
    page.evaluate(TWO_PLAYERS, re.search(r'"([^"]*/player\.js)"', front_page)[1])
    first, second = page.locator("#itml"), page.locator("#mmc")
    for player in (first, second):
        expect(player).to_have_attribute("data-step", "2")
    first.get_by_role("button", name="Step forward").click()
    page.keyboard.press("ArrowRight")
    expect(first).to_have_attribute("data-step", "4")
    second.get_by_role("button", name="Step back").click()
    expect(second).to_have_attribute("data-step", "1")
    expect(first).to_have_attribute("data-step", "4")
    assert page.url == f"{address}/_stcore/health"
    visitor.errors[:] = [error for error in visitor.errors if "404" not in error]  # it has no icon


def test_show_why_follows_a_solver_that_is_still_at_work(visit):
    page = visit("?data=clothes&method=contrastive&n_steps=10000&why=true", wait=False).page
    page.wait_for_function("+document.querySelector('.mv-player')?.dataset.step > 0")
    expect(page.locator(".mv-counter")).to_contain_text("+")
