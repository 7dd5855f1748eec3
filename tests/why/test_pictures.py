"""What the exhibit draws, against the steps themselves."""

import json
import re
from urllib.parse import parse_qsl

import numpy as np
import plotly.graph_objects as go
import pytest

from mlviz.figures import style
from mlviz.metrics import Bilinear, Mahalanobis
from mlviz.objectives.pairwise import Spread
from mlviz.player.protocol import Request, TimeBudget, handle_request
from mlviz.player.scene import Scene, possible_view
from mlviz.player.state import PlayerState, SceneSpec
from mlviz.player.wire import encode
from mlviz.runs.experiment import ENTRIES
from mlviz.runs.link import read_link
from mlviz.runs.run import Run
from mlviz.step import Step
from mlviz.why.atoms import atom_example
from mlviz.why.triplets import SMOOTHED

TEXTBOOK = "data=streaks&method=lmnn&solver=textbook&step_size=0.1&max_iter=40"
LEAVES_CONE = "data=blobs&rotation=30&method=sgd&batch_size=10&max_iter=20&learning_rate=0.3"


def scene_of(query):
    link = read_link(dict(parse_qsl(f"{query}&why=true")))
    run = Run(link.experiment)
    return Scene(run, possible_view(run, link.view)[0])


def prepared_cone(query):
    scene = scene_of(query)
    assert scene.prepare()
    return scene.cone


def points(trace):
    xy = np.column_stack([trace["x"], trace["y"]])
    return xy[~np.isnan(xy[:, 0])]


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_method_draws_why_or_goes_without(entry):
    method = "lmnn&kernel=true" if entry == "kernel" else entry
    query = f"data=stripes&n=40&length=8&noise=0.4&method={method}&slow=true"
    for point in ("&point=1", "&point=2", ""):
        scene = scene_of(query + point + "&max_iter=3" * (entry not in ("path", "hand")))
        stage = scene.stage()
        assert ("formula" in stage) == ("loss" in stage["panels"]) == scene.can_explain
        for frame in filter(None, (scene.frame_at(at, np.inf) for at in range(4))):
            for picture in (frame, *frame["phases"]):
                assert stage["panels"].keys() <= picture["panels"].keys()
                captions = [panel.get("caption", "") for panel in picture["panels"].values()]
                assert not re.search(r"\b(nan|inf)\b", " ".join([picture["sentence"], *captions]))
            assert encode(frame) and encode(stage)
    for name in stage["panels"].keys() & {"loss", "cone", "landscape"}:
        bases, traces = stage["panels"][name].get("bases", {}), frame["panels"][name]["traces"]
        whole = [bases.get(trace.pop("base", ""), {}) | trace for trace in traces]
        assert go.Figure(whole, stage["panels"][name]["layout"]).data


def test_the_ghost_is_the_next_iterate_at_the_same_level():
    scene = scene_of(TEXTBOOK)
    traces = scene.frame_at(4, np.inf)["panels"]["original"]["traces"]
    now, ghost = [t for t in traces if t.get("line", {}).get("color") == style.INK][:2]
    levels = [
        scene.run.step(at).metric.squared_lengths(points(trace) - scene.spaces.centre)
        for at, trace in ((4, now), (5, ghost))
    ]
    np.testing.assert_allclose(np.concatenate(levels), levels[0][0])
    assert ghost["line"]["dash"] == "dash" and not np.allclose(points(now), points(ghost))


def test_a_chosen_point_s_lines_end_at_its_targets_and_impostors():
    scene = scene_of(f"{TEXTBOOK}&point=75")
    X, chosen, step = scene.run.split.train.X, scene.cloud.chosen, scene.run.step(3)
    margin, ends = step.problem.margin(step.metric, chosen), {"targets": set(), "farther": set()}
    for trace in scene.frame_at(3, np.inf)["panels"]["original"]["traces"]:
        if (group := trace.get("meta", {}).get("groups", [""])[0]) in ends:
            rows = (points(trace)[:, None] == X).all(axis=2).argmax(axis=1).reshape(-1, 2)
            assert (rows == chosen).any(axis=1).all()
            assert trace["line"]["color"] == (style.ACCENT if group == "targets" else style.WARNING)
            ends[group] |= set(rows.ravel().tolist())
    assert ends["targets"] >= set(margin.targets) and ends["farther"] >= set(margin.impostors)


def test_the_formula_s_values_are_the_step_s():
    scene = scene_of(TEXTBOOK)
    values, step = scene.frame_at(7, np.inf)["values"], scene.run.step(7)
    for name, value in step.terms.items():
        assert float(values[name].removeprefix(f"{name} = ")) == pytest.approx(value, rel=1e-3)
    eta = float(values["step"].rpartition(" ")[2].replace("−", "-"))
    assert eta == pytest.approx(scene.run.step(8).facts["eta"], rel=0.05)
    assert scene.frame_at(40, np.inf)["values"]["step"] == "no next step"


def test_a_solver_that_does_not_follow_the_arrows_says_by_how_much():
    words = scene_of("data=wine&method=lmnn").frame_at(5, np.inf)["values"]["step"]
    assert 20 < int(re.fullmatch(r"the next step: (\d+)° off the arrows", words)[1]) < 90


