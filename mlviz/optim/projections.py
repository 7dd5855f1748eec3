"""Nearest points of the feasible sets, in the Frobenius norm."""

import numpy as np

from mlviz.arrays import Floats


def psd_factor(V: Floats) -> Floats:
    """L such that LᵀL is the symmetric V with its negative eigenvalues set to zero."""
    values, vectors = np.linalg.eigh(V)
    first = values.searchsorted(0.0, "right")
    return (vectors[:, first:] * np.sqrt(values[first:])).T


def project_psd(V: Floats) -> Floats:
    """The symmetric V with its negative eigenvalues set to zero; or each of a stack."""
    if V.ndim > 2:
        values, vectors = np.linalg.eigh(V)
        return (vectors * np.maximum(values, 0)[..., None, :]) @ vectors.mT
    L = psd_factor(V)
    return L.T @ L


def project_simplex(v: Floats) -> Floats:
    """[v − ν]+, with the ν that makes the entries sum to 1; or each row of a table."""
    v = v - v.max(axis=-1, keepdims=True)  # so that the 1 is not lost beside huge entries
    ordered = -np.sort(-v)
    shifts = (np.cumsum(ordered, axis=-1) - 1) / np.arange(1, v.shape[-1] + 1)
    return np.maximum(v - shifts.max(axis=-1, keepdims=True), 0)


def project_unit_trace(V: Floats) -> tuple[Floats, int]:
    """The nearest PSD matrix of trace 1, and its rank."""
    values, vectors = np.linalg.eigh(V)
    values = project_simplex(values)
    return (vectors * values) @ vectors.T, int((values > 0).sum())
