"""NumPy archives, and MATLAB files by way of them: a matrix of features, and vectors beside it."""

import io
import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from mlviz.arrays import dense
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.choices import Layout, find
from mlviz.reading.file import File, among
from mlviz.reading.given_split import PARTS
from mlviz.reading.identifiers import words_of
from mlviz.reading.roles import LABEL_NAMES
from mlviz.reading.table import Block, Column, Names, Table, distinct_names
from mlviz.words import listed

MATRIX_NAMES = ("x", "fea", "features", "data", "fts", "images", "inputs", "embeddings", "arr_0")
NARROW = 2000  # up to this width, each feature of a dense matrix is a column with a role
NUMERIC = "biuf"
Y_NAMES, INDEXES = (*LABEL_NAMES, "y"), {"idx", "ind", "index", "indices", "mask"}
SPLIT = "train or test"


def read_arrays(file: File, layout: Layout, form: str) -> Table:
    notes: list[str] = []
    arrays = _load(file, notes)
    if [(A.ndim, A.dtype.kind in "US") for A in arrays.values()] == [(1, True)]:  # a file of labels
        limits.check_size(file.name, rows=len(texts := arrays.popitem()[1]))
        return Table(file.name, form, len(texts), [_column("label", texts, None)])
    _join_parts(arrays)
    _decode_indicators(arrays, notes)
    matrices = [key for key, array in arrays.items() if _is_matrix(array)]
    matrices = matrices or [key for key, array in arrays.items() if array.dtype.kind in NUMERIC]
    if not (
        matrices := [key for key in matrices if arrays[key].ndim and 0 not in arrays[key].shape]
    ):
        problem = f"{file.name} has no array of numbers. Save the rows as X, and their labels as y."
        raise InputError(" ".join([problem, *notes]))
    with among(matrices, layout.sheet):
        if layout.sheet is not None:
            key = matrices[find(layout.sheet, matrices, "array")]
        else:
            key = max(matrices, key=lambda k: (k.lower() in MATRIX_NAMES, arrays[k].size))
    if len(matrices) > 1 and layout.sheet is None:
        notes.append(f"The array {key!r} holds the features. Set sheet for another.")
    with among(matrices, key):
        table = _tabulate(file.name, form, arrays.pop(key), arrays, notes)
    return replace(table, sheets=tuple(matrices), sheet=key)


def _is_matrix(array: Any) -> bool:
    return array.dtype.kind in NUMERIC and sum(length > 1 for length in array.shape) > 1


def _load(file: File, notes: list[str]) -> dict[str, Any]:
    loaded = np.load(io.BytesIO(file.data), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"X": loaded}
    arrays, pickled = {}, []
    for key in loaded.files:
        try:
            arrays[key] = np.asarray(loaded[key])
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            pickled.append(key)
    if pickled:
        notes.append(
            f"Arrays of Python objects are not safe to open, and were left out: {listed(pickled)}. "
            "Save them with .astype(str) or .astype(float)."
        )
    for key in [key for key in arrays if key.rpartition("/")[2] == "format"]:
        if (prefix := key.removesuffix("format")) + "shape" in arrays:
            arrays[prefix[:-1] or "X"] = _sparse(file.name, arrays, prefix)
    return arrays


def _sparse(name: str, arrays: dict[str, Any], prefix: str) -> Any:
    """Takes out the parts that `scipy.sparse.save_npz` writes. `load_npz` would not check them."""
    keys = ("format", "shape", "data", "indices", "indptr", "row", "col", "coords", "_is_array")
    parts = {key: arrays.pop(prefix + key) for key in keys if prefix + key in arrays}
    form, shape = parts["format"].astype(str).item(), tuple(parts["shape"].tolist())
    limits.check_size(name, features=max(shape), cells=parts["data"].size)
    if form == "coo":
        places = parts["coords"] if "coords" in parts else (parts["row"], parts["col"])
        return sparse.coo_array((parts["data"], tuple(places)), shape=shape).tocsr()
    if form not in ("csr", "csc"):
        raise InputError(f"{name} holds a sparse {form[:9]!r} matrix. Save it after .tocsr().")
    build = sparse.csr_array if form == "csr" else sparse.csc_array
    X = build((parts["data"], parts["indices"], parts["indptr"]), shape=shape)
    X.check_format(full_check=True)
    if (np.diff(X.indptr) < 0).any():
        raise ValueError("its rows overlap")
    return X.tocsr()


