"""Arrays and DataFrames as the files that the reader takes."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlviz.errors import InputError
from mlviz.reading import Choices, File

SPARSE_PARTS = ("data", "indices", "indptr", "shape", "format")


def as_file(X: Any, y: Any, choices: Choices) -> tuple[File, Choices]:
    """y is the labels; for a table, it may name their column."""
    X = X.to_pandas() if hasattr(X, "to_pandas") else X  # polars and Arrow
    if not isinstance(X, pd.DataFrame):
        return _arrays(X, y), replace(choices, label="y")
    table = X.set_axis(list(map(str, X.columns.to_flat_index())), axis=1)
    if table.columns.has_duplicates:
        raise InputError("Two columns of X have the same name.")
    if y is None and choices.label is None:
        raise InputError("Give the labels as y, or the name of their column.")
    label = choices.label if y is None else str(y) if np.isscalar(y) else None
    if label is None:
        if isinstance(y, pd.Series) and not y.index.equals(X.index) and {*y.index} == {*X.index}:
            raise InputError(
                "X and y have the same index in different orders. Give y.loc[X.index] to match "
                "them by it, or y.to_numpy() to match them by place."
            )
        label = str(getattr(y, "name", None) or "label")
        while label in table.columns:
            label += "_"
        table[label] = _labels(y, len(table))
    categories = table.select_dtypes("category").columns.drop(label, errors="ignore")
    roles = dict.fromkeys(categories, "category") | dict(choices.roles)
    data = pd.DataFrame({name: _storable(table[name]) for name in table}).to_parquet(index=False)
    return File("the DataFrame", data), replace(choices, label=label, roles=tuple(roles.items()))


def _storable(column: Any) -> Any:
    """Parquet holds one plain type in a column. Vectors stay vectors."""
    column = column.reset_index(drop=True)
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    vectors = column.dtype == object and column.dropna().map(pd.api.types.is_list_like).all()
    return column.astype("string") if column.dtype.kind == "O" and not vectors else column


def _labels(y: Any, n_rows: int) -> Any:
    labels = np.asarray(y)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"y must hold one label for each of the {n_rows:,} rows.")
    if labels.dtype == object:  # which only a pickle could hold
        labels = np.where(pd.isna(labels), "", labels).astype(str)
    return labels.ravel()


def _arrays(X: Any, y: Any) -> File:
    try:
        X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("X must hold numbers. For text, give a DataFrame.") from None
    if X.ndim != 2:
        raise InputError(f"X must have rows and columns, but its shape is {X.shape}.")
    arrays = {name: getattr(X, name) for name in SPARSE_PARTS} if sparse.issparse(X) else {"X": X}
    np.savez(stream := io.BytesIO(), y=_labels(y, X.shape[0]), **arrays)
    return File("the arrays", stream.getvalue())
