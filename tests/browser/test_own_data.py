"""From a file to the leaderboard, a sweep and the exports, in a real Chromium."""

import re
import sys
import time
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from mlviz import load_run
from mlviz.export.curves import curves_until
from mlviz.export.saved import write_run
from mlviz.metrics import Mahalanobis
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from tests.support.app_driver import serve

expect.set_options(timeout=30_000)

MARKUP = "</script><img src=x onerror=alert(1)> **b** :red[$x$]"
# A server that forgets quickly, and keeps a count of the uploaded data in its memory.
FORGETFUL = """
import os, pathlib, sys, weakref
from mlviz.cli import main
from mlviz.pages import visitor
from mlviz.ui.common import session_cleanup

session_cleanup.GRACE_SECONDS, first = 1.0, visitor.first_experiment
def watched(upload):
    (flag := pathlib.Path(os.environ["HELD"])).touch()
    weakref.finalize(upload.dataset.X, flag.unlink)
    return first(upload)
visitor.first_experiment = watched
sys.exit(main())
"""


def table(labelled=True):
    """As a German Excel saves it. The first feature alone tells the class."""
    rows = np.random.default_rng(0).normal(size=(90, 3))
    rows[1::2, 0] += 6
    lines = [
        [f"{x:.3f}".replace(".", ",") for x in row] + [("Süd", MARKUP)[i % 2]]
        for i, row in enumerate(rows)
    ]
    lines = [["Größe", MARKUP, "=1+1", "Sorte"], *lines]
    return "\r\n".join(";".join(line[: 3 + labelled]) for line in lines).encode("cp1252")


