import re
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from mlviz import InputError
from mlviz.datasets import DATASETS
from mlviz.datasets.large import NotDownloaded
from mlviz.figures.geometry import contour, short_ellipse, square_grid
from mlviz.figures.tasks import TASKS
from mlviz.player.scene import Scene
from mlviz.player.wire import encode
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.limits import alternatives, check_playable, is_playable
from mlviz.runs.run import Run
from mlviz.runs.view import View


@given(
    st.floats(0, 3.2),
    st.sampled_from([(0.3, "ellipse"), (1e-7, "ellipse"), (0, "band"), (-2, "hyperbola")]),
)
def test_contours_lie_on_their_level(angle, case):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    B = turn @ np.diag([4, case[0]]) @ turn.T
    kind, paths = contour(B, 2.5, 100)
    assert kind == case[1]
    for path in paths:
        np.testing.assert_allclose(((path @ B) * path).sum(axis=1), 2.5, rtol=1e-6)


def draws(experiment, task="metric"):
    run = Run(experiment)
    view = View(point=int(run.split.validation.rows[0]), slow=True, regions=True, task=task)
    for scene in (Scene(run, view), Scene(run, View(task=task, chart=1))):
        for frame in (scene.frame(run.step(0), None), scene.frame(run.step(1), run.step(0))):
            words = [frame["sentence"], *(p.get("caption", ".") for p in frame["panels"].values())]
            assert all(w.endswith(".") and not re.search(r"\b(nan|inf)\b", w) for w in words), words
            assert len(encode(frame)) < 600_000
        assert encode(scene.stage()) and encode(scene.curves.figures())
    assert run.learner.formula(run.step(1))


@pytest.mark.parametrize("method", ["lmnn", "hdsl"])
@pytest.mark.parametrize("data", DATASETS)
def test_every_dataset_draws_or_says_why(data, method):
    experiment = Experiment(data, method)
    try:
        check_playable(experiment)
    except NotDownloaded as error:
        assert "by hand" in str(error)
        return
    except InputError:
        assert "Switch to HDSL" in alternatives(experiment)
        return
    for task in TASKS:
        draws(experiment, task)


# One of each kind: a plane, few labels, tasks, a target task, domains, unseen classes, sparse rows.
KINDS = {
    "moons": {"n": 60, "kernel": True},
    "iris": {"labeled_fraction": 0.2},
    "tasks": {"noise_features": 1},
    "transfer": {"n": 150, "noise_features": 0},
    "domains": {"n": 100},
    "faces-unseen": {"pca_components": 4},
    "topics": {},
}


@pytest.mark.parametrize("data", KINDS)
def test_every_method_draws_every_kind_of_data_or_says_why(data, method):
    experiment = Experiment(data, method.about.id)
    experiment = experiment.with_settings(
        {k: v for k, v in KINDS[data].items() if k in experiment.knobs}
    )
    if is_playable(experiment):
        draws(experiment)
    else:
        assert data == "topics" and {"Switch to HDSL", "Reduce with PCA"} <= set(
            alternatives(experiment)
        )


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_showcase_gives_valid_plotly_for_every_task_and_chart(entry):
    run = Run(Experiment.showcase(entry))
    views = [
        View(regions=True),
        View(chart=1),
        View(chart=2),
        *(View(task=t) for t in list(TASKS)[1:]),
    ]
    for scene in (Scene(run, view) for view in views):
        assert encode(scene.frame(run.step(0), None))
        frame, panels = scene.frame(run.step(1), run.step(0)), scene.stage()["panels"]
        figures = list(scene.curves.figures().values()) if scene.view.regions else []
        for name, panel in panels.items():
            if "layout" in panel:
                traces = [
                    panel["bases"].get(t.pop("base", ""), {}) | t
                    for t in frame["panels"][name]["traces"]
                ]
                figures.append({"traces": traces, "layout": panel["layout"]})
        if scene.view.regions or entry == "lmnn" or scene.view.task == "metric":
            assert all(go.Figure(figure["traces"], figure["layout"]).data for figure in figures)
        if scene.view.task in ("metric", "knn", "clustering", "manifold"):
            assert all(
                panels[n]["layout"]["yaxis"]["scaleanchor"] == "x" for n in ("original", "learned")
            )


@given(st.floats(0, 3.2), st.sampled_from([1.0, 0.2, 1e-3, 0.0]))
def test_a_short_ellipse_is_true_until_it_is_cut_off(angle, small):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    region, sides = short_ellipse(B := turn @ np.diag([4, small]) @ turn.T, 1.0, 3.0)
    path = np.vstack(sides)
    np.testing.assert_allclose(((path @ B) * path).sum(axis=1), 1, rtol=3e-3)
    assert np.abs(region @ turn).max() <= 3 + 1e-9


