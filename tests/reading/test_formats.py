"""The other formats, their limits, and damaged files."""

import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from mlviz.reading import Choices, File, SheetError, limits, parse
from tests.reading.samples import assert_rows, dataset, labels, look, noted, problem, saved

X = np.array([[1.234, 0, 2], [0, 3.5, 0], [4, 0, 5], [0, 6, 7.5]])
Y = np.array([1.0, 2, 1, 2])
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(label=Y)
CSV = FRAME.astype({"label": int}).to_csv(index=False).encode()
ARFF = "@relation r\n@attribute a real\n@ATTRIBUTE\tb integer\n@attribute 'c c' numeric\n"
ARFF += "@attribute class {1, 2}\n@data\n"


def zipped(stream, **members):
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def workbook(far=None, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if far:
        sheet[far] = "stray"
    return saved(book.save)


SHEET = [["Title"], [], [None, *FRAME], *([None, *row] for row in FRAME.to_numpy().tolist())]
FILES = {
    "csv": CSV,
    "gzip": gzip.compress(CSV),
    "bz2": bz2.compress(CSV),
    "zip": saved(zipped, data=CSV),
    "xz": lzma.compress(CSV),
    "json lines": FRAME.to_json(orient="records", lines=True).encode(),
    "json": FRAME.to_json(orient="records", indent=1).encode(),
    "json vectors": pd.DataFrame({"v": list(X), "label": Y})
    .to_json(orient="records", lines=True)
    .encode(),
    "parquet": saved(FRAME.set_axis(list("wxyz")).to_parquet),
    "parquet vectors": saved(pd.DataFrame({"v": list(X), "label": Y}).to_parquet),
    "arff": ARFF.encode() + CSV.partition(b"\n")[2],
    "sparse arff": (ARFF + "{0 1.234,2 2}\n{1 3.5,3 2}\n{0 4,2 5}\n{1 6,2 7.5,3 2}").encode(),
    "svmlight from 0": saved(lambda stream: dump_svmlight_file(X, Y, stream, comment="c")),
    "svmlight from 1": saved(lambda stream: dump_svmlight_file(X, Y, stream, zero_based=False)),
    "npz": saved(np.savez_compressed, X=X, y=Y),
    "npz, unnamed": saved(np.savez, X, Y),
    "npz, in parts": saved(np.savez, x_train=X[:2], x_test=X[2:], y_train=Y[:2], y_test=Y[2:]),
    "npy": saved(np.save, FRAME.to_numpy()),
}
APART = {
    "xlsx": workbook(data=SHEET),
    "xlsx with a far cell": workbook("ZZ900", data=SHEET),
    "mat": saved(savemat, {"fea": sparse.csc_array(X), "gnd": Y}, do_compression=True),
    "mat, transposed": saved(savemat, {"s": {"X": X.T, "labels": np.array(list("1212"), object)}}),
}


@pytest.mark.parametrize("form", FILES | APART)
def test_each_format_is_known_by_its_content(form):
    data = dataset((FILES | APART)[form])
    assert_rows(data, X)
    assert labels(data) == list("1212") and len(list(data.feature_names)) == 3


def test_other_sheets_are_offered():
    book = File("b.xlsx", workbook(data=SHEET))
    assert (parse(book).sheets, parse(book).sheet) == (("Sheet", "data"), "data")
    for sheet, message in (("sheet", "is empty"), ("other", "no sheet 'other'")):
        with pytest.raises(SheetError, match=message) as caught:
            parse(book, Choices(sheet=sheet))
        assert caught.value.sheets == ("Sheet", "data")


def test_stored_numbers_ignore_the_decimal_mark_of_text():
    rows = [["a", "b", "class"], *([1.234 * i, f"{i},5", "xy"[i % 2]] for i in range(4))]
    assert dataset(workbook(data=rows)).X[1].tolist() == [1.234, 1.5]


def test_a_cell_in_the_last_corner_of_a_sheet():
    assert "stray cell" in problem(workbook("XFD1048576", data=SHEET))


def test_a_million_sparse_features():
    reading = look("1 1:2\n-1 1000000:3\n1 7:nan\n")
    names = reading.dataset.feature_names
    assert (len(names), names[-1], reading.unlisted) == (10**6, "feature 1000000", 10**6)
    assert len(reading.head.header) == 30 and noted(reading.dataset, "Gaps in 1 row")


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_sparse_matrix_with_pairs(form):
    matrix = saved(sparse.save_npz, sparse.csr_array(X).asformat(form))
    assert_rows(dataset(matrix, "0,1,same\n2,3,different\n"), X)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("1 1:2\n1 3:1 2:1\n", "Line 2"),
        ("1 1:2\n1 5000001:1\n", "5,000,000 features"),
        ("1 1:2\n1 99999999999:1\n", "5,000,000 features"),
        (ARFF + "1,2,3,1\n1,2,3,7\n", "Line 8"),
        (saved(np.savez, X=X.astype(object)), "not safe to open"),
        (saved(np.savez, X=X, y=np.arange(9)), "4 rows but 9 labels"),
        (saved(zipped, a=CSV, b=CSV), "must hold one file"),
        (b"MATLAB 7.3 MAT-file" + bytes(200), "-v7"),
        (saved(FRAME.to_feather), "Feather"),
        (saved(FRAME.to_pickle), "pickle"),
        ('{"a": 1}\n{"a": 2,}\n', "Line 2 of t.csv is not valid JSON"),
        ('{"v": [1, 2]}\n{"v": [1]}\n', "Line 1 of t.csv has 2 numbers under 'v'"),
        (APART["mat"][:-20], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files(data, message):
    assert message in problem(data)


@pytest.mark.parametrize(
    ("limit", "forms"),
    [
        ("MAX_BYTES", ["csv"]),
        ("MAX_UNPACKED", ["gzip", "bz2", "xz", "zip", "parquet", "npz", "xlsx", "mat"]),
        ("MAX_ROWS", ["csv", "parquet", "arff", "svmlight from 1", "npz", "xlsx"]),
        ("MAX_CELLS", ["csv", "parquet", "arff", "svmlight from 1", "npz", "xlsx"]),
    ],
)
def test_limits(monkeypatch, limit, forms):
    monkeypatch.setattr(limits, limit, 2)
    for form in forms:
        assert "limit" in problem((FILES | APART)[form]), form


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.sampled_from(list(FILES)), st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_damage_gives_at_worst_a_message(form, where, noise, cut):
    at = int(where * len(data := FILES[form]))
    damaged = data[:at] + noise + (b"" if cut else data[at + len(noise) :])
    problem(damaged)
    problem(CSV, damaged)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.binary() | st.text('01.,;-e:"ab #\t\n\n').map(str.encode))
def test_any_bytes_give_at_worst_a_message(data):
    assert "seems to be" not in (problem(data) or "")  # that would be a fault of the reader's
    problem(CSV, data)


def test_json_keeps_nested_values_gaps_and_mixed_cells():
    rows = [
        {"size": {"cm": 1.5}, "kind": "a", "tags": ["x"], "n": 1, "ok": True},
        {"kind": "b", "n": "n/a", "size": {"cm": 2}, "ok": False},
        {"kind": "a", "size": {"cm": None}, "n": "3", "ok": True},
    ]
    data = dataset("\n\n".join(map(json.dumps, rows)), label="kind")
    assert data.feature_names == ["size.cm", "n", "ok = false", "ok = true"]
    assert_rows(data, [[1.5, 1, 0, 1], [2, np.nan, 1, 0], [np.nan, 3, 0, 1]])


def test_arff_with_remarks_weights_and_spaces():
    rows = "1.234 0 2 1, {2} % first\n0,3.5,0,'2',{0.5}\n4\t0\t5\t1\n0, 6, 7.5, 2 % it's last\n"
    data = dataset(ARFF.replace("real", "real % in cm") + rows.replace("1, {2}", "1 {2}"))
    assert_rows(data, X)
    assert labels(data) == list("1212") and noted(data, "weights were left out")


def test_orange_names_with_prefixes():
    data = dataset(
        "cD#kind\tmS#town\tC#a\n" + "".join(f"{i % 2}\tt{i % 3}\t{i}.5\n" for i in range(9))
    )
    assert (data.origin.label, data.feature_names) == ("kind", ["a"])


VECTORS = "".join(f"{i}.5\t{i % 3}.25\n" for i in range(6))
KINDS = ["big cat", "old dog"] * 3


@pytest.mark.parametrize(
    "file",
    [
        "\n".join(KINDS),
        "\n".join(["animal", *KINDS]),
        "\n".join(["word\tlabel", *(f"w{i}\t{kind}" for i, kind in enumerate(KINDS))]),
        saved(np.save, np.array(KINDS)),
    ],
    ids=["bare", "headed", "table", "npy"],
)
def test_labels_in_a_second_file(file):
    data = dataset(VECTORS, labels=file)
    assert labels(data) == KINDS and data.X.shape == (6, 2)


def test_a_second_file_is_matched_by_id_or_must_have_as_many_rows():
    table = "id,a\n" + "".join(f"r{i},{i}.5\n" for i in range(8))
    named = "id,kind\n" + "".join(f"r{i},{'ab'[i // 4]}\n" for i in (7, 2, 0, 5, 1, 4, 6))
    assert labels(dataset(table, labels=named)) == ["a", "a", "a", None, *"bbbb"]
    for count in (4, 5, 7):  # one too few or too many must not pass for a header
        assert "has 6 rows, but labels.csv has" in problem(
            VECTORS, labels="\n".join((KINDS * 2)[:count])
        )


def test_running_out_of_memory_is_not_called_damage(monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    monkeypatch.setattr("mlviz.reading.parsing.read_delimited", exhausted)
    assert "Out of memory" in problem(CSV)


def test_an_index_in_the_labels_is_never_matched_to_other_numbers():
    kinds = pd.Series(list("abbabaabbaab"), name="kind")
    for first in (np.arange(12)[::-1] % 7, np.arange(1, 13)):
        table = pd.DataFrame({"q": first, "a": np.arange(12) % 5 / 2}).to_csv(index=False)
        for named in (kinds, kinds.rename(None)):
            assert labels(dataset(table, labels=named.to_csv())) == kinds.tolist()


ROWS, CLASSES = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 2
PARTS = ROWS[:8], CLASSES[:8], ROWS[8:], CLASSES[8:]


@pytest.mark.parametrize(
    "arrays",
    [
        *(
            dict(zip(names.split(), PARTS, strict=True))
            for names in (
                "Xtrain ytrain Xtest ytest", "Xtr Ytr Xte Yte", "XTrain YTrain XTest YTest",
                "trainX trainY testX testY", "train train_labels test test_labels",
                "X y X_test y_test",
            )
        ),
        {"X": ROWS, "y": CLASSES, "train_idx": np.arange(8), "test_idx": np.arange(8, 12)},
        {"X": ROWS, "y": CLASSES, "test_idx": np.arange(9, 13)},
        {"X": ROWS, "y": CLASSES, "test_mask": np.arange(12) >= 8},
    ],
    ids=" ".join,
)  # fmt: skip
def test_arrays_name_the_test_rows(arrays):
    data = dataset(saved(np.savez, **arrays))
    assert_rows(data, ROWS)
    assert np.flatnonzero(data.is_test).tolist() == [8, 9, 10, 11]


@pytest.mark.parametrize("name", ["subjects", "subject_ids", "groups", "pid"])
def test_an_array_of_subjects(name):
    who = np.arange(120) // 4
    arrays = {"X": np.random.default_rng(0).normal(size=(120, 3)), "y": who % 2, name: who}
    assert dataset(saved(np.savez, **arrays)).origin.group == name
