"""Which direction a step stretches or squeezes most, and which pairs ask for that."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats


class Cause(NamedTuple):
    direction: Floats  # a unit vector
    stretches: bool
    by_pairs: bool  # whether their pull and push along it, taken together, ask for that
    angle: float  # in degrees, between the move and the pairs' −∇F


def gradient(X: Floats, W: Floats) -> Floats:
    """Σ W[i, j] (x_i − x_j)(x_i − x_j)ᵀ."""
    centred = X - X.mean(axis=0)
    return centred.T @ forces(centred, W) / -2


def forces(Z: Floats, W: Floats) -> Floats:
    """−∂F/∂z_i for each point, if it could move by itself: −2 Σ_j (w_ij + w_ji)(z_i − z_j)."""
    both = W + W.T
    return -2 * (both.sum(axis=1)[:, None] * Z - both @ Z)


def cause_of(X: Floats, W: Floats, before: Floats, after: Floats) -> Cause | None:
    """W holds the pairs' weights under the matrix `before`. None if nothing moved."""
    G, move = gradient(X, W), after - before
    if not np.linalg.norm(move) > 1e-12 * np.linalg.norm(before):
        return None
    values, vectors = np.linalg.eigh(move)
    most = int(np.abs(values).argmax())
    direction = vectors[:, most]
    cosine = np.vdot(-G, move) / (np.linalg.norm(G) * np.linalg.norm(move) or 1)
    asked = bool(values[most] * (direction @ G @ direction) < 0)
    angle = float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
    return Cause(direction, bool(values[most] > 0), asked, angle)
