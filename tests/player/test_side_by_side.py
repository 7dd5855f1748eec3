"""Two runs on one timeline."""

import math

import pytest

from mlviz.datasets.pen import starter
from mlviz.player.scene import Scene
from mlviz.player.side_by_side import SideBySideScene
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.player.wire import encode
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import read_link
from mlviz.runs.run import Run
from mlviz.runs.view import View
from tests.support.tab import Tab


def test_each_side_shows_its_own_iterates_and_the_shorter_one_waits():
    short, long = Experiment("iris", "itml"), Experiment("iris", "lmnn").with_settings({"mu": 0.7})
    both = PlayerState().scene(SceneSpec(long, pinned=short))
    both.advance(math.inf, math.inf)
    alone = {"pinned-": Scene(Run(short), View()), "": Scene(Run(long), View())}
    for scene in alone.values():
        scene.advance(math.inf, math.inf)
    ends = [scene.progress().latest for scene in alone.values()]
    assert both.progress().latest == ends[1] > ends[0] > 2
    for step in (2, ends[1]):
        frame = both.frame_at(step, math.inf)
        for (prefix, scene), end in zip(alone.items(), ends, strict=True):
            own = scene.frame_at(min(step, end), math.inf)["panels"]
            for name in ("original", "learned", "matrix", "error"):
                assert encode(frame["panels"][prefix + name]) == encode(own[name])
    assert [side["heading"] for side in frame["sides"]] == ["Pinned: ITML", "Now: LMNN, mu = 0.7"]
    assert frame["sides"][0]["sentence"].startswith(f"Step {ends[0]} (converged)")
    assert both.frame_at(ends[1] + 1, math.inf) is None
    first, second = (figure["layout"] for figure in both.figures().values())
    assert all(first[axis]["range"] == second[axis]["range"] for axis in ("xaxis", "yaxis"))


@pytest.mark.parametrize("other", [{"data": "wine", "x": "9", "y": "3"}, {"seed": "1"}])
def test_other_rows_are_pointed_out_and_the_link_holds_both(other):
    link = read_link({"data": "iris", "method": "mmc", "pin": "data=iris&method=itml"} | other)
    reply = (tab := Tab(query=link.query())).frames()
    assert "different rows" in reply["status"]["notes"][0] and not tab.notices
    assert "Reveal" not in str(reply["stage"]["controls"])
    assert read_link(tab.keys) == link


@pytest.mark.parametrize("pin", ["data=wine&mu=7", "data=dexter&method=lmnn", "data=upload"])
def test_a_bad_pin_gives_a_notice_and_the_run_alone(pin):
    tab = Tab(query={"data": "iris", "pin": pin})
    assert "pin" not in tab.keys and "pinned run was left out" in tab.notices[0]
    assert "arrangement" not in tab.frames()["stage"]


def test_on_a_drawing_the_matrices_give_way_to_the_canvas():
    first, second = (Run(Experiment.on(starter(), method)) for method in ("lmnn", "itml"))
    stage = SideBySideScene(first, Scene(second, View())).stage()
    assert [name for name in stage["panels"] if "pinned" not in name] == [
        "original",
        "learned",
        "error",
    ]
    assert stage["pen"]["tools"] and "Details" in [c["label"] for c in stage["controls"]]
