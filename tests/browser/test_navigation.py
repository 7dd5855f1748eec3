"""The navigation, and what a phone needs of every page."""

import re

import pytest
from playwright.sync_api import expect

from mlviz.ui.common.navigation import ENTRIES

PATIENT = {"timeout": 60_000}


@pytest.fixture
def phone(browser):
    size = {"width": 390, "height": 700}
    context = browser.new_context(viewport=size, has_touch=True, is_mobile=True)
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


def test_the_keyboard_reaches_a_sibling_and_the_navigation_says_where_it_is(visit):
    page = visit("reference", wait=False).page
    navigation = page.get_by_role("navigation", name="Pages")
    expect(navigation.locator(".mv-entries a")).to_have_text(list(ENTRIES), **PATIENT)
    expect(navigation.locator("[aria-current]")).to_have_text(["Learn", "Reference"])
    navigation.get_by_role("link", name="Teach").focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(navigation.locator("[aria-current]")).to_have_text(["Learn", "Exercises"], **PATIENT)
    expect(page).to_have_url(re.compile("/exercises$"))
    expect(page).to_have_title("Exercises · mlviz")
    expect(navigation.get_by_role("link", name="Exercises")).to_be_focused()


def test_on_a_phone_every_link_is_in_view_and_a_swipe_on_a_chart_scrolls(phone, address):
    phone.goto(f"{address}/large-n")
    phone.wait_for_selector(".mv-report[data-state=resting] .nsewdrag")
    boxes = [each.bounding_box() for each in phone.locator("header :is(a, button):visible").all()]
    assert len(boxes) == len(ENTRIES) + len(ENTRIES["Learn"]) + 2  # the sidebar's and the menu's
    for i, a in enumerate(boxes):
        assert 0 <= a["x"] <= 390 - a["width"]
        for b in (b for b in boxes[:i] if abs(a["y"] - b["y"]) < 20):
            assert min(a["x"] + a["width"] - b["x"], b["x"] + b["width"] - a["x"]) <= 0

    plot, tools = (phone.locator(name).first.bounding_box() for name in (".mv-plot", ".modebar"))
    assert tools["y"] + tools["height"] <= plot["y"]
    touch = phone.context.new_cdp_session(phone)
    for kind, rise in [("touchStart", 0), *(("touchMove", 30 * i) for i in range(1, 6))]:
        at = {"x": 195, "y": plot["y"] + 150 - rise}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    phone.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 50")


def test_on_a_phone_the_next_exercise_opens_at_its_top_and_takes_code_as_typed(phone, address):
    phone.goto(f"{address}/exercises")
    phone.get_by_role("textbox", name="Your name").fill("Student 1")
    phone.get_by_role("button", name="Start", exact=True).tap()
    heading = phone.locator(".st-key-exercise h3")
    phone.wait_for_selector(".mv-report[data-state=resting]")
    first, onward = heading.inner_text(), phone.get_by_role("link", name="Next exercise")
    onward.scroll_into_view_if_needed()
    expect(heading).not_to_be_in_viewport()
    onward.tap()
    expect(heading).not_to_have_text(first, **PATIENT)
    expect(heading).to_be_in_viewport()
    (box := phone.locator(".st-key-exercise input[type=text]")).tap()
    expect(box).to_have_attribute("autocapitalize", "off")
