"""Small made-up files, each of a kind that is easy to get wrong, with the right values."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import mlviz
from mlviz.cli import main
from mlviz.reading import read
from tests.reading.samples import assert_rows, labels

CASES = Path(__file__).parent / "cases"


def command(capsys, *arguments):
    paths = [str(CASES / a) if (CASES / a).is_file() else a for a in arguments]
    status, output = main(paths), capsys.readouterr()
    return status, output.out + output.err


@pytest.mark.parametrize(
    ("name", "method", "n_classes"),
    [
        ("duplicates.csv", mlviz.NCA, 2),
        ("repeated-subjects.csv", mlviz.LMNN, 2),
        ("label-copy.csv", mlviz.LMNN, 2),
        ("one-hot-label.csv", mlviz.LMNN, 3),
        ("id-no-header.csv", mlviz.LMNN, 2),
        ("id-shuffled.csv", mlviz.LMNN, 2),
        ("id-with-gaps.csv", mlviz.LMNN, 2),
        ("date-as-number.csv", mlviz.LMNN, 2),
    ],
)
def test_noise_scores_as_chance(name, method, n_classes):
    errors = []
    for seed in range(10):
        data = mlviz.load_data(CASES / name, seed=seed)
        errors.append(data.errors(method(max_iter=50).fit(**data.for_fit()))["learned"])
    # A file holds 30 to 100 independent examples, so its own luck is worth some 15 points.
    assert np.mean(errors) == pytest.approx(1 - 1 / n_classes, abs=0.18)


@pytest.mark.parametrize(
    ("name", "shape", "label", "n_classes"),
    [
        ("real-measurement.csv", (120, 3), "label", 2),
        ("train-test-column.csv", (60, 3), "label", 2),
        ("train-test.mat", (60, 4), "y", 2),
        ("orange.tab", (30, 2), "kind", 2),
        ("orange-class-first.tab", (30, 2), "kind", 2),
        ("label-NA.csv", (60, 2), "region", 3),
        ("summary-rows.csv", (40, 3), "label", 2),
        ("id-nominal.arff", (100, 4), "class", 2),
        ("tabs.arff", (30, 2), "class", 2),
        ("comments.arff", (30, 2), "class", 2),
        ("one-hot-y.npz", (90, 3), "y", 3),
        ("one-hot-label.csv", (90, 3), "is_red / is_green / is_blue", 3),
        ("label-in-middle.csv", (40, 3), "status", 2),
        ("single-quotes.csv", (40, 4), "label", 2),
    ],
)
def test_what_is_read(name, shape, label, n_classes):
    data = read(CASES / name)
    assert (data.X.shape, data.origin.label, len(data.class_names)) == (shape, label, n_classes)
    assert (data.y >= 0).all() and data.together is None


@pytest.mark.parametrize("seed", range(3))
def test_the_file_names_the_test_rows(seed):
    marked = pd.read_csv(CASES / "train-test-column.csv")["Train or Test"] == "Test"
    data = mlviz.load_data(CASES / "train-test-column.csv", seed=seed)
    assert sorted(data.test.rows) == np.flatnonzero(marked).tolist()
    data = mlviz.load_data(CASES / "train-test.mat", seed=seed)
    assert sorted(data.test.rows) == list(range(40, 60))
    np.testing.assert_array_equal(data.X[40:], loadmat(CASES / "train-test.mat")["xTe"].T)


def test_labels_from_a_second_file(capsys):
    data = read(CASES / "vectors.tsv", labels=CASES / "metadata.tsv")
    assert_rows(data, np.loadtxt(CASES / "vectors.tsv"))
    assert labels(data) == (CASES / "metadata.tsv").read_text().split()
    _, output = command(capsys, "fit", "lmnn", "vectors.tsv", "--labels", "metadata.tsv", "--json")
    assert json.loads(output)["classes"] == ["p", "q"]


def test_the_report_says_what_is_predicted_and_gives_the_majority(capsys):
    _, output = command(capsys, "fit", "lmnn", "below-majority.csv")
    assert "Baseline majority: validation 15.0%, test 15.0%" in output
    assert "Predicted: the column 'label'" in output and "From: 4 features, made from 'a'" in output
    assert "Held out: a random 20% of the rows" in output


def test_a_constant_column_beside_pairs():
    pairs = "items-pairs-extra-column.csv", "items-few-pairs.csv"
    extra, clean = (read(CASES / "items.csv", pairs=CASES / name).marks for name in pairs)
    assert [table.tolist() for table in extra] == [table.tolist() for table in clean]


def test_a_sweep_counts_the_splits_that_can_be_scored(capsys, tmp_path):
    sweep = "sweep", "itml", "items.csv", "--vary", "gamma=1,10", "--splits", "10", "--jobs", "1"
    _, output = command(capsys, *sweep, "--pairs", "items-few-pairs.csv", "--json")
    found = json.loads(output)
    assert 3 <= found["splits"] < 10 and "too little to score" in found["finding"]
    assert all(len(cell["validation_errors"]) == found["splits"] for cell in found["cells"])
    for lines, words in (
        ("R000,R001,similar\nR000,R001,dissimilar\n", "More pairs"),
        ("R000,R001,similar\nR002,R003,similar\n", "queries"),
    ):
        (tmp_path / "pairs.csv").write_text("i,j,mark\n" + lines.replace("R001,dis", "R009,dis"))
        status, output = command(capsys, *sweep, "--pairs", str(tmp_path / "pairs.csv"))
        assert status == 2 and words in output


def test_a_data_frame_is_scaled_as_the_file_was():
    data, frame = mlviz.load_data(CASES / "categories.csv"), pd.read_csv(CASES / "categories.csv")
    np.testing.assert_array_equal(data.scale(frame), data.scale(data.X))
    np.testing.assert_array_equal(data.scale(frame[frame.columns[::-1]]), data.scale(data.X))
    words = pd.read_csv(CASES / "categories.csv", dtype=str, keep_default_na=False)
    np.testing.assert_array_equal(data.scale(words), data.scale(data.X))
    with pytest.warns(mlviz.DataNote, match="In 'cover', the data had no 'Most'"):
        data.scale(frame.assign(cover="Most"))
    with pytest.raises(mlviz.InputError, match="lacks the columns 'b', 'cover'"):
        data.scale(frame.drop(columns=["b", "cover"]))
