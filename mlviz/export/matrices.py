"""The matrices that each kind of metric has, and why it lacks the others."""

import numpy as np

from mlviz.arrays import Rows
from mlviz.metrics import (
    Euclidean,
    Local,
    LocalWeights,
    Mahalanobis,
    Metric,
    MultiTask,
    QueryMap,
    SparseBilinear,
    Warped,
    unwarp,
)


def matrix_of(metric: Metric) -> Rows | None:
    """M, a stack of them, or ISD's diagonals. After a kernel, it acts on the kernel coordinates."""
    inner = unwarp(metric)
    if isinstance(inner, MultiTask):
        return np.array([inner.M, *(inner.within(t).M for t in range(len(inner.matrices) - 1))])
    return inner.weights if isinstance(inner, LocalWeights) else getattr(inner, "M", None)


def map_of(metric: Metric) -> Rows | None:
    """L, if it acts on the scaled features and gives M exactly."""
    linear = isinstance(metric, Mahalanobis | SparseBilinear) and not why_no_space(metric)
    return metric.L if linear else None  # type: ignore[attr-defined]


def why_no_space(metric: Metric) -> str:
    """Why no coordinates make this metric the plain one; empty if some do."""
    inner = unwarp(metric)
    if isinstance(inner, Local):
        return "This metric differs from place to place, so no single map gives its distances."
    if isinstance(inner, Mahalanobis) and inner.spectrum[-1] < 0:
        return "At this step M has a negative eigenvalue, so no map gives its distances."
    if isinstance(inner, QueryMap):
        return "Only the queries are mapped, so a row has no single place in the learned space."
    if not isinstance(inner, Mahalanobis | SparseBilinear | Euclidean):
        return "This similarity's M need not be symmetric or PSD, so no map makes it a dot product."
    return ""


def why_no_map(metric: Metric) -> str:
    curved = "This map is nonlinear, so no matrix L describes it. Take the transformed data."
    return why_no_space(metric) or (curved if isinstance(metric, Warped) else "")
