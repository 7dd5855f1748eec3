"""Similarities: dot products of mapped points, whose neighbours are the largest values."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.errors import InputError
from mlviz.metrics.atoms import Atom, MoveLog
from mlviz.metrics.base import Metric, Separator
from mlviz.metrics.columns import in_order
from mlviz.metrics.neighbors import most_similar
from mlviz.metrics.reduction import Reduction

# Lᵀ of the iterate that each run used last: one frame embeds rows a dozen times.
_latest_maps: WeakKeyDictionary[MoveLog, tuple[tuple[int, float], Rows]] = WeakKeyDictionary()


class Similarity(Metric):
    """A dot product of mapped points: neighbours are the largest values."""

    def dot_factors(self, queries: Rows, references: Rows) -> tuple[Rows, Rows]:
        """Two tables whose rows' dot products are the similarities."""
        queries, references = self._both(queries, references)
        left = self.embed(queries)
        return left, left if references is queries else self.embed(references)

    def table(self, queries: Rows, references: Rows) -> Floats:
        left, right = self.dot_factors(queries, references)
        return -dense(left @ right.T)

    def _search(self, queries: Rows, references: Rows, k: int, skip: Ints | None) -> Ints:
        return most_similar(*self.dot_factors(queries, references), k, skip)


class DotProduct(Similarity):
    """M = I as a similarity."""

    nbytes = n_features = 0

    def embed(self, X: Rows) -> Rows:
        return self._rows(X)


class Cosine(DotProduct):
    """The dot product of rows scaled to length 1."""

    def embed(self, X: Rows) -> Rows:
        return normalize(self._rows(X))


@dataclass(frozen=True, eq=False)
class SparseBilinear(Similarity):
    """The similarity xᵀMx', where M is `scale` times a convex mixture of atoms.

    It is the first `length` moves of a log that all iterates of a run share and that only grows,
    so k iterates take O(k) memory together.
    """

    n_features: int
    scale: float
    log: MoveLog
    length: int

    def __repr__(self) -> str:
        return f"SparseBilinear({len(self.weights())} atoms, {self.n_features} features)"

    @property
    def nbytes(self) -> int:
        return 0  # the log belongs to the run

    def weights(self) -> dict[Atom, float]:
        """The atoms in use and their weights, which sum to 1."""
        return self.log.weights(self.length)

    @property
    def L(self) -> Rows:
        """The sparse map with M = LᵀL: one row for each atom."""
        weights = self.weights()
        atoms = np.array(list(weights))
        root = np.sqrt(self.scale * np.array(list(weights.values())))
        entries = np.column_stack([root, root * atoms[:, 2]]).ravel()
        layout = (entries, atoms[:, :2].ravel(), 2 * np.arange(len(atoms) + 1))
        return sparse.csr_array(layout, shape=(len(atoms), self.n_features))

    @property
    def M(self) -> Rows:
        """The matrix, sparse."""
        L = self.L
        M = sparse.csr_array(L.T @ L)
        M.eliminate_zeros()
        return M

    @property
    def rank(self) -> int:
        """Exactly, with no eigenvalues: the features in use, less the ways to solve Lx = 0.

        Each atom ties x_a to ∓x_b. A group of tied features has one solution, unless its ties also
        join some x_a to −x_a.
        """
        atoms = np.array(list(self.weights()))
        features, places = np.unique(atoms[:, :2], return_inverse=True)
        (a, b), n, flips = places.reshape(-1, 2).T, len(features), atoms[:, 2] > 0
        ends = np.r_[a, a + n], np.r_[b + n * flips, b + n * ~flips]  # x_a + n stands for −x_a
        ties = sparse.csr_array((np.ones(2 * len(a)), ends), shape=(2 * n, 2 * n))
        groups = connected_components(ties, directed=False)[1]
        return n - len(np.unique(np.minimum(groups[:n], groups[n:])[groups[:n] != groups[n:]]))

    def embed(self, X: Rows) -> Floats:
        key, columns = _latest_maps.get(self.log, (None, None))
        if columns is None or key != (self.length, self.scale):
            columns = self.L.T
            _latest_maps[self.log] = (self.length, self.scale), columns
        return dense(self._rows(X) @ columns)


@dataclass(frozen=True, eq=False)
class Bilinear(Similarity):
    """The similarity xᵀMx' for any square M, of the rows or of their reductions.

    No map makes it a plain dot product. `embed` gives Mᵀx, the query's side of it.
    """

    M: Floats
    reduction: Reduction | None = None
    separator: Separator | None = None

    @property
    def n_features(self) -> int:  # type: ignore[override]
        return len(self.reduction.P if self.reduction else self.M)

    @property
    def nbytes(self) -> int:
        return self.M.nbytes  # the reduction belongs to the run

    def _reduce(self, X: Rows) -> Floats:
        return self.reduction(X) if self.reduction else dense(X)

    def embed(self, X: Rows) -> Floats:
        return self._reduce(self._rows(X)) @ self.M

    def dot_factors(self, queries: Rows, references: Rows) -> tuple[Floats, Floats]:
        queries, references = self._both(queries, references)
        right = self._reduce(references)
        return right @ self.M if references is queries else self.embed(queries), right


@dataclass(frozen=True, eq=False)
class Diagonal(Similarity):
    """The similarity Σ w·x·x', with weights of any sign. `embed` gives w∘x, the query's side."""

    n_features: int
    features: Ints  # those whose weight is not 0
    weights: Floats

    @classmethod
    def of(cls, n_features: int, features: Ints, weights: Floats) -> "Diagonal":
        used = weights != 0
        return cls(n_features, features[used], weights[used])

    @property
    def nbytes(self) -> int:
        return self.features.nbytes + self.weights.nbytes

    @property
    def M(self) -> Rows:
        """The matrix, sparse."""
        entries = (self.weights, (self.features, self.features))
        return sparse.csr_array(entries, shape=(self.n_features, self.n_features))

    def embed(self, X: Rows) -> Rows:
        return self._rows(X) @ self.M

    def dot_factors(self, queries: Rows, references: Rows) -> tuple[Rows, Rows]:
        queries, references = self._both(queries, references)
        if sparse.issparse(references):
            return self.embed(queries), references
        return dense(self.embed(queries)), references


@dataclass(frozen=True, eq=False)
class CrossDomain(Similarity):
    """The similarity xᵀMz of a source point x to a target point z, each centred in its domain.

    Queries come from the target and references from the source. `embed` gives Mz, in source space.
    """

    M: Floats
    source_centre: Floats
    target_centre: Floats

    n_features = 0

    @property
    def nbytes(self) -> int:
        return self.M.nbytes

    def embed(self, X: Rows) -> Floats:
        return (dense(self._rows(X)) - self.target_centre) @ self.M.T

    def embed_references(self, X: Rows) -> Floats:
        return dense(in_order(X, self.columns.references)) - self.source_centre

    def dot_factors(self, queries: Rows, references: Rows) -> tuple[Floats, Floats]:
        return self.embed(queries), self.embed_references(references)

    def _check_widths(self, queries: int, references: int) -> None:
        if (references, queries) != self.M.shape:
            raise InputError(
                f"The queries must have the target's {self.M.shape[1]} features and the references "
                f"the source's {len(self.M)}, but they have {queries} and {references}."
            )
