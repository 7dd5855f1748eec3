"""Linear maps after which only a point's direction counts, as with a model's embeddings."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Rows, dense
from mlviz.metrics.base import Metric
from mlviz.metrics.columns import in_order
from mlviz.metrics.nonlinear import Warped
from mlviz.metrics.reduction import unit_rows
from mlviz.metrics.similarities import Similarity


@dataclass(frozen=True, eq=False)
class Spherical:
    """The warp from x to Lx / ‖Lx‖. There d² = 2 − 2·cosine."""

    L: Floats

    @property
    def n_features(self) -> int:
        return int(self.L.shape[1])

    @property
    def nbytes(self) -> int:
        return self.L.nbytes

    def __call__(self, X: Rows) -> Floats:
        X = X if sparse.issparse(X) else np.asarray(X, self.L.dtype)
        return unit_rows(dense(X @ self.L.T))


@dataclass(frozen=True, eq=False)
class QueryMap(Similarity):
    """The cosine of Lq and a document x. Documents stay as they are, and so does their index."""

    L: Floats

    @property
    def n_features(self) -> int:  # type: ignore[override]
        return len(self.L)

    @property
    def nbytes(self) -> int:
        return self.L.nbytes

    def embed(self, X: Rows) -> Floats:
        return Spherical(self.L)(self._rows(X))

    def embed_references(self, X: Rows) -> Floats:
        return unit_rows(dense(in_order(X, self.columns.references)))

    def dot_factors(self, queries: Rows, references: Rows) -> tuple[Floats, Floats]:
        return self.embed(queries), self.embed_references(references)


def sphere_map_of(metric: Metric) -> Floats | None:
    """L, if the metric compares the directions of Lx."""
    if isinstance(metric, Warped) and isinstance(metric.warp, Spherical):
        return metric.warp.L
    return metric.L if isinstance(metric, QueryMap) else None
