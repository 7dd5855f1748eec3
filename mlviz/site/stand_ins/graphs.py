"""SciPy's algorithms on small undirected graphs."""

from typing import Any

import numpy as np

from mlviz.site.stand_ins.sparse import Array, csr_array


def _lengths(graph: Any) -> Array:
    """Infinite where there is no edge."""
    lengths = csr_array(graph).toarray()
    lengths = np.where(lengths > 0, lengths, np.inf)
    return np.minimum(lengths, lengths.T)


def connected_components(graph: csr_array, directed: bool) -> tuple[int, Array]:
    """Each node takes the lowest label among its neighbours, until none changes."""
    assert not directed
    labels, ends = np.arange(graph.shape[0]), (graph.row, graph.col)
    while (labels[ends[0]] != labels[ends[1]]).any():
        for one, other in (ends, ends[::-1]):
            np.minimum.at(labels, one, labels[other])
        labels = labels[labels]
    firsts, labels = np.unique(labels, return_inverse=True)
    return len(firsts), labels


def minimum_spanning_tree(graph: Array) -> csr_array:
    """Prim's algorithm, for a connected graph. Each edge lies above the diagonal."""
    lengths, tree = _lengths(graph), np.zeros(graph.shape)
    outside = np.arange(len(graph)) > 0
    nearest, reach = np.zeros(len(graph), dtype=np.intp), lengths[0].copy()
    while outside.any():
        node = np.where(outside, reach, np.inf).argmin()
        tree[min(node, nearest[node]), max(node, nearest[node])] = reach[node]
        outside[node], closer = False, lengths[node] < reach
        nearest[closer], reach[closer] = node, lengths[node, closer]
    return csr_array(tree)


def shortest_path(graph: csr_array, method: str, directed: bool) -> Array:
    """Floyd and Warshall's algorithm, which gives what any `method` does."""
    assert not directed
    lengths = _lengths(graph)
    np.fill_diagonal(lengths, 0)
    for via in range(len(lengths)):
        np.minimum(lengths, lengths[:, via, None] + lengths[via], out=lengths)
    return lengths


def linear_sum_assignment(gains: Array, maximize: bool) -> tuple[Array, Array]:
    """Rows join one by one, each by the chain of swaps that gains most. Whole numbers only."""
    assert maximize and len(gains) <= gains.shape[1]
    columns = np.arange(gains.shape[1])
    owners = np.full(len(columns), -1)
    for row in range(len(gains)):
        # moves[a, b]: the gain if the owner of column a moves to column b
        moves = np.where(
            owners[:, None] >= 0, gains[owners] - gains[owners, columns, None], -np.inf
        )
        best, earlier = gains[row].astype(np.float64), np.full(len(columns), -1)
        while (better := (through := best[:, None] + moves).max(axis=0) > best).any():
            best[better], earlier[better] = through.max(axis=0)[better], through.argmax(0)[better]
        column = np.where(owners < 0, best, -np.inf).argmax()
        while earlier[column] >= 0:
            owners[column], column = owners[earlier[column]], earlier[column]
        owners[column] = row
    return np.arange(len(gains)), np.argsort(owners)[len(columns) - len(gains) :]
