"""A scaling and a metric as one map z = Wx + b of raw vectors, where that is possible."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Rows, dense
from mlviz.datasets.scaling import CENTRING
from mlviz.datasets.split import Split
from mlviz.export.matrices import map_of, why_no_space
from mlviz.metrics import (
    Bilinear,
    CrossDomain,
    Diagonal,
    Identity,
    Metric,
    MultiTask,
    QueryMap,
    Similarity,
    Warped,
    sphere_map_of,
)
from mlviz.metrics.reduction import unit_rows

MIXING = ("whiten", "pca")  # the scalings that are a matrix, and not a factor for each feature
MAX_ENTRIES = 20_000_000  # of W, or of a scaling's matrix
ONE_SIDED = (QueryMap, Bilinear, Diagonal)


class VectorMap(NamedTuple):
    W: Floats  # outputs × features, as float32
    b: Floats
    normalise_input: bool  # whether x is scaled to length 1 first
    normalise_output: bool  # whether z is afterwards
    queries_only: bool  # if so, documents skip W and b, but are normalised like the queries
    inner_product: bool  # whether the best match has the largest one, or else the least distance

    def __call__(self, X: Rows) -> Floats:
        """In float32, as an index would."""
        X = (unit_rows(dense(X)) if self.normalise_input else dense(X)).astype(np.float32)
        Z = X @ self.W.T + self.b
        return unit_rows(Z) if self.normalise_output else Z

    def rule(self) -> str:
        """In words, with each normalisation in its place."""
        steps = ["divide x by its length"] * self.normalise_input + ["compute z = Wx + b"]
        steps += ["divide z by its length"] * self.normalise_output
        who = "each query" if self.queries_only else "each query and each document"
        words = f"For {who} x, {', then '.join(steps)}. "
        normalised = self.normalise_input or self.normalise_output
        if self.queries_only:
            words += "Documents are not mapped" + ", only divided by their length" * normalised
            words += ". "
        if not self.normalise_output:
            words += "Do not normalise z. " if normalised else "Normalise nothing. "
        best = "largest inner product" if self.inner_product else "least Euclidean distance"
        return f"{words}The best match has the {best}."


def _linear_part(metric: Metric) -> Rows | None:
    if isinstance(metric, Identity):
        return metric.L
    return map_of(metric) if (L := sphere_map_of(metric)) is None else L


def why_not_affine(metric: Metric, scaling: str, n_features: int) -> str:
    """Empty if one W and b will do. `n_features` counts the raw ones."""
    if scaling in ("binary", "sqrt"):
        what = "turns counts into 0 and 1" if scaling == "binary" else "takes square roots"
        return f"This scaling {what}, which no W and b can do. Choose another scaling."
    if isinstance(metric, MultiTask | CrossDomain):
        return "Each task or domain has a map of its own here, so no single W and b will do."
    if getattr(metric, "reduction", None):
        return "This metric reduces and normalises rows before its matrix, so it takes two maps."
    if isinstance(metric, ONE_SIDED):
        if scaling not in ("none", "unit"):
            return (
                "This metric maps only the queries, but its scaling would change the documents "
                "too. Choose the scaling None or Unit length."
            )
        outputs = n_features
    elif (L := _linear_part(metric)) is not None:
        outputs = n_features if scaling in MIXING else L.shape[0]
    elif isinstance(metric, Warped):
        return "This map is nonlinear, so no W and b describe it. Choose a linear method."
    else:
        return why_no_space(metric)
    if outputs * n_features > MAX_ENTRIES:
        return f"With {n_features:,} features, a dense W is too large. Use the Python script."
    return ""


def affine_scaling(split: Split, scaling: str) -> tuple[Floats, Floats]:
    """What to subtract, and then to multiply by: a matrix, or a column with each feature's factor.

    They are found by watching where the scaling sends a step along each feature.
    """
    X, p = split.dataset.X, split.dataset.X.shape[1]
    centre: Floats = np.zeros(p)
    steps: Floats = np.ones(p)
    if scaling in CENTRING:
        train = X[np.r_[split.train.rows, split.unlabeled.rows]]
        centre = dense(train.astype(np.float64).mean(axis=0))
        steps = np.maximum(dense(abs(train).max(axis=0)).ravel(), 1)  # too long to be rounded away

    def moved(rows: Floats) -> Floats:
        return dense(split.scale(centre + rows)) - dense(split.scale(centre[None]))

    weights = moved(np.diag(steps)) if scaling in MIXING else moved(steps[None]).T
    return centre, weights / steps[:, None]


def vector_map(split: Split, metric: Metric, scaling: str) -> VectorMap:
    """Ask `why_not_affine` first."""
    W = dense(metric.M.T if isinstance(metric, Bilinear | Diagonal) else _linear_part(metric))
    b = np.zeros(len(W))
    if scaling not in ("none", "unit"):
        centre, weights = affine_scaling(split, scaling)
        W = W @ weights.T if scaling in MIXING else W * weights.T
        b = -W @ centre
    to_sphere = sphere_map_of(metric) is not None
    return VectorMap(
        np.ascontiguousarray(W, dtype=np.float32),
        b.astype(np.float32),
        normalise_input=scaling == "unit" and not to_sphere,  # there x's length cancels
        normalise_output=to_sphere,
        queries_only=isinstance(metric, ONE_SIDED),
        inner_product=to_sphere or isinstance(metric, Similarity),
    )
