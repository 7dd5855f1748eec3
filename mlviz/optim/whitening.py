"""A change of coordinates in which gradient steps work equally well in every direction."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.metrics import Deferred, Mahalanobis

FLAT = 1e-11  # a direction with this share of the largest scatter has none


class Whitening(NamedTuple):
    """Coordinates Z = (X − mean)·T in which the scatter Σ vvᵀ of some pairs is the identity.

    A matrix N for Z is the metric M = T N Tᵀ for X. Directions in which no row differs from
    another are left out. The last `n_free` coordinates vary between rows but not within any pair.
    """

    Z: Floats
    T: Floats
    inverse: Floats  # X − mean = Z·inverse
    n_free: int

    def metric(self, N: Floats) -> Mahalanobis:
        return Deferred(len(self.T), lambda: self.T @ N @ self.T.T)

    def identity(self) -> Floats:
        """The N of the Euclidean distance."""
        return self.inverse @ self.inverse.T


def _has_extent(V: Floats, directions: Floats) -> bool:
    """Whether a typical row of V has more than rounding errors along them."""
    return bool(np.mean(((V @ directions) ** 2).sum(axis=1) > 1e-6 * (V * V).sum(axis=1)) > 0.5)


def whiten(X: Floats, pairs: Ints, ridge: float, weights: Floats | None = None) -> Whitening:
    """Whiten by the pairs. A free direction counts as having `ridge` times its variance a pair."""
    varies = np.ptp(X, axis=0) > 0
    centred = (X - X.mean(axis=0))[:, varies]
    V = (X[pairs[:, 0]] - X[pairs[:, 1]])[:, varies]
    if weights is not None:
        V *= np.sqrt(weights)[:, None]
    units = np.sqrt((V * V).mean(axis=0))
    units = np.where(units > 0, units, centred.std(axis=0))
    V, centred = V / units, centred / units

    scatter, axes = np.linalg.eigh(V.T @ V)
    spanned = scatter > FLAT * scatter.max()
    if not spanned.all() and _has_extent(V, axes[:, ~spanned]):
        # A few huge pairs only make the rest look flat. An SVD resolves twice as many digits.
        _, roots, rows = np.linalg.svd(np.vstack([V, 0 * axes]), full_matrices=False)
        scatter, axes, spanned = roots**2, rows.T, roots > 1e-13 * roots[0]
    rest = centred @ axes[:, ~spanned]
    spread, rotation = np.linalg.eigh(rest.T @ rest / len(X))
    free = spread > FLAT * max(spread.max(initial=0), 100)
    axes = np.hstack([axes[:, spanned], axes[:, ~spanned] @ rotation[:, free]])
    lengths = np.sqrt(np.concatenate([scatter[spanned], ridge * len(pairs) * spread[free]]))

    T, inverse = np.zeros((2, X.shape[1], len(lengths)))
    T[varies] = axes / lengths / units[:, None]
    inverse[varies] = axes * lengths * units[:, None]
    return Whitening(centred @ (axes / lengths), T, inverse.T, int(free.sum()))
