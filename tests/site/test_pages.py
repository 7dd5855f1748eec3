"""The site's pages and their recordings, without a browser."""

import gzip
import json
from urllib.parse import urlencode

import pytest

from mlviz.pages.visitor import Visitor
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.limits import passes
from mlviz.site import recordings, words
from mlviz.site.live import check_live
from mlviz.site.pages import PAGES, Recorder
from tests.support.tab import Tab


def test_every_showcase_but_one_is_live():
    recorded = [entry for entry in ENTRIES if not passes(check_live, Experiment.showcase(entry))]
    assert recorded == ["gb-lmnn"]


def test_a_recording_says_so_and_has_no_knobs():
    tab = Tab("", Experiment.showcase("gb-lmnn").spelled(), Recorder(PAGES))
    assert tab.reply["player"]["fixed"] and tab.elements("control") == []
    (note,) = (item["html"] for item in tab.elements("typeset") if item["look"] == "recording")
    assert "This is a recording" in note and "<code>make run</code>" in note


@pytest.mark.parametrize("query", ["data=mnist&method=nca", "data=rcv1-4&method=hdsl"])
def test_large_data_are_refused_with_a_way_out(query):
    tab = Tab("", query, Visitor(PAGES))
    assert "too large for a browser" in tab.words and tab.reply["player"] is None
    assert [control["label"] for control in tab.elements("control")] == ["Dataset"]
    (label,) = (b["label"] for b in tab.elements("button") if b["label"].startswith("Open "))
    assert tab.press(label).reply["player"]


def test_a_broken_link_gets_the_apps_message():
    query = "data=nothing&method=lmnn&mu=7&step=x"
    assert Tab("", query, Visitor(PAGES)).notices == Tab("", query).notices != []


def test_a_method_that_cannot_run_keeps_the_data_and_offers_its_recording():
    tab = Tab("", "data=iris&method=nca&point=3", Visitor(PAGES)).act("method", "gb-lmnn")
    assert tab.keys["data"] == "iris" and "?data=iris&method=gb-lmnn" in tab.words
    tab.press("Open GB-LMNN's showcase")
    assert recordings.listed_as(tab.query) in recordings.showcases()


def test_a_teachers_words_stay_text():
    html = words.typeset("<img src=x> ![a](//b.test/c) [d](javascript:e()) $<b>$ $$<i>$$ (<u>)")
    assert not any(part in html["html"] for part in ("<img", 'href="javas', "<b>", "<i>", "<u>"))


def test_a_long_recording_has_real_steps_under_their_own_numbers(monkeypatch):
    monkeypatch.setattr(recordings, "MAX_FRAMES", 15)
    query = urlencode(Experiment.showcase("lmnn").spelled())
    found, tab = recordings.record("", [query], ""), Tab("", query)

    def read(name):
        return json.loads(gzip.decompress(found.files[name]))

    scene = read(found.scenes[tab.reply["player"]["scene"]])
    frames = [frame for chunk in scene["chunks"] for frame in read(chunk["file"])]
    status = scene["reply"]["status"]
    while not (live := tab.frames()["status"])["stop"]:
        pass
    assert status["iterations"][-1] == live["latest"] > len(frames)
    assert f"{len(frames)} of the {live['latest'] + 1} steps" in status["notes"][0]
    for place, step in enumerate(status["iterations"]):
        assert frames[place] == tab.frames(first=step)["frames"][0] | {"step": place}


def test_what_the_app_refuses_too_gets_its_message_alone():
    query = "data=faces&method=lmnn&scaling=none"
    ours, theirs = (
        Tab("", query, visitor).reply["slots"]["main"] for visitor in (Visitor(PAGES), None)
    )
    assert ours[0] == theirs[0]
