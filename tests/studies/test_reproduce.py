import csv
import re

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlviz.cli import main
from mlviz.datasets import DATASETS
from mlviz.studies import reproduce, uci
from mlviz.studies.selection import folds


def run(folder, name, *settings, data=()):
    arguments = [f"--set={setting}" for setting in settings] + [f"--data={key}" for key in data]
    assert main(["reproduce", name, "--out", str(folder), *arguments]) == 0
    page = (folder / f"{name}.html").read_text("utf-8")
    assert "Plotly.newPlot" in page and not re.search(
        r"<(script|link)[^>]* (src|href)=", page[-200_000:] + page[:2000]
    )
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)), page


@pytest.mark.parametrize(
    ("name", "settings", "count"),
    [
        ("mnist-sgd", ["runs=2", "steps=1"], 25),
        ("mnist-erm", ["draws=1", "most_terms=55", "with_complete=no"], 3),
    ],
)
def test_without_the_download_the_sample_stands_in_and_it_says_so(
    tmp_path, capsys, name, settings, count
):
    rows, page = run(tmp_path / "new", name, "pca_components=20", *settings)
    assert len(rows) == count and {row["data"] for row in rows} == {"mnist"}
    assert "Ran on mnist, the bundled part" in page and "Ran on mnist" in capsys.readouterr().out


def test_the_sparse_table_names_the_sets_that_it_cannot_run():
    plan = reproduce.plan("sparse-table", [], {})
    assert [study.data for study in plan.studies] == ["dexter"] and plan.studies[0].reveal
    assert [note.split()[4] for note in plan.notes[1:]] == ["dorothea", "rcv1-2", "rcv1-4"]


def test_the_uci_comparison_against_scikit_learn(tmp_path, monkeypatch):
    monkeypatch.setattr(uci, "K", 1)  # so that no vote is tied
    rows, _ = run(tmp_path, "itml-uci", "runs=1", data=["wine", "iris"])
    assert [row["method"] for row in rows] == ["Euclidean", "ITML", "LMNN", "MCML"] * 4
    assert all(float(row["seconds"]) >= 0 for row in rows if row["method"] != "Euclidean")
    wine = DATASETS["wine"]().load(0)
    train, test = folds(wine.y, 2, 0)[0]
    knn = make_pipeline(StandardScaler(), KNeighborsClassifier(1)).fit(wine.X[train], wine.y[train])
    np.testing.assert_allclose(
        float(rows[0]["test_error"]), 1 - knn.score(wine.X[test], wine.y[test])
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "Choose mnist-erm"),
        (["mnist-sgd", "--set", "runs=0"], "runs must be"),
        (["mnist-sgd", "--set", "mu=1"], "no setting 'mu'"),
        (["mnist-sgd", "--data", "dexter"], "data must be one of"),
        (["sparse-table", "--data", "dorothea"], "mlviz download dorothea"),
        (["itml-uci", "--out", __file__], "Cannot write"),
    ],
)
def test_bad_requests_get_one_message(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce", *arguments]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())
