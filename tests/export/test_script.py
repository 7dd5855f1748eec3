"""The exported code is run, and must arrive where the app did."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler

import mlviz
from mlviz.export.script import notebook, script
from mlviz.paths import DATA
from mlviz.reading import Choices
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from tests.export.cases import SHOWCASES, Taken, drawing, iris, marked, table, upload

CASES = {
    **{entry: (experiment, 2) for entry, experiment in SHOWCASES.items()},
    "step 0": (iris("itml"), 0),
    "step 0 of a fixed metric": (iris("whitening"), 0),
    "the end": (iris("itml", gamma=0.3), 10_000),
    "settings": (iris(mu=0.7, scaling="pca", pca_components=3, max_rows=99, k=5, seed=7), 12),
    "kernel on a similarity": (iris("riemannian", kernel=True, kernel_width=2.0), 2),
    "kernel on a fixed metric": (iris("whitening", kernel=True), 1),
    "unlabelled rows": (iris("laplacian", labeled_fraction=0.3), 2),
    "drawing": (Experiment.on(drawing(held_out=False), "lmnn"), 2),
    "drawn marks": (Experiment.on(drawing(marks=True), "itml"), 2),
    "drawn marks, unused": (Experiment.on(drawing(marks=True), "nca"), 2),
    "marks alone, from the saved run": (upload(marked(), "itml"), 2),
}


def code_cells(data):
    book = nbformat.reads(data.decode(), 4)
    nbformat.validate(book)
    return [cell.source for cell in book.cells if cell.cell_type == "code"]


def check(taken, capsys):
    Path(taken.offers["run"].file_name).write_bytes(taken["run"])
    run, metric, X = taken.run, taken.step.metric, taken.run.split.train.X[:20]
    for pieces in ([taken["script"]], code_cells(taken["notebook"])):
        names = {}
        for piece in pieces:
            exec(piece, names)
        again = names["model"].metric_
        np.testing.assert_allclose(again.table(X, X), metric.table(X, X), rtol=1e-9, atol=1e-12)
        if hasattr(metric, "M"):
            assert abs(names["M"] - metric.M).max() <= 1e-9 * abs(metric.M).max()
        errors = (
            run.scorer.error(metric, run.scorer.scored_part),
            *(
                run.scorer.validation_baselines | run.scorer.majority(run.scorer.scored_part)
            ).values(),
        )
        assert re.findall(r"[\d.]+%", capsys.readouterr().out) == [f"{e:.1%}" for e in errors]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("case", CASES)
def test_the_code_repeats_the_step(case, capsys):
    check(Taken(*CASES[case]), capsys)


def messy(path):
    lines = ["Survey of 2024", "", "Größe;Preis;Farbe;Art;Notiz"]
    for i, (a, b, _) in enumerate(table().X):
        price = "n/a" if np.isnan(b) else f"{b:.2f}"
        cells = f"{a:.3f}", price, ["rot", "grün", "blau"][i % 3], ["ja", "nein"][i % 2], i * i
        lines.append(";".join(map(str, cells)).replace(".", ","))
    path.write_bytes("\r\n".join(lines).encode("cp1252"))
    return path


def test_an_upload_is_read_again_by_a_real_process(tmp_path, capsys):
    choices = Choices(label="Art", roles=(("Notiz", "ignore"),), decimal="comma")
    own = Upload.read(messy(tmp_path / "Bob's größe.csv"), choices)
    check(taken := Taken(Experiment.on(own, "lmnn")), capsys)
    assert tmp_path.name.encode() not in taken["script"]
    Path("repeat.py").write_bytes(taken["script"] + b"M.tofile('M.bin')")
    subprocess.run([sys.executable, "repeat.py"], check=True, capture_output=True)
    np.testing.assert_allclose(np.fromfile("M.bin"), taken.step.metric.M.ravel(), atol=1e-9)


def test_a_file_of_pairs_and_a_file_named_like_a_dataset(tmp_path, capsys):
    pairs = [f"{i},{i + d},{kind}" for i in range(58) for d, kind in ((2, 1), (1, -1))]
    (tmp_path / "pairs.csv").write_text("\n".join(["a,b,similar", *pairs]))
    choices = Choices(label="", roles=(("Art", "ignore"), ("Notiz", "number")))
    own = Upload.read(messy(tmp_path / "wine"), choices, tmp_path / "pairs.csv")
    check(Taken(Experiment.on(own, "itml")), capsys)


@given(st.text(st.sampled_from("\"'\n\r\0#%!{}()a \u2028\ud800"), min_size=1))
@example('"""\nimport os\n"""')
def test_a_name_never_leaves_its_string(name):
    choices = Choices(label=name + "\\", roles=((name, "ignore"),), sheet=name, target=name)
    prepared = PreparedExperiment(Experiment.on(Upload(table(), name, name, choices), "euclidean"))
    step = next(prepared.start()[0])
    for code in (script(prepared, step), "\n".join(code_cells(notebook(prepared, step)))):
        call = next(line.value for line in ast.parse(code).body if isinstance(line, ast.Assign))
        assert ast.literal_eval(call.args[0]) == name
        assert {word.arg: ast.literal_eval(word.value) for word in call.keywords} == {
            "label": name + "\\", "roles": {name: "ignore"}, "sheet": name, "target": name,
            "pairs": name, "scaling": "standardise", "seed": 0,
        }  # fmt: skip


def test_new_rows_are_scaled_like_the_training_rows():
    data = mlviz.load_data("wine", seed=3)
    train = data.X[data.train.rows]
    expected = StandardScaler().fit(train).transform(data.X[:2])
    np.testing.assert_allclose(data.scale(data.X[:2].tolist()), expected)
    frame = pd.DataFrame(data.X[:2], columns=data.columns).assign(id="x")
    np.testing.assert_allclose(data.scale(frame.iloc[:, ::-1]), expected)
    np.testing.assert_allclose(data.scale([None] * 13), data.scale(np.median(train, axis=0)))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: mlviz.load_data("wien"), "Cannot read wien"),
        (lambda: mlviz.load_data("wine", label="x"), "no setting 'label'"),
        (lambda: mlviz.load_data("wine", scaling="big"), "scaling must be one of"),
        (lambda: mlviz.load_data("iris").scale([[1, 2]]), "each of the 4 columns"),
        (lambda: mlviz.load_data("iris").scale([list("abcd")]), "must hold a number"),
        (lambda: mlviz.load_data("iris").errors(mlviz.LMNN()), "fit first"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(mlviz.InputError, match=words):
        mistake()


def test_new_rows_may_come_as_the_original_table():
    data = mlviz.load_data(path := DATA / "penguins.csv", label="species")
    np.testing.assert_allclose(data.scale(pd.read_csv(path))[data.train.rows], data.train.X)
