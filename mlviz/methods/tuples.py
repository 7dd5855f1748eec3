"""Recognises pairs and triplets that are given in place of rows, as metric-learn takes them."""

from typing import Any

import numpy as np
from scipy import sparse

from mlviz.errors import InputError

USAGE = (
    "Give the rows as X, and their indices as fit(X, similar=[[i, j], ...], "
    "dissimilar=[[i, k], ...]) or fit(X, triplets=[[i, j, k], ...])."
)
MAX_SELF_PAIRS = 0.1  # as a share; two features on one short scale agree more often


def refuse_tuples(X: Any, y: Any) -> None:
    if sparse.issparse(X):
        return
    try:
        X, y = np.asarray(X), np.asarray(y)
    except (TypeError, ValueError):  # the checks of rows and labels have the words for this
        return
    if X.ndim == 3:
        raise InputError(f"X has the shape {X.shape}, as pairs or triplets of points do. {USAGE}")
    if _are_index_pairs(X) and y.dtype.kind in "iuf" and np.isin(y, (-1, 1)).all():
        raise InputError(
            f"X and y look like pairs of row indices, marked +1 or −1. {USAGE} If X really holds "
            "two features, convert it to floats."
        )


def _are_index_pairs(X: Any) -> bool:
    """Two columns of integers from one range, which seldom agree."""
    if X.dtype.kind not in "iu" or X.shape[1:] != (2,) or not len(X) or X.min() < 0:
        return False
    overlap = X.min(axis=0).max() <= X.max(axis=0).min()
    return bool(overlap and (X[:, 0] == X[:, 1]).mean() <= MAX_SELF_PAIRS)
