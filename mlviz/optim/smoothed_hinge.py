"""A penalised hinge as a smooth function, in coordinates where descent is fast."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlviz.arrays import Floats
from mlviz.optim.minimise import Check, Objective
from mlviz.optim.penalties import LogDet, Penalty, RowNorms, lower_bound
from mlviz.optim.projections import project_psd
from mlviz.optim.terms import Terms


@dataclass(frozen=True, eq=False)
class Cone:
    """PSD matrices, or stacks of them, as M = WNWᵀ: M is PSD exactly if the variable N is."""

    W: Floats
    inverse: Floats

    @classmethod
    def preconditioned(cls, covariance: Floats, curvature: float | Floats = 0.0) -> "Cone":
        """Along an axis of variance v, a loss curves like v². W evens out that plus `curvature`."""
        variances, axes = np.linalg.eigh(covariance)
        # Below the floor an eigenvalue is mostly rounding error.
        floor = (1e-12 if np.any(curvature) else 1e-8) * variances.max()
        scales = (np.maximum(variances, floor)[..., None, :] ** 2 + 10 * curvature) ** 0.25
        return cls(axes / scales, (axes * scales).mT)

    def parameters(self, N: Floats) -> Floats:
        M = self.W @ N @ self.W.mT
        return (M + M.mT) / 2

    def variable(self, M: Floats) -> Floats:
        return self.inverse @ M @ self.inverse.mT

    def pull_back(self, gradient: Floats) -> Floats:
        return self.W.mT @ gradient @ self.W

    def project(self, V: Floats) -> Floats:
        return project_psd(V)


@dataclass(frozen=True, eq=False)
class Orthant:
    """Weights ≥ 0, as `units` times the variable."""

    units: float | Floats = 1.0

    def parameters(self, z: Floats) -> Floats:
        return self.units * z

    def variable(self, w: Floats) -> Floats:
        return w / self.units

    pull_back = parameters

    def project(self, V: Floats) -> Floats:
        return np.maximum(V, 0)


class SmoothedHinge(Objective):
    """weight × the mean loss of the terms + the penalties, as a function of the space's variable.

    An L2,1 penalty needs a space whose variable is its own N.
    """

    def __init__(
        self, terms: Terms, weight: float, penalties: Sequence[Penalty], space: Cone | Orthant
    ) -> None:
        self.terms, self.weight, self.penalties, self.space = terms, weight, penalties, space
        self._dual: Floats | None = None

    def value(self, z: Floats) -> float:
        M = self.space.parameters(z)
        loss = self.weight * self.terms.means(M, self.width).smooth
        return loss + sum(penalty.smooth(M)[0] for penalty in self.penalties)

    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]:
        M = self.space.parameters(z)
        means = self.terms.means(M, self.width, gradient=True)
        value, gradient = self.weight * means.smooth, self.weight * means.gradient
        for more, slope in (penalty.smooth(M) for penalty in self.penalties):
            value, gradient = value + more, gradient + slope
        return value, self.space.pull_back(gradient)

    def prox(self, V: Floats, eta: float) -> Floats:
        for penalty in self.penalties:
            if isinstance(penalty, LogDet):
                return penalty.prox(V, eta)
            if isinstance(penalty, RowNorms):
                self._dual = np.zeros_like(V) if self._dual is None else self._dual
                return penalty.prox(V, eta, self._dual)
        return self.space.project(V)

    def check(self, z: Floats) -> Check:
        M = self.space.parameters(z)
        means = self.terms.means(M, self.width, gradient=True)
        loss, smooth, offset = (self.weight * mean for mean in means[:3])
        rest = sum(penalty.value(M) for penalty in self.penalties)
        if not self.terms.needs_smoothing:
            return Check(loss + rest, loss + rest)
        G = self.weight * means.gradient
        dual = lower_bound(offset, G, self.penalties)
        smoothing_error = loss - offset - float(np.vdot(G, M))
        return Check(
            loss + rest, smooth + rest, dual if math.isfinite(dual) else -math.inf, smoothing_error
        )
