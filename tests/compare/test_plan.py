import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz.compare.plan import KEYS, UNASKED_SECONDS, Plan
from mlviz.datasets.base import Dataset
from mlviz.errors import InputError
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment

WINE = Experiment("wine", "lmnn")


@pytest.mark.parametrize(
    "query",
    [
        {"part": "leaderboard", "methods": "itml,nca", "splits": "7"},
        {"part": "sweep", "vary": "mu:0.1,0.9", "vary2": "n_components:2,auto"},
    ],
)
def test_a_link_is_read_back(query):
    plan = Plan.read(WINE, query, notices := [])
    assert (plan.query(), notices) == (query | WINE.spelled(), [])


@pytest.mark.parametrize(
    ("key", "text"),
    [("part", "x"), ("splits", "31"), ("methods", "lmnn,euclidean"), ("vary", "mu:0.1..0.9:13")],
)
def test_a_link_cannot_ask_for_more_than_the_widgets(key, text):
    assert Plan.read(WINE, {key: text}, notices := []) == Plan(WINE) and len(notices) == 1


@given(
    st.sampled_from(KEYS), st.sampled_from(["", "mu:", "k:"]), st.text("019.,:-enaif", max_size=9)
)
def test_any_link_gives_a_comparison(key, start, text):
    assert Plan.read(WINE, {"part": "sweep", key: start + text}, []).comparison.fits


def test_another_method_keeps_only_the_axes_that_it_shares():
    plan = Plan.read(WINE, {"part": "sweep", "vary": "mu:0.1,0.9", "vary2": "k:1,3"}, [])
    assert [axis.name for axis in plan.on(WINE.with_method("itml")).axes] == ["k"]


def test_large_data_are_estimated_first_and_start_with_a_sample():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100_000, 4)), rng.integers(2, size=100_000)
    plan = Plan(Experiment.on(Upload(Dataset(X, y, ["a", "b"], list("wxyz")), "t.csv"), "lmnn"))
    with pytest.raises(InputError, match="would take roughly"):
        plan.comparison.check(UNASKED_SECONDS)
    quick, (notice,) = plan.made_quick()
    assert f"a sample of {quick.experiment['max_rows']:,} rows" in notice
    quick.comparison.check(UNASKED_SECONDS)
    assert Plan(WINE).made_quick() == (Plan(WINE), [])
