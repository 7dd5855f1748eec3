"""The tools, the spelling of a drawing, and that whatever is drawn can be shown."""

import math
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.datasets.drawing import CLASSES, MAX_MARKS, MAX_POINTS, WIDTHS, Drawing, Mark, Point
from mlviz.datasets.pen import Gesture, apply, copied, starter
from mlviz.errors import InputError
from mlviz.figures.tasks import TASKS
from mlviz.player.blank_scene import BlankScene
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.player.wire import encode
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.link import Link, read_link
from mlviz.runs.run import Run
from mlviz.runs.view import View
from tests.support.tab import Tab

SQUARE = [(-1, -1), (1, -1), (-1, 1), (1, 1)]


def do(drawing, tool, *places, on_point=True):
    return apply(drawing, Gesture(tool, np.array(places, dtype=float), on_point, 0.2))


def square():
    drawing = Drawing()
    for tool, place in zip("AABB", SQUARE, strict=True):
        drawing = do(drawing, tool, place, on_point=False)
    return drawing


def scene_of(drawing, entry="lmnn", view=View()):  # noqa: B008
    return PlayerState().scene(SceneSpec(Experiment.on(drawing, "lmnn").with_entry(entry), view))


@st.composite
def drawings(draw):
    cells = st.sampled_from([0, 1000, 2048, 2049, 3000]) | st.integers(0, 4095)
    labels, held = st.sampled_from([0, 0, 1, 1, 5]), st.sampled_from([False, False, False, True])
    points = draw(st.lists(st.builds(Point, cells, cells, labels, held), min_size=3, max_size=12))
    drawing = Drawing(tuple(points))
    for kind in draw(st.lists(st.sampled_from(list(WIDTHS)), max_size=4)):
        ends = draw(st.permutations(range(len(points))))[: WIDTHS[kind]]
        drawing = do(drawing, kind, *drawing.places[ends])
    return drawing


def test_each_tool():
    drawing = square()
    assert drawing.places.tolist() == [list(place) for place in SQUARE]
    assert do(drawing, "move", (1, 1), (9, 2.5)).places[3] == pytest.approx([4, 2.5], abs=0.002)
    assert do(drawing, "C", (1, 1)).load(0).y.tolist() == [0, 0, 1, 2]
    assert do(drawing, "hold", (1, -1)).load(0).validation_rows.tolist() == [1]
    assert do(drawing, "erase", (0.5, 0.5)) == drawing

    marked = do(do(drawing, "triplets", *SQUARE[1:]), "similar", SQUARE[2], SQUARE[0])
    assert marked.marks == (Mark("similar", (0, 2)), Mark("triplets", (1, 2, 3)))
    assert do(marked, "dissimilar", SQUARE[0], SQUARE[2]).marks[0] == Mark("dissimilar", (0, 2))
    assert do(marked, "similar", SQUARE[0], SQUARE[2]).marks == marked.marks[1:]
    assert do(marked, "erase", (-1.1, 0), on_point=False).marks == marked.marks[1:]
    assert do(marked, "erase", (-2, 0), on_point=False) == marked
    assert do(marked, "erase", SQUARE[0]).marks == (Mark("triplets", (0, 1, 2)),)


def test_a_marked_point_is_never_held_out():
    marked = do(do(square(), "hold", SQUARE[0]), "similar", *SQUARE[:2])
    assert not len(marked.load(0).validation_rows)
    with pytest.raises(InputError, match="marked point"):
        do(marked, "hold", SQUARE[0])


def test_a_copy_keeps_the_shape():
    places = np.random.default_rng(0).normal(size=(50, 2)) * [30, 2] + 100
    copy = copied(places, np.arange(50) % 2, np.zeros(50, dtype=bool)).places
    factor = np.ptp(copy[:, 0]) / np.ptp(places[:, 0])
    assert copy - copy[0] == pytest.approx(factor * (places - places[0]), abs=0.005)


@given(drawings())
def test_a_drawing_travels_in_the_link(drawing):
    link = read_link(dict(parse_qsl(urlencode(Experiment.on(drawing, "lmnn").spelled()))))
    assert (link.experiment.own, link.notices) == (drawing, [])


def test_a_link_of_version_1_opens():
    drawing = Drawing.from_key("1.QAYAAYAZmAoAYAIUAgABwAwAB.AAAD.AAAB.ABADAE")
    assert drawing.places[[0, 4]].tolist() == [[-2, -1], [2, 2]]
    assert [point[2:] for point in drawing.points][1:4] == [(0, False), (0, True), (1, False)]
    assert [mark.points for mark in drawing.marks] == [(0, 3), (0, 1), (1, 3, 4)]


def test_the_largest_drawing_fits_a_link_and_a_larger_one_is_refused():
    points = tuple(Point(10 * i, 5, i % len(CLASSES)) for i in range(MAX_POINTS))
    marks = tuple(Mark("triplets", (i, i + 1, i + 2)) for i in range(MAX_MARKS))
    experiment = Experiment.on(full := Drawing(points, marks), "lmnn")
    query = Link(experiment, View(), 1000, None, [], experiment).query()
    assert len(urlencode(query)) < 8000  # what nginx takes by default
    with pytest.raises(InputError, match="at most 400 points"):
        do(full, "A", (0, 3), on_point=False)


