"""Matrix products with a tall matrix, whose rows are padded with zeros to whole vectors.

Each kernel also does the small jobs around its product, which in NumPy cost as much again.
"""

import numpy as np

from mlviz.arrays import Floats
from mlviz.jit import COMPILED, kernel, kernel_for

if COMPILED:
    from mlviz.metrics.simd import full, load, store, total

LANES = 8  # numbers that the kernels take at a time
MAX_WIDTH = 64  # a wider matrix leaves the fastest cache, and NumPy's product wins
BLOCK = 32  # rows that stay in that cache while their products are summed


def map_rows(A: Floats, L: Floats, B: Floats, partners: Floats, lengths: Floats) -> float:
    """Fills B with A·Lᵀ, and `lengths` with each B_i·partners_i. Gives the largest in size."""
    narrow = A.shape[1] <= MAX_WIDTH
    return (_map_rows if narrow else _plain_map_rows)(
        A, np.ascontiguousarray(L), B, partners, lengths
    )


def drain(A: Floats, sums: Floats, degrees: Floats, G: Floats) -> None:
    """Fills G with the symmetric part of Aᵀ(sums + degrees·A). Clears `sums` and `degrees`."""
    (_drain if A.shape[1] <= MAX_WIDTH else _plain_drain)(A, sums, degrees, G)


def _plain_map_rows(A: Floats, L: Floats, B: Floats, partners: Floats, lengths: Floats) -> float:
    np.matmul(A[:, : L.shape[1]], L.T, out=B[:, : len(L)])
    B[:, len(L) :] = 0
    np.vecdot(B, partners, out=lengths)
    return float(abs(lengths).max())


@kernel_for(_plain_map_rows)
def _map_rows(A: Floats, L: Floats, B: Floats, partners: Floats, lengths: Floats) -> float:
    columns, largest = np.zeros((L.shape[1], B.shape[1])), 0.0
    for r in range(len(L)):
        for a in range(L.shape[1]):
            columns[a, r] = L[r, a]
    for first in range(0, len(A), BLOCK):
        last = min(first + BLOCK, len(A))
        B[first:last] = 0
        _add_product(A[first:last], columns, B[first:last])
        for i in range(first, last):
            products = full(0.0, LANES)
            for a in range(0, B.shape[1], LANES):
                products += load(B, i, a, LANES) * load(partners, i, a, LANES)
            lengths[i] = total(products)
            largest = max(largest, abs(lengths[i]))
    return largest


def _plain_drain(A: Floats, sums: Floats, degrees: Floats, G: Floats) -> None:
    sums += degrees[:, None] * A
    product = A[:, : len(G)].T @ sums[:, : len(G)]
    G[:], sums[:], degrees[:] = (product + product.T) / 2, 0, 0


@kernel_for(_plain_drain)
def _drain(A: Floats, sums: Floats, degrees: Floats, G: Floats) -> None:
    product = np.zeros((len(G), A.shape[1]))
    for first in range(0, len(A), BLOCK):
        last = min(first + BLOCK, len(A))
        for i in range(first, last):
            for a in range(0, A.shape[1], LANES):
                own = full(degrees[i], LANES) * load(A, i, a, LANES)
                store(sums, i, a, load(sums, i, a, LANES) + own)
        _add_product(A[first:last].T, sums[first:last], product)
        sums[first:last] = 0
    degrees[:] = 0
    for a in range(len(G)):
        for b in range(len(G)):
            G[a, b] = (product[a, b] + product[b, a]) / 2


@kernel
def _add_product(left: Floats, right: Floats, out: Floats) -> None:
    """out += left·right, for as much of `left` as fits. Four rows share each vector read."""
    for i in range(0, len(out), 4):
        j, k, m = min(i + 1, len(out) - 1), min(i + 2, len(out) - 1), min(i + 3, len(out) - 1)
        for a in range(0, out.shape[1], LANES):
            row_i, row_j = load(out, i, a, LANES), load(out, j, a, LANES)
            row_k, row_m = load(out, k, a, LANES), load(out, m, a, LANES)
            for b in range(len(right)):
                shared = load(right, b, a, LANES)
                row_i += full(left[i, b], LANES) * shared
                row_j += full(left[j, b], LANES) * shared
                row_k += full(left[k, b], LANES) * shared
                row_m += full(left[m, b], LANES) * shared
            store(out, i, a, row_i)
            store(out, j, a, row_j)
            store(out, k, a, row_k)
            store(out, m, a, row_m)
