"""The address owns the state: through a slow network, and a restarted server."""

import random
import re
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from mlviz.datasets.drawing import Drawing
from tests.browser.test_drawing import drawn
from tests.support.app_driver import Visitor, free_port, serve
from tests.support.slow_network import slow_network

DELAY = 0.25


@pytest.fixture
def slowly(browser, address):
    """Opens a link through the proxy, which then starts to delay."""
    expect.set_options(timeout=60_000)
    visitor = Visitor(browser)
    with slow_network(address) as proxy:

        def open(link, ready=".mv-player[data-state=resting]"):
            visitor.page.goto(f"{proxy.address}/{link}")
            visitor.page.wait_for_selector(ready)
            proxy.max_delay, visitor.proxy = DELAY, proxy
            return visitor

        yield open
        visitor.context.close()
    assert [
        error for error in visitor.errors if "net::" not in error and "WebSocket" not in error
    ] == []


def entries(visitor):
    return visitor.page.evaluate("history.length")


def expect_run(visitor, run):
    """In the picture and in the address."""
    expect(visitor.page.locator(".mv-player")).to_have_attribute("data-shown-run", run)
    expect(visitor.page).to_have_url(re.compile(rf"/\?{re.escape(run)}(&step=\d+)?$"))


def test_three_changes_make_three_entries_and_back_undoes_each(slowly):
    visitor = slowly("?data=iris&method=lmnn")
    before = entries(visitor)
    for _ in range(3):
        visitor.page.get_by_role("slider", name="Push weight").press("ArrowRight")
    visitor.button("Play").click()
    expect_run(visitor, "data=iris&method=lmnn&mu=0.65")
    for mu in ("&mu=0.6", "&mu=0.55", ""):
        visitor.page.go_back()
        expect_run(visitor, f"data=iris&method=lmnn{mu}")
    expect(visitor.page.get_by_role("slider", name="Push weight")).to_have_value("0.5")
    for method in ("ITML", "MMC", "NCA"):
        visitor.pick(method)
    visitor.page.go_back()
    visitor.page.go_back()
    expect_run(visitor, "data=iris&method=itml")
    assert entries(visitor) == before + 3


def test_undo_follows_the_entry_that_back_returns_to(slowly):
    visitor = slowly("?data=drawing")
    visitor.button("Clear all").click()
    places = [(x, y) for y in (-2, 0, 2) for x in (-2, 0, 2)]
    visitor.rest().draw("A", *places[:5]).draw("B", *places[5:]).pick("ITML")
    assert len(drawn(visitor.rest().draw("A", (-1, -1), (1, 1), (1, -1))).points) == 12
    visitor.page.go_back()
    visitor.page.keyboard.press("Control+z")
    assert len(drawn(visitor).points) == 8 and "method=lmnn" in visitor.page.url


def test_presses_wait_out_a_restart_which_loses_no_drawing(browser):
    visitor, port = Visitor(browser), free_port()
    with serve(port) as base:
        start = drawn(visitor.open(f"{base}/?data=drawing").draw("C", (3, -3)))
    visitor.page.mouse.click(*visitor.pixel(3, 3))
    visitor.pick("ITML")
    expect(visitor.page.get_by_role("alert")).to_contain_text("cannot be reached")
    visitor.page.set_default_timeout(180_000)
    with serve(port):
        assert drawn(visitor).points[:-1] == start.points
        keys = dict(parse_qsl(urlsplit(visitor.page.url).query))
        assert keys["method"] == "itml" and Drawing.from_key(keys["drawing"]) == drawn(visitor)
        expect(visitor.page.get_by_role("heading", name="How ITML works")).to_be_visible(
            timeout=120_000
        )
        expect(visitor.page.get_by_role("alert")).to_have_count(0)
    visitor.context.close()


