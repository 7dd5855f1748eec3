"""`mlviz.show`, without a browser."""

import json
import subprocess
import sys
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import nbformat
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from nbclient import NotebookClient
from scipy import sparse
from sklearn.datasets import load_wine

import mlviz
from mlviz import HDSL, ITML, LMNN, InputError, Kernelized
from mlviz.cli import main
from mlviz.knobs import Knob
from mlviz.methods import METHODS
from mlviz.notebook.arguments import link_of
from tests.test_own_method import CODE

X, y = load_wine(return_X_y=True)
EXAMPLE = Path(__file__).parents[2] / "examples" / "show.ipynb"


@dataclass(eq=False, repr=False)
class WithK(LMNN):
    k: Annotated[int, Knob("k", 1, 20, help="Its own.")] = 10


class WithInit(LMNN):
    def __init__(self, mu=0.2):
        super().__init__(mu=mu)


def message(widget, **content):
    """The reply, as the browser would get it."""
    replies = []
    widget.send = lambda *reply: replies.append(reply)
    widget._receive(widget, {"id": "1", **content}, [])
    return replies[0] if replies else None


def frames(widget, **request):
    return message(widget, kind="frames", scene=widget._shown["scene"], request=request)


def fitted(widget):
    return widget.estimator.fit(**widget.data.for_fit()).get_mahalanobis_matrix()


def test_the_metric_is_that_of_a_fit_on_the_training_rows_and_follows_the_step():
    estimator = LMNN(mu=0.3)
    widget = mlviz.show(estimator, X, y)
    np.testing.assert_array_equal(widget.metric.M, fitted(widget))
    assert len(widget.data.train.y) < 0.62 * len(y) and not hasattr(estimator, "metric_")
    widget.step = 3
    three = LMNN(mu=0.3, max_iter=3).fit(**widget.data.for_fit())
    np.testing.assert_array_equal(widget.metric.M, three.metric_.M)
    assert json.loads(frames(widget, first=3)[1][0])["frames"][0]["step"] == 3


def test_arrays_tables_and_an_id_give_the_same_run():
    table = load_wine(as_frame=True).frame
    given = [
        ("wine",), (X, y), (X.tolist(), pd.Series(y).map("abc".__getitem__)), (table, "target"),
        (table.drop(columns="target"), table["target"]),
    ]  # fmt: skip
    first, *others = (mlviz.show(LMNN(), *data, step=4).metric.M for data in given)
    for M in others:
        np.testing.assert_allclose(M, first)


def test_a_table_s_ids_and_copies_are_treated_as_in_a_file():
    table = load_wine(as_frame=True).frame.assign(id=lambda t: [f"W{row}" for row in t.index])
    data = mlviz.show(LMNN(), pd.concat([table, table[:60]]), "target").data
    assert "id" not in " ".join(data.columns).split()
    train, validation = ({*map(bytes, data.X[part.rows])} for part in (data.train, data.validation))
    assert not train & validation


def test_a_table_s_columns_keep_their_kinds():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({
        "vector": list(X[:, :3]), "code": pd.Categorical(rng.choice([1, 2, 7], len(y))),
        "band": pd.cut(X[:, 4], 2), "thin": pd.arrays.SparseArray(X[:, 5]), 4: y,
    })  # fmt: skip
    data = mlviz.show(LMNN(), table, 4).data
    kinds = [name.split()[0].partition("=")[0] for name in data.columns]
    assert [kinds.count(kind) for kind in ("vector", "code", "thin")] == [
        3,
        3,
        1,
    ] and "band" in kinds
    np.testing.assert_array_equal(data.y, y)
    assert len(mlviz.show(LMNN(), pd.DataFrame(X), pd.cut(X[:, 0], 2)).data.class_names) == 2


def test_every_listed_method_is_taken_with_its_seed(method):
    learner = method(random_state=np.int64(4))
    for each in (learner, *[Kernelized(learner)] * method.about.linear):
        experiment = link_of(each, "iris", None, {}).experiment
        assert experiment["seed"] == 4 and type(experiment.estimator()) is type(each)


def test_sparse_rows_stay_sparse():
    topics = mlviz.load_data("topics", vocabulary=200)
    widget = mlviz.show(HDSL(max_iter=3), topics.X, topics.y)
    assert sparse.issparse(widget.data.train.X) and widget.iterate.iteration == 3


