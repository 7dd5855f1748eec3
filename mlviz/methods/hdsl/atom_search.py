"""Finds the atom that best matches a gradient, without forming the p x p gradient.

With triplet weights ω, the negative gradient is H = mean ω·xᵢ(xⱼ − xₖ)ᵀ, and the atom (a, b, σ)
scores H_aa + H_bb + σ(H_ab + H_ba). Summing the weights for each pair of points first gives a
sparse symmetric n x n matrix Ω with H + Hᵀ = XᵀΩX, of which any one row is cheap.
"""

import numpy as np
from scipy import sparse

from mlviz.arrays import Compressed, Floats, Ints, Rows
from mlviz.jit import COMPILED, kernel, kernel_for
from mlviz.methods.hdsl import plain_search
from mlviz.metrics.atoms import Atom

MAX_OVERLAPS = 10_000_000  # 120 MB


@kernel_for(plain_search.add_row)
def _add_row(A: Compressed, row: int, weight: float, out: Floats) -> None:
    for at in range(A.starts[row], A.starts[row + 1]):
        out[A.indices[at]] += weight * A.values[at]


@kernel
def _clear_row(A: Compressed, row: int, out: Floats) -> None:
    for at in range(A.starts[row], A.starts[row + 1]):
        out[A.indices[at]] = 0.0


@kernel
def _dot_row(A: Compressed, row: int, vector: Floats) -> float:
    total = 0.0
    for at in range(A.starts[row], A.starts[row + 1]):
        total += A.values[at] * vector[A.indices[at]]
    return total


@kernel
def _overlaps(rows: Compressed, omega: Compressed, seen: Ints, out: Compressed) -> None:
    """For each entry (i, j ≥ i) of Ω, row j on row i's features. An empty `out` only counts."""
    count = 0
    for i in range(len(rows.starts) - 1):
        for at in range(rows.starts[i], rows.starts[i + 1]):
            seen[rows.indices[at]] = i
        for at in range(omega.starts[i], omega.starts[i + 1]):
            j = int(omega.indices[at])
            for place in range(rows.starts[j], rows.starts[j + 1] if j >= i else rows.starts[j]):
                if seen[rows.indices[place]] == i:
                    if len(out.values):
                        out.indices[count] = rows.indices[place]
                        out.values[count] = rows.values[place]
                    count += 1
            out.starts[int(at) + 1] = count


@kernel_for(plain_search.diagonal)
def _diagonal(
    rows: Compressed, omega: Compressed, overlaps: Compressed, work: Floats, out: Floats
) -> None:
    """H_aa = Σ over i < j of Ω_ij·x_ia·x_ja, plus half of the terms with i = j."""
    for i in range(len(rows.starts) - 1):
        _clear_row(rows, i, work)  # only these entries are read below
        for at in range(omega.starts[i], omega.starts[i + 1]):
            j, weight = int(omega.indices[at]), omega.values[at]
            if j >= i and weight != 0:
                if len(overlaps.values):
                    _add_row(overlaps, int(at), weight if j > i else weight / 2, work)
                else:
                    _add_row(rows, j, weight if j > i else weight / 2, work)
        for at in range(rows.starts[i], rows.starts[i + 1]):
            out[rows.indices[at]] += rows.values[at] * work[rows.indices[at]]


@kernel
def _row_maxima(rows: Compressed, omega: Compressed, work: Floats, out: Floats) -> None:
    """The largest size of an entry in each row of ΩX. `work` starts and ends at zero."""
    for i in range(len(out)):
        for at in range(omega.starts[i], omega.starts[i + 1]):
            if omega.values[at] != 0:
                _add_row(rows, int(omega.indices[at]), omega.values[at], work)
        for at in range(omega.starts[i], omega.starts[i + 1]):
            if omega.values[at] != 0:
                j = int(omega.indices[at])
                for place in range(rows.starts[j], rows.starts[j + 1]):
                    out[i] = max(out[i], abs(work[rows.indices[place]]))
                    work[rows.indices[place]] = 0.0


@kernel_for(plain_search.best_partner)
def _best_partner(
    rows: Compressed,
    columns: Compressed,
    omega: Compressed,
    diagonal: Floats,
    a: int,
    top_feature: int,
    cross: Floats,
) -> tuple[int, float]:
    """The best b for a, and H_ab + H_ba. `cross` starts and ends at zero.

    Of the features that a never meets, none beats `top_feature`, which has the largest H_bb.
    """
    coefficients = np.zeros(len(rows.starts) - 1)
    for at in range(columns.starts[a], columns.starts[a + 1]):
        _add_row(omega, int(columns.indices[at]), columns.values[at], coefficients)
    touched = np.flatnonzero(coefficients)
    for j in touched:
        _add_row(rows, int(j), coefficients[j], cross)
    partner, entry = top_feature, cross[top_feature]
    gain = diagonal[partner] + abs(entry)
    for j in touched:
        for at in range(rows.starts[j], rows.starts[j + 1]):
            b = rows.indices[at]
            if diagonal[b] + abs(cross[b]) > gain and b != a:
                partner, entry, gain = int(b), cross[b], diagonal[b] + abs(cross[b])
            cross[b] = 0.0
    return partner, entry


