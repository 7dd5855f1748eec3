"""Reading the mistakes, and leaving with W and b."""

import numpy as np
from playwright.sync_api import expect


def test_a_cell_lists_its_rows_and_the_export_refits(visit):
    visitor = visit("?data=digits&method=whitening&max_rows=500&task=knn", has_touch=True)
    page, heading = visitor.page, visitor.page.locator(".mv-list > b").first
    cells = visitor.panel("matrix").locator(".nsewdrag").bounding_box()
    page.touchscreen.tap(cells["x"] + 0.35 * cells["width"], cells["y"] + 0.35 * cells["height"])
    expect(heading).to_have_text("3 voted as 3")
    expect(page.locator(".mv-choices .mv-thumbnail").first).to_be_visible()

    # Another step has other rows, in the same elements.
    visitor.rest()
    page.evaluate("window.first = document.querySelector('.mv-choices button')")
    page.keyboard.press("Home")
    page.wait_for_selector(".mv-player[data-step='0']")
    assert page.evaluate("first.isConnected")

    page.get_by_role("combobox", name="True class").press("ArrowDown")
    expect(heading).to_have_text("4 voted as 3")
    page.get_by_role("combobox", name="Voted class").press("ArrowDown")
    expect(heading).to_have_text("4 voted as 4")
    page.locator(".mv-choices button").first.press("Enter")
    expect(page.locator(".mv-groups")).to_contain_text("(validation)")

    page.keyboard.press("End")
    page.wait_for_selector(".mv-player[data-step='1']")
    visitor.button("Export").click()
    page.get_by_text("Read the broken rows").click()
    expect(page.get_by_role("region", name="Broken rows").locator("canvas").first).to_be_visible()
    visitor.button("Refit on all rows").click()
    with page.expect_download() as download:
        visitor.button("W and b").click()
    assert np.load(download.value.path())["W"].shape == (64, 64)
