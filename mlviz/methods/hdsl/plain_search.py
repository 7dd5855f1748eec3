"""The kernels of `atom_search.py` in plain NumPy. H + Hᵀ = XᵀΩX; `_` is their scratch space."""

import numpy as np

from mlviz.arrays import Compressed, Floats, Ints, Rows, dense


def _omega_times(omega: Compressed, X: Rows) -> Floats:
    return dense((X.T @ dense(omega.matrix(X.shape[0]))).T)  # Ω is symmetric


def add_row(A: Compressed, row: int, weight: float, out: Floats) -> None:
    entries = slice(A.starts[row], A.starts[row + 1])
    np.add.at(out, A.indices[entries], weight * A.values[entries])


def diagonal(rows: Compressed, omega: Compressed, _: Compressed, __: Floats, out: Floats) -> None:
    X = rows.matrix(len(out))
    out += X.multiply(_omega_times(omega, X)).sum(axis=0) / 2


def _partner(a: int, cross: Floats, diagonal: Floats, top_feature: int) -> tuple[int, float]:
    """`cross` is row a of H + Hᵀ."""
    gains = diagonal + abs(cross)
    gains[a] = -np.inf
    b = int(gains.argmax()) if gains.max() > gains[top_feature] else int(top_feature)
    return b, cross[b]


def best_partner(
    rows: Compressed,
    columns: Compressed,
    omega: Compressed,
    diagonal: Floats,
    a: int,
    top_feature: int,
    _: Floats,
) -> tuple[int, float]:
    X = rows.matrix(len(diagonal))
    add_row(columns, a, 1.0, column := np.zeros(X.shape[0]))
    return _partner(a, X.T @ (omega.matrix(len(column)) @ column), diagonal, top_feature)


def best_pair(
    rows: Compressed, columns: Compressed, omega: Compressed, diagonal: Floats, order: Ints
) -> tuple[int, int, float]:
    X = rows.matrix(len(diagonal))
    product = _omega_times(omega, X)
    upper_bounds = 2 * diagonal + abs(X).T @ abs(product).max(axis=1)
    best, winner = -np.inf, (0, 0, 0.0)
    for a in order.tolist():
        if upper_bounds[a] > best:
            entries = slice(columns.starts[a], columns.starts[a + 1])
            row = columns.values[entries] @ product[columns.indices[entries]]
            b, cross = _partner(a, row, diagonal, order[0] if a != order[0] else order[1])
            if diagonal[a] + diagonal[b] + abs(cross) > best:
                best, winner = diagonal[a] + diagonal[b] + abs(cross), (a, b, cross)
    return winner


def cross_terms(
    columns: Compressed, omega: Compressed, atoms: Ints, work: Floats, out: Floats
) -> None:
    features = columns.matrix(len(work))
    first, second = features[atoms[:, 0]], features[atoms[:, 1]]
    out += second.multiply(first @ dense(omega.matrix(len(work)))).sum(axis=1)
