"""The graph that joins each row to its nearest ones, labelled or not."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints, Rows, unpack
from mlviz.constraints import pair_keys
from mlviz.metrics.neighbors import nearest


def edges_to(near: Ints) -> Ints:
    """Each pair once in which either row is among the other's `near`."""
    pairs = np.column_stack([np.repeat(np.arange(len(near)), near.shape[1]), near.ravel()])
    return unpack(np.unique(pair_keys(pairs)))


def nearest_edges(X: Floats, k: int) -> Ints:
    return edges_to(nearest(X, X, min(k, len(X) - 1), np.arange(len(X))))


class Graph(NamedTuple):
    n: int
    edges: Ints  # each listed once
    weights: Floats

    @property
    def matrix(self) -> Rows:
        half = sparse.coo_array((self.weights, tuple(self.edges.T)), shape=(self.n, self.n))
        return sparse.csr_array(half + half.T)

    @property
    def degrees(self) -> Floats:
        return np.asarray(self.matrix.sum(axis=1))

    @property
    def laplacian(self) -> Rows:
        """Λ with tr(WᵀΛW) = Σ weight·‖W_i − W_j‖² over the edges."""
        return sparse.csr_array(sparse.diags_array(self.degrees) - self.matrix)

    def normalised(self) -> "Graph":
        """Each weight over the geometric mean of its ends' degrees."""
        return self._replace(weights=self.weights / np.sqrt(self.degrees[self.edges].prod(axis=1)))

    def propagate(self, y: Ints, rounds: int) -> Ints:
        """Label propagation: rows with y < 0 average their neighbours' votes. −1 if none came."""
        known = np.eye(y.max() + 1)[y] * (y >= 0)[:, None]
        averaging = sparse.diags_array((y < 0) / np.maximum(self.degrees, 1e-300)) @ self.matrix
        votes = known
        for _ in range(rounds):
            votes = known + averaging @ votes
        return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
