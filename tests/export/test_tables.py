import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier

from mlviz.export import downloads, tables
from mlviz.metrics import Mahalanobis
from tests.export.cases import SHOWCASES, Taken, iris, marked, table, tasks, upload, wide
from tests.methods.variants import PINNED

NO_SPACE = {"oasis", "sllc", "riemannian", "diag", "arc-t", "mm-lmnn", "plml", "isd"}
LACKING = {
    "M": {"gb-lmnn", "siamese"},
    "L": NO_SPACE | {"kernel", "gb-lmnn", "siamese", "daml"},
    "transformed": NO_SPACE,
}


@pytest.mark.parametrize("entry", SHOWCASES)
def test_each_method_gives_what_its_metric_has(entry):
    taken = Taken(SHOWCASES[entry], 1)
    for id in ("M", "L", "transformed", "curves"):
        if entry in PINNED:
            assert (taken.offers[id].make is None) == (entry in LACKING.get(id, ()))
        assert taken.offers[id].help
        if taken.offers[id].make:
            assert len(set(map(len, taken.rows(id)))) == 1


@pytest.mark.parametrize("scaling", ["standardise", "whiten", "pca", "maximum"])
def test_the_tables_alone_take_raw_rows_to_the_learned_space(scaling):
    taken = Taken(iris(scaling=scaling, pca_components=3))
    scale, L, M = (taken.numbers(id) for id in ("scaling", "L", "M"))
    centred = load_iris().data - scale[:, 0]
    scaled = centred * scale[:, 1] if scale.shape[1] == 2 else centred @ scale[:, 1:]
    np.testing.assert_allclose(scaled @ L.T, taken.numbers("transformed", 3), atol=1e-12)
    np.testing.assert_allclose(L.T @ L, M, atol=1e-12)
    np.testing.assert_array_equal(M, taken.step.metric.M)
    assert "scaled" in taken.offers["M"].help


def test_an_earlier_step_has_its_own_curves_and_rows():
    taken = Taken(iris(k=1), 25)
    taken.offers = {offer.id: offer for offer in downloads(taken.run, taken.run.step(3))}
    rows, Z = np.array(taken.rows("transformed")[1:]), taken.numbers("transformed", 3)
    train, validation = (rows[:, 1] == role for role in ("training", "validation"))
    knn = KNeighborsClassifier(1).fit(Z[train], rows[train, 2])
    header, *lines = taken.rows("curves")
    assert [line[0] for line in lines] == ["0", "1", "2", "3"]
    error = float(lines[-1][header.index("validation_error")])
    assert error == pytest.approx(1 - knn.score(Z[validation], rows[validation, 2]))
    assert "baseline: Euclidean" in header
    assert "test" not in " ".join(header)


def test_every_row_is_listed_with_its_role_and_label():
    header, *rows = Taken(upload(tasks(), max_rows=40)).rows("transformed")
    assert header == ["row", "role", "label", "group", "z 1", "z 2", "z 3"]
    assert [row[0] for row in rows] == [str(row) for row in range(60)]
    assert {row[1] for row in rows} == {"training", "validation", "test", "unused"}
    assert [row[2] for row in rows] == ["no", "yes"] * 28 + [""] * 4
    assert all(all(row[4:]) for row in rows), "gaps are filled"
    assert {row[2] for row in Taken(upload(marked(), "itml")).rows("transformed")[1:]} == {""}


def test_sparse_matrices_stay_lists_of_nonzeros():
    taken = Taken(upload(wide(), "hdsl"))
    names = {"first": 0} | {f"feature {a + 1}": a for a in (*range(1, 6), *range(999_996, 10**6))}
    listed = {(names[a], names[b]): float(value) for a, b, value in taken.rows("M")[1:]}
    assert listed == dict(taken.step.metric.M.todok().items())
    assert len(taken.rows("L")) - 1 == taken.step.metric.L.nnz


def test_stacks_are_whole():
    taken = Taken(upload(tasks(), "mt-lmnn"))
    titles = [row[0] for row in taken.rows("M")[1::3]]
    assert titles == ["shared", "task: north", "task: south"]
    X, south = taken.run.split.train.X, taken.numbers("M", 2)[6:]
    expected = taken.step.metric.within(1).table(X, X)
    np.testing.assert_allclose(cdist(X, X, "mahalanobis", VI=south) ** 2, expected, atol=1e-9)
    local = Taken(iris("mm-lmnn"))
    np.testing.assert_array_equal(local.numbers("M", 2), np.vstack(local.step.metric.M))


def test_each_diagonal_is_that_of_the_row_that_it_names():
    taken = Taken(upload(table(), "isd"))
    for row, *weights in taken.numbers("M", 0):
        site = taken.run.split.scale(table().X[[int(row)]])
        np.testing.assert_allclose(np.diag(taken.step.metric.at(site).M), weights)


def test_an_indefinite_matrix_has_no_map():
    taken = Taken(iris())
    step = replace(taken.step, metric=Mahalanobis(np.diag([1, 1, 1, -0.1])))
    offers = {offer.id: offer for offer in downloads(taken.run, step)}
    assert offers["M"].make and not offers["L"].make and not offers["transformed"].make
    assert "negative eigenvalue" in offers["L"].help


@given(st.text(st.sampled_from("=+-@\t\r\n;,\" 'a1é")))
@example('=HYPERLINK("x")')
@example("-1+1")
@example("a;=1")
def test_no_cell_starts_a_formula_at_any_separator(name):
    text = tables.csv(iter([[name]])).decode("utf-8-sig")
    assert text.replace("'", "") == '"' + name.replace('"', '""').replace("'", "") + '"\r\n'
    if not re.fullmatch(r"[+-]1+", name):
        for cell in re.split("[;\t\r\n]", text):
            assert not cell.lstrip('" ').startswith(tuple("=+-@"))


def test_names_stay_text_in_every_table():
    taken = Taken(upload(tasks(("@x", "y"), classes=("-1", "=2+2"))))
    assert {row[2] for row in taken.rows("transformed")[1:]} == {"-1", "'=2+2", ""}
    assert {row[3] for row in taken.rows("transformed")[1:]} == {"'@x", "y"}
    taken = Taken(upload(table(["=1+1", 'a "b",\nc', "größe"])))
    for id in ("M", "L"):
        assert taken.rows(id)[0][1:] == ["'=1+1", 'a "b",\nc', "größe"]
