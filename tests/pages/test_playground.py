"""The Playground as a function of its address, and the frames that go with it."""

import gc
import json
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz.classroom.lessons import course
from mlviz.pages import protocol
from mlviz.pages.playground_words import on_method
from mlviz.pages.visitor import Visitor, find_visitor
from mlviz.player import shared_runs
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import ENTRIES
from mlviz.runs.recording import Recording
from mlviz.ui.common import page_routes
from tests.export.cases import table
from tests.support.tab import Tab


def test_every_method_follows_its_controls(method):
    tab = Tab(query={"method": method.about.id})
    assert tab.frames()["frames"] and not tab.notices and "Step" in tab.page.formula()
    tab.act("data", value="iris").act("set", "scaling", "pca")
    assert tab.keys.items() >= {"data": "iris", "method": method.about.id, "scaling": "pca"}.items()
    shown = {item["label"]: item["value"] for item in tab.elements("control")}
    assert (shown["Dataset"], shown["Scaling"]) == ("iris", "pca")


@pytest.mark.parametrize(("solver", "other"), [("fast", "textbook"), ("textbook", "fast")])
def test_the_page_prints_the_rule_of_the_chosen_solver(solver, other):
    tab = Tab(query={"method": "lmnn", "solver": solver, "max_iter": "5"})
    (printed,) = on_method(tab.page.experiment).values()
    assert f"**{solver} solver**" in printed and f"**{other} solver**" not in printed


def test_another_server_shows_the_same_at_the_same_address():
    tab = Tab(query="data=iris&method=itml").act("set", "gamma", "10").press("Pin")
    tab.act("method", "mmc").act("view", value={"point": 3, "task": "knn"})
    other = Tab(query=tab.query)
    assert (other.query, other.reply["slots"]) == (tab.query, tab.reply["slots"])
    assert other.frames(first=2)["frames"] == tab.frames(first=2)["frames"]


def test_an_action_that_is_sent_twice_or_late_changes_only_its_own_reply():
    tab = Tab(query="data=iris&method=itml")
    start, raised = tab.query, tab.act("set", "gamma", "10").query
    assert Tab(query=start, visitor=tab.visitor).act("set", "gamma", "10").query == raised
    assert Tab(query=start, visitor=tab.visitor).query == start == "data=iris&method=itml"
    assert tab.frames()["run"] == raised


def test_a_knob_of_an_earlier_method_is_passed_over():
    assert (
        Tab(query="data=iris&method=lmnn").act("method", "itml").act("set", "mu", "0.7").query
        == "data=iris&method=itml"
    )


def test_pinning_ends_slow_mode_and_a_drawing_shows_its_canvas():
    assert "slow" not in Tab(query="slow=true").press("Pin").keys
    assert not Tab(query="data=iris&slow=true&pin=data%3Diris").frames()["stage"]["slow"]
    assert "pen" in Tab(query="task=verification").press("Draw").frames()["stage"]


ODD = st.recursive(
    st.none() | st.floats(allow_nan=False) | st.integers() | st.text(max_size=4), st.lists
)


@given(
    st.sampled_from(
        ["set", "data", "method", "showcase", "pin", "view", "gesture", "continue", "x"]
    ),
    st.sampled_from(["", "task", "gamma", "mmc"]),
    ODD | st.dictionaries(st.sampled_from(["tool", "places", "point", "x", "reach"]), ODD),
)
def test_odd_actions_lead_to_an_address_that_opens(kind, name, value):
    tab = Tab(query="data=drawing&method=hand").act(kind, name, value)
    assert not Tab(tab.path, tab.query).notices


@pytest.mark.parametrize(
    "body", [b"", b"[]", b'{"path": "x"}', b'{"path": "", "frames": {"first": -1}}']
)
def test_a_bad_request_is_refused_and_needs_the_visitors_token(body):
    visitor = Visitor()
    assert page_routes._answer("view", visitor.token, body).headers["x-mlviz-problem"] == "refused"
    good = json.dumps({"path": ""}).encode()
    assert (
        page_routes._answer("view", "guess", good).headers["x-mlviz-problem"] == "unknown visitor"
    )


def test_an_upload_is_its_visitors_alone_and_leaves_no_trace():
    owner = Visitor()
    owner.set_upload(Upload(table(), "mine.csv"))
    tab, rows = Tab(visitor=owner), weakref.ref(owner.upload.dataset)
    assert "mine.csv" in tab.words and tab.frames()["frames"]
    assert "private" in Tab(query=tab.query).notices[0]
    owner.set_upload(None)
    with pytest.raises(protocol.OutOfDate):
        tab.frames()
    gc.collect()
    assert rows() is None and "data=streaks" in Tab(visitor=owner).query


