import json
import re
import sys
import types
from pathlib import Path

import pytest
from sklearn.exceptions import ConvergenceWarning
from streamlit.testing.v1 import AppTest

from mlviz.cli import main
from mlviz.methods import METHODS
from mlviz.runs.experiment import ENTRIES

ROOT = Path(__file__).parents[1]


@pytest.fixture
def method(monkeypatch):
    """The manual's example, listed in the catalogue."""
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/own-method.md").read_text(), re.DOTALL)[
        1
    ]
    monkeypatch.setitem(sys.modules, "subgradient", module := types.ModuleType("subgradient"))
    exec(code, vars(module))
    monkeypatch.setitem(METHODS, "subgradient", module.Subgradient)
    monkeypatch.setitem(ENTRIES, "subgradient", module.Subgradient.about)
    return module.Subgradient


def test_it_is_an_estimator(method, wine):
    with pytest.warns(ConvergenceWarning):
        fitted = method(random_state=0).fit(*wine)
    assert fitted.transform(wine[0]).shape == wine[0].shape
    assert fitted.objective_ < next(method(random_state=0).steps(*wine)).objective / 2


def test_the_command_line_has_it(method, capsys):
    assert main(["fit", "subgradient", "--set", "rate=3", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["steps"] == 100
    assert report["validation_error"] < report["baseline_validation_error"]


def test_the_playground_has_it(method):
    app = AppTest.from_file(str(ROOT / "pages/playground.py"), default_timeout=120)
    app.query_params.update(method="subgradient", rate="1", slow="true", step="3")
    app.run()
    assert not (app.exception or app.warning or app.info)
    assert [w.value for w in app.select_slider if w.label == "Learning rate"] == ["1"]
    frame = app.session_state["session"].scene().frame_at(3, float("inf"))
    assert frame["sentence"].startswith("The mean hinge") and len(frame["phases"]) == 1
