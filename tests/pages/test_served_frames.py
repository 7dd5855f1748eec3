"""Frames are the same wherever a server takes them from, and an upload's stay with its owner."""

import gc
import gzip
import json
import tracemalloc
from pathlib import Path

import pytest
from cachetools import LRUCache

from mlviz.pages import frame_processes, protocol, served_frames
from mlviz.pages.visitor import Visitor
from mlviz.player.protocol import Request
from mlviz.reading import Choices, read
from mlviz.reading.upload import Upload
from mlviz.serving import solver_slots
from mlviz.serving.queue import WorkQueue
from mlviz.serving.solver_slots import OutOfDate
from tests.support.tab import Tab

LESSON = "lesson=lmnn&run=full"
WINE = "data=wine&method=lmnn"


@pytest.fixture(autouse=True)
def cache(monkeypatch):
    monkeypatch.setattr(served_frames, "_shared", cache := LRUCache(10**8, len))
    return cache


@pytest.fixture(scope="module")
def process():
    (process := frame_processes._Process()).start()
    assert process.ready.wait(300)
    yield process
    process.worker._process.terminate()


@pytest.fixture
def busy(monkeypatch, process):
    """Others are waiting for the server. It lists the requests that go to the other process."""
    sent, call = [], process.worker.call
    monkeypatch.setattr(WorkQueue, "length", property(lambda q: 5 * (q is solver_slots.LIGHT)))
    monkeypatch.setattr(frame_processes, "_processes", [process])
    monkeypatch.setattr(frame_processes, "MAX_RUN_SECONDS", float("inf"))
    monkeypatch.setattr(process.worker, "call", lambda *a: sent.append(r := call(*a)) or r)
    return sent


def request_of(tab, first, has_scene=True, has_run=True):
    scene = tab.reply["player"]["scene"]
    frames = Request(tab.reply["player"]["run"] * has_run, scene * has_scene, "", first, 1)
    return protocol.Request(tab.path, tab.query, scene=scene, frames=frames)


def served(tab, first, has_scene=True, has_run=True):
    reply = served_frames.frames(tab.visitor, request_of(tab, first, has_scene, has_run))
    return json.loads(gzip.decompress(reply))


def finished(tab):
    while not tab.frames()["status"]["stop"]:
        pass
    return tab


def own(tab, first):
    return json.loads(protocol.frames(tab.visitor, request_of(tab, first)))


def test_a_lessons_frames_are_drawn_once_for_everybody(monkeypatch):
    first, second = finished(Tab("lessons", LESSON)), Tab("lessons", LESSON)
    opening, later = served(first, 3, has_scene=False), served(first, 7)
    assert later == own(second, 7) and "stage" in opening and "stage" not in later
    monkeypatch.setattr(solver_slots, "solver_slot", None)
    assert (served(second, 3, has_scene=False), served(second, 7)) == (opening, later)


def test_a_changed_setting_is_not_cached(cache):
    assert served(finished(Tab("lessons", LESSON).act("set", "mu", "0.35")), 2)["frames"]
    assert len(cache) == 0


@pytest.mark.parametrize(
    "query",
    ["data=wine&method=lmnn&point=3", "data=streaks&method=nca&why=true", "data=drawing&slow=true"],
)
def test_another_process_draws_the_same_frames(busy, query):
    tab = finished(Tab("", query))
    for step in (0, 2, 1):
        assert served(tab, step) == own(tab, step)
    assert len(busy) == 3 and None not in busy


def test_a_crowded_server_shows_the_first_picture_before_it_solves(busy):
    tab, alone = Tab("", WINE), finished(Tab("", WINE))
    assert served(tab, 0, has_scene=False, has_run=False)["status"]["latest"] == 0
    for step in (1, 12):
        assert served(tab, step)["frames"] == own(alone, step)["frames"]
    (run,) = (player := tab.visitor.players[""]).runs_at_hand(player.spec)
    assert len(busy) == 2 and run.latest.iteration == 0


def test_the_formula_and_exports_are_of_a_step_that_only_another_process_has_reached(busy):
    tab, alone = Tab("", f"{WINE}&step=12"), finished(Tab("", f"{WINE}&step=12"))
    assert served(tab, 12)["frames"] and len(busy) == 1
    pages = [protocol.open_page(each.visitor, "", each.query) for each in (tab, alone)]
    assert pages[0].formula() == pages[1].formula() and "Step 12" in pages[0].formula()
    served(tab, 20)
    later = [protocol.open_page(each.visitor, "", f"{WINE}&step=20") for each in (tab, alone)]
    assert later[0].download("script 20").data == later[1].download("script 20").data


def test_a_run_that_proves_long_goes_on_in_the_server(busy, monkeypatch, process):
    tab, alone = Tab("", WINE), finished(Tab("", WINE))
    reached = served(tab, 12)["status"]["latest"]
    monkeypatch.setattr(process.worker, "call", lambda *_: None)
    reply = served(tab, 3)
    assert reply["status"]["latest"] == reached >= 12 and reply["frames"] == own(alone, 3)["frames"]


@pytest.mark.parametrize("query", [WINE, "data=digits&method=lmnn", "data=digits&method=itml"])
def test_another_process_counts_what_a_run_holds(query, monkeypatch):
    monkeypatch.setattr(frame_processes, "MAX_RUN_SECONDS", float("inf"))
    monkeypatch.setattr(frame_processes, "_opened", kept := LRUCache(10**9, frame_processes._size))
    request = request_of(Tab("", query), 1)
    tracemalloc.start()
    try:
        assert frame_processes.draw(request, 0)
        gc.collect()
        counted, before = kept.currsize, tracemalloc.get_traced_memory()[0]
        kept.clear()
        gc.collect()
        held = before - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert 0 < held <= counted


def test_another_process_keeps_no_run_that_proves_long(monkeypatch):
    monkeypatch.setattr(frame_processes, "_opened", kept := LRUCache(10**9, frame_processes._size))
    monkeypatch.setattr(frame_processes, "MAX_RUN_SECONDS", float("inf"))
    assert frame_processes.draw(request := request_of(Tab("", WINE), 1), 0) and kept
    monkeypatch.setattr(frame_processes, "MAX_RUN_SECONDS", 0)
    assert frame_processes.draw(request, 0) is None and not kept


def test_an_upload_reaches_neither_the_cache_nor_another_process(busy, cache, tmp_path):
    rows = "".join(f"{i % 7},{i % 5},{'ab'[i % 2]}\n" for i in range(60))
    (path := Path(tmp_path, "own.csv")).write_text(f"secret,v,label\n{rows}")
    (owner := Visitor()).set_upload(Upload(read(path, Choices()), path.name))
    tab = finished(Tab("", "data=upload&method=nca", owner))
    assert "secret" in json.dumps(served(tab, 0, has_scene=False)) and served(tab, 1)["frames"]
    assert busy == [] and len(cache) == 0
    with pytest.raises(OutOfDate):
        served_frames.frames(Visitor(), request_of(tab, 1))


def test_the_server_draws_by_itself_when_the_other_process_dies(busy, process):
    tab = finished(Tab("", "data=iris&method=nca"))
    process.worker._process.terminate()
    process.worker._process.join(60)
    assert served(tab, 1) == own(tab, 1)
    assert busy == [] and not process.ready.is_set()
