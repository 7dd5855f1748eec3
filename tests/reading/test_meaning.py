"""Roles, labels, groups and pairs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

from mlviz import InputError
from mlviz.paths import SITE
from mlviz.reading import NO_LABEL, Choices, read
from tests.reading.samples import assert_rows, dataset, labels, look, noted, problem

PLAIN = "id,a,b\n" + "".join(f"{name},{i}.5,{i % 2}\n" for i, name in enumerate("pqrstu"))
MIXED = "no,day,size,town,site,class\n" + "".join(
    f"{i + 1},2024-01-{i + 10},{i * i},{['Oslo', 'Rome', ''][i % 3]},{'ab'[i // 6]},{'xy'[i % 2]}\n"
    for i in range(12)
)


def test_penguins_against_pandas():
    path = SITE / "data" / "penguins.csv"
    data, truth = read(path, Choices(label=" SPECIES")), pd.read_csv(path)
    assert labels(data) == truth.pop("species").tolist()
    truth = pd.get_dummies(truth.fillna({"sex": "(gap)"}), prefix_sep=" = ")
    assert sorted(truth) == sorted(data.feature_names)
    assert_rows(data, truth[data.feature_names].to_numpy(float))
    assert read(path, Choices(gaps="drop")).X.shape == (len(pd.read_csv(path).dropna()), 10)
    with pytest.raises(InputError, match="Cannot read"):
        read(SITE)


def test_the_choices_are_light_to_import():
    code = "import sys; from mlviz.reading import Choices; assert 'pyarrow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=SITE)


def test_guessed_and_chosen_roles():
    reading = look(MIXED, roles=(("SITE", "ignore"),))
    assert [(c.role, c.guessed, c.gaps) for c in reading.columns] == [
        ("ignore", True, 0), ("ignore", True, 0), ("number", True, 0), ("category", True, 4),
        ("ignore", False, 0), ("label", True, 0),
    ]  # fmt: skip
    assert reading.dataset.feature_names == ["size", "town = Oslo", "town = Rome", "town = (gap)"]
    for note in ("an ID: 'no'", "dates or times: 'day'", "chosen: 'site'", "its own in 'town'"):
        assert noted(reading.dataset, note)
    assert reading.summary.endswith("12 rows, 4 features, 2 classes")
    assert reading.head.rows[0] == ["1", "2024-01-10", "0", "Oslo", "a", "x"]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"label": "kind"}, "no column 'kind'"),
        ({"label": "no"}, "looks like an ID"),
        ({"label": NO_LABEL}, "file of pairs"),
        ({"roles": (("town", "number"),)}, "holds no numbers"),
        ({"roles": (("town", "task"),)}, "Line 4 of t.csv has no task"),
        ({"roles": (("town", "task"), ("site", "domain"))}, "Only one column"),
        ({"roles": (("site", "task"),), "target": "c"}, "no task 'c'"),
    ],
)
def test_a_problem_still_describes_the_columns(choices, message):
    reading = look(MIXED, **choices)
    assert reading.dataset is None and message in reading.problem and len(reading.columns) == 6


def test_the_label_may_come_before_the_pixels():
    digits = load_digits()
    text = pd.DataFrame(np.c_[digits.target, digits.data]).to_csv(header=False, index=False)
    assert dataset(text).y.tolist() == digits.target.tolist()


def test_stray_words_become_gaps_only_if_asked():
    text = MIXED.replace(",49,", ",lost,")
    assert "Line 9 of t.csv has 'lost'" in problem(text)
    assert np.isnan(dataset(text, roles=(("size", "number"),)).X[7, 0])


def labelled(written):
    return "a,class\n" + "".join(f"{i / 2},{label}\n" for i, label in enumerate(written))


def test_labels_stay_as_written():
    written = ["01", "1", "Big cat", "big cat", "", "NA", "None"] * 4
    data = dataset(labelled(written))
    assert labels(data)[:7] == [*written[:4], None, None, "None"]
    assert noted(data, "merge_labels") and noted(data, "Equal numbers") and noted(data, "8 rows")
    assert len(dataset(labelled(written), merge_labels=True).class_names) == 4


@pytest.mark.parametrize("stray", ["Big Cat", "big  cat", "bigcat", "big cat.", "ｂｉｇ ｃａｔ"])
def test_a_stray_spelling_joins_the_common_one(stray):
    written = [stray, *["dog", "big cat"] * 8]
    assert labels(dataset(labelled(written))) == ["big cat", *written[1:]]
    assert labels(dataset(labelled(written), merge_labels=False)) == written
    rows = (f"{kind},{i % 5}.5,{i // 9}" for i, kind in enumerate(written))
    names = dataset("\n".join(["pet,a,class", *rows])).feature_names
    assert names == ["pet = big cat", "pet = dog", "a"]


def test_the_test_labels_of_a_merged_file_may_all_end_in_a_full_stop():
    assert (
        labels(dataset(labelled(["<=50K", ">50K", "<=50K.", ">50K."] * 5)))
        == ["<=50K", ">50K"] * 10
    )


def test_na_is_a_value_among_codes_or_if_set():
    assert dataset(labelled(["M", "F", "NA"] * 4)).class_names == ["F", "M"]
    assert dataset(labelled(["M", "F", "NA"] * 4), na="value").class_names == ["F", "M", "NA"]
    assert dataset(labelled(["EU", "AS", "NA"] * 4), na="gap").class_names == ["AS", "EU"]


@pytest.mark.parametrize("values", [("gmail.com", "web.de"), ("finance", "health")])
def test_a_column_called_domain_is_a_category(values):
    data = dataset(with_column("Domain", lambda i: values[i % 2]))
    assert data.groups is None and f"Domain = {values[0]}" in data.feature_names


def test_a_constant_column_is_neither_feature_nor_label():
    for name in ("batch", "label"):
        rows = (f"{i % 7}.5,{'ab'[i % 2]},first" for i in range(20))
        data = dataset("\n".join([f"a,pet,{name}", *rows]))
        assert (data.feature_names, data.origin.label) == (["a"], "pet")


def test_tasks_and_domains():
    tasks = dataset(MIXED, roles=(("site", "task"),)).groups
    assert (tasks.of.tolist(), *tasks[1:]) == ([0] * 6 + [1] * 6, ["a", "b"], None, None)
    domains = MIXED.replace("site", "domain")
    named = domains.replace(",a,", ",target,").replace(",b,", ",source,")
    assert look(named).groups == ("source", "target") and dataset(named).groups[2:] == (1, 0)
    assert dataset(domains, roles=(("domain", "domain"),)).groups[2:] == (1, 0)
    assert dataset(domains, target="A").groups[2:] == (0, 1)


def test_documents_in_any_script():
    data = dataset("a\tThe cat, the hat\nb\tहिन्दी भाषा\na\t猫が\nb\tКот и the cat\n")
    assert sparse.issparse(data.X) and labels(data) == list("abab")
    counts = [
        {data.feature_names[a]: x for a, x in enumerate(row) if x} for row in data.X.toarray()
    ]
    assert counts[:3] == [
        {"the": 2, "cat": 1, "hat": 1},
        {"हिन्दी": 1, "भाषा": 1},
        {"猫": 1, "が": 1},
    ]


def test_many_categories_are_sparse():
    text = "code,class\n" + "".join(f"c{i},{i % 2}\n" for i in range(3000))
    X = dataset(text, roles=(("code", "category"),)).X
    assert X.shape == (3000, 3000) and X.nnz == 3000


@pytest.mark.parametrize(
    "pairs",
    [
        "i,j,mark\n0,1,similar\n2,5,dissimilar\n",
        "1;2;Same\n3;6;Different\n",
        "0,1,1\n2,5,-1\n",
        "0 1 1\n2 5 0\n",
        "i,j,different\n0,1,no\n2,5,yes\n",
        ",i,j,y\n0,0,1,True\n1,2,5,False\n",
        "p,q,must-link\nr,u,cannot-link\n",
        "first,second,same\np,q,1.0\nr,u,0.0\n",
    ],
)
def test_pairs(pairs):
    data = dataset(PLAIN, pairs)
    assert [part.tolist() for part in data.marks] == [[[0, 1]], [[2, 5]], []]
    assert list(data.class_names) == ["no label"] and data.X.shape == (6, 2) and not data.y.any()


@pytest.mark.parametrize(
    "triplets", ["0,1,2\n3,4,5\n", "p,q,r\ns,t,u\n", "negative,anchor,positive\n3,1,2\n6,4,5\n"]
)
def test_triplets(triplets):
    assert dataset(PLAIN, triplets).marks.triplets.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_row_numbers_are_not_guessed():
    pairs = "1,2,yes\n3,4,no\n"
    assert "Set first_row" in problem(PLAIN, pairs)
    assert dataset(PLAIN, pairs, first_row="1").marks.similar.tolist() == [[0, 1]]
    shuffled = "id,a\n4,0.5\n3,1.5\n2,2.5\n1,3.5\n"
    assert "Set first_row to id" in problem(shuffled, pairs)
    assert dataset(shuffled, pairs, first_row="id").marks.similar.tolist() == [[3, 2]]


def test_pairs_follow_their_rows_when_others_are_dropped():
    data = dataset(PLAIN.replace("1.5", ""), "0,1,yes\n2,5,no\n0,3,yes\n", gaps="drop")
    assert [part.tolist() for part in data.marks] == [[[0, 2]], [[1, 4]], []]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("0,1,yes\n2,6,no\n", "Line 2 of pairs.csv names the row '6'"),
        ("p,q,yes\np,z,no\n", "'z', which is not in the column 'id'"),
        ("i,j,m\n0,1,yes\n2,3,maybe\n", "Line 3 of pairs.csv has the mark 'maybe'"),
        ("0,1,2,3,4\n4,3,2,1,0\n", "5 columns"),
    ],
)
def test_bad_pairs(pairs, message):
    assert message in problem(PLAIN, pairs)


def with_column(name, cell, label=",class"):
    rows = (
        f"{cell(i)},{i % 7}.5,{i % 5}.25" + f",{'ab'[i // 30]}" * bool(label) for i in range(60)
    )
    return "\n".join([f"{name},a,b{label}", *rows])


@pytest.mark.parametrize(
    ("name", "cell", "reason"),
    [
        ("Patient", lambda i: 1001 + i, "an ID"),
        ("PatientNo", lambda i: 500_000 + 37 * i, "an ID"),
        ("Comments", lambda i: f"this one was measured {i} times" * (i < 2), "a remark"),
        ("weight", lambda i: f"{50 + i % 25} kg", "numbers with a unit"),
    ],
)
def test_columns_that_would_mislead_are_left_out_with_their_reason(name, cell, reason):
    data = dataset(with_column(name, cell))
    assert list(data.feature_names) == ["a", "b"] and noted(data, f"Left out, as {reason}")


def test_a_postcode_is_a_category():
    assert "Zip = 01234" in dataset(with_column("Zip", lambda i: f"0123{i % 5}")).feature_names


def test_whole_measurements_are_not_guessed_as_classes():
    rows = (f"{i % 7}.5,{i % 70 * 3}" for i in range(120))
    assert "no label column" in problem("\n".join(["a,proline", *rows]))


@pytest.mark.parametrize("name", ["Total", ""])
def test_a_row_of_sums_is_left_out_whatever_it_is_called(name):
    text = with_column("c", lambda i: i % 3)
    X = dataset(text).X
    data = dataset(f"{text}\n{','.join(map(str, X.sum(axis=0)))},{name}")
    assert_rows(data, X)
    assert len(data.notes) == len(dataset(text).notes) + 1
