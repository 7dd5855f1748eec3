"""The refit's file and its FAISS script, against scikit-learn's scalers and the app's search."""

import io
import json
import runpy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from mlviz import NCA, InputError
from mlviz.arrays import dense
from mlviz.cli import main
from mlviz.export.faiss_script import faiss_script
from mlviz.export.refit import on_all_rows, refit
from mlviz.export.relearn import finished
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from tests.export.cases import Taken, iris, table, tasks, upload, wide
from tests.support.readable import readable

STEPS = 4


def refitted(experiment, steps=STEPS):
    return finished(refit(experiment, steps))


def searched(script, documents, queries):
    code = runpy.run_path(str(script))
    return code["search"](code["build_index"](documents), queries, 5)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *(("nca", {"scaling": s}) for s in ("none", "standardise", "whiten", "maximum", "unit")),
        ("nca", {"scaling": "pca", "pca_components": 3}),
        ("euclidean", {"scaling": "standardise"}),
        ("contrastive", {"scaling": "unit", "n_components": 4}),
        ("contrastive", {"scaling": "standardise"}),
        ("contrastive", {"scaling": "unit", "queries_only": True, "learning_rate": 0.05}),
        ("oasis", {"scaling": "unit"}),
        ("oasis", {"scaling": "none"}),
        ("hdsl", {"scaling": "maximum"}),
    ],
)
def test_the_faiss_script_finds_the_apps_neighbours(method, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    experiment = upload(readable(), method, **settings)
    result, name = refitted(experiment), 'it\'s {a}\n"é".npz'
    (tmp_path / name).write_bytes(result.npz())
    (tmp_path / "search.py").write_bytes(faiss_script(result.map, name))
    documents = readable().X.astype(np.float32)
    queries = 3 + 2 * np.random.default_rng(1).normal(size=(20, 6))
    found = searched("search.py", documents, queries)
    np.testing.assert_array_equal(documents, readable().X.astype(np.float32))

    run = Run(on_all_rows(experiment))
    metric, scale = (run.step(STEPS) or run.latest).metric, run.split.scale
    distances = metric.table(scale(queries), scale(readable().X))
    # By their distances, so that ties may go either way.
    theirs = np.take_along_axis(distances, found, axis=1)
    np.testing.assert_allclose(theirs, np.sort(distances)[:, :5], rtol=1e-5, atol=1e-6)
    assert "float32" not in " ".join(result.notes)


def test_w_and_b_are_those_of_a_fit_on_every_row_even_after_a_sample():
    X, y = readable().X, readable().y
    experiment = upload(readable(), "nca", scaling="standardise", max_rows=60)
    saved = np.load(io.BytesIO(refitted(experiment, experiment.limit).npz()), allow_pickle=False)
    scaled = StandardScaler().fit_transform(X)
    expected = NCA(random_state=0).fit(scaled, y).transform(scaled)
    assert saved["W"].dtype == saved["b"].dtype == np.float32
    np.testing.assert_allclose(X @ saved["W"].T + saved["b"], expected, atol=1e-3 * expected.std())
    assert saved["features"].tolist() == [f"x{a}" for a in range(6)]


@pytest.mark.parametrize(
    ("method", "settings", "rule"),
    [
        ("nca", {}, "x, divide x by its length, then compute z = Wx + b. Do not normalise z."),
        ("contrastive", {}, "document x, compute z = Wx + b, then divide z by its length."),
        ("contrastive", {"queries_only": True}, "not mapped, only divided by their length."),
    ],
)
def test_the_rule_says_where_to_normalise(method, settings, rule):
    assert rule in refitted(upload(readable(), method, **settings), 1).map.rule()


@pytest.mark.parametrize(
    ("experiment", "reason"),
    [
        (iris(scaling="sqrt"), "square roots"),
        (iris("nca", kernel=True), "nonlinear"),
        (iris("isd"), "from place to place"),
        (iris("contrastive", queries_only=True), "only the queries"),
        (iris("oasis", reduction="pca", n_components=2), "two maps"),
        (upload(tasks(), "mt-lmnn"), "Each task"),
        (upload(wide(5000), "euclidean"), "too large"),
    ],
)
def test_what_is_not_one_affine_map_says_why_before_the_work(experiment, reason):
    with pytest.raises(InputError, match=reason):
        next(refit(experiment, STEPS))


def test_gaps_and_lost_digits_get_a_note():
    assert "Gaps" in " ".join(refitted(upload(table(), "nca")).notes)
    far = replace(readable(), X=readable().X + 1e7, is_embedding=False)
    assert "float32" in " ".join(refitted(upload(far, "nca")).notes)


def test_the_command_saves_both_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["refit", "contrastive", "wine", "--set", "n_steps=9", "--out", "w.npz"]
    assert main([*command, "--faiss", "search.py", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n_samples"] == 178
    X = dense(Experiment("wine", "nca").dataset().X)
    assert searched("search.py", X, X)[:, 0].tolist() == list(range(178))
    assert main([*command, "--faiss", "./w.npz"]) == main(command[:-2]) == 2


def test_a_map_to_the_sphere_exports_its_l():
    taken = Taken(upload(readable(), "contrastive"))
    Z = readable().X @ taken.numbers("L").T
    Z /= np.linalg.norm(Z, axis=1, keepdims=True)
    np.testing.assert_allclose(Z, taken.numbers("transformed", 4), atol=1e-5)
    assert taken.offers["scaling"].make is None
