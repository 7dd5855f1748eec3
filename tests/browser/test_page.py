"""Links, clicks and navigation, in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.app_driver import Visitor, free_port, serve
from tests.support.menus import navigate

expect.set_options(timeout=30_000)


def test_a_deep_link_on_a_cold_server(visit):
    with serve() as base:
        visitor = visit("?data=wine&method=lmnn&mu=0.7&seed=3&step=12", base=base)
        assert visitor.step == 12
        expect(visitor.slider).to_have_value("12")
        expect(visitor.page.locator(".katex").first).to_contain_text("0.7")
        expect(visitor.page).to_have_url(f"{base}/?data=wine&method=lmnn&mu=0.7&seed=3&step=12")
        visitor.page.goto("about:blank")


def test_bad_values_give_a_notice_in_plain_text(visit):
    visitor = visit("?data=iris&mu=7&k=![x](http://127.0.0.1:1/x)<b>www.a.b&point=99999")
    notices = visitor.page.get_by_role("alert")
    expect(notices).to_have_count(3)
    expect(notices.first).to_contain_text("mu must be a number from 0 to 0.95, not '7'")
    expect(notices.nth(1)).to_contain_text("![x](http")
    expect(notices.locator("a, img, b")).to_have_count(0)
    expect(visitor.page).to_have_url(re.compile(r"\?data=iris&method=lmnn&step=\d+$"))


def test_click_a_point_and_share_the_view(visit):
    visitor = visit("?data=digits&method=lmnn&step=3")
    row = visitor.plot("learned", "plot.data.find(trace => trace.meta).customdata[0]")
    marker = visitor.panel("learned").locator(".points .point").first.bounding_box()
    visitor.page.mouse.click(marker["x"] + marker["width"] / 2, marker["y"] + marker["height"] / 2)
    visitor.page.mouse.move(0, 0)
    strip = visitor.page.locator(".mv-inspector")
    expect(strip).to_contain_text(re.compile(f"Row {row} .*Before.*Now.*3 targets.*impostor"))
    expect(strip.get_by_role("img")).to_have_count(7)

    visitor.page.get_by_label("Horizontal axis").select_option(label="pixel 2 3")
    expect(visitor.page).to_have_url(re.compile(f"x=19&y=\\d+&point={row}&step=3"))
    other = visit("?" + visitor.page.url.split("?")[1])
    for name in ("original", "learned", "matrix"):
        assert other.panel(name).inner_text() == visitor.rest().panel(name).inner_text()
    assert other.page.locator(".mv-inspector").inner_text() == strip.inner_text()

    visitor.button("Clear").click()
    expect(strip).to_contain_text("Click a point")
    visitor.page.keyboard.press("n")
    expect(strip).to_contain_text(re.compile(r"Row \d+ .*Before.*Now"))


def test_a_label_goes_if_the_pointer_is_elsewhere_when_a_press_ends(visit):
    visitor = visit("?data=digits&method=lmnn&step=3")
    page, panel = visitor.page, visitor.panel("learned")
    panel.locator(".points .point").first.hover(force=True)
    expect(panel.locator(".hoverlayer")).to_contain_text("row")
    page.mouse.down()
    # Like a pointer that leaves within one frame of its release, but with no race.
    sheet = page.evaluate_handle("document.body.appendChild(document.createElement('div'))")
    sheet.evaluate("sheet => sheet.style.cssText = 'position: fixed; inset: 0; z-index: 9999999'")
    page.mouse.up()
    page.mouse.move(0, 0)
    sheet.evaluate("sheet => sheet.remove()")
    expect(page.locator(".mv-inspector")).to_contain_text(re.compile(r"Row \d+ .*Before.*Now"))
    visitor.rest()
    expect(panel.locator(".hoverlayer")).to_be_empty()
    expect(panel.locator(".mv-peek")).to_be_hidden()


def test_the_test_error_is_hidden_until_asked_for(visit):
    visitor = visit("?data=iris&method=itml&step=2")
    expect(visitor.panel("error")).not_to_contain_text("Test error at")
    visitor.button("Reveal test error").click()
    expect(visitor.panel("error")).to_contain_text("Test error at step 2")
    visitor.pick("MMC")
    expect(visitor.button("Reveal test error")).to_be_visible()
    expect(visitor.panel("error")).not_to_contain_text("Test error at")


def test_leave_the_page_and_come_back(visit):
    visitor = visit("?data=wine&method=itml&gamma=10&step=4")
    visitor.button("Step forward").click()
    expect(visitor.page.locator(".katex").first).to_contain_text(re.compile(r"Step\s5"))
    navigate(visitor.page, "Reference")
    expect(visitor.page.get_by_role("button", name="Datasets")).to_be_visible()
    expect(visitor.page.locator(".mv-player")).to_have_count(0)

    visitor.page.get_by_role("link", name="Playground").click()
    assert visitor.rest().step == 5
    expect(visitor.page).to_have_url(re.compile("method=itml&gamma=10&step=5"))
    visitor.button("Play").click()
    visitor.page.wait_for_function("+document.querySelector('.mv-player').dataset.step >= 10")


def test_the_back_button_undoes_a_change(visit):
    visitor = visit("?data=iris&method=mmc&step=3")
    visitor.choose("Dataset", "Wine")
    expect(visitor.panel("matrix")).to_contain_text("alcohol")
    visitor.rest().page.go_back()
    expect(visitor.panel("matrix")).to_contain_text("sepal")
    assert visitor.rest().step == 3


def test_play_goes_on_after_the_server_restarts(browser):
    visitor, port = Visitor(browser), free_port()
    with serve(port) as base:
        visitor.open(f"{base}/?data=wine&method=itml&step_by=projection&point=7&step=0").idle()
        fetched = int(visitor.slider.get_attribute("max"))
    with serve(port):
        visitor.button("Go to the end").click()
        expect(visitor.page.locator(".mv-player")).to_have_attribute(
            "data-step", "1000", timeout=90_000
        )
        assert fetched < 1000
        expect(visitor.page.locator(".mv-inspector")).to_contain_text("Row 7")
    visitor.context.close()


def test_an_impossible_choice_offers_what_works(visit):
    visitor = visit("?data=dexter&method=lmnn", wait=False)
    expect(visitor.page.get_by_role("alert")).to_contain_text("20,000 × 20,000")
    visitor.button("Switch to HDSL").click()
    expect(visitor.panel("matrix")).to_contain_text(re.compile(r"\d+ nonzeros among 20,000"))


@pytest.mark.parametrize(("size", "dark"), [((820, 1180), True), ((1920, 1080), False)])
def test_other_screens_and_themes(visit, size, dark):
    visitor = visit("?method=mmc", size=size, dark=dark)
    assert (visitor.plot("original", "plot.layout.paper_bgcolor") != "#ffffff") == dark
    for box in (panel.bounding_box() for panel in visitor.page.locator(".mv-panel").all()):
        assert box["width"] > 230 and box["x"] + box["width"] <= size[0]


OLDER_STYLES = """addEventListener("DOMContentLoaded", () => {
    const [{ type }] = performance.getEntriesByType("navigation");
    if (type !== "reload") document.getElementById("mlviz-styles").href += "?older";
});"""


def test_a_page_that_has_outlived_an_upgrade_reloads(browser, address):
    visitor, url = Visitor(browser), f"{address}/?data=iris&method=itml"
    visitor.page.add_init_script(OLDER_STYLES)
    visitor.open(url).context.close()
    assert visitor.requests.count(url) == 2


def test_an_unknown_address_gets_the_styles_too(visit):
    visitor = visit("nowhere?data=iris&method=itml")
    expect(visitor.page.locator(".mv-player")).to_have_css("display", "flex")
    visitor.errors[:] = [error for error in visitor.errors if "does not seem to exist" not in error]