def test_parameters_that_are_no_knobs_stay_when_a_knob_is_turned():
    widget = mlviz.show(ITML(bounds=(1.0, 9.0), random_state=4), "iris", k=5, why=True)
    message(widget, kind="set", name="gamma", value="10")
    estimator = widget.estimator
    assert (estimator.gamma, estimator.bounds, estimator.random_state) == (10, (1.0, 9.0), 4)
    assert widget.iterate.problem.lower == 9 and "why=true" in widget._shown["scene"]
    assert isinstance(mlviz.show(Kernelized(LMNN(), 2.0), "iris").estimator, Kernelized)


def test_a_refused_setting_gives_a_notice_and_changes_nothing():
    widget = mlviz.show(LMNN(n_components=2), "iris")
    message(widget, kind="set", name="solver", value="textbook")
    assert "rank limit" in widget._shown["notices"][0] and widget.estimator.solver == "fast"
    assert frames(widget, first=0)[1]


def test_a_saved_run_opens_at_its_step(tmp_path):
    path = tmp_path / "run.mlviz"
    assert main(["fit", "itml", "iris", "--set", "max_iter=5", "--out", str(path)]) == 0
    for widget in (mlviz.show(path), mlviz.show(mlviz.load_run(path))):
        assert widget.step == 5
        np.testing.assert_allclose(widget.metric.M, mlviz.load_run(path).M)


def test_a_learner_in_no_catalogue_plays_and_its_failure_is_shown(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", module := types.ModuleType("own"))
    exec(CODE, vars(module))
    widget = mlviz.show(module.Subgradient(max_iter=5), X, y)
    assert "subgradient" not in METHODS
    assert widget._shown["controls"][0]["label"] == "Learning rate"
    np.testing.assert_array_equal(widget.metric.M, fitted(widget))
    monkeypatch.setattr(module.Subgradient, "explain", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in frames(widget, first=1)[0]["failure"]


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        ((LMNN(),), {}, "Give the data"),
        ((LMNN, X, y), {}, "takes an estimator"),
        ((LMNN(), X), {}, "one label for each of the 178"),
        ((LMNN(), X[0], y), {}, "rows and columns"),
        ((LMNN(), [["a", "b"]] * 9, y[:9]), {}, "must hold numbers"),
        ((LMNN(), pd.DataFrame(X)), {}, "name of their column"),
        ((LMNN(), pd.DataFrame(X), "kind"), {}, "kind"),
        ((LMNN(), pd.DataFrame(X)[::-1], pd.Series(y)), {}, "different orders"),
        ((mlviz.SLLC(landmarks=[0, 1]), X, y), {}, "landmarks names rows"),
        ((WithK(), X, y), {}, "knob k has the name"),
        ((WithInit(), X, y), {}, "must be a dataclass"),
        ((LMNN(mu=2), X, y), {}, "mu must be"),
        ((LMNN(), "dexter"), {}, "20,000"),
        ((LMNN(), X, y), {"colour": 1}, "no setting 'colour'"),
        ((LMNN(), X, y), {"step": -1}, "step must be"),
    ],
)
def test_bad_input_names_its_cause(arguments, settings, words):
    with pytest.raises(InputError, match=words):
        mlviz.show(*arguments, **settings)


def test_it_imports_no_streamlit():
    script = "import sys, mlviz; mlviz.show(mlviz.ITML(), 'iris').metric;"
    script += "assert 'streamlit' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_example_notebook_runs():
    notebook = nbformat.read(EXAMPLE, as_version=4)
    NotebookClient(notebook, timeout=300, store_widget_state=False).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    widgets = [
        o for o in outputs if "application/vnd.jupyter.widget-view+json" in o.get("data", ())
    ]
    assert len(widgets) == 2 and "Step(iteration=" in str(outputs)


def test_an_arrow_table_is_scaled_as_its_data_frame():
    frame, y = load_wine(return_X_y=True, as_frame=True)
    data = mlviz.show(mlviz.LMNN(), frame, y).data
    np.testing.assert_array_equal(data.scale(pa.table(frame)), data.scale(frame))


def test_weights_that_would_leave_the_knobs_idle_are_refused():
    with pytest.raises(mlviz.InputError, match="no knob would act"):
        mlviz.show(mlviz.HandSet(weights=[1, 2, 3, 4]), "iris")
