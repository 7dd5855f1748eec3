"""The picker, the overview, the charts and the task switch, in a real Chromium."""

import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from mlviz.runs.experiment import ENTRIES, Experiment

expect.set_options(timeout=30_000)


def link(entry, **more):
    return "?" + urlencode(Experiment.showcase(entry).spelled() | more)


def test_pick_a_method_and_open_its_showcase(visit):
    visitor = visit("?data=iris&method=itml")
    visitor.pick("MM-LMNN")
    expect(visitor.panel("matrix")).to_contain_text("cluster 3")
    expect(visitor.page.locator(".mv-picker dialog")).to_be_hidden()
    visitor.page.get_by_role("button", name="Showcase: MM-LMNN").click()
    expect(visitor.page).to_have_url(re.compile("data=crossed-stripes&method=mm-lmnn"))
    expect(visitor.panel("error")).to_contain_text("global LMNN")
    visitor.pick("Kernel trick")
    expect(visitor.page).to_have_url(re.compile("method=lmnn&kernel=true"))
    expect(visitor.panel("learned")).to_contain_text("The grid bends")


def test_the_task_switch_keeps_the_step_and_travels_in_the_link(visit):
    visitor = visit("?data=blobs&method=mmc&step=7")
    menu = visitor.page.get_by_role("combobox", name="Show")
    for name, words in (
        ("kNN classification", "Confusion matrix"),
        ("Clustering", "Clusters and classes"),
        ("Retrieval", "Mean average precision"),
        ("Manifold", "Isomap now"),
        ("Verification", "ROC curve"),
    ):
        menu.select_option(label=name)
        expect(visitor.panel("matrix")).to_contain_text(words)
        assert visitor.idle().step == 7
    expect(visitor.page).to_have_url(re.compile("task=verification&step=7"))
    visitor.page.get_by_role("button", name="Showcase: Verification").click()
    expect(visitor.panel("original")).to_contain_text("None of these people was seen")


def test_retrieval_takes_another_query(visit):
    visitor = visit("?data=topics&method=diag&task=retrieval")
    before = visitor.panel("learned").locator(".mv-caption").inner_text()
    visitor.button("Next query").click()
    expect(visitor.page).to_have_url(re.compile("point="))
    expect(visitor.panel("learned").locator(".mv-caption")).not_to_have_text(before)


def test_the_third_panel_has_a_menu(visit):
    visitor = visit(link("itml"))
    visitor.page.get_by_role("combobox", name="Third panel").select_option(label="Gaussians")
    expect(visitor.panel("matrix")).to_contain_text("KL(prior ‖ learned)")


def test_the_canvas_paints_the_new_kinds_of_picture(visit):
    visitor = visit("?data=tasks&method=euclidean&n=60&noise_features=0&labeled_fraction=0.5")
    player = visitor.page.locator(".mv-player")
    for entry in ("isd", "gb-lmnn", "mt-lmnn"):
        visitor.pick(ENTRIES[entry].name)
        expect(player).to_have_attribute("data-shown-run", re.compile(f"method={entry}"))
        visitor.button("Go to the start").click()
        expect(player).to_have_attribute("data-step", "0")
        visitor.button("Step forward").click()
        expect(player).to_have_attribute("data-step", "1")
    expect(visitor.page.locator(".katex").first).to_be_visible()
    expect(visitor.page.locator(".katex-error")).to_have_count(0)


def test_the_overview_opens_each_method(visit):
    visitor = visit("reference", wait=False)
    table = visitor.page.get_by_role("table").first
    expect(table.get_by_role("link")).to_have_count(len(ENTRIES))
    address = table.get_by_role("link", name="NCA").evaluate("link => link.href")
    assert "picking a classmate" in visitor.open(address).page.locator(".mv-sentence").inner_text()
