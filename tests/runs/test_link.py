from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz.datasets import DATASETS
from mlviz.knobs import knobs_of
from mlviz.methods import METHODS
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import TIMELINE, read_link, write_link
from mlviz.runs.view import View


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
