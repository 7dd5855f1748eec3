import json
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from mlviz.datasets import DATASETS
from mlviz.knobs import knobs_of
from mlviz.methods import METHODS
from mlviz.paths import SITE
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import TIMELINE, read_link, write_link
from mlviz.runs.view import View
from mlviz.ui import arrival, feed
from mlviz.ui.session import Session


def values(knob):
    if knob.choices:
        return st.sampled_from(list(dict(knob.choices)))
    if knob.kind is bool:
        return st.booleans()
    numbers = (st.integers if knob.kind is int else st.floats)(knob.low, knob.high)
    return st.none() | numbers if knob.optional else numbers


@given(st.data(), st.sampled_from(list(DATASETS)), st.sampled_from(list(METHODS)))
def test_links_round_trip(data, dataset, method):
    experiment = Experiment(dataset, method)
    experiment = experiment.with_settings(
        {n: data.draw(values(k)) for n, k in experiment.knobs.items()}
    )
    view = View(**{name: data.draw(values(knob)) for name, knob in knobs_of(View).items()})
    assert read_link(write_link(experiment, view)) == (experiment, view, None, None, [], None)


@given(
    st.sampled_from([*Experiment.showcase("lmnn").knobs, "step", "x", "data", "other"]), st.text()
)
def test_any_text_gives_a_notice_or_an_allowed_value(name, text):
    link = read_link({name: text})
    assert all(k.allows(link.experiment[n], widget=True) for n, k in link.experiment.knobs.items())
    assert not link.notices or link.experiment == Experiment.showcase("lmnn")


@pytest.mark.parametrize(
    "query", ["n=1000000", "mu=nan", "max_iter=0", "step=-1", "seed=1.5", "gamma=1"]
)
def test_links_are_held_to_the_widgets(query):
    link = read_link(dict(parse_qsl(query)))
    assert link.experiment == Experiment.showcase("lmnn") and query.split("=")[0] in link.notices[0]


def test_no_two_knobs_share_a_name_and_each_has_help(method):
    for data in DATASETS:
        experiment = Experiment(data, method.about.id)
        groups = (experiment.data_knobs, experiment.setup_knobs, experiment.method_knobs)
        names = [name for group in (*groups, knobs_of(View), TIMELINE) for name in group]
        assert len(names) == len(set(names))
        assert all(k.help and k.allows(k.default, widget=True) for k in experiment.knobs.values())


@given(st.dictionaries(
    st.sampled_from(["first", "count", "at", "view", "more", "playing"]),
    st.integers(-5, 10**9) | st.text(max_size=2) | st.booleans()
    | st.just({"point": -1, "x": 99, "y": 0}),
))  # fmt: skip
def test_odd_requests_get_an_answer(raw):
    session = Session(read_link({"data": "iris", "method": "itml"}))
    request = feed.Request.read(raw | {"run": session.run_key, "scene": session.link})
    assert json.loads(feed.answer(session, request))["run"] == "data=iris&method=itml"


def playground(**query):
    app = AppTest.from_file(str(SITE / "pages" / "playground.py"), default_timeout=60)
    app.query_params.update(query)
    return app.run()


def test_the_page_follows_its_widgets(method):
    app = playground(method=method.about.id)
    assert not app.exception and not app.warning and "Step" in app.session_state["session"].formula
    app.selectbox(key="data").select("iris").run()
    next(box for box in app.selectbox if box.label == "Scaling").select("pca").run()
    assert not app.exception
    experiment = app.session_state["session"].experiment
    assert (experiment.data, experiment["scaling"]) == ("iris", "pca")
    assert "pca" in app.query_params["scaling"]


def test_a_step_past_the_end_gives_a_notice():
    assert "ends at step" in playground(data="iris", method="itml", step="9999").warning[0].value


def test_an_outdated_address_does_not_undo_an_edit():
    app = playground(data="iris", method="itml")
    app.selectbox(key="data").select("wine").run()
    app.query_params["data"] = "iris"  # a request that left before the browser got the new URL
    assert app.run().session_state["session"].experiment.data == "wine"
    assert "wine" in app.query_params["data"]

    app.query_params["data"] = "iris"
    app.session_state[arrival.OPENED] = True
    assert app.run().session_state["session"].experiment.data == "iris"
