"""Learned distances between given pairs of points, in the forms that metric-learn offers."""

from typing import Any

import numpy as np

from mlviz.arrays import Floats, dense
from mlviz.errors import InputError
from mlviz.metrics import Metric, Similarity, unwarp
from mlviz.metrics.columns import in_order


def check_distance(metric: Metric, method: str) -> None:
    if isinstance(unwarp(metric), Similarity):
        raise InputError(
            f"{method} learns a similarity, not a distance. Use KNNClassifier, metric_.neighbors, "
            "or metric_.table, which holds minus the similarities."
        )


def pair_distances(metric: Metric, pairs: Any, *, squared: bool = False) -> Floats:
    problem = (
        f"pairs must hold finite numbers in the shape (pairs, 2, {metric.n_features}). "
        "For pairs of row indices, pass X[indices], with X as an array."
    )
    try:
        pairs = dense(pairs)
    except (TypeError, ValueError):
        raise InputError(problem) from None
    if pairs.shape[1:] != (2, metric.n_features) or not np.isfinite(pairs).all():
        raise InputError(problem)
    values = metric.squared_pairs(dense(pairs[:, 0]), dense(pairs[:, 1]))
    if squared:
        return values
    if (values < 0).any():
        raise InputError("M has a negative eigenvalue, and a pair's squared distance is below 0.")
    return np.sqrt(values)


def distance(metric: Metric, u: Any, v: Any, squared: bool = False) -> float:
    points = [np.ravel(dense(in_order(point, metric.columns.queries))) for point in (u, v)]
    if any(len(point) != metric.n_features for point in points):
        raise InputError(f"u and v must each be one point of {metric.n_features} features.")
    return float(pair_distances(metric, [points], squared=squared)[0])
