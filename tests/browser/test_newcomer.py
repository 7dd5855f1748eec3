"""The front page, Show why and Start here, by mouse, touch and keyboard."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from mlviz.classroom.story import stories
from tests.support.axe import fetch_axe, serious_faults

expect.set_options(timeout=30_000)
PHONE = (390, 844)
WHY = "?data=streaks&method=lmnn&solver=textbook&step_size=0.1&max_iter=40&why=true&step=4"
HANDLE = "plot.data.find((t) => t.meta?.handles)"
LIT = """[...new Set(plot.data.filter((t) => t.meta?.groups && t.opacity === 1)
    .flatMap((t) => t.meta.groups))].sort()"""


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    return fetch_axe(tmp_path_factory.mktemp("axe"))


def lit_groups_are(visitor, groups):
    visitor.page.wait_for_function(
        f"(groups) => {{ const plot = document.querySelector('[data-panel=original] .mv-plot');"
        f" return String({LIT}) === String(groups); }}",
        arg=groups,
    )


def in_window(visitor, place):
    """Of a place in the panel "original"."""
    box = visitor.panel("original").locator(".mv-plot").bounding_box()
    axes = "['xaxis', 'yaxis'].map((a) => plot._fullLayout[a]).map((a) => [a._offset + a._b, a._m])"
    zero, slope = np.transpose(visitor.plot("original", axes))
    return (np.array([box["x"], box["y"]]) + zero + slope * place).tolist()


def touch_drag(visitor, start, end):
    session = visitor.context.new_cdp_session(visitor.page)
    for at, (x, y) in enumerate(np.linspace(start, end, 8).tolist()):
        kind = "touchMove" if at else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_first_visit_sees_the_problem_and_then_the_run(visit):
    visitor = visit(wait=False)
    expect(visitor.page.locator(".mv-sentence")).to_contain_text("of the validation points wrong")
    visitor.page.wait_for_function("+document.querySelector('.mv-player').dataset.step >= 2")
    visitor.button("Pause").click()
    expect(visitor.page.locator(".mv-sentence")).to_contain_text(re.compile("so M .* space"))
    expect(visitor.page.get_by_label("Speed")).to_have_value("10")
    boxes = {name: visitor.rest().panel(name).bounding_box() for name in visitor.panel_names}
    assert list(boxes) == ["original", "learned", "matrix", "error", "risk"]
    assert all(b["y"] + b["height"] <= 768 and b["x"] + b["width"] <= 1366 for b in boxes.values())
    assert boxes["original"]["width"] > 500 and boxes["risk"]["height"] > 200

    visitor.button("Details").click()
    expect(visitor.panel("objective")).to_contain_text("pull")
    expect(visitor.panel("matrix")).to_contain_text("eigenvalues")
    visitor.panel("risk").get_by_role("button", name="Fill the screen").click()
    expect(visitor.panel("matrix")).to_be_hidden()
    visitor.page.wait_for_function(
        "document.querySelector('.mv-enlarged svg.main-svg').clientWidth > 1300"
    )
    visitor.page.keyboard.press("Escape")
    expect(visitor.panel("matrix")).to_be_visible()


def test_nothing_plays_by_itself_if_reduced_motion_is_asked_for(visit):
    visitor = visit(reduced_motion="reduce")
    assert visitor.step == 0
    expect(visitor.button("Play")).to_be_visible()


def test_symbols_and_lines_light_each_other_by_mouse_and_keyboard(visit, axe):
    page = (visitor := visit(WHY)).page
    page.get_by_role("button", name="to impostor").hover()
    expect(page.locator(".mv-meaning")).to_contain_text("l is an impostor")
    lit_groups_are(visitor, ["farther"])
    page.mouse.move(0, 0)
    page.get_by_role("button", name="to target").first.focus()
    lit_groups_are(visitor, ["targets"])
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    lit_groups_are(visitor, ["farther", "nearer"])

    page.keyboard.press("n")  # a point's own lines are few, and do not lie on each other
    expect(page).to_have_url(re.compile("point="))
    line = "plot.data.find((t) => t.meta?.groups?.[0] === 'farther')"
    ends = f"[0, 1].map((i) => [{line}.x[i], {line}.y[i]])"
    page.mouse.move(*in_window(visitor.rest(), np.mean(visitor.plot("original", ends), axis=0)))
    expect(page.locator(".mv-lit")).to_have_text([re.compile("to impostor")])

    words = visitor.panel("loss").locator(".mv-caption").inner_text()
    page.get_by_label("Which triplet").select_option(index=3)
    expect(visitor.panel("loss").locator(".mv-caption")).not_to_have_text(words)
    expect(page).to_have_url(re.compile("example=3"))
    assert serious_faults(visitor.rest().page, axe) == []

    visitor.button("Export").click()
    with page.expect_download() as saving:
        visitor.button("SVG").click()
    words = "".join(ElementTree.parse(saving.value.path()).getroot().itertext())
    assert "to impostor" in words and "Each place is a matrix" in words


def test_on_a_phone_a_tap_explains_and_a_swipe_scrolls(visit, axe):
    visitor = visit(WHY, size=PHONE, dark=True, has_touch=True, is_mobile=True)
    assert visitor.page.locator(".modebar:visible").count() == 0
    whole = visitor.plot("original", "plot.layout.xaxis.range")
    top = visitor.panel("original").bounding_box()["y"]
    touch_drag(visitor, (200, top + 250), (200, top + 50))
    visitor.page.wait_for_function(
        f"document.querySelector('[data-panel=original]').getBoundingClientRect().y < {top - 100}"
    )
    assert visitor.plot("original", "plot.layout.xaxis.range") == whole
    visitor.page.get_by_role("button", name="to impostor").tap()
    lit_groups_are(visitor, ["farther"])
    expect(visitor.page.get_by_text("space plays and pauses")).to_be_hidden()
    assert serious_faults(visitor.page, axe) == []


def test_the_story_on_a_phone_from_its_first_scene_to_the_playground(visit, axe):
    visitor = visit("start", size=PHONE, has_touch=True, is_mobile=True, reduced_motion="reduce")
    page, scenes = visitor.page, stories()["start"].spec.scenes
    for number, scene in enumerate(scenes, 1):
        expect(page.get_by_role("heading", name=scene.title)).to_be_in_viewport()
        if number == 2:
            expect(visitor.button("Stretch")).to_be_visible()
            handle = f"[[{HANDLE}.x[0], {HANDLE}.y[0]], {HANDLE}.meta.handles.centre]"
            start, centre = np.array(visitor.rest().plot("original", handle))
            goal = centre + np.linalg.norm(start - centre) * np.array([3**0.5, 1])
            touch_drag(visitor, in_window(visitor, start), in_window(visitor, goal))
            expect(page.locator(".mv-inspector")).to_contain_text("right vote")
        for box in (each.bounding_box() for each in visitor.rest().page.locator(".mv-panel").all()):
            assert box["x"] >= 0 and box["x"] + box["width"] <= PHONE[0]
        expect(visitor.button(scene.button)).to_be_in_viewport()
        assert number not in (3, 8) or serious_faults(page, axe) == []
        page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, main.scrollHeight)")
        visitor.button(scene.button).tap()
    expect(page.locator(".mv-headline")).to_be_visible()


def test_the_story_s_ellipse_follows_the_mouse_and_the_keys(visit):
    page = (visitor := visit("start?scene=3")).page
    entries, vote = page.evaluate("history.length"), page.locator(".mv-inspector")
    centre = np.array(visitor.plot("original", f"{HANDLE}.meta.handles.centre"))
    page.mouse.move(*in_window(visitor, centre + np.r_[0.5, 0]))
    page.mouse.down()
    page.mouse.move(*in_window(visitor, centre + np.r_[1.7, 1]), steps=5)
    expect(vote).to_contain_text("right vote")  # before it is let go
    page.mouse.up()
    assert page.evaluate("history.length") == entries

    visitor.open(page.url.partition("?")[0] + "?scene=2")
    expect(vote).to_contain_text("wrong vote")
    for label in ("Stretch", "Stretch", "Turn left", "Turn left"):
        visitor.button(label).press("Enter")
    expect(page).to_have_url(re.compile("angle=30"))
    expect(vote).to_contain_text("right vote")


@pytest.mark.parametrize(
    "place", ["", "?lesson=units&run=lmnn", "?lesson=ellipse&run=thin", "?lesson=lmnn&run=full"]
)
def test_the_course_fits_a_phone_and_axe_finds_nothing_serious(visit, axe, place):
    page = visit(f"lessons{place}", wait=bool(place), size=PHONE, dark="lmnn" in place).page
    expect(page.locator(".st-key-answer" if place else ".mv-start-here")).to_be_in_viewport()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= PHONE[0]
    cut = "all => all.filter(one => one.scrollHeight > one.clientHeight + 2).map(one => one.title)"
    assert page.locator(".mv-panel .mv-caption").evaluate_all(cut) == []
    assert serious_faults(page, axe) == []
