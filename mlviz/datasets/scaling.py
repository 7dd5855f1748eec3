"""Ways to scale features. Each is fitted on training rows alone, and returned as a function."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.errors import InputError
from mlviz.metrics.reduction import principal_axes

Scaler = Callable[[Rows], Rows]

SCALINGS = (
    ("none", "None"),
    ("standardise", "Standardise"),
    ("whiten", "Whiten"),
    ("pca", "PCA"),
    ("unit", "Unit length"),
    ("maximum", "Counts: ÷ maximum"),
    ("binary", "Counts: 0/1"),
    ("sqrt", "Counts: √, unit rows"),
)
CENTRING = ("standardise", "whiten", "pca")  # the scalings that fill in zeros
MAX_WHITENED_FEATURES = 1000


def check_scaling(scaling: str, X: Rows) -> None:
    """Refuse a scaling that does not suit the data."""
    if scaling in ("standardise", "whiten") and sparse.issparse(X):
        raise InputError(
            f"To {scaling} sparse data would fill in all its zeros. "
            "Use PCA or a scaling for counts."
        )
    if scaling == "whiten" and X.shape[1] > MAX_WHITENED_FEATURES:
        raise InputError(
            f"Whitening takes at most {MAX_WHITENED_FEATURES:,} features, not {X.shape[1]:,}. "
            "Use PCA."
        )
    if scaling in ("binary", "sqrt") and X.min() < 0:
        raise InputError(f"The {scaling} scaling is for counts, but the data have negative values.")


def gap_filler(given: Rows, train: Ints) -> Scaler:
    """Puts the median of a feature's training values where it has NaN, or 0 if there are none."""

    @cache
    def median(feature: int) -> float:
        values = dense(given[:, [feature]]).ravel()[train]
        return float(np.median(known)) if len(known := values[~np.isnan(values)]) else 0.0

    def fill(X: Rows) -> Rows:
        is_sparse = sparse.issparse(X)
        X = sparse.csr_array(X) if is_sparse else np.asarray(X)
        if X.dtype.kind != "f" or not (gaps := np.isnan(X.data if is_sparse else X)).any():
            return X
        X, columns = X.copy(), X.indices[gaps] if is_sparse else gaps.nonzero()[1]
        features, places = np.unique(columns, return_inverse=True)
        (X.data if is_sparse else X)[gaps] = np.array([median(a) for a in features.tolist()])[
            places
        ]
        return X

    return fill


def fit_scaler(scaling: str, train: Rows, n_components: int) -> Scaler:
    if scaling == "standardise":
        return standardiser(train)
    if scaling == "whiten":
        return _whitener(train)
    if scaling == "pca":
        return principal_axes(train, n_components).transform
    if scaling == "maximum":
        peaks = dense(abs(train).max(axis=0)).ravel()
        # A feature unseen in training gets 0: its raw counts would drown the scaled ones.
        factors = sparse.diags_array(1 / np.where(peaks > 0, peaks, np.inf))
        return lambda X: X @ factors
    if scaling == "binary":
        return lambda X: (X > 0).astype(np.float64)
    if scaling == "unit":
        return normalize
    if scaling == "sqrt":
        return lambda X: normalize(X**0.5)
    return lambda X: X


def standardiser(train: Floats) -> Scaler:
    mean, deviations = train.mean(axis=0), np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), 1)
    return lambda X: (X - mean) / deviations


def _whitener(train: Floats) -> Scaler:
    """Decorrelate by the symmetric root, which keeps each new feature closest to its namesake."""
    standardise = standardiser(train)
    Z = standardise(train)
    variances, axes = np.linalg.eigh(Z.T @ Z / len(Z))
    keep = variances > 1e-10 * variances.max()
    W = (axes[:, keep] / np.sqrt(variances[keep])) @ axes[:, keep].T
    return lambda X: standardise(X) @ W
