"""A 2-D picture of the learned space that does not turn or flip between frames."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Rows, column_variances, dense, top_eigen, turn_to
from mlviz.metrics import Mahalanobis, Metric

LANDMARKS = 400  # training rows that decide the picture's axes and size
ORIENTING_ROWS = 100  # those of them that tie it to an earlier picture


class Flat(NamedTuple):
    """The picture of an embedded point z is (z − centre)·axes·zoom."""

    centre: Floats
    axes: Floats  # orthonormal columns, as far as the embedding has two dimensions
    zoom: float
    kept: float  # the share of the embedding's variance that the picture shows
    orientation: Floats

    def place(self, Z: Rows) -> Floats:
        return _offsets(Z, self.centre, self.axes) * self.zoom


def _offsets(Z: Rows, centre: Floats, axes: Floats) -> Floats:
    """(Z − centre)·axes, without filling in a sparse Z."""
    return Z @ axes - centre @ axes if sparse.issparse(Z) else (Z - centre) @ axes


def flatten(metric: Metric, train: Rows, earlier_orientation: Floats | None) -> Flat:
    """The top two principal axes, turned to match `earlier_orientation` as well as possible."""
    Z = metric.embed(train[:LANDMARKS])
    centre = np.asarray(Z.mean(axis=0))
    if isinstance(metric, Mahalanobis) and train.shape[1] == 2:
        # Turned like the symmetric root of M, which needs no history
        left, _, right = np.linalg.svd(metric.embed(np.eye(2)).T, full_matrices=False)
        axes = left @ right
    else:
        axes = _top_axes(Z, centre)
        if earlier_orientation is not None:
            axes = axes @ turn_to(_offsets(Z[:ORIENTING_ROWS], centre, axes), earlier_orientation)
    points, total = _offsets(Z, centre, axes), Z.shape[0] * float(column_variances(Z).sum())
    radii = np.sort(np.hypot(*points.T))
    zoom = 1 / float(radii[int(0.99 * len(radii))] or radii[-1] or 1)
    kept = float((points * points).sum()) / total if total else 1.0
    return Flat(centre, axes, zoom, kept, (zoom * points[:ORIENTING_ROWS]).astype(np.float32))


def _top_axes(Z: Rows, centre: Floats) -> Floats:
    if sparse.issparse(Z):
        gram = dense(Z @ Z.T)
        vectors = _top_vectors(gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean())
        vectors = np.linalg.qr(Z.T @ vectors - np.outer(centre, vectors.sum(axis=0)))[0]
    elif Z.shape[1] > len(Z := Z - centre):
        vectors = np.linalg.qr(Z.T @ _top_vectors(Z @ Z.T))[0]
    else:
        vectors = _top_vectors(Z.T @ Z)
    return vectors if vectors.shape[1] == 2 else np.column_stack([vectors, 0 * vectors])


def _top_vectors(gram: Floats) -> Floats:
    return top_eigen(gram, 2)[1][:, ::-1]
