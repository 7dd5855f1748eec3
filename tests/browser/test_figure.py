"""A figure in its frame, and the example deck."""

import html
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.npm import npm_install
from tests.support.static_host import static_host

expect.set_options(timeout=60_000)
DECK = Path(__file__).parents[2] / "examples" / "deck"
FITS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const fits = (element) => {
        const { left, top, right, bottom, width, height } = element.getBoundingClientRect();
        const plot = element.querySelector(".main-svg");
        const drawn = !plot || (height > 110 && Math.abs(plot.clientWidth - width) < 2);
        return drawn && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    };
    const scrolls = (element) => ((element.scrollTop = 9), element.scrollTop > 0);
    const parts = all(".mv-figure :is(.mv-area, .mv-play, input)");
    return parts.length === 5 && parts.every(fits) && !all("html, body, section").some(scrolls);
}"""


def test_embed_gives_a_figure_that_fills_any_frame(visit):
    visitor = visit(
        "?data=streaks&method=lmnn&step=5", permissions=["clipboard-read", "clipboard-write"]
    )
    page = visitor.page
    visitor.button("Embed").click()
    page.get_by_role("checkbox", name="3-NN error").check()
    page.get_by_role("checkbox", name="Learned space").uncheck()
    page.get_by_role("checkbox", name="Push weight").check()
    visitor.button("Copy").click()
    expect(page.get_by_role("status").filter(has_text="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    visitor.open(html.unescape(re.fullmatch(r'<iframe src="([^"]+)".*></iframe>', copied)[1]))
    assert visitor.panel_names == ["original", "error"] and visitor.step == 5
    expect(page.locator(".mv-control label")).to_have_text(["Push weight μ"])
    for width, height in ((400, 300), (390, 700), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(FITS)


@pytest.fixture
def deck(address, tmp_path):
    """Its address has another origin than the app's, but the same site.

    Opened as a file, its iframes would change their process with each slide. That can crash
    Playwright's driver, which fails every later test.
    """
    shutil.copy(DECK / "package.json", tmp_path)
    npm_install(tmp_path)
    slides = (DECK / "index.html").read_text("utf-8").replace("http://127.0.0.1:8501", address)
    (tmp_path / "index.html").write_text(slides, "utf-8")
    with static_host(tmp_path) as host:
        yield host.address


def test_the_deck_keeps_its_keys_until_a_figure_is_clicked(deck, visit):
    page = visit("index.html", base=deck, wait=False, size=(1280, 720)).page
    page.wait_for_function("Reveal.isReady()")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    figure = page.frame_locator("iframe[title*=pulls]")
    player = figure.locator(".mv-player")
    expect(player).to_have_attribute("data-step", "0")
    expect(player.locator(".mv-panel h2")).to_have_text(["Original space", "One triplet"])
    entries = page.evaluate("history.length")  # only now, as it varies while an iframe loads

    figure.get_by_role("button", name="Step forward").press("Enter")
    page.keyboard.press("ArrowRight")
    expect(player).to_have_attribute("data-step", "2")
    figure.get_by_role("slider", name="Push weight").fill("0.7")
    expect(player).to_have_attribute("data-shown-run", re.compile("mu=0.7"))
    assert page.evaluate("[Reveal.getIndices().h, history.length]") == [2, entries]

    page.keyboard.press("Escape")
    page.wait_for_function("document.activeElement.tagName !== 'IFRAME'")
    page.keyboard.press("ArrowRight")
    page.wait_for_function("Reveal.getIndices().h === 3")
