"""Parts of scikit-learn, and of SciPy's linear algebra, for small and clean data."""

from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from mlviz.site.stand_ins.sparse import Array, issparse


def unavailable(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError("This needs scikit-learn, which the browser does not have.")


class BaseEstimator:
    pass


class ClassifierMixin:
    score = unavailable


def is_classifier(estimator: Any) -> bool:
    return isinstance(estimator, ClassifierMixin)


def validate_data(
    estimator: Any,
    X: Any,
    accept_sparse: str,
    dtype: Any,
    ensure_min_samples: int,
    skip_check_array: bool = False,
) -> Any:
    if not np.isfinite(X.data if issparse(X) else X).all():
        raise ValueError("Input X contains NaN or infinity.")
    estimator.n_features_in_ = X.shape[1]
    return X.astype(dtype, copy=False)


def column_or_1d(y: Array, warn: bool) -> Array:
    return np.ravel(y)


def normalize(X: Any) -> Any:
    lengths = np.sqrt((X * X).sum(axis=1))
    return X * (1 / np.where(lengths > 0, lengths, 1))[:, None]


def cdist(A: Array, B: Array, metric: str) -> Array:
    assert metric == "sqeuclidean"
    squared = np.zeros((len(A), len(B)))
    for a, b in zip(A.T, B.T, strict=True):
        squared += (a[:, None] - b) ** 2
    return squared


def pdist(X: Array, metric: str) -> Array:
    return cdist(X, X, metric)[np.triu_indices(len(X), 1)]


def eigh(
    A: Array,
    B: Array | None = None,
    *,
    subset_by_index: tuple[int, int] | None = None,
    eigvals_only: bool = False,
    check_finite: bool = True,
) -> Any:
    if B is not None:
        assert eigvals_only
        root = np.linalg.inv(np.linalg.cholesky(B))
        A = root @ A @ root.T
    first, last = subset_by_index or (0, len(A) - 1)
    values, vectors = (part[..., first : last + 1] for part in np.linalg.eigh(A))
    return values if eigvals_only else (values, vectors)


def adjusted_rand_score(first: Array, second: Array) -> float:
    def pairs_within(labels: Array) -> float:
        counts = np.unique(labels, axis=0, return_counts=True)[1]
        return float((counts * (counts - 1.0)).sum() / 2)

    a, b, both = map(pairs_within, (first, second, np.column_stack([first, second])))
    if a == b == both:
        return 1.0
    by_chance = a * b / pairs_within(np.zeros(len(first)))
    return (both - by_chance) / ((a + b) / 2 - by_chance)


@dataclass
class PCA:
    """Like scikit-learn's, it approximates a few axes of a large dense table."""

    n_components: int
    svd_solver: str
    random_state: int

    def fit(self, X: Any) -> Self:
        X, (n, p) = X.toarray() if issparse(X) else X, X.shape
        self.mean_ = X.mean(axis=0)
        X, few = X - self.mean_, self.n_components < 0.8 * min(n, p)
        if self.svd_solver == "auto" and few and max(n, p) > 500 and (p > 1000 or n < 10 * p):
            sizes, axes = self._randomised_svd(X)
        else:
            _, sizes, axes = np.linalg.svd(X, full_matrices=False)
        sizes, axes = sizes[: self.n_components], axes[: self.n_components]
        largest = np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1)
        self.components_ = axes * np.sign(largest)
        self.explained_variance_ratio_ = sizes**2 / (X * X).sum()
        return self

    def _randomised_svd(self, X: Array) -> tuple[Array, Array]:
        """Halko, Martinsson and Tropp's, with scikit-learn's settings and random draws."""
        A = X.T if (is_wide := len(X) < X.shape[1]) else X
        rng, gram = np.random.RandomState(self.random_state), A.T @ A
        Q = rng.normal(size=(A.shape[1], self.n_components + 10))
        for _ in range(7 if self.n_components < 0.1 * A.shape[1] else 4):
            Q = np.linalg.qr(gram @ Q)[0]
        Q = np.linalg.qr(A @ Q)[0]
        left, sizes, right = np.linalg.svd(Q.T @ A, full_matrices=False)
        return sizes, (Q @ left).T if is_wide else right

    def transform(self, X: Any) -> Array:
        return X @ self.components_.T - self.mean_ @ self.components_.T


@dataclass
class KMeans:
    """Lloyd's algorithm after greedy k-means++, with scikit-learn's order of random draws."""

    n_clusters: int
    n_init: int
    random_state: int

    def fit(self, X: Array) -> Self:
        rng, least = np.random.RandomState(self.random_state), np.inf
        for _ in range(self.n_init):
            centres = self._settle(X, self._first_centres(X, rng))
            squared = cdist(X, centres, "sqeuclidean")
            # The same clusters under other numbers may differ by rounding.
            if (inertia := squared.min(axis=1).sum()) < least * (1 - 1e-12):
                least, self.labels_, self.cluster_centers_ = inertia, squared.argmin(1), centres
        return self

    def _first_centres(self, X: Array, rng: np.random.RandomState) -> Array:
        chosen = [rng.choice(len(X), p=np.full(len(X), 1 / len(X)))]
        squared = cdist(X[chosen], X, "sqeuclidean")[0]
        while len(chosen) < self.n_clusters:
            draws = rng.uniform(size=2 + int(np.log(self.n_clusters))) * squared.sum()
            tried = np.searchsorted(np.cumsum(squared), draws).clip(max=len(X) - 1)
            outcomes = np.minimum(squared, cdist(X[tried], X, "sqeuclidean"))
            chosen.append(tried[best := outcomes.sum(axis=1).argmin()])
            squared = outcomes[best]
        return X[chosen]

    def _settle(self, X: Array, centres: Array) -> Array:
        for _ in range(300):
            labels, earlier = cdist(X, centres, "sqeuclidean").argmin(axis=1), centres.copy()
            for label in np.unique(labels):
                centres[label] = X[labels == label].mean(axis=0)
            if ((centres - earlier) ** 2).sum() <= 1e-4 * X.var(axis=0).mean():
                break
        return centres