def _join_parts(arrays: dict[str, Any]) -> None:
    """X_train and X_test become X, and likewise the labels. The vector SPLIT names the parts."""
    families: dict[str, dict[str, str]] = {}  # the keys of each stem, by part
    for key in arrays:
        if arrays[key].ndim and (found := _stem_and_part(key)):
            families.setdefault(found[0], {})[found[1]] = key
    for stem, keys in families.items():  # as X beside X_test
        if "train" not in keys and (plain := next((k for k in arrays if k.lower() == stem), None)):
            keys["train"] = plain
    labels = next((keys for stem, keys in families.items() if stem in Y_NAMES), {})
    counts = {part: max(arrays[key].shape) for part, key in labels.items()}
    for stem, keys in families.items():
        # Rows without labels could not be scored.
        order = [
            part
            for part in ("train", "validation", "test")
            if part in keys and part in (labels or keys)
        ]
        if "train" not in order or (stem in arrays and stem != keys["train"]) or stem in INDEXES:
            continue
        parts = [_by_rows(arrays[keys[part]], counts.get(part)) for part in order]
        if len({A.shape[1:] for A in parts}) > 1:
            continue
        for key in keys.values():
            del arrays[key]
        arrays[stem] = (sparse.vstack if sparse.issparse(parts[0]) else np.concatenate)(parts)
        if len(parts) > 1:
            arrays[SPLIT] = np.repeat(order, [A.shape[0] for A in parts])


def _stem_and_part(key: str) -> tuple[str, str] | None:
    """Of names such as X_train, trainX, Xtr and train_labels. "train" alone is the matrix."""
    name, words = key[:100].lower(), words_of(key)
    for part in sorted(PARTS, key=len, reverse=True):
        if words.count(part) == 1:
            return "_".join(word for word in words if word != part) or "x", PARTS[part]
        for stem in (name.removeprefix(part), name.removesuffix(part)):
            if stem != name and stem in (*MATRIX_NAMES, *Y_NAMES):
                return stem, PARTS[part]
    return None


def _marked_test_rows(vectors: dict[str, Any], n: int) -> Any:
    """Takes out test_idx, test_mask or the like, and gives the part of each row."""
    named = {
        found[1]: key for key in vectors if (found := _stem_and_part(key)) and found[0] in INDEXES
    }
    marks = {part: vectors.pop(key) for part, key in named.items()}
    if (test := marks.get("test")) is None or test.dtype.kind not in NUMERIC:
        return None
    if len(test) == n and np.isin(test, (0, 1)).all():
        return np.where(test, "test", "train")
    every = np.concatenate([rows for rows in marks.values() if rows.dtype.kind in NUMERIC])
    base = int(every.max() == n)  # as MATLAB counts
    return np.where(np.isin(np.arange(n) + base, test), "test", "train")


def _by_rows(A: Any, n_labels: int | None) -> Any:
    """MATLAB's users often store an example in each column."""
    turned = A.ndim == 2 and (A.shape[0] == 1 or A.shape[0] != n_labels == A.shape[1])
    return A.T if turned else A


def _decode_indicators(arrays: dict[str, Any], notes: list[str]) -> None:
    """Labels with a column for each class, and a single 1 in each row, become class numbers."""
    for key, Y in arrays.items():
        if key.lower() in (*Y_NAMES, "arr_1") and _is_matrix(Y) and Y.ndim == 2:
            limits.check_size(key, cells=math.prod(Y.shape))
            Y = dense(Y if Y.shape[0] >= Y.shape[1] else Y.T)
            if not np.isin(Y, (0, 1)).all():
                continue
            if (Y.sum(axis=1) > 1).any():
                raise InputError(f"Some rows have several classes in {key!r}. Give each row one.")
            arrays[key] = (
                np.where(Y.any(axis=1), Y.argmax(axis=1), np.nan)
                if not Y.any(axis=1).all()
                else Y.argmax(axis=1)
            )
            notes.append(f"{key!r} has a column for each class. The classes are numbered from 0.")


