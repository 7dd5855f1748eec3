"""The plane that is drawn, and the curves of equal distance in it."""

from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats, Rows, column_variances, dense
from mlviz.metrics import NEGLIGIBLE
from mlviz.metrics.reduction import principal_axes

CIRCLE = np.column_stack([f(np.linspace(0, 2 * np.pi, 73)) for f in (np.cos, np.sin)])


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane through the training mean. The point at (u, v) is origin + (u, v)·basis."""

    basis: Floats  # two orthonormal rows
    origin: Floats
    kept: float  # its share of the variance

    @classmethod
    def of_features(cls, train: Rows, features: tuple[int, int]) -> "Plane":
        basis = np.zeros((2, train.shape[1]))
        basis[[0, 1], features] = 1
        origin = np.asarray(train.mean(axis=0)).ravel()
        origin[list(features)] = 0
        variances = column_variances(train)
        return cls(basis, origin, float(variances[list(features)].sum() / variances.sum()))

    @classmethod
    def of_principal_axes(cls, train: Rows) -> "Plane":
        pca = principal_axes(train, 2)
        return cls(pca.components_, pca.mean_, float(pca.explained_variance_ratio_.sum()))

    def place(self, X: Rows) -> Floats:
        return dense(X @ self.basis.T) - self.basis @ self.origin


def contour(B: Floats, level: float, reach: float) -> tuple[str, list[Floats]]:
    """The kind of curve that {v : vᵀBv = level} is, and its paths out to `reach`."""
    (low, high), axes = np.linalg.eigh(B)
    if high <= 0 or level <= 0:
        return "none", []
    if abs(low) <= NEGLIGIBLE * high:
        low = 0.0
    if low * reach**2 > level:
        return "ellipse", [CIRCLE * np.sqrt(level / np.array([low, high])) @ axes.T]
    # The curve leaves the picture. Sample it most densely near its centre.
    along = reach * np.sinh(np.linspace(-6, 6, 49 if low else 2)) / np.sinh(6)
    across = np.sqrt(np.maximum(level - low * along**2, 0) / high)
    sides = [np.column_stack([along, sign * across]) @ axes.T for sign in (1, -1)]
    if low < 0:
        return "hyperbola", sides
    return "ellipse" if low else "band", [np.vstack([sides[0], sides[1][::-1], sides[0][:1]])]


def short_ellipse(B: Floats, level: float, reach: float) -> tuple[Floats, list[Floats]]:
    """The region {v : vᵀBv ≤ level} within `reach` along its axes, and its true edges."""
    values, axes = np.linalg.eigh(B)
    radii = (
        np.sqrt(level / np.maximum(values, level / (20 * reach) ** 2)) if level > 0 else np.zeros(2)
    )
    sines = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 15)) * min(reach / (radii[0] or 1), 1)
    side = np.column_stack([sines, np.sqrt(1 - sines**2)]) * radii
    region = np.clip(np.vstack([side, -side, side[:1]]), -reach, reach) @ axes.T
    return region, [side @ axes.T, -side @ axes.T] if radii[1] <= reach else []


def square_grid(centre: Floats, half: float) -> Floats:
    """The two ends of each line of a grid, with shape (lines, 2, 2)."""
    ticks = np.linspace(-half, half, 13)
    upright = np.array([[[tick, -half], [tick, half]] for tick in ticks])
    return centre + np.vstack([upright, upright[:, :, ::-1]])


def arrow_paths(starts: Floats, ends: Floats, head: float) -> Floats:
    """One path for all the arrows, with gaps between. A short arrow gets a smaller head."""
    shafts = ends - starts
    lengths = np.hypot(*shafts.T)[:, None]
    back = shafts * np.minimum(head / np.maximum(lengths, 1e-300), 0.6)
    side, gaps = 0.5 * back[:, ::-1] * [1, -1], np.full_like(ends, np.nan)
    parts = [starts, ends, gaps, ends - back + side, ends, ends - back - side, gaps]
    return np.stack(parts, axis=1).reshape(-1, 2)
