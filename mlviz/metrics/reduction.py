"""Few dimensions for wide rows, so that a full matrix can be learned on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Rows, covariance, dense


@dataclass(frozen=True, eq=False)
class Reduction:
    """x goes to Pᵀx − shift, and then to unit length."""

    P: Floats
    shift: Floats
    names: tuple[str, ...]

    @classmethod
    def random(cls, p: int, size: int, rng: np.random.Generator) -> "Reduction":
        P = rng.normal(scale=size**-0.5, size=(p, size))
        return cls(P, np.zeros(size), tuple(f"random {a + 1}" for a in range(size)))

    @classmethod
    def principal(cls, train: Rows, size: int) -> "Reduction":
        pca = principal_axes(train, size)
        P = np.ascontiguousarray(pca.components_.T)
        return cls(P, pca.mean_ @ P, tuple(f"PC {a + 1}" for a in range(P.shape[1])))

    def project(self, X: Rows) -> Floats:
        return dense(X @ self.P) - self.shift

    def __call__(self, X: Rows) -> Floats:
        return unit_rows(self.project(X))


def unit_rows(Z: Floats) -> Floats:
    lengths = np.linalg.norm(Z, axis=1, keepdims=True)
    return Z / np.where(lengths > 0, lengths, 1)


def first_map(X: Floats, n_rows: int | None) -> Floats:
    """The identity; or with a limit on its rows, the top principal axes."""
    if n_rows is None:
        return np.eye(X.shape[1])
    return np.linalg.eigh(covariance(X))[1].T[::-1][:n_rows]


def principal_axes(train: Rows, count: int) -> Any:
    """At most `count` axes. Sparse rows are centred without being filled in."""
    from sklearn.decomposition import PCA  # slow to import, and the front page can do without

    train = dense(train) if train.shape[1] == 1 else train
    is_sparse = sparse.issparse(train)
    count = max(min(count, train.shape[0] - 1, train.shape[1] - is_sparse), 1)
    return PCA(count, svd_solver="arpack" if is_sparse else "auto", random_state=0).fit(train)
