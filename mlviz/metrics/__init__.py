"""What is learned. Each kind of metric is a type of its own, so that each gets a true picture."""
# ruff: noqa: F401

from mlviz.metrics.base import Metric, Separator
from mlviz.metrics.distances import (
    NEGLIGIBLE,
    Composed,
    Deferred,
    Euclidean,
    Identity,
    Mahalanobis,
    MultiTask,
    Separating,
)
from mlviz.metrics.local import Local, LocalMatrices, LocalWeights
from mlviz.metrics.nonlinear import Warp, Warped, classify, unwarp
from mlviz.metrics.similarities import (
    Bilinear,
    Cosine,
    CrossDomain,
    Diagonal,
    DotProduct,
    Similarity,
    SparseBilinear,
)
from mlviz.metrics.spherical import QueryMap, Spherical, sphere_map_of
