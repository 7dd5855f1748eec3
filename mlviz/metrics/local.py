"""Metrics that differ from place to place. They are asymmetric, and no one map embeds them."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints, Rows, blocks, dense
from mlviz.metrics.base import Metric
from mlviz.metrics.distances import Mahalanobis
from mlviz.metrics.neighbors import nearest, smallest


class Local(Metric):
    """Each training row, or site, has a matrix. Other points interpolate the nearby sites'."""

    sites: Floats
    by_query: bool  # whether a distance is measured with the query's matrix, or the reference's

    @property
    def n_features(self) -> int:  # type: ignore[override]
        return int(self.sites.shape[1])

    @abstractmethod
    def shares_at(self, X: Floats) -> Floats:
        """For each row, how much of each basic matrix its own has."""

    @abstractmethod
    def mixed(self, shares: Floats) -> Floats:
        """The matrix with these shares."""

    @abstractmethod
    def _measured_from(self, owners: Floats, shares: Floats, others: Floats) -> Floats:
        """d² from each owner to all others, under the owner's matrix. Both are centred."""

    def at(self, x: Rows) -> Mahalanobis:
        """The metric that belongs to one point."""
        shares = self.shares_at(np.atleast_2d(dense(self._rows(x))))[0]
        return Mahalanobis(self.mixed(shares)).named(self.columns)

    def embed(self, X: Rows) -> Floats:
        """By the sites' mean matrix, which is only a summary."""
        mean = self.mixed(self.shares_at(self.sites).mean(axis=0))
        return Mahalanobis(mean).embed(self._rows(X))

    def table(self, queries: Rows, references: Rows) -> Floats:
        queries, references = map(dense, self._both(queries, references))
        shares = self.shares_at(queries if self.by_query else references)
        return self._table(queries, references, shares)

    def squared_pairs(self, queries: Rows, references: Rows) -> Floats:
        queries, references = map(dense, self._both(queries, references))
        shares = self.shares_at(queries if self.by_query else references)
        pairs = zip(queries - references, shares, strict=True)
        return np.maximum([v @ self.mixed(own) @ v for v, own in pairs], 0)

    def _table(self, queries: Floats, references: Floats, shares: Floats) -> Floats:
        centre = self.sites.mean(axis=0)
        if self.by_query:
            return self._measured_from(queries - centre, shares, references - centre)
        return self._measured_from(references - centre, shares, queries - centre).T

    def between(self, X: Rows) -> Floats:
        table = np.maximum(self.table(X, X), 0)
        return (table + table.T) / 2

    def _search(self, queries: Rows, references: Rows, k: int, skip: Ints | None) -> Ints:
        queries, references = dense(queries), dense(references)
        shares, found = self.shares_at(queries if self.by_query else references), []
        for b in blocks(len(queries), len(references) // 8):
            table = self._table(queries[b], references, shares[b] if self.by_query else shares)
            found.append(smallest(table, k, None if skip is None else skip[b]))
        return np.vstack(found)


@dataclass(frozen=True, eq=False)
class LocalMatrices(Local):
    """Site i has the matrix Σ shares[i, b]·M[b]. Any other point copies its nearest site."""

    M: Floats  # a stack of matrices
    sites: Floats
    shares: Floats
    by_query: bool

    @property
    def nbytes(self) -> int:
        return self.M.nbytes  # the sites and their shares belong to the run

    @property
    def parameters(self) -> Floats:
        return self.M

    def shares_at(self, X: Floats) -> Floats:
        if np.array_equal(X := self._rows(X), self.sites):
            return self.shares
        return self.shares[nearest(X, self.sites, 1)[:, 0]]

    def mixed(self, shares: Floats) -> Floats:
        return np.tensordot(shares, self.M, 1)

    def _measured_from(self, owners: Floats, shares: Floats, others: Floats) -> Floats:
        table = np.zeros((len(owners), len(others)))
        for M, column in zip(self.M, shares.T, strict=True):
            A = owners[using := np.flatnonzero(column)]
            own, theirs = (((Z @ M) * Z).sum(axis=1) for Z in (A, others))
            table[using] += column[using, None] * (own[:, None] + theirs - 2 * A @ M @ others.T)
        return table


@dataclass(frozen=True, eq=False)
class LocalWeights(Local):
    """Site i weighs the features by `weights[i]`. Any other point averages its nearest sites'."""

    weights: Floats
    sites: Floats
    n_near: int
    bandwidth: float  # the squared distance over which a site's influence falls by e

    by_query = True

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes

    @property
    def parameters(self) -> Floats:
        return self.weights

    def interpolation(self, X: Floats) -> Rows:
        """How much of each site's weights each row takes. A site keeps its own."""
        X = self._rows(X)
        near = nearest(X, self.sites, min(self.n_near, len(self.sites)))
        squared = np.column_stack([((X - self.sites[c]) ** 2).sum(axis=1) for c in near.T])
        shares = np.exp((squared[:, :1] - squared) / self.bandwidth)
        shares[squared[:, 0] == 0, 1:] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        layout = shares.ravel(), near.ravel(), np.arange(len(X) + 1) * near.shape[1]
        return sparse.csr_array(layout, shape=(len(X), len(self.sites)))

    def shares_at(self, X: Floats) -> Floats:
        X = self._rows(X)
        if np.array_equal(X, self.sites[: len(X)]):
            return self.weights[: len(X)]
        return self.interpolation(X) @ self.weights

    def mixed(self, shares: Floats) -> Floats:
        return np.diag(shares)

    def _measured_from(self, owners: Floats, shares: Floats, others: Floats) -> Floats:
        own = (shares * owners**2).sum(axis=1)
        return own[:, None] + shares @ (others**2).T - 2 * (shares * owners) @ others.T
