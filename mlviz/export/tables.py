"""Results as CSV files that a spreadsheet opens as they are."""

import codecs
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import UNLABELED, Floats, Ints, Rows, blocks, dense
from mlviz.datasets.base import Dataset, Origin
from mlviz.datasets.split import Split
from mlviz.export.affine import MIXING, affine_scaling
from mlviz.export.curves import Curves
from mlviz.export.matrices import matrix_of
from mlviz.metrics import LocalWeights, Metric, MultiTask, Warped, unwarp

Lines = Iterator[Sequence[Any]]  # the header, and then the rows

# Where a formula could start: a spreadsheet may also split at semicolons, tabs and line ends.
FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]{0,99}[=+\-@])')
NUMBER = re.compile(r"[+-]\d+(\.\d+)?")  # such as the label -1, which is harmless


def csv(lines: Lines) -> bytes:
    file = io.BytesIO()
    file.write(codecs.BOM_UTF8)  # without it, Excel assumes a local encoding
    for line in lines:
        file.write((",".join(map(_cell, line)) + "\r\n").encode(errors="replace"))
    return file.getvalue()


def row_lines(rows: Sequence[Mapping[str, Any]]) -> Lines:
    """Rows of named values, such as a study's."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    yield names
    yield from ([row.get(name) for name in names] for row in rows)


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):  # str gives the shortest text that reads back exactly
        return "" if value is None or math.isnan(value) else str(value)
    text = value if NUMBER.fullmatch(value) else FORMULA.sub(r"\1'", value)
    return '"' + text.replace('"', '""') + '"'


def _numbered(word: str, count: int) -> list[str]:
    return [f"{word} {a + 1}" for a in range(count)]


def _grid(corner: str, rows: Iterable[Any], columns: Sequence[str], A: Floats) -> Lines:
    yield [corner, *columns]
    for name, values in zip(rows, A, strict=True):
        yield [name, *values.tolist()]


def _nonzeros(corner: str, rows: Sequence[str], columns: Sequence[str], A: Rows) -> Lines:
    yield [corner, "other feature" if corner == "feature" else "feature", "value"]
    A = sparse.coo_array(A)
    for a, b, value in sorted(zip(A.row.tolist(), A.col.tolist(), A.data.tolist(), strict=True)):
        yield [rows[a], columns[b], value]


def matrix_lines(split: Split, metric: Metric) -> Lines:
    M, inner = matrix_of(metric), unwarp(metric)
    assert M is not None
    names = split.feature_names
    if isinstance(metric, Warped):
        names = _numbered("kernel", M.shape[-1])
    if reduction := getattr(inner, "reduction", None):
        names = reduction.names
    if isinstance(inner, LocalWeights):
        rows = file_rows(split.dataset)[np.r_[split.train.rows, split.unlabeled.rows]]
        yield from _grid("row", rows, names, M)
    elif M.ndim == 2:
        yield from (_nonzeros if sparse.issparse(M) else _grid)("feature", names, names, M)
    else:
        titles = _task_titles(split) if isinstance(inner, MultiTask) else _numbered("M", len(M))
        yield ["matrix", "feature", *names]
        for title, matrix in zip(titles, M, strict=True):
            yield from (
                [title, name, *row] for name, row in zip(names, matrix.tolist(), strict=True)
            )


def file_rows(dataset: Dataset) -> Ints:
    """Each row's number before any were dropped."""
    origin = dataset.origin
    return np.arange(len(dataset.y)) if origin is None or origin.rows is None else origin.rows


def _task_titles(split: Split) -> list[str]:
    names = split.dataset.groups.names if split.dataset.groups else ["1"]
    tasks = np.unique(np.r_[split.train.groups, split.unlabeled.groups])
    return ["shared", *(f"task: {names[task]}" for task in tasks)]


def map_lines(split: Split, L: Rows) -> Lines:
    layout = _nonzeros if sparse.issparse(L) else _grid
    return layout("coordinate", _numbered("z", L.shape[0]), split.feature_names, L)


def stored_lines(A: Rows) -> Lines:
    """A matrix without its data, so by numbered places. Several matrices are stacked."""
    rows, columns = _numbered("row", math.prod(A.shape[:-1])), _numbered("column", A.shape[-1])
    layout = _nonzeros if sparse.issparse(A) else _grid
    return layout("row", rows, columns, A.reshape(len(rows), -1))


def scaling_lines(split: Split, scaling: str) -> Lines:
    columns = split.feature_names if scaling in MIXING else ["multiply by"]
    table = np.column_stack(affine_scaling(split, scaling))
    return _grid("feature", split.dataset.feature_names, ["subtract", *columns], table)


def count_coordinates(split: Split, metric: Metric) -> int:
    return int(metric.embed(split.train.X[:1]).shape[1])


def transformed_lines(split: Split, metric: Metric) -> Lines:
    dataset, groups = split.dataset, split.dataset.groups
    roles = np.full(len(dataset.y), "unused", dtype=object)
    roles[split.train.rows] = roles[split.unlabeled.rows] = "training"
    roles[split.validation.rows], roles[split.test.rows] = "validation", "test"
    y = np.full(len(roles), UNLABELED) if dataset.scored_by_marks else dataset.y
    labels = [*dataset.class_names, ""]  # UNLABELED picks the last
    coordinates = _numbered("z", count_coordinates(split, metric))
    origin, numbers = dataset.origin or Origin(), file_rows(dataset)
    header = ["row", "role", "label", *(["group"] if groups else [])]
    taken = {*header, *coordinates}
    ids = [f"{name} (file)" if name in taken else name for name, _ in origin.ids]
    yield [*header, *ids, *coordinates]
    for block in blocks(len(roles), len(coordinates)):
        Z = dense(metric.embed(split.scale(dataset.X[block])))
        for row, z in enumerate(Z.tolist(), block.start):
            group = [groups.names[groups.of[row]]] if groups else []
            ids = [texts[row] for _, texts in origin.ids]
            yield [int(numbers[row]), roles[row], labels[y[row]], *group, *ids, *z]


def curve_lines(curves: Curves) -> Lines:
    yield list(curves)
    for iteration, *values in np.column_stack(list(curves.values())).tolist():
        yield [int(iteration), *values]