def test_a_visitor_lasts_only_as_long_as_its_host_holds_it():
    token = (tab := Tab()).visitor.token
    assert find_visitor(token) is tab.visitor
    del tab
    assert find_visitor(token) is None


def test_a_class_shares_a_lessons_run_until_someone_changes_it(monkeypatch):
    monkeypatch.setattr(shared_runs, "_runs", {})
    starts, start = [], Recording.start
    monkeypatch.setattr(Recording, "start", lambda run: starts.append(run) or start(run))

    def student(_):
        tab = Tab("lessons", "lesson=lmnn").press("Reveal the answer")
        while not tab.frames()["status"]["stop"]:
            pass
        return tab

    with ThreadPoolExecutor(6) as pool:
        one, *_ = pool.map(student, range(6))
    lessons = course()["lmnn"].link(one.keys["run"]).experiment
    assert [run.experiment for run in starts] == [lessons]
    one.act("continue")
    assert len(starts) == 2 and starts[0].experiment == lessons


def test_only_the_front_pages_run_is_shared_in_the_playground():
    for query, shared in ("", True), ("data=iris", False), ("data=drawing", False):
        pages = [tab.page for tab in (Tab(query=query), Tab(query=query))]
        first, second = (page.player.shown_run(page.experiment) for page in pages)
        assert first is not None and (first is second) == shared


def test_the_player_and_the_pages_need_no_streamlit():
    code = (
        "import sys; sys.modules['streamlit'] = None; from tests.support.tab import Tab;"
        "assert Tab(query='data=iris&method=whitening').frames()['frames']"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_export_takes_the_solver_no_further_than_the_player_has():
    tab = Tab(query="data=iris&method=sgd&max_iter=100000&step=100000").view(dialog="export")
    assert "at step 0 of 0 so far" in tab.words
    assert tab.download("M 100000").name.endswith("step0-M.csv")


def test_a_player_that_waits_for_its_own_export_holds_no_slot_of_others():
    tabs = [Tab(query="data=iris&method=itml") for _ in range(5)]
    with ThreadPoolExecutor(5) as pool, ExitStack() as exports:
        for tab in tabs[1:]:
            exports.enter_context(tab.page.player.lock)
        waiting = [pool.submit(tab.frames) for tab in tabs[1:]]
        assert pool.submit(tabs[0].frames).result(120)["frames"]
        assert not any(future.done() for future in waiting)


def test_only_a_first_visit_plays_and_older_links_keep_their_solver():
    tab = Tab()
    assert tab.reply["player"]["play"] and "Metric learning" in tab.words
    assert tab.keys.items() >= {"data": "streaks", "solver": "textbook", "step": "0"}.items()
    assert not Tab(visitor=tab.visitor).reply["player"]["play"]
    linked = Tab(query="method=lmnn")
    assert not linked.reply["player"]["play"]
    assert linked.query == "data=stripes&method=lmnn&length=22&rotation=35"


def test_other_data_get_the_fast_solver_and_keep_the_visitor_s_own_settings():
    tab = Tab().act("set", "mu", "0.7").act("data", value="wine")
    assert tab.query == "data=wine&method=lmnn&mu=0.7" and "Solver is now Fast" in tab.notices[0]
    tab.act("set", "solver", "textbook").act("data", value="iris")
    assert tab.keys["solver"] == "textbook" and not tab.notices


def test_the_method_menu_has_every_entry_once():
    actions = [item.get("action", {}) for item in Tab().elements("button")]
    offered = [action["name"] for action in actions if action.get("kind") == "method"]
    assert sorted(offered) == sorted(ENTRIES) and offered[:2] == ["hand", "lmnn"]


@pytest.mark.parametrize(
    ("query", "words"), [("method=hand", "has none"), ("data=streaks&n=2000", "1,100 training")]
)
def test_a_run_that_cannot_show_why_says_so(query, words):
    tab = Tab(query=f"{query}&why=true")
    assert words in tab.notices[0] and "why" not in tab.keys


def test_a_run_that_makes_the_votes_worse_says_so():
    def last_sentence(query):
        tab = Tab(query=query)
        while not (reply := tab.frames())["status"]["stop"]:
            pass
        return reply["frames"][0]["sentence"]

    assert "need not mean better votes" in last_sentence("data=streaks&method=mmc&max_iter=100")
    assert "need not" not in last_sentence("data=streaks&method=lmnn")


def test_choosing_embeddings_gives_a_picture():
    tab = Tab().act("data", value="clothes")
    assert tab.keys["method"] == "contrastive" and tab.reply["player"]
    assert "now Contrastive" in tab.notices[0]
