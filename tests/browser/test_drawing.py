"""Drawing, the hand-set ellipse and a pinned run, in a real Chromium."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from mlviz.datasets.drawing import Drawing

expect.set_options(timeout=30_000)


def shown(visitor):
    run = visitor.rest().page.locator(".mv-player").get_attribute("data-shown-run")
    return {name: values[0] for name, values in parse_qs(run).items()}


def drawn(visitor):
    return Drawing.from_key(shown(visitor)["drawing"])


def test_draw_from_nothing_and_share_it(visit):
    visitor = visit("?data=blobs&method=mmc")
    page, sentence = visitor.page, visitor.page.locator(".mv-sentence")
    page.get_by_role("button", name="Draw").click()
    visitor.button("Clear all").click()
    expect(sentence).to_contain_text("Nothing to learn yet")

    # Clicks that do not wait for the server all arrive, in order.
    visitor.rest().draw("A", (-2, -1), (0, -1), (2, -1)).draw("B", (-2, 1), (0, 1), (2, 1), (3, 3))
    visitor.drag((2, 1), (3, 1)).draw("C", (0, 1)).draw("Erase", (3, 3)).draw("Hold out", (2, -1))
    expected = [(-2, -1), (0, -1), (2, -1), (-2, 1), (0, 1), (3, 1)]
    assert drawn(visitor).places == pytest.approx(np.array(expected), abs=0.03)
    assert [point[2:] for point in drawn(visitor).points][2:5] == [(0, 1), (1, 0), (2, 0)]

    visitor.draw("Similar", (-2, -1), (-2, 1))
    expect(page.get_by_text("has no dissimilar pair").first).to_be_visible()
    visitor.draw("Dissimilar", (-2, -1), (0, -1)).draw("Triplet", (0, 1), (0, -1), (3, 1))
    M = np.array(visitor.idle().plot("matrix", "plot.data[0].z.map(row => [...row])"))
    assert pytest.approx(np.array([[1, 0], [0, 0]]), abs=0.02) == M
    whole = drawn(visitor)
    page.keyboard.press("Control+z")
    assert drawn(visitor).marks == whole.marks[:2]
    visitor.button("Redo").click()
    assert drawn(visitor) == whole

    expect(page).to_have_url(re.compile(re.escape(whole.key)))
    visitor.pick("ITML")
    expect(page).to_have_url(re.compile(f"method=itml&drawing={re.escape(whole.key)}"))
    page.reload()
    assert drawn(visitor) == whole and urlsplit(page.url).path == "/"


def test_drag_the_ellipse_and_pin_it(visit):
    visitor = visit("?method=hand")
    page, handles = visitor.page, "plot.data.find(trace => trace.meta?.handles)"
    start = visitor.plot("original", f"[{handles}.x[1], {handles}.y[1]]")
    x, y = visitor.plot("original", f"{handles}.meta.handles.centre")
    visitor.drag(start, (x, y + 4))
    assert float(shown(visitor).get("angle", 0)) % 178 <= 2
    end = visitor.plot("original", f"[{handles}.x[1], {handles}.y[1]]")
    assert np.abs(np.subtract(end, (x, y))) == pytest.approx([0, 4], abs=0.2)
    visitor.button("Undo").click()
    expect(page.get_by_role("slider", name="Angle")).to_have_value("125")

    page.get_by_role("button", name="Pin").click()
    expect(visitor.panel("pinned-error")).to_be_visible()
    visitor.pick("LMNN")
    sides = page.locator(".mv-side")
    expect(sides.nth(1)).to_contain_text("Now: LMNN")
    visitor.idle().slider.fill("5")
    expect(sides.nth(0)).to_contain_text(re.compile(r"Pinned: Set by hand.*Step 1 \(fixed\)"))
    expect(sides.nth(1)).to_contain_text("Step 5:")
    left, right = (visitor.panel(name).bounding_box() for name in ("pinned-error", "error"))
    assert left["y"] == right["y"] < 768 - right["height"] and left["x"] < right["x"]
    page.get_by_role("button", name="Unpin").click()
    expect(visitor.panel("risk")).to_be_visible()
    expect(visitor.panel("pinned-error")).to_have_count(0)