def test_the_separator_and_its_margin_planes_are_drawn_where_they_are():
    run = Run(Experiment("two-blobs", "eps-svm").with_settings({"rotation": 25.0}))
    step = run.step(30)
    traces = Scene(run, View()).frame(step, run.step(29))["panels"]["original"]["traces"]
    lines = [trace for trace in traces if trace.get("mode") == "lines"]
    for trace, scores in zip(lines[-2:], ([0, 0], [-1, -1, 1, 1]), strict=True):
        np.testing.assert_allclose(
            step.metric.separator.scores(curve_points(trace))[:, 0], scores, atol=1e-9
        )


def test_the_bent_grid_is_the_image_of_the_straight_one():
    run = Run(Experiment.showcase("siamese"))
    step, scene = run.step(40), Scene(run, View())
    drawn = curve_points(scene.frame(step, run.step(39))["panels"]["learned"]["traces"][0])[:61]
    ends = square_grid(scene.spaces.centre, scene.spaces.half)[0]
    images = pdist(step.metric.embed(np.linspace(*ends, 61)))
    np.testing.assert_allclose(pdist(drawn) / pdist(drawn).max(), images / images.max(), atol=1e-9)


def curve_points(trace):
    points = np.column_stack([trace["x"], trace["y"]])
    return points[~np.isnan(points[:, 0])]


@pytest.mark.parametrize("data", ["moons", "wine"])
def test_the_margin_is_drawn_where_it_is(data):
    run = Run(Experiment(data, "lmnn"))
    scene = Scene(run, View(point=int(run.split.train.rows[5]), x=1, y=0))
    step, X = run.step(10), run.split.train.X
    margin, block = step.problem.margin(step.metric, 5), [1, 0] if data == "wine" else [0, 1]
    traces = scene.frame(step, run.step(9))["panels"]["original"]["traces"]
    for trace, level in zip(
        traces, (margin.squared_radius, margin.squared_radius + 1), strict=False
    ):
        V = curve_points(trace) - X[5, block]
        np.testing.assert_allclose(((V @ step.metric.M[np.ix_(block, block)]) * V).sum(1), level)


def test_in_two_dimensions_the_learned_picture_is_the_symmetric_root():
    run = Run(Experiment.showcase("lmnn"))
    step = run.step(15)
    traces = Scene(run, View()).frame(step, run.step(14))["panels"]["learned"]["traces"]
    drawn = curve_points(next(t for t in traces if "base" in t))[: len(run.split.train.y)]
    values, vectors = np.linalg.eigh(step.metric.M)
    expected = run.split.train.X @ (vectors * np.sqrt(values)) @ vectors.T
    expected -= expected.mean(axis=0)
    np.testing.assert_allclose(
        drawn / np.abs(drawn).max(), expected / np.abs(expected).max(), atol=1e-6
    )


def test_test_rows_are_never_drawn():
    run = Run(Experiment("iris", "mmc"))
    drawn = Scene(run, View()).cloud.markers()["customdata"]
    assert sorted(drawn) == sorted(set(range(150)) - set(run.split.test.rows))


def test_names_stay_text():
    experiment = Experiment("iris", "mmc")
    names = ["<a href='x'>a</a>", "<b>b", "c", "d"]
    data = replace(experiment.dataset(), feature_names=names, class_names=names[:3])
    panels = Scene(Run(Experiment.on(Upload(data), "mmc")), View(x=0, y=1)).stage()["panels"]
    assert "<" not in encode(panels) and "&lt;b&gt;b" in encode(panels)


def test_a_collapsed_metric_still_draws():
    run = Run(Experiment("wine", "lmnn").with_settings({"mu": 0.0}))
    run.advance(np.inf)
    scene = Scene(run, View(details=True))
    frame = scene.frame(run.latest, run.step(run.latest.iteration - 1))
    assert "No curve" in frame["panels"]["original"]["caption"]
    assert "Rank 0" in frame["panels"]["matrix"]["caption"]
    assert encode(frame) and encode(scene.curves.figures())


def test_held_out_points_that_an_overfitted_metric_scatters_stay_in_the_picture():
    settings = {"n": 100, "noise_features": 60, "max_iter": 30}
    run = Run(Experiment("needle", "lmnn").with_settings(settings))
    traces = Scene(run, View()).frame(run.step(30), run.step(29))["panels"]["learned"]["traces"]
    drawn = curve_points(next(trace for trace in traces if "base" in trace))
    assert (np.abs(drawn).max(axis=1) > 1.12).sum() <= 2


@pytest.mark.parametrize(
    ("scaling", "said"), [("standardise", "standardised"), ("unit", "rescaled"), ("none", "")]
)
def test_axes_say_if_they_have_lost_their_units(scaling, said):
    run = Run(Experiment("iris", "euclidean").with_settings({"scaling": scaling}))
    shown = encode(Scene(run, View(x=0, y=1)).stage())
    assert re.findall(r"both axes (\w+)", shown) == said.split()
