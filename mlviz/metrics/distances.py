"""Distances that a linear map makes Euclidean."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.errors import InputError
from mlviz.metrics.base import Metric, Separator
from mlviz.metrics.neighbors import most_similar, nearest, squared_table

NEGLIGIBLE = 1e-10  # an eigenvalue this small beside the largest counts as zero


class Mahalanobis(Metric):
    """The squared distance (x − x')ᵀM(x − x'). M may be indefinite in the middle of a step."""

    def __init__(self, M: Floats, L: Floats | None = None) -> None:
        self.M, self.n_features = (M + M.T) / 2, len(M)
        self._factors = None if L is None else (L, np.ones(len(L)))

    @classmethod
    def from_map(cls, L: Floats) -> "Mahalanobis":
        return cls(L.T @ L, L)

    @property
    def factors(self) -> tuple[Floats, Floats]:
        """L and signs with M = Lᵀ diag(signs) L, largest eigenvalue first."""
        if self._factors is None:
            # Dividing out each feature's unit keeps small eigenvalues accurate beside huge ones.
            units = np.sqrt(np.abs(np.diag(self.M)))
            units[units == 0] = units.max() or 1
            values, vectors = np.linalg.eigh(self.M / np.outer(units, units))
            if values[0] < -1e-9 * np.abs(values).max():  # the positive part depends on the units
                units, (values, vectors) = np.ones(len(units)), np.linalg.eigh(self.M)
            values[np.abs(values) <= 1e-14 * len(values) * np.abs(values).max()] = 0
            L = np.sqrt(np.abs(values))[:, None] * vectors.T * units
            self._factors = L[::-1].copy(), np.sign(values[::-1])
        return self._factors

    @property
    def L(self) -> Floats:
        """The map with M = LᵀL; for an indefinite M, that of its positive part."""
        L, signs = self.factors
        return L * (signs > 0)[:, None]

    @property
    def spectrum(self) -> Floats:
        """The eigenvalues, largest first, with rounding errors set to zero."""
        values = np.linalg.eigvalsh(self.M)[::-1]
        return np.where(np.abs(values) > NEGLIGIBLE * np.abs(values).max(), values, 0.0)

    @property
    def nbytes(self) -> int:
        return 2 * self.M.nbytes

    def embed(self, X: Rows) -> Floats:
        return dense(self._rows(X) @ self.L.T)

    def squared_lengths(self, V: Floats) -> Floats:
        """vᵀMv for each row v."""
        V = self._rows(V)
        return np.einsum("ta,ta->t", V @ self.M, V)

    def squared_pairs(self, queries: Rows, references: Rows) -> Floats:
        queries, references = self._both(queries, references)
        L, signs = self.factors
        return dense((queries - references) @ L.T) ** 2 @ signs

    @property
    def parameters(self) -> Floats:
        """What the solver moved to make this metric."""
        return self.M

    def table(self, queries: Rows, references: Rows) -> Floats:
        queries, references = self._both(queries, references)
        L, signs = self.factors
        return squared_table(queries @ L.T, references @ L.T, signs)

    def _search(self, queries: Rows, references: Rows, k: int, skip: Ints | None) -> Ints:
        L, signs = self.factors
        return nearest(queries @ L.T, references @ L.T, k, skip, signs)


class Deferred(Mahalanobis):
    """An M that is multiplied out only when asked for: `fit` looks at few of its iterates."""

    def __init__(self, n_features: int, product: Callable[[], Floats]) -> None:
        self.n_features, self._factors = n_features, None
        self._product: Callable[[], Floats] | Floats = product

    @property
    def M(self) -> Floats:  # type: ignore[override]
        if callable(known := self._product):
            self._product = known = Mahalanobis(known()).M
        return known

    @property
    def nbytes(self) -> int:
        return 2 * 8 * self.n_features**2

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_product": self.M}


class Composed(Deferred):
    """M = Σ w·qqᵀ for fixed directions q and weights w ≥ 0."""

    def __init__(self, bases: Floats, weights: Floats) -> None:
        super().__init__(bases.shape[1], lambda: (bases.T * weights) @ bases)
        self.bases, self.weights = bases, weights

    @property
    def parameters(self) -> Floats:
        return self.weights


class Separating(Mahalanobis):
    """M = Σ wwᵀ over a classifier's normals w: only movement across its planes counts."""

    separator: Separator

    def __init__(self, separator: Separator) -> None:
        super().__init__(separator.W.T @ separator.W, separator.W)
        self.separator = separator


class MultiTask(Mahalanobis):
    """A shared M, to which each task adds a matrix of its own. By itself it is the shared one."""

    def __init__(self, matrices: Floats) -> None:
        super().__init__(matrices[0])
        self.matrices = matrices

    @property
    def parameters(self) -> Floats:
        return self.matrices

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.matrices.nbytes

    def within(self, task: int) -> Mahalanobis:
        if task not in range(len(self.matrices) - 1):
            raise InputError(f"The tasks are numbered 0 to {len(self.matrices) - 2}, not {task!r}.")
        return Mahalanobis(self.M + self.matrices[1 + task]).named(self.columns)


class Euclidean(Metric):
    """M = I as a distance, without the p x p array."""

    nbytes = n_features = 0

    def embed(self, X: Rows) -> Rows:
        return self._rows(X)

    def _search(self, queries: Rows, references: Rows, k: int, skip: Ints | None) -> Ints:
        if not sparse.issparse(references):
            return nearest(queries, references, k, skip)
        # The smallest |q − r|² is the largest 2q·r − |r|².
        lengths = references.multiply(references).sum(axis=1)[:, None]
        left = sparse.hstack([2 * sparse.csr_array(queries), -np.ones((queries.shape[0], 1))])
        return most_similar(left.tocsr(), sparse.hstack([references, lengths]).tocsr(), k, skip)


class Identity(Euclidean):
    """The Euclidean distance on a known number of features, with M and L as sparse arrays."""

    def __init__(self, n_features: int) -> None:
        self.n_features = n_features

    @property
    def M(self) -> Rows:
        return sparse.eye_array(self.n_features, format="csr")

    L = M