@given(st.text("AB_5.1é", max_size=24) | st.text())
def test_any_text_is_a_drawing_or_a_notice(text):
    link = read_link({"data": "drawing", "drawing": f"1.{text}"})
    assert bool(link.notices) != isinstance(link.experiment.own, Drawing)
    assert "later version" in read_link({"data": "drawing", "drawing": f"2.{text}"}).notices[0]


@pytest.mark.parametrize("entry", ENTRIES)
@settings(max_examples=5)
@given(drawings(), st.sampled_from(list(TASKS)), st.none() | st.integers(0, 2))
def test_whatever_is_drawn_can_be_shown(entry, drawing, task, point):
    scene = scene_of(drawing, entry, View(task=task, point=point, regions=True))
    scene.advance(2, math.inf)
    frame = scene.frame_at(scene.progress().latest, math.inf)
    assert set(scene.stage()["panels"]) <= set(frame["panels"])
    assert "nan" not in frame["sentence"].lower().split() and encode([frame, scene.figures()])


def test_marks_are_learned_and_classes_only_score():
    drawing = do(do(square(), "similar", SQUARE[0], SQUARE[2]), "dissimilar", *SQUARE[:2])
    for own, counts, ignored in ((square(), 1, 0), (drawing, 0, 1)):
        run = Run(Experiment.on(own, "mmc"))
        run.advance(math.inf)
        M = run.latest.metric.M
        assert M[ignored, ignored] < 1e-3 * M[counts, counts]
    assert "not from the marked" in Run(Experiment.on(drawing, "nca")).notes[0]


@pytest.mark.parametrize("method", ["lmnn", "scml", "mmc"])
def test_until_the_marks_suffice_the_classes_are_learned(method):
    drawing = do(square(), "similar", SQUARE[0], SQUARE[2])
    if method != "mmc":  # two pairs that share no point make no triplet
        drawing = do(drawing, "dissimilar", SQUARE[1], SQUARE[3])
    marked, plain = (Run(Experiment.on(own, method)) for own in (drawing, square()))
    assert np.array_equal(marked.step(1).metric.M, plain.step(1).metric.M)
    assert "For now it learns from the classes" in marked.notes[0]
    assert "y" in marked.for_fit() and not isinstance(scene_of(drawing, method), BlankScene)


@pytest.mark.parametrize(
    ("method", "kind", "ignored"),
    [("lmnn", "dissimilar", True), ("lmnn", "similar", False), ("scml", "similar", True)],
)
def test_a_pair_that_joins_no_triplet_is_noted_if_it_is_ignored(method, kind, ignored):
    drawing = do(do(square(), "A", (0, 3), on_point=False), "similar", *SQUARE[:2])
    drawing = do(drawing, "dissimilar", SQUARE[0], SQUARE[2])
    assert not Run(Experiment.on(drawing, method)).notes
    notes = Run(Experiment.on(do(drawing, kind, SQUARE[3], (0, 3)), method)).notes
    assert any(note.startswith(f"Ignored 1 {kind} pair") for note in notes) == ignored


def test_a_gesture_gives_the_edit_that_undoes_it():
    tab = Tab(query="data=drawing").act("gesture", value={"tool": "clear"})
    assert tab.reply["edit"] == {
        "before": {"drawing": starter().key},
        "after": {"drawing": tab.keys["drawing"]},
    }
    assert isinstance(tab.page.player.scene(tab.page.scene_spec()), BlankScene)
    assert tab.act("gesture", value={"tool": "clear"}).reply["edit"] is None


@given(st.sampled_from([0, 1]), st.floats(0, 6.28), st.floats(0.4, 2.5))
def test_a_handle_lands_where_it_is_dragged(which, angle, length):
    tab = Tab(query="method=hand")
    before, arm = tab.keys, length * np.array([np.cos(angle), np.sin(angle)])
    tab.act(
        "gesture",
        value={"tool": ("first handle", "second handle")[which], "places": [arm.tolist()]},
    )
    scene = tab.page.player.scene(tab.page.scene_spec())
    traces = scene.frame_at(1, math.inf)["panels"]["original"]["traces"]
    handles = next(trace for trace in traces if "handles" in trace.get("meta", {}))
    about = handles["meta"]["handles"]
    arms = (np.column_stack([handles["x"], handles["y"]]) - about["centre"]) / about["radius"]
    assert min(np.hypot(*(arms[which] - sign * arm)) for sign in (1, -1)) < 0.02 * length
    first, second = scene.run.latest.metric.squared_lengths(arms)
    assert first == pytest.approx(second)  # both lie on one contour of the real M
    undone = tab.keys | (tab.reply["edit"] or {"before": {}})["before"]
    assert {key: text for key, text in undone.items() if text is not None} == before


@given(st.dictionaries(
    st.sampled_from(["tool", "places", "onPoint", "reach"]),
    st.sampled_from(["A", "move", "erase", "similar", "first handle", [[0, 0]], [[math.nan, 1]]])
    | st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=2), st.lists),
))  # fmt: skip
def test_odd_gestures_get_an_answer(raw):
    tab = Tab(query=Experiment.on(square(), "hand").spelled()).act("gesture", value=raw)
    assert tab.frames()["frames"]
