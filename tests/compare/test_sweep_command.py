"""`mlviz sweep`, in one process, in several, and on a Dask cluster on 127.0.0.1."""

import csv
import json
import sys

import pytest
from distributed import LocalCluster
from sklearn.datasets import load_iris

from mlviz.cli import main
from mlviz.compare.sweep import Sweep, read_axis
from mlviz.runs.experiment import Experiment

GRID = ["--vary", "mu=0.2,0.8", "--vary", "n_components=2,99", "--splits", "3"]
LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return main(["sweep", "lmnn", *map(str, arguments), *GRID]), *capsys.readouterr()

    return run


def untimed(path):
    with path.open(encoding="utf-8-sig") as file:
        return [row | {"fit_seconds": None} for row in csv.DictReader(file)]


def test_it_gives_the_pages_numbers(run):
    status, out, err = run("wine", "--jobs", 1, "--json")
    report, wine = json.loads(out), Experiment("wine", "lmnn").with_settings({"n_components": 2})
    rows = Sweep(wine, 3, (read_axis(wine, "mu", "0.2,0.8"),)).results()
    good = [cell for cell in report["cells"] if not cell["failure"]]
    assert (status, err, len(report["cells"]), len(report["baselines"])) == (0, "", 4, 7)
    for cell, mu in zip(good, (0.2, 0.8), strict=True):
        assert cell["settings"] == {"mu": mu, "n_components": 2}
        assert cell["validation_errors"] == [
            r["validation_error"] for r in rows if r.get("mu") == mu
        ]
    assert report["best"] == min(good, key=lambda cell: cell["validation_error"])
    assert "test_error" not in out
    text = run("wine", "--jobs", 1, "--test")[1]
    assert report["finding"] in text and "Test error" in text


def test_processes_and_a_cluster_give_equal_results_on_a_file(run, tmp_path):
    X, y = load_iris(return_X_y=True)
    lines = [",".join(map(str, [*x, "abc"[label]])) for x, label in zip(X, y, strict=True)]
    (table := tmp_path / "iris.csv").write_text("\n".join(["a,b,c,d,kind", *lines]))

    def rows(*arguments):
        assert run(table, "--test", "--out", tmp_path / "o.csv", *arguments)[0] == 0
        return untimed(tmp_path / "o.csv")

    alone = rows("--jobs", 1)
    assert "taken to be" in run(table, "--jobs", 1)[1]
    assert len(alone) == 3 * 11 and rows("--jobs", 2) == alone
    with LocalCluster(n_workers=0, **LOCAL) as cluster:
        address = cluster.scheduler_address
        assert "has no workers" in run(table, "--scheduler", address)[2]
        cluster.scale(2)
        cluster.wait_for_workers(2)
        assert rows("--scheduler", address) == alone
        assert cluster.scheduler.n_tasks > 0


def test_without_dask_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = run("wine", "--scheduler", "unused")
    assert status == 2 and "pip install distributed" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vary", "mu=0.5"], "only once"),
        (["--vary", "colour=1"], "cannot be swept"),
        (["--vary", "k"], "KNOB=VALUES"),
        (["--jobs", 0], "at least 1"),
        (["--jobs", 2, "--scheduler", "unused"], "does not go with"),
        (["--vary", "tol=1e-5..1e-3:200", "--vary", "k=1..99:99"], "at most 10,000"),
        (["--out", "nowhere/o.csv"], "nowhere"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, cause):
    status, out, err = run("wine", *arguments)
    assert (status, out) == (2, "") and cause in err