def upload(visitor, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    visitor.page.locator("input[type=file]").last.set_input_files(file)


def press(visitor, name):
    visitor.page.get_by_role("button", name=name).first.click()


def download(visitor, label, folder):
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_from_a_file_to_a_verdict_the_exports_and_back(visit, tmp_path):
    visitor = visit("upload", wait=False)
    page = visitor.page
    upload(visitor, "sorten.csv", table())
    expect(page.locator(".st-key-summary")).to_contain_text("90 rows, 3 features, 2 classes")
    expect(page.locator(".st-key-understood")).to_contain_text(re.compile("decimal comma", re.I))
    press(visitor, "Does metric learning help?")
    expect(page.locator(".mv-tables")).to_contain_text("Majority class")
    expect(page.locator(".mv-finding")).to_contain_text("No clear gain from learning")
    expect(page.locator(".mv-tables")).not_to_contain_text("Test error")
    visitor.button("Open LMNN, tuned").click()
    expect(visitor.idle().page.locator(".mv-player")).to_contain_text(MARKUP[:12])
    visitor.slider.fill("4")
    visitor.rest()

    press(visitor, "Export")
    expect(page.get_by_role("dialog")).to_contain_text("at step 4 of")
    saved = download(visitor, "Saved run", tmp_path)
    header, *lines = download(visitor, "Matrix M", tmp_path).read_text("utf-8-sig").splitlines()
    M = [[float(cell) for cell in line.split(",")[1:]] for line in lines]
    assert np.array(M) == pytest.approx(load_run(saved).M) and '"\'=1+1"' in header
    words = "".join(ElementTree.parse(download(visitor, "SVG", tmp_path)).getroot().itertext())
    assert "Step 4" in words and "Süd" in words and "Click a point" not in words
    with Image.open(download(visitor, "PNG", tmp_path)) as picture:
        pixels = np.asarray(picture.convert("RGB"), dtype=int)[: picture.height // 2]
        for space in np.array_split(pixels, 2, axis=1):  # each has its coloured points
            assert picture.width > 2000 and (np.ptp(space, axis=2) > 120).sum() > 3000
    animation = download(visitor, "Animation", tmp_path)

    other = visit(page.url.rpartition("/")[2])
    expect(other.page.get_by_role("alert")).to_contain_text(re.compile("upload", re.I))
    expect(other.page.locator("body")).not_to_contain_text("Süd")
    other.page.get_by_role("link", name="Your data").click()
    upload(other, "run.mlviz", saved.read_bytes())
    expect(other.page.locator(".mv-sentence")).to_contain_text("Step 4:")
    expect(other.idle().page.locator(".mv-player")).to_contain_text("Süd")
    expect(other.page.get_by_role("alert")).to_have_count(0)

    other.page.goto("about:blank")  # or the app would report the lost connection
    other.context.set_offline(True)
    other.open(animation.as_uri()).button("Play").click()
    other.page.wait_for_function("document.querySelector('.mv-player').dataset.step > 4")
    assert other.page.locator("img[src=x]").count() == page.locator("img[src=x]").count() == 0


def test_a_bad_file_and_then_rows_with_pairs(visit):
    visitor = visit("upload", wait=False)
    page = visitor.page
    upload(visitor, "broken.xlsx", b"PK\x03\x04 and no more")
    expect(page.get_by_role("alert")).to_contain_text("broken.xlsx")
    press(visitor, "Remove")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    upload(visitor, "rows.csv", table(labelled=False))
    page.get_by_text("Pairs or triplets", exact=True).click()
    marks = (f"{i},{i + d},{'dis' * (d % 2)}similar" for i in range(80) for d in (1, 2, 3, 4))
    upload(visitor, "pairs.csv", "\n".join(["first,second,kind", *marks]).encode())
    expect(page.locator(".st-key-summary")).to_contain_text("no label, 320 pairs")
    press(visitor, "Watch it learn")
    expect(visitor.rest().page).to_have_url(re.compile("method=itml"))


def test_a_saved_run_that_replays_otherwise_or_not_at_all_says_so(visit):
    def saved(**settings):
        run = Run(Experiment("iris", "lmnn").with_settings(settings))
        run.advance(3)
        step = run.step(3)
        altered = replace(step, metric=Mahalanobis(2 * step.metric.M))
        return write_run(run.experiment, altered, curves_until(run, step))

    visitor = visit("upload", wait=False)
    upload(visitor, "run.mlviz", saved())
    expect(visitor.page.get_by_role("alert")).to_contain_text("saved")
    visitor.page.get_by_role("link", name="Your data").click()
    press(visitor, "Remove")
    upload(visitor, "run.mlviz", saved(k=40))
    expect(visitor.page.get_by_text("cannot replay this run")).to_be_visible()
    with visitor.page.expect_download() as started:
        visitor.button("Matrix M").click()
    assert len(started.value.path().read_text("utf-8-sig").splitlines()) >= 4


def test_a_sweep_stops_goes_on_and_opens_a_cell(visit):
    grid = "vary=mu:0.1,0.5,0.9&vary2=n_components:2,auto,40"
    visitor = visit(f"compare?part=sweep&data=wine&method=lmnn&splits=30&{grid}", wait=False)
    page, table = visitor.page, visitor.page.locator(".mv-tables")
    expect(page.locator(".mv-finding")).to_contain_text("validation error")
    visitor.button("Stop").click()
    expect(page.get_by_text("These results are partial")).to_be_visible()
    stopped = table.inner_text()
    visitor.button("Go on").click()
    expect(table).not_to_have_text(stopped, use_inner_text=True)
    visitor.button("Stop").click()
    expect(visitor.button("Go on")).to_be_visible()
    expect(page.locator(".mv-plot").get_by_text("failed")).to_have_count(3)
    expect(page.locator(".mv-report")).to_have_attribute("data-state", "resting")

    box = page.locator(".mv-plot .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 5 / 6, box["y"] + box["height"] * 5 / 6, steps=3)
    expect(page.locator(".hoverlayer")).to_contain_text("mu = 0.9, n_components = 2")
    page.mouse.down()
    page.mouse.up()
    expect(visitor.rest().page).to_have_url(re.compile(r"/\?data=wine.*mu=0.9&n_components=2"))


def test_an_upload_is_freed_after_its_visitor_leaves(visit, tmp_path):
    held = tmp_path / "held"
    with serve(None, {"HELD": str(held)}, [sys.executable, "-c", FORGETFUL]) as address:
        visitor = visit("upload", address, wait=False)
        upload(visitor, "sorten.csv", table())
        press(visitor, "Does metric learning help?")
        visitor.button("Open LMNN, tuned").click()
        press(visitor.idle(), "Export")
        download(visitor, "Transformed data", tmp_path)
        assert held.exists()
        visitor.page.goto("about:blank")
        deadline = time.monotonic() + 30
        while held.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not held.exists()


def test_texts_are_embedded_when_asked(visit):
    visitor = visit("upload", wait=False)
    things = ("card", "parcel")
    lines = (f"My {things[i % 2]} of day {i} has not come,{things[i % 2]}\n" for i in range(60))
    upload(visitor, "tickets.csv", ("text,label\n" + "".join(lines)).encode())
    press(visitor, "Embed the texts")
    expect(visitor.page.locator(".st-key-account")).to_contain_text("an embedding of 384 features")
    press(visitor, "Use word counts instead")
    expect(visitor.page.locator(".st-key-summary")).to_contain_text("sparse features")
