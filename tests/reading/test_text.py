"""Delimited text, as people save it."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.reading import cells
from tests.reading.samples import assert_rows, dataset, labels, noted, problem

CLEAN = "größe,mass,class\n1.5,1200,été\n-2.25,3400.5,hiver\n,56,été\n4,7,hiver\n"
ROWS = [[1.5, 1200], [-2.25, 3400.5], [np.nan, 56], [4, 7]]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
MESSY = {
    "decimal commas": EUROPEAN,
    "thousands with points": EUROPEAN.replace("1200", "1.200").replace("3400", "3.400"),
    "thousands with spaces": EUROPEAN.replace("1200", "1\u202f200").replace("3400", "3\u00a0400"),
    "thousands with commas": CLEAN.replace("1200", '"1,200"').replace("3400.5", '"$3,400.50"'),
    "minus sign": CLEAN.replace("-", "−"),
    "accounting": CLEAN.replace("-2.25", "(2.25)"),
    "aligned": CLEAN.replace("\n,", "\nNA,").replace(",", "   "),
    "sep line": "sep=;\n" + EUROPEAN,
    "titles": "My survey\nExported, today\n\n" + CLEAN,
    "padded titles": "My survey,,\nBy,me,\n,,\n" + CLEAN,
    "remarks": "# one, two\n# " + CLEAN,
    "units": HEADER + "\ncm,g,\n" + BODY,
    "no units": HEADER + "\n-,-,\n" + BODY,
    "total": CLEAN + "Total,4663.5,\n\nSource: me\n",
    "joined": CLEAN.replace("\n4,", f"\n{HEADER}\n4,"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "pandas index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())),
    "R row names": HEADER + "".join(f"\nr{i},{line}" for i, line in enumerate(BODY.split())),
    "padding": CLEAN.replace(",", " , ").replace("hiver", '"hiver" '),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "Windows": CLEAN.encode("cp1252"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    **{gap: CLEAN.replace("\n,", f"\n{gap},") for gap in ("NA", "n/a", "?", "-", "#DIV/0!")},
}


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_file_reads_as_the_clean_one(form):
    data = dataset(MESSY[form])
    assert_rows(data, ROWS)
    assert (data.feature_names, labels(data)) == (["größe", "mass"], ["été", "hiver"] * 2)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.lists(st.booleans(), min_size=3, max_size=3),
)
def test_random_tables_in_random_dialects(seed, separator, mark, end, quoting, encoding, flags):
    (headed, titled, padded), rng = flags, np.random.default_rng(seed)
    X = rng.normal(scale=10.0 ** rng.integers(5), size=(rng.integers(8, 30), rng.integers(1, 6)))
    X = X.round(2)
    X[2:][rng.random(X[2:].shape) < 0.1] = np.nan
    names = rng.choice(["кот", "a, b", 'say "x"', "猫", "none", "x;y"], 2, replace=False).tolist()
    y = (names * len(X))[: len(X)]
    rows = [["Title"]] * titled + [[*(f"x{a}" for a in range(X.shape[1])), "kind"]] * headed
    for row, label in zip(X.tolist(), y, strict=True):
        rows.append([*(f"{x:.2f}".replace(".", mark) + " " * padded for x in row), label])
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    data = dataset(text.getvalue().encode(encoding))
    assert_rows(data, X)
    assert labels(data) == y


def test_batches_do_not_show(monkeypatch):
    monkeypatch.setattr(cells, "BATCH", 2)
    for form in ("joined", "blank rows", "total", "padding"):
        test_a_messy_file_reads_as_the_clean_one(form)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["здоровый", "больной человек"]),
        ("cp932", ["りんごの木", "みかんの花"]),
        ("cp950", ["蘋果", "香蕉"]),
        ("gb18030", ["苹果", "香蕉"]),
        ("cp949", ["사과", "바나나"]),
        ("cp1250", ["żółty", "średni"]),
        ("cp1252", ["maçã", "não"]),
        ("cp1252", ["été", "à côté"]),
        ("cp1253", ["μήλο", "αχλάδι"]),
    ],
)
def test_other_windows_encodings(encoding, names):
    text = "a,class\n" + "".join(f"{i / 2},{names[i % 2]}\n" for i in range(20))
    assert labels(dataset(text.encode(encoding), encoding=encoding))[:2] == names
    # Two words can be too few to tell the encoding by. The rows and classes are right anyway.
    guessed = dataset(text.encode(encoding))
    assert (guessed.y == guessed.y[0]).tolist() == [True, False] * 10
    assert noted(guessed, "set encoding")
    assert labels(guessed)[:2] == names or names[0] in ("été", "りんごの木")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_the_file(encoding):
    text = "a,class\n" + "1.5,x\n2.5,y\n1.5,y\n" * 20_000 + "3.5,groß\n"
    assert len(dataset(text.encode(encoding)).class_names) == 3


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("a;class\n1.234;x\n5;y\n6;x\n", 1.234, 1234),
        ('a,class\n"1,234",x\n5,y\n6,x\n', 1234, 1.234),
    ],
)
def test_an_ambiguous_number_is_not_guessed(text, point, comma):
    assert "Line 2" in problem(text) and "Set decimal" in problem(text)
    assert [dataset(text, decimal=mark).X[0, 0] for mark in ("point", "comma")] == [point, comma]


def test_numbers_as_names():
    body = "".join(f"{i}.5,{i % 3}.25,{i % 2}\n" for i in range(12))
    assert dataset("0,1,2\n" + body).X.shape == dataset("400,410,class\n" + body).X.shape == (12, 2)
    assert noted(dataset("7,9,1\n" + body), "set header to yes")
    assert dataset("7,9,1\n" + body, header="yes").feature_names == ["7", "9"]


def test_a_stray_quotation_mark_swallows_no_rows():
    data = dataset('label\ttext\nham\t"so he said\nspam\twin it now\nham\tsee you\nspam\twin\n')
    assert labels(data) == ["ham", "spam"] * 2 and noted(data, "quotation marks")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b,class\n", "no rows"),
        ("a,b,class\n1,2,x\n1,2\n", "Line 3 of t.csv has 2 cells"),
        ("a,b,class\n1,2,x\n\n1,2,3,y\n4,5,x\n", "Line 4 of t.csv has 4 cells"),
        ("a,b,class\n1,5,2,5,x\n1,5,2,5,y\n1,5,2,5,x\n", "Line 1 of t.csv has 3 cells"),
        ("a,b,class\n1,2,x\n3,4,y\n", "at least 3 rows"),
        (CLEAN.replace("56", "inf"), "Line 4 of t.csv has 'inf' in column 'mass'"),
        (CLEAN.replace("1200", "12OO"), "Line 2 of t.csv has '12OO' in column 'mass'"),
        ("a,class\n" + "".join(f"{i},{i}.5\n" for i in range(9)), "really classes"),
        ("<html><table>", "a web page"),
    ],
)
def test_bad_files(text, message):
    assert message in problem(text)
