"""Vectors with texts beside them, as pandas and NumPy write them."""

import numpy as np
import pandas as pd
import pytest

from mlviz import load_data
from mlviz.reading import text as pieces
from tests.reading.samples import assert_rows, dataset, labels, look, noted, problem, saved

X = np.random.default_rng(0).normal(size=(30, 40)).round(4)
ABOUT = pd.DataFrame({
    "id": [f"t{i:02}" for i in range(30)],
    "text": [f'Is "order" {i}, of <b>mine</b>, late?' for i in range(30)],
    "label": ["a", "b", "c"] * 10,
    "stars": np.arange(30) * 7 % 5 + 0.5,
})  # fmt: skip
WRITERS = {
    "parquet": lambda frame: saved(frame.to_parquet),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True),
    "csv": lambda frame: frame.to_csv(index=False),
}
SERIES = ABOUT.join(pd.DataFrame(X))
FILES = {name: (write(ABOUT.assign(embedding=X.tolist())), None) for name, write in WRITERS.items()}
FILES |= {
    "printed arrays": (ABOUT.assign(embedding=list(X)).to_csv(index=False), None),
    "printed scalars": (ABOUT.assign(vector=[*map(list, X)]).to_csv(index=False), None),
    "unnamed lists": (ABOUT.assign(features=X.tolist()).to_csv(index=False), None),
    "batches of one": (saved(ABOUT.assign(embedding=X[:, None].tolist()).to_parquet), None),
    "beside tokens": (
        WRITERS["jsonl"](
            ABOUT.assign(tokens=[[7] * i for i in range(30)], emb=X[:, None].tolist())
        ),
        None,
    ),
    "a column each": (SERIES.to_csv(index=False), None),
    "npy": (saved(np.save, X), ABOUT.to_csv(index=False)),
    "projector": (saved(np.savetxt, X, delimiter="\t"), ABOUT.to_csv(index=False, sep="\t")),
}


@pytest.mark.parametrize("form", FILES)
def test_only_the_vectors_are_features(form):
    data = dataset(FILES[form][0], labels=FILES[form][1])
    assert_rows(data, X)
    assert data.is_embedding
    assert data.texts == ABOUT.text.tolist()
    assert labels(data) == ABOUT.label.tolist()
    assert {name: ids.tolist() for name, ids in data.origin.ids} == {"id": ABOUT.id.tolist()}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(
    ("vector", "words"),
    [
        ([0.5] * 39, "has 39 numbers under 'embedding', but others have 40"),
        ([np.nan] + [0.5] * 39, "(id 't07') has NaN"),
        ([0.0] * 40, "(id 't07') has a vector of zeros"),
        (None, "(id 't07') has no vector"),
    ],
)
def test_a_bad_vector_is_named(form, vector, words):
    rows = X.tolist()
    rows[7] = vector
    data = WRITERS[form](ABOUT.assign(embedding=rows))
    place = {"parquet": "Row 8", "jsonl": "Line 8", "csv": "Line 9"}[form]
    assert f"{place} of t.csv {words}" in problem(data)
    if "id" in words:
        kept = dataset(data, gaps="drop")
        assert_rows(kept, np.delete(X, 7, axis=0))
        assert kept.texts == ABOUT.text.drop(7).tolist()


@pytest.mark.parametrize("form", ["jsonl", "csv", "printed arrays"])
def test_a_large_file_is_decoded_in_pieces(form, monkeypatch):
    monkeypatch.setattr(pieces, "LARGE", 0)
    monkeypatch.setattr(pieces, "PIECE", 1500)
    written = FILES[form][0].replace("late", "spät 😀").replace("\n", "\r\n")
    for contents in (written.encode("utf-8-sig"), written.encode("utf-16")):
        assert_rows(data := dataset(contents), X)
        assert data.texts == ABOUT.text.str.replace("late", "spät 😀").tolist()


def test_an_array_that_was_printed_in_part():
    text = ABOUT.assign(embedding=list(np.tile(X, 30))).to_csv(index=False)
    assert "cut short at '...'" in problem(text)


def test_a_first_cell_that_is_no_vector():
    text = ABOUT.assign(embedding=["timed out", *X[1:].tolist()]).to_csv(index=False)
    assert "Line 2 of t.csv has 'timed out'" in problem(text)


def test_measurements_are_no_embedding_unless_one_says_so():
    text = SERIES.drop(columns=["text", "stars"]).to_csv(index=False)
    assert not dataset(text).is_embedding
    assert dataset(text, embedding="yes").is_embedding
    unit = saved(np.savez, X=X / np.linalg.norm(X, axis=1, keepdims=True), y=np.arange(30) % 3)
    assert dataset(unit).is_embedding
    assert not dataset(unit, embedding="no").is_embedding


def test_a_column_is_joined_only_when_asked():
    data = dataset(FILES["jsonl"][0], roles=(("stars", "number"),))
    assert_rows(data, np.c_[ABOUT.stars, X])
    assert not data.is_embedding


def test_one_of_several_vector_columns():
    data = saved(ABOUT.assign(title_vector=list(X), body_vector=list(-X)).to_parquet)
    assert noted(dataset(data), "left out: 'body_vector'")
    assert_rows(dataset(data, sheet="body_vector"), -X)


def test_the_label_is_still_guessed_among_the_other_columns():
    frame = ABOUT.rename(columns={"label": "topic"}).assign(embedding=X.tolist())
    assert look(WRITERS["jsonl"](frame)).label == "topic"


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_the_file_as_pandas_reads_it_is_scaled_to_unit_length(form, tmp_path):
    contents = FILES[form][0]
    (path := tmp_path / "t").write_bytes(contents if form == "parquet" else contents.encode())
    scaled = load_data(path).scale(getattr(pd, f"read_{form}")(path))
    np.testing.assert_allclose(scaled, X / np.linalg.norm(X, axis=1, keepdims=True))


@pytest.mark.parametrize("width", [40, 128])
def test_numbered_measurements_keep_the_columns_beside_them(width):
    values = np.random.default_rng(1).normal(size=(30, width))
    data = dataset(ABOUT.join(pd.DataFrame(values).add_prefix("V")).to_csv(index=False))
    assert not data.is_embedding and "stars" in data.feature_names
