"""The products qᵢ∘(eⱼ − eₖ) of triplets of rows, and their sums, which are the margins."""

import numpy as np
from scipy import sparse

from mlviz.arrays import Compressed, Floats, Ints, Rows
from mlviz.jit import kernel_for


def _plain_dense_margins(Q: Floats, E: Floats, triplets: Ints, out: Floats) -> None:
    i, j, k = triplets.T
    out[:] = np.einsum("ta,ta->t", Q[i], E[j] - E[k])


@kernel_for(_plain_dense_margins)
def _dense_margins(Q: Floats, E: Floats, triplets: Ints, out: Floats) -> None:
    for t in range(len(triplets)):
        i, j, k, total = triplets[t, 0], triplets[t, 1], triplets[t, 2], 0.0
        for a in range(E.shape[1]):
            total += Q[i, a] * (E[j, a] - E[k, a])
        out[t] = total


def _plain_sparse_products(
    Q: Compressed, E: Compressed, triplets: Ints, work: Floats, sums: Floats, out: Compressed
) -> None:
    (i, j, k), queries, others = triplets.T, Q.matrix(len(work)), E.matrix(len(work))
    products = queries[i].multiply(others[j] - others[k])
    products.eliminate_zeros()
    sums[:], out.starts[:] = products.sum(axis=1), products.indptr
    if len(out.values):
        out.indices[:], out.values[:] = products.indices, products.data


@kernel_for(_plain_sparse_products)
def _sparse_products(
    Q: Compressed, E: Compressed, triplets: Ints, work: Floats, sums: Floats, out: Compressed
) -> None:
    """If `out` is empty, its entries are only counted."""
    count = 0
    for t in range(len(triplets)):
        first, last, total = Q.starts[triplets[t, 0]], Q.starts[triplets[t, 0] + 1], 0.0
        for at in range(first, last):
            work[Q.indices[at]] = 0.0  # only these entries are read below
        for row, sign in ((triplets[t, 1], 1.0), (triplets[t, 2], -1.0)):
            for at in range(E.starts[row], E.starts[row + 1]):
                work[E.indices[at]] += sign * E.values[at]
        for at in range(first, last):
            product = Q.values[at] * work[Q.indices[at]]
            if product != 0:
                if len(out.values):
                    out.indices[count], out.values[count] = Q.indices[at], product
                count += 1
                total += product
        sums[t], out.starts[t + 1] = total, count


def _products(
    Q: Compressed, E: Compressed, p: int, triplets: Ints, capacity: int
) -> tuple[Floats, Compressed]:
    sums, out = np.empty(len(triplets)), Compressed.blank(len(triplets), capacity)
    _sparse_products(Q, E, triplets, np.zeros(p), sums, out)
    return sums, out


def margins(Q: Rows, E: Rows, triplets: Ints) -> Floats:
    """qᵢ·(eⱼ − eₖ) for each triplet."""
    if sparse.issparse(Q):
        return _products(Compressed.of(Q), Compressed.of(E), Q.shape[1], triplets, 0)[0]
    out = np.empty(len(triplets))
    _dense_margins(Q, E, triplets, out)
    return out


def products(X: Rows, triplets: Ints) -> tuple[Rows, Ints]:
    """A sparse row xᵢ∘(xⱼ − xₖ) for each triplet, over the features that any has; and those."""
    rows, p = Compressed.of(X), X.shape[1]
    size = int(_products(rows, rows, p, triplets, 0)[1].starts[-1])
    starts, indices, values = _products(rows, rows, p, triplets, size)[1]
    used = np.zeros(p, dtype=bool)
    used[indices] = True
    index = np.int32 if size < 2**31 else np.int64
    layout = values, (np.cumsum(used, dtype=index) - 1)[indices], starts.astype(index)
    return sparse.csr_array(layout, shape=(len(triplets), used.sum())), np.flatnonzero(used)