def test_no_press_is_dropped_in_play(slowly):
    visitor = slowly("lessons?lesson=itml", "[data-shortcut=a]")
    page, before = visitor.page, entries(visitor)
    visitor.button("Reveal the answer").click()
    visitor.rest().button("Play").click()
    for label in ("Next", "Next", "Next", "Previous"):
        visitor.button(label).click()
    expect(page).to_have_url(re.compile("lesson=generalisation$"))
    assert entries(visitor) == before + 5
    page.get_by_role("link", name="Playground", exact=True).click()
    visitor.rest().button("Play").click()
    visitor.button("Export").click()
    with page.expect_download() as started:
        visitor.button("Matrix M").click()
    assert started.value.path().read_text("utf-8-sig").startswith('"feature"')


def test_a_link_makes_one_entry_and_back_returns_to_its_tab(slowly):
    visitor = slowly("reference", "[aria-pressed=true]")
    page, before = visitor.page, entries(visitor)
    visitor.button("Methods").click()
    page.get_by_role("link", name="Watch LMNN").click()
    visitor.rest().page.go_back()
    expect(visitor.button("Methods")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Large n").click()
    expect(page).to_have_url(re.compile(r"large-n\?part="))
    expect(page.get_by_text("U-statistic").first).to_be_visible()
    assert entries(visitor) == before + 2
    page.go_back()
    expect(page.get_by_role("link", name="Watch LMNN")).to_be_visible()


def test_a_change_that_is_answered_during_a_reload_is_kept(slowly):
    visitor = slowly("?data=iris&method=itml")
    page, held = visitor.page, []
    page.route("**/page/view", lambda route: held.append(route), times=1)
    page.get_by_role("combobox", name="Dataset").select_option("wine")
    while not held:
        page.wait_for_timeout(20)

    def answer_first(route):
        held[0].continue_()
        time.sleep(2)
        route.continue_()

    page.route(re.compile(r"/\?data=iris"), answer_first, times=1)
    page.reload()
    expect_run(visitor, "data=wine&method=itml")


# Controls are worked through the page's own events, as fast as no hand could.
WORK = """([label, value]) => {
    const named = (kind) =>
        [...document.querySelectorAll(kind)].find((element) => element.textContent.endsWith(label));
    if (value === null) return named(".mv-picker dialog button span").parentElement.click();
    const input = named(".mv-control label").control;
    input.value = value;
    input.dispatchEvent(new Event("change"));
}"""
METHODS = {"(ITML)": "itml", "(MMC)": "mmc", "Whitening": "whitening"}


@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_of_actions_agrees_with_a_list_of_entries(slowly, seed):
    visitor, rng = slowly("?data=iris&method=itml"), random.Random(seed)
    page, before = visitor.page, entries(visitor)
    visitor.proxy.random.seed(seed)
    history, at = [{"data": "iris", "method": "itml", "k": 3}], 0
    for count in range(1, 46):
        kind = rng.choice(["data", "method", "k", "k", "back", "back", "forward", "play", "pause"])
        if kind == "back" and at > 0:
            page.go_back(wait_until="commit")
            at -= 1
        elif kind == "forward" and at + 1 < len(history):
            page.go_forward(wait_until="commit")
            at += 1
        elif kind in ("play", "pause"):
            page.locator(".mv-play").dispatch_event("click")  # which does both
        elif kind in ("data", "method", "k"):
            value = rng.choice(
                {"data": ["iris", "wine"], "method": list(METHODS), "k": [1, 3, 5]}[kind]
            )
            label = {"data": "Dataset", "k": "k of the kNN score"}.get(kind, value)
            page.evaluate(WORK, [label, None if kind == "method" else str(value)])
            history[at + 1 :], at = [history[at] | {kind: METHODS.get(value, value)}], at + 1
        page.wait_for_timeout(rng.choice([0, 0, 30, 200]))
        if count % 9 == 0:
            if count == 27:
                visitor.proxy.max_delay = 0
                page.reload()
                visitor.rest().proxy.max_delay = DELAY
            data, method, k = history[at].values()
            expect_run(visitor, f"data={data}&method={method}" + f"&k={k}" * (k != 3))
            expect(page.get_by_role("combobox", name="Dataset")).to_have_value(data)
            assert entries(visitor) == before + len(history) - 1
