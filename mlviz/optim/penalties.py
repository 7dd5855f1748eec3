"""What is added to a loss, and the lower bounds on the optimum that follow."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats, Ints, Rows
from mlviz.optim.projections import project_psd

MAX_ROUNDS = 20  # of the L2,1 prox in one call; the next call goes on from there


@dataclass(frozen=True, eq=False)
class Penalty(ABC):
    """A smooth part, which descent follows, and perhaps a nonsmooth one, left to a prox."""

    name: str

    @abstractmethod
    def smooth(self, M: Floats) -> tuple[float, Floats]:
        """Its value and gradient."""

    def nonsmooth(self, M: Floats) -> float:
        return 0.0

    def value(self, M: Floats) -> float:
        return self.smooth(M)[0] + self.nonsmooth(M)


@dataclass(frozen=True, eq=False)
class Linear(Penalty):
    """⟨K, M⟩: the trace, a sum of squared distances, or the L1 norm of weights ≥ 0."""

    K: Floats

    def smooth(self, M: Floats) -> tuple[float, Floats]:
        return float(np.vdot(self.K, M)), self.K


@dataclass(frozen=True, eq=False)
class PairSum(Linear):
    """weight × Σ d² over these pairs."""

    pairs: Ints
    weight: float


@dataclass(frozen=True, eq=False)
class Frobenius(Penalty):
    """λ‖M − centre‖². For a stack, λ may differ from matrix to matrix."""

    strength: float | Floats
    centre: float | Floats = 0.0

    def smooth(self, M: Floats) -> tuple[float, Floats]:
        half = self.strength * (M - self.centre)
        return float(np.vdot(half, M - self.centre)), 2 * half


@dataclass(frozen=True, eq=False)
class Roughness(Penalty):
    """tr(WᵀΛW) for a graph's Laplacian Λ: how much the rows of W differ along its edges."""

    laplacian: Rows

    def smooth(self, M: Floats) -> tuple[float, Floats]:
        half = self.laplacian @ M
        return max(float(np.vdot(M, half)), 0.0), 2 * half


@dataclass(frozen=True, eq=False)
class LogDet(Penalty):
    """λ(tr N − log det N − p) with N = unit·M: the divergence from the Euclidean distance."""

    strength: float
    unit: float = 1.0

    def smooth(self, M: Floats) -> tuple[float, Floats]:
        slope = self.strength * self.unit
        return slope * float(np.trace(M)) - self.strength * len(M), slope * np.eye(len(M))

    def nonsmooth(self, M: Floats) -> float:
        return -self.strength * float(np.linalg.slogdet(self.unit * M)[1])

    def prox(self, V: Floats, eta: float) -> Floats:
        """Each eigenvalue e becomes (e + √(e² + 4ηλ))/2, in a form that does not cancel."""
        values, vectors = np.linalg.eigh(V)
        kappa = eta * self.strength
        larger = (np.abs(values) + np.sqrt(values**2 + 4 * kappa)) / 2
        return (vectors * np.where(values > 0, larger, kappa / larger)) @ vectors.T


@dataclass(frozen=True, eq=False)
class RowNorms(Penalty):
    """The L2,1 norm λ Σ ‖row of N‖ with N = unit·M. It sets whole rows, and so features, to 0."""

    strength: float
    unit: float = 1.0

    def smooth(self, M: Floats) -> tuple[float, Floats]:
        return 0.0, np.zeros_like(M)

    def nonsmooth(self, M: Floats) -> float:
        return self.strength * self.unit * float(np.linalg.norm(M, axis=1).sum())

    def prox(self, V: Floats, eta: float, dual: Floats) -> Floats:
        """For N: shrink rows and project by turns, until they agree. One of each is not the prox.

        `dual` is their disagreement so far, per unit of step size. The next call starts from it.
        """
        U = eta * dual
        for _ in range(MAX_ROUNDS):
            norms = np.linalg.norm(V - U, axis=1, keepdims=True)
            kept = norms > eta * self.strength
            Y = (V - U) * kept * (1 - eta * self.strength / np.where(kept, norms, 1))
            M = project_psd((Y + U + (Y + U).T) / 2)
            U += Y - M
            if np.linalg.norm(M - Y) <= 1e-3 * eta * self.strength:
                break
        dual[:] = U / eta
        return M * kept * kept.T


def lower_bound(offset: float, G: Floats, penalties: Sequence[Penalty]) -> float:
    """The least of offset + ⟨G, M⟩ + penalties over PSD M, or over weights ≥ 0 if G is a vector.

    A hinge lies above each of its tangents and any share of one, so this is below the optimum.
    """
    K = sum((p.K for p in penalties if isinstance(p, Linear)), np.zeros_like(G))
    match [p for p in penalties if not isinstance(p, Linear)]:
        case []:
            return offset / max(1.0, _largest_ratio(-G, K))
        case [LogDet(strength=strength, unit=unit)]:
            values = 1 + np.linalg.eigvalsh(G + K) / (strength * unit)
            return offset + strength * float(np.log(values).sum()) if values[0] > 0 else -math.inf
        case [*rest] if all(isinstance(p, Frobenius) for p in rest):
            return _quadratic_bound(offset, G, K, [p for p in rest if isinstance(p, Frobenius)])
    return -math.inf


def _largest_ratio(B: Floats, K: Floats) -> float:
    """The least ρ with B ≤ ρK."""
    if B.ndim == 1:
        return float((B / K).max())
    values, vectors = np.linalg.eigh(K)
    if (values[..., 0] <= 1e-13 * values[..., -1]).any():
        return math.inf
    root = vectors / np.sqrt(values)[..., None, :]
    return float(np.linalg.eigvalsh(root.mT @ B @ root).max())


def _quadratic_bound(offset: float, G: Floats, K: Floats, squares: list[Frobenius]) -> float:
    at_zero = [p.smooth(np.zeros_like(G)) for p in squares]
    constant, slope = sum(v for v, _ in at_zero), K + sum(g for _, g in at_zero)
    curvature = np.broadcast_to(sum(p.strength for p in squares), G.shape)[..., 0]
    negative = np.minimum(np.linalg.eigvalsh(G + slope), 0)
    cost = float((negative**2 / (4 * curvature)).sum())
    if slope.any() or not cost:
        return offset + constant - cost
    share = min(max(offset / (2 * cost), 0), 1)
    return share * offset - share**2 * cost