def test_in_the_cone_lengths_are_those_of_matrices_and_inside_means_psd():
    cone, rng = prepared_cone(TEXTBOOK), np.random.default_rng(0)
    for A, B in rng.normal(size=(50, 2, 2, 2)):
        A, B = A + A.T, B + B.T
        a, b = cone.place(A), cone.place(B)
        assert np.linalg.norm(a - b) * cone.height * 2**0.5 == pytest.approx(np.linalg.norm(A - B))
        assert (np.hypot(*a[:2]) <= a[2]) == (np.linalg.eigvalsh(A)[0] >= 0)


@pytest.mark.parametrize("query", [TEXTBOOK, "data=streaks&method=nca", "data=streaks&method=mmc"])
def test_the_landscape_holds_the_run_s_step_and_deeper_is_better(query):
    cone = prepared_cone(query)
    sideways, away, up = cone.place(cone.anchor.metric.M)
    np.testing.assert_allclose(cone.matrix(sideways, up), cone.anchor.metric.M, atol=1e-9)
    colours, problem, rng = cone.colours, cone.anchor.problem, np.random.default_rng(0)
    medians = []
    for band in np.unique(colours["z"])[1:]:
        cells = rng.choice(np.argwhere(colours["z"] == band), 25)
        matrices = (cone.matrix(colours["x"][b], colours["y"][a]) for a, b in cells)
        if isinstance(problem, Spread):
            matrices = [M / problem.squared(Mahalanobis(M))[0].sum() for M in matrices]
        medians.append(np.median([Step(problem, Mahalanobis(M)).objective for M in matrices]))
    gains = np.diff(medians) * (1 if problem.maximise else -1)
    assert abs(away) < 1e-9 and len(gains) > 3 and (gains[:4] > 0).all()


def test_a_projection_is_drawn_exactly_when_a_step_leaves_the_cone():
    scene, seen = scene_of(LEAVES_CONE), set()
    for at in range(1, 21):
        panel = scene.frame_at(at, np.inf)["panels"]["cone"]
        left = np.linalg.eigvalsh(scene.run.step(at).phases[0].metric.M)[0] < -1e-9
        red = any(t.get("line", {}).get("color") == style.WARNING for t in panel["traces"])
        assert left == red == ("left the cone" in panel["caption"])
        seen.add(bool(left))
    assert seen == {True, False}


def test_an_atom_s_numbers_are_those_of_m_with_and_without_it():
    run = scene_of("data=topics&vocabulary=200&method=hdsl").run
    step, X = run.step(6), run.split.train.X.toarray()
    atom, share = max(step.metric.weights().items(), key=lambda item: item[1])
    example, without = atom_example(step, atom, run.split.feature_names)
    e = np.eye(X.shape[1])[atom.a] + atom.sign * np.eye(X.shape[1])[atom.b]
    M = step.metric.M.toarray()
    less = step.problem.margins(Bilinear(M - share * step.metric.scale * np.outer(e, e)))
    gain = SMOOTHED.value(less).mean() - step.objective
    assert gain > 0
    own_gain = (SMOOTHED.value(without) - SMOOTHED.value(example.at)).sum() / len(less)
    assert own_gain == pytest.approx(gain)


def test_wrong_votes_are_ringed_as_the_error_curves_count_them():
    run = scene_of(TEXTBOOK).run
    cloud = Scene(run, read_link({"method": "lmnn"}).view).cloud
    for step in map(run.step, (0, 3, 40)):
        score, split = run.score(step), run.split
        wrong = score.train_error * len(split.train.y) + score.validation_error * len(
            split.validation.y
        )
        assert len(cloud.voted_wrong(step.metric)) == round(wrong)


def test_the_landscape_is_made_a_little_in_each_request_and_does_not_depend_on_history():
    state, short = PlayerState(), read_link(dict(parse_qsl(f"{TEXTBOOK}&why=true&max_iter=2")))

    def stage_after_requests(state, experiment):
        spec = SceneSpec(experiment, short.view)
        for count in range(1, 200):
            reply = json.loads(handle_request(state, spec, Request(first=0), TimeBudget(0, 0, 0)))
            if reply["scene"]:
                return reply["stage"]["panels"]["landscape"], count
        raise AssertionError

    first, _ = stage_after_requests(state, short.experiment)
    longer = short.experiment.with_settings({"max_iter": 30})
    continued, count = stage_after_requests(state, longer)
    assert count > 30 and first != continued == stage_after_requests(PlayerState(), longer)[0]


def test_with_no_push_nothing_is_said_to_push():
    frame = scene_of(f"{TEXTBOOK}&mu=0").frame_at(1, np.inf)
    assert "nothing pushes back" in frame["sentence"]
    assert "counts for nothing" in frame["panels"]["loss"]["caption"]


def test_an_example_says_when_its_target_has_been_replaced():
    scene = scene_of("data=moons&method=lmnn&n_rounds=3")
    scene.advance(np.inf, np.inf)
    step = scene.run.latest
    i, j, _ = scene.why.loss.chosen(step)
    assert j not in step.problem.targets[i]
    assert "no longer a target" in scene.why.loss.frame(step, None)["caption"]


def test_lines_and_arrows_that_are_left_out_are_owned_up_to():
    frame = scene_of("data=streaks&n=900&method=lmnn").frame_at(0, np.inf)
    assert "Only 200 of 540" in frame["panels"]["learned"]["caption"]
    assert "pull (some)" in [group.get("remark") for group in frame["inspector"]]