@kernel_for(plain_search.best_pair)
def _best_pair(
    rows: Compressed, columns: Compressed, omega: Compressed, diagonal: Floats, order: Ints
) -> tuple[int, int, float]:
    """The best of all (a, b, H_ab + H_ba). `order` has the features by falling H_aa."""
    work, maxima = np.zeros(len(diagonal)), np.zeros(len(rows.starts) - 1)
    _row_maxima(rows, omega, work, maxima)
    best, winner = -np.inf, (0, 0, 0.0)
    for a in order:
        # Pairs with earlier features are settled, and later ones have no larger diagonal entry.
        upper_bound = 2 * diagonal[a]
        for at in range(columns.starts[a], columns.starts[a + 1]):
            upper_bound += abs(columns.values[at]) * maxima[columns.indices[at]]
        if upper_bound > best:
            top_feature = order[0] if a != order[0] else order[1]
            b, cross = _best_partner(rows, columns, omega, diagonal, a, top_feature, work)
            if diagonal[a] + diagonal[b] + abs(cross) > best:
                best, winner = diagonal[a] + diagonal[b] + abs(cross), (a, b, cross)
    return winner


@kernel_for(plain_search.cross_terms)
def _cross_terms(
    columns: Compressed, omega: Compressed, atoms: Ints, work: Floats, out: Floats
) -> None:
    """H_ab + H_ba for each atom. `work` starts and ends at zero."""
    for t in range(len(atoms)):
        a, b = atoms[t, 0], atoms[t, 1]
        if columns.starts[a + 1] + columns.starts[b] > columns.starts[b + 1] + columns.starts[a]:
            a, b = b, a  # walk through the rarer feature
        _add_row(columns, b, 1.0, work)
        for at in range(columns.starts[a], columns.starts[a + 1]):
            out[t] += columns.values[at] * _dot_row(omega, int(columns.indices[at]), work)
        _clear_row(columns, b, work)


def _atom(a: int, b: int, cross: float) -> Atom:
    return Atom(min(a, b), max(a, b), 1 if cross >= 0 else -1)


class AtomSearch:
    """Scores atoms against the gradient of the latest `set_weights`.

    Atoms are numbered by their place in `features`: those that occur, and two that do not, which
    stand for all the other empty ones.
    """

    def __init__(self, X: Rows, triplets: Ints) -> None:
        X = sparse.csr_array(X)
        occurs = np.zeros(X.shape[1], dtype=bool)
        occurs[X.indices] = True
        kept = occurs.copy()
        kept[np.flatnonzero(~occurs)[:2]] = True
        self.features = np.flatnonzero(kept)
        self._occurring = np.flatnonzero(occurs[self.features])
        X = X[:, self.features]
        self._rows, self._columns = Compressed.of(X), Compressed.of(X.T)
        self._n = n = X.shape[0]

        self._i, self._j, self._k = i, j, k = np.ascontiguousarray(triplets.T)
        keys, self._slots = np.unique(
            np.r_[i * n + j, j * n + i, i * n + k, k * n + i], return_inverse=True
        )
        starts = np.searchsorted(keys, n * np.arange(n + 1)).astype(np.uint64)
        self._omega = Compressed(starts, (keys % n).astype(np.uint32), np.zeros(len(keys)))
        self._diagonal = np.zeros(len(self.features))
        self._overlaps = self._find_overlaps() if COMPILED else Compressed.blank(0, 0)

    def _find_overlaps(self) -> Compressed:
        """Sparse rows share few features, and only those count. Empty if a list would not pay."""
        rows, omega = self._rows, self._omega

        def fill(size: int) -> Compressed:
            out = Compressed.blank(len(omega.values), size)
            _overlaps(rows, omega, np.full(len(self.features), -1), out)
            return out

        counted, unlisted = fill(0), np.diff(rows.starts)[omega.indices].sum() / 2
        size = int(counted.starts[-1])
        return fill(size) if size <= min(unlisted / 4, MAX_OVERLAPS) else counted

    def set_weights(self, weights: Floats) -> None:
        """Set the gradient to that with these triplet weights."""
        signed = np.concatenate([weights, weights, -weights, -weights])
        self._omega.values[:] = np.bincount(self._slots, signed) / len(weights)
        self._diagonal[:] = 0
        work = np.zeros_like(self._diagonal)
        _diagonal(self._rows, self._omega, self._overlaps, work, self._diagonal)

    def exact(self) -> Atom:
        """The best of all atoms. Promising features go first, so that more can be skipped."""
        order = np.argsort(-self._diagonal, kind="stable")
        return _atom(*_best_pair(self._rows, self._columns, self._omega, self._diagonal, order))

    def heuristic(self, rng: np.random.Generator) -> Atom:
        """A random feature's best partner, with that partner's best partner."""
        a, _ = self._partner(int(rng.choice(self._occurring)))
        return _atom(a, *self._partner(a))

    def _partner(self, a: int) -> tuple[int, float]:
        work = self._diagonal.copy()
        work[a] = -np.inf
        top_feature, work[:] = int(work.argmax()), 0
        return _best_partner(
            self._rows, self._columns, self._omega, self._diagonal, a, top_feature, work
        )

    def scores(self, atoms: Ints) -> Floats:
        """⟨atom, H⟩ for each row (a, b, sign)."""
        cross = np.zeros(len(atoms))
        _cross_terms(self._columns, self._omega, atoms, np.zeros(self._n), cross)
        return self._diagonal[atoms[:, 0]] + self._diagonal[atoms[:, 1]] + atoms[:, 2] * cross

    def margins(self, atom: Atom) -> Floats:
        """Every triplet's margin if M were this atom."""
        z = np.zeros(self._n)
        _add_row(self._columns, atom.a, 1.0, z)
        _add_row(self._columns, atom.b, float(atom.sign), z)
        return z[self._i] * (z[self._j] - z[self._k])

    def original(self, atom: Atom) -> Atom:
        """The atom in the data's own feature numbers."""
        return Atom(int(self.features[atom.a]), int(self.features[atom.b]), atom.sign)