def _tabulate(name: str, form: str, X: Any, others: dict[str, Any], notes: list[str]) -> Table:
    vectors = {
        key: np.ravel(array.toarray() if sparse.issparse(array) else array)
        for key, array in others.items()
        if array.dtype.kind in NUMERIC + "US"
        and 0 < math.prod(array.shape) == max(array.shape, default=0) <= limits.MAX_FEATURES
    }
    labels = [len(v) for key, v in vectors.items() if key.lower() in Y_NAMES]
    if X.ndim == 2 and labels and X.shape[0] != labels[0] == X.shape[1]:
        X = X.T
        notes.append("The matrix has a column for each label, so it was transposed.")
    image_shape = X.shape[1:] if X.ndim == 3 else None
    X = X if X.ndim == 2 else X.reshape(X.shape[0], -1)
    n, p = X.shape
    limits.check_size(name, rows=n, features=p, cells=X.size)
    if labels and n not in labels:
        raise InputError(f"{name} has {n:,} rows but {labels[0]:,} labels. Give each row one.")
    if len(shape := vectors.get("image_shape", np.empty(0))) == 2 and shape.dtype.kind in "iu":
        sides = tuple(vectors.pop("image_shape").tolist())
        image_shape = sides if min(sides) > 0 and math.prod(sides) == p else None
    given = _texts(vectors.pop("feature_names")) if "feature_names" in vectors else []
    classes = next((vectors.pop(k) for k in ("class_names", "target_names") if k in vectors), None)
    if (parts := _marked_test_rows(vectors, n)) is not None:
        vectors[SPLIT] = parts
    beside = {key: vector for key, vector in vectors.items() if len(vector) == n}
    names = Names([], range(1, p + 1))
    if len(given) == p:
        names = Names(distinct_names([*beside, *given], notes)[len(beside) :], range(0))
    known = {*beside, "feature_names", "class_names", "target_names", "image_shape"}
    used = [
        key for key in others if parts is not None and (_stem_and_part(key) or "x")[0] in INDEXES
    ]
    if unused := [key for key in others if key not in (*known, *used)]:
        notes.append(f"Arrays without one value a row were left out: {listed(unused)}.")
    limits.check_size(name, cells=X.size + n * len(beside))
    columns = [_column(key, vector, classes) for key, vector in beside.items()]
    block = None
    if sparse.issparse(X):
        block = Block(sparse.csr_array(X, dtype=np.float64), names)
        block.X.sum_duplicates()
    elif p > NARROW:
        block = Block(X.astype(np.float64), names)
    else:
        features = np.ascontiguousarray(X.T, dtype=np.float64)
        columns[:0] = [Column.of_numbers(names[a], features[a], "number") for a in range(p)]
    return Table(name, form, n, columns, block, tuple(notes), image_shape=image_shape)


def _texts(vector: Any) -> list[str]:
    return [
        (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip()
        for cell in vector.tolist()
    ]


def _column(key: str, vector: Any, classes: Any) -> Column:
    numbered = key.lower() in Y_NAMES and vector.dtype.kind in "iu"
    if numbered and classes is not None and 0 <= vector.min() <= vector.max() < len(classes):
        names = pa.array(_texts(classes))  # a long name is not to be copied for each row
        return Column.of_words(key, pa.DictionaryArray.from_arrays(vector, names), "extra")
    if vector.dtype.kind in "iuf":
        return Column.of_numbers(key, vector, "extra")
    return Column.of_words(key, _texts(vector), "split" if key == SPLIT else "extra")
