"""Large n, High p and Compare as functions of their address, with jobs that stand still."""

import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz.knobs import knobs_of, spell
from mlviz.pages.compare import Compare
from mlviz.pages.high_p import HighP
from mlviz.pages.large_n import LargeN
from mlviz.pages.visitor import Visitor
from mlviz.reading.upload import Upload
from mlviz.serving.jobs import Job
from mlviz.studies.catalogue import PAGES
from mlviz.studies.large_n import Draws
from tests.export.cases import table
from tests.runs.test_link import values
from tests.support.tab import Tab


@pytest.fixture(autouse=True)
def idle_jobs(monkeypatch):
    monkeypatch.setattr(Job, "watch", lambda job: None)


def job(tab):
    page = tab.page
    return page._job(page.plan.comparison) if tab.path == "compare" else page._job()


@pytest.mark.parametrize("page", [LargeN, HighP])
@given(st.data())
def test_links_round_trip(page, data):
    assert tuple(part.study for part in page.parts) == PAGES[page.path]
    kind = data.draw(st.sampled_from(PAGES[page.path]))
    chosen, query = {}, {"part": kind.id}
    for name, knob in knobs_of(kind).items():
        assert knob.help and knob.allows(knob.default, widget=True)
        chosen[name] = data.draw(values(knob))
        query = page(query, Visitor()).act("set", name, spell(chosen[name])).query
    opened = page(query, Visitor())
    assert opened.study == kind(**chosen) and not opened.notices


@pytest.mark.parametrize("query", [{"part": "none"}, {"n_points": "1e9"}, {"data": "x"}, {"a": ""}])
def test_a_bad_link_gives_a_notice_and_the_default(query):
    page = LargeN(query, Visitor())
    assert page.study == Draws() and next(iter(query)) in page.notices[0]


def test_revealing_keeps_the_results_and_other_data_hide_them():
    table = HighP.parts[-1].study.id
    tab = Tab("high-p", {"part": table})
    first = job(tab)
    assert job(tab.act("set", "reveal", "true")) is first and tab.keys["reveal"] == "true"
    tab.act("part", value=HighP.parts[3].study.id).act("set", "data", "topics").act(
        "part", value=table
    )
    assert tab.keys == {"part": table, "data": "topics"} and job(tab) is not first


def test_a_stopped_job_outlasts_any_number_of_settings_on_another_tab():
    tab = Tab("large-n", "part=sgd&runs=30").press("Stop")
    assert not tab.notices
    tab.act("part", value="variance")
    for repeats in range(100, 1000, 100):
        assert not tab.act("set", "repeats", str(repeats)).notices
    assert "Stopped at" in tab.act("part", value="sgd").words and tab.keys["runs"] == "30"
    assert "Stopped" not in tab.press("Go on").words


@pytest.mark.parametrize(("path", "query"), [("large-n", "part=sgd"), ("compare", "part=sweep")])
def test_try_again_starts_a_failed_job_again(path, query):
    failed = job(tab := Tab(path, query))
    failed.error, failed.finished = "The work was lost.", True
    assert job(tab.view().press("Try again")) is not failed and tab.reply["refresh"]


def test_compare_without_its_upload_keeps_the_address_and_measures_nothing():
    tab = Tab("compare", query := "part=leaderboard&data=upload&method=lmnn&upload=0a1b")
    assert tab.query == query and "not kept" in tab.words
    assert not tab.elements("report") and not tab.visitor.jobs


def test_compare_starts_from_the_playground_and_hides_test_errors_on_any_change():
    tab = Tab("compare", visitor=Tab(query="data=iris&method=mmc").visitor)
    assert tab.keys["data"] == "iris" and tab.keys["methods"].startswith("mmc,")
    assert tab.act("reveal", value="true").keys["reveal"] == "true"
    assert (
        "reveal" not in tab.act("entrant", "mmc", "false").keys and "mmc" not in tab.keys["methods"]
    )
    tab.act("pick", value="sweep ITML, tuned").act("values", "gamma", "1, 10").act(
        "axis", "1", "scaling"
    )
    tab.act("value", "scaling:pca", "false")
    assert tab.keys["vary"] == "gamma:1,10" and "pca" not in tab.keys["vary2"]
    assert "gamma must be" in tab.act("values", "gamma", "x").notices[0]


@pytest.mark.parametrize(("data", "words"), [("wine", "are quick"), ("digits", "would be slow")])
def test_a_leaderboard_says_why_it_has_its_methods(data, words):
    sidebar = Compare({"data": data}, Visitor()).slots("")["sidebar"]
    assert any(words in item.get("text", "") for item in sidebar)


def test_only_the_teacher_gets_the_class_or_its_gradebook():
    tab = Tab("class", "view=progress")
    assert tab.elements() == []
    with pytest.raises(ValueError, match="no longer offered"):
        tab.download("gradebook")


def test_only_one_unfinished_comparison_holds_a_copy_of_the_upload():
    tab = Tab("compare", "data=upload&method=itml")
    tab.visitor.set_upload(Upload(table()))
    first = weakref.ref(job(tab.view()))
    assert tab.act("set", "seed", "1").elements("report") and first() is None
