"""Compare, a sweep and a refit are refused for time only after a trial, which no page waits for."""

import math
import pickle

import pytest

from mlviz.cli import main
from mlviz.compare.leaderboard import suited_methods
from mlviz.pages import compare, export_results
from mlviz.pages.visitor import Visitor
from mlviz.reading.upload import Upload
from mlviz.runs import limits
from mlviz.serving.jobs import Job
from mlviz.serving.worker import WORKER
from tests.runs.test_own_data import on, table
from tests.support.machine import Machine
from tests.support.tab import Tab


@pytest.fixture
def work(monkeypatch):
    """Jobs stand still until this is called, and then run in the test's own thread."""
    jobs = []
    monkeypatch.setattr(WORKER, "updates", lambda start, _: pickle.loads(pickle.dumps(start))())
    monkeypatch.setattr(Job, "watch", lambda job: jobs.append(job))

    def work():
        jobs[-1]._watched_until = math.inf
        jobs[-1]._work()

    return work


def tab_on(path, query, rows):
    (visitor := Visitor()).set_upload(Upload(table(rows)))
    return Tab(path, f"data=upload&{query}", visitor)


@pytest.mark.parametrize("query", ["methods=mcml,itml", "part=sweep&vary=tol:0.01,0.1"])
@pytest.mark.parametrize("share", [0.01, 1])
def test_compare_goes_by_the_trial(query, share, work, monkeypatch):
    monkeypatch.setattr(compare, "MAX_SECONDS", 1)
    machine = Machine(monkeypatch, share)
    tab = tab_on("compare", f"method=mcml&splits=3&{query}", 1200)
    comparison = tab.page.plan.comparison
    assert comparison.split_seconds * comparison.splits > 3
    assert not machine.copies and tab.elements("progress")
    work()
    assert ("Finished" in tab.view().words) == (share < 1)
    assert ("fits would take roughly" in tab.words) == (share == 1)
    assert bool(tab.elements("report")) == (share < 1)


def test_what_compares_trial_refuses_has_ways_out(work, monkeypatch):
    Machine(monkeypatch, share=1)
    tab = tab_on("compare", "method=mcml&methods=mcml", 20_000)
    work()
    assert "These 10 fits would take roughly" in tab.view().words
    assert tab.press("Use a sample of 5,000 rows").keys["max_rows"] == "5000"
    assert "would take" not in tab.words


def test_compare_refuses_the_hopeless_at_once(work):
    tab = tab_on("compare", "method=mcml&methods=mcml", 200_000)
    assert "would take roughly" in tab.words and "Use a sample" in tab.words
    assert not tab.visitor.jobs["leaderboard"]


def test_a_leaderboard_leaves_out_nca_only_where_it_is_slow():
    assert "nca" in suited_methods(on(table(4000)))
    assert "nca" not in suited_methods(on(table(40_000)))


@pytest.mark.parametrize("share", [0.01, 1])
def test_the_sweep_command_goes_by_the_trial(share, monkeypatch, capsys):
    monkeypatch.setattr(limits, "MAX_FIT_SECONDS", 1)
    Machine(monkeypatch, share)
    flags = "--set n=1200 --vary tol=0.01,0.1 --splits 3 --jobs 1"
    assert main(f"sweep mcml blobs {flags}".split()) == (0 if share < 1 else 2)
    assert ("or --force" in capsys.readouterr().err) == (share == 1)


def exporting(rows, step=0):
    query = f"method=mcml&max_rows=100&step={step}"
    tab = tab_on("", query, rows)
    tab.frames(first=step, count=1)
    return tab.view(dialog="export")


def button(tab, label):
    (found,) = (item for item in tab.elements("button") if item["label"] == label)
    return found


@pytest.mark.parametrize("share", [0.01, 1])
def test_a_refit_goes_by_the_trial(share, work, monkeypatch):
    monkeypatch.setattr(export_results, "MAX_SECONDS", 1)
    tab = exporting(1500)
    machine = Machine(monkeypatch, share)
    tab.view(dialog="export", commands=[button(tab, "Refit on all rows")["command"]])
    assert "Timing the first steps" in tab.words and not machine.copies
    work()
    tab.view(dialog="export")
    while tab.reply["refresh"]:
        tab.view(dialog="export")
    assert ("learned from all 1,500 rows" in tab.words) == (share < 1)
    assert (export_results.WAY_OUT in tab.words) == (share == 1)


def test_a_hopeless_refit_can_still_be_stopped_early(monkeypatch):
    monkeypatch.setattr(export_results, "MAX_SECONDS", 0.01)
    tab = exporting(1500, step=2)
    assert button(tab, "Refit on all rows")["disabled"] and export_results.WAY_OUT in tab.words
    assert not button(tab, "Refit for 2 steps").get("disabled")
