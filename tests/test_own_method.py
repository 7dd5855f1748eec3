import json
import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest
from sklearn.exceptions import ConvergenceWarning

from mlviz.cli import main
from mlviz.methods import METHODS
from mlviz.runs.experiment import ENTRIES
from tests.support.tab import Tab

ROOT = Path(__file__).parents[1]
CODE, LINE = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/own-method.md").read_text("utf-8"), re.DOTALL
)


@pytest.fixture
def method(monkeypatch):
    """The manual's example, listed in the catalogue."""
    monkeypatch.setitem(sys.modules, "subgradient", module := types.ModuleType("subgradient"))
    exec(CODE, vars(module))
    monkeypatch.setitem(METHODS, "subgradient", module.Subgradient)
    monkeypatch.setitem(ENTRIES, "subgradient", module.Subgradient.about)
    return module.Subgradient


def test_one_file_and_one_line_are_all_that_it_takes(tmp_path):
    package = shutil.copytree(ROOT / "mlviz", tmp_path / "mlviz")
    (package / "methods/subgradient.py").write_text(CODE, "utf-8")
    catalogue, last = package / "methods/__init__.py", "from mlviz.methods.fixed"
    catalogue.write_text(catalogue.read_text("utf-8").replace(last, LINE + last), "utf-8")
    script = (
        "import sys, mlviz; from mlviz import InputError, paths; assert 'numba' not in sys.modules;"
        "from mlviz import *; from mlviz.methods import METHODS;"
        "assert METHODS['subgradient'] is Subgradient and 'Subgradient' in dir(mlviz)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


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
    tab = Tab(query={"method": "subgradient", "rate": "1", "slow": "true", "step": "3"})
    assert not tab.notices
    assert [item["value"] for item in tab.elements() if item.get("label") == "Learning rate"] == [
        "1"
    ]
    frame = tab.frames(first=3)["frames"][0]
    assert frame["sentence"].startswith("The mean hinge") and len(frame["phases"]) == 1
