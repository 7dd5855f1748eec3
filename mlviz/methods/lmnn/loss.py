"""The large-margin objective as a smooth function, on a working set of impostors."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.errors import InputError
from mlviz.jit import COMPILED
from mlviz.methods.lmnn.exact import Optimum, solve_exactly
from mlviz.metrics import Mahalanobis
from mlviz.objectives.large_margin import LargeMargin
from mlviz.optim.eigen import largest_eigenvalue, positive_part
from mlviz.optim.hinge_products import UNLISTED, HingeProducts
from mlviz.optim.impostors import HingeSmoothing, HingeSums, Triplets, sum_hinges
from mlviz.optim.proximal import Smooth
from mlviz.optim.whitening import whiten

FIRST_WIDTH = 0.2  # of the hinge's smoothing, as a share of the margin
WORKING_SET_WIDENING = 1.15  # the working set takes in points this factor outside a margin
IMPOSTOR_WEIGHT = 0.003  # of impostor pairs beside target pairs, in the whitening
FEW_POINTS = 100  # up to here, keeping every triplet costs less than guessing
MANY_POINTS, MANY_FEATURES = 250, 8  # with either, dot products beat differences at summing hinges
MAX_CANDIDATES = 150_000_000  # 600 MB


class FullScan(NamedTuple):
    """What a scan of all triplets found."""

    objective: float  # exact, on all triplets
    missed: float  # the part of it that the old working set did not see
    smooth: float  # the objective with the hinge smoothed
    bound: float | None


class MarginLoss(Smooth):
    """A function of the matrix N of whitened coordinates, with the hinge smoothed.

    Only the working set of triplets is evaluated; `rescan` brings it up to date. Smoothing on
    both sides of r = 0 moves the optimum far less than smoothing on one side.
    """

    def __init__(self, problem: LargeMargin) -> None:
        self.problem, self.smoothing = problem, HingeSmoothing(FIRST_WIDTH, FIRST_WIDTH / 2)
        pairs = problem.pairs
        # Whitening by the targets alone would make the loss steep across a wide class gap.
        impostor_pairs = problem.impostor_pairs()
        weights = np.r_[np.ones(len(pairs)), np.full(len(impostor_pairs), IMPOSTOR_WEIGHT)]
        self.whitening = whiten(problem.X, np.vstack([pairs, impostor_pairs]), 1.0, weights)
        self.Z = self.whitening.Z
        self._push = problem.mu * self.Z.T  # turns the rows' gradients into that of N
        large = len(self.Z) > MANY_POINTS or self.Z.shape[1] >= MANY_FEATURES
        self._products = HingeProducts(self.Z) if COMPILED and large else None
        # The latest points, each with the squared distances that it gives the working set.
        self._measured: deque[tuple[Floats, Floats]] = deque(maxlen=4)
        V = self.Z[pairs[:, 0]] - self.Z[pairs[:, 1]]
        self.pull = (1 - problem.mu) * V.T @ V
        values, vectors = np.linalg.eigh(self.pull)
        definite = values[0] > 1e-13 * values[-1]
        self._inverse_root = vectors / np.sqrt(values) if definite else None  # of the pull's matrix
        self.working_set: list[Triplets] = []
        self.full_scan = False  # whether `value` scans all triplets, so that no step overshoots
        self.min_pull = -math.inf  # below this, space has shrunk too far for the working set
        self.latest_pull, self.latest = 0.0, HingeSums(0.0, 0.0, 0.0, 0.0)  # of the last `value`
        self._scanned: tuple[Any, ...] = None, None, None  # z, smoothing, and their gradient
        self._projected: Floats = np.empty(0)  # the latest projection,
        self._factor: Floats = np.empty(0)  # and the L of which it is LᵀL

    @property
    def smoothing_error(self) -> float:
        """How much of the latest point's error the smoothing can account for."""
        return self.problem.mu * self.latest.smoothing_error

    def variable(self, L: Floats) -> Floats:
        """The point that stands for the metric LᵀL."""
        factor = L @ self.whitening.inverse.T
        return factor.T @ factor

    def metric(self, z: Floats) -> Mahalanobis:
        return self.whitening.metric(z)

    def project(self, V: Floats) -> Floats:
        self._projected, self._factor = positive_part(V)
        return self._projected

    def value(self, z: Floats) -> float:
        if (pull := self.pull_term(z)) < self.min_pull:
            return math.inf
        L = self._map(z)
        triplets: Iterable[Triplets] = self.working_set
        if self.full_scan:
            triplets = self.problem.triplets(self.Z @ L.T, 1 + self.smoothing.shift)
        self.latest_pull = pull
        if self._products:
            self.latest = self._products.under_map(L, triplets, self.smoothing)
            if len(squared := self._products.squared) and not self.full_scan:
                self._measured.append((z, squared))
        else:
            self.latest = sum_hinges(E := self.Z @ L.T, E, triplets, self.smoothing)
        return pull + self.problem.mu * self.latest.smoothed

    def value_and_gradient(self, z: Floats) -> tuple[float, Floats]:
        at, smoothing, known = self._scanned
        pull, is_known = self.pull_term(z), z is at and smoothing is self.smoothing
        hinges, gradient = known if is_known else self._differentiate(z)
        value = pull + self.problem.mu * hinges.smoothed
        return value if pull >= self.min_pull else math.inf, gradient

    def foresee(self, y: Floats, z: Floats, previous: Floats, momentum: float) -> None:
        """Squared distances are linear in N, so those at y need no measuring."""
        if len(now := self._squared(z)) and len(before := self._squared(previous)):
            self._measured.append((y, now + momentum * (now - before)))

    def _squared(self, z: Floats) -> Floats:
        for point, squared in reversed(self._measured):
            if point is z:
                return squared
        return UNLISTED

    def _differentiate(self, z: Floats) -> tuple[HingeSums, Floats]:
        if self._products:
            known = self._squared(z)
            hinges, push = self._products.with_gradient(z, self.working_set, self.smoothing, known)
            if (squared := self._products.squared) is not known:
                self._measured.append((z, squared))
            return hinges, self.pull + self.problem.mu * push
        row_gradients = np.zeros(self.Z.shape)
        hinges = sum_hinges(self.Z, self.Z @ z, self.working_set, self.smoothing, row_gradients)
        return hinges, self.pull + self._push @ row_gradients

    def pull_term(self, z: Floats) -> float:
        return float(np.vdot(self.pull, z))

    def _map(self, z: Floats) -> Floats:
        """The L for which LᵀL is the matrix N that z stands for."""
        return self._factor if z is self._projected else positive_part(z)[1]

    def rescan(self, z: Floats) -> FullScan:
        """Scan all triplets at z, and keep those near or inside a margin as the working set."""
        E = self.Z @ self._map(z).T
        seen = sum_hinges(E, E, self.working_set) if self.full_scan else self.latest
        self.working_set, size = [], 0
        self._measured.clear()
        widening = WORKING_SET_WIDENING if len(self.Z) > FEW_POINTS else 1e30
        for group in self.problem.triplets(E, 1 + self.smoothing.shift, widening):
            self.working_set.append(group)
            size += len(group.impostors)
            if size > MAX_CANDIDATES:
                raise InputError(
                    "The classes overlap so much that their impostors do not fit in memory. "
                    "Set impostors to nearest, or use fewer rows."
                )
        self.latest, gradient = known = self._differentiate(z)
        self._scanned = z, self.smoothing, known
        self.latest_pull = pull = self.pull_term(z)
        mu = self.problem.mu
        return FullScan(
            objective=pull + mu * self.latest.exact,
            missed=mu * (self.latest.exact - seen.exact),
            smooth=pull + mu * self.latest.smoothed,
            bound=self._lower_bound(gradient),
        )

    def optimum(self, z: Floats, tol: float) -> Optimum | None:
        """The best map of the original features, if it rests on a few triplets."""
        if (root := self._inverse_root) is None:
            return None
        found = solve_exactly(self.problem, self.Z @ root, self.Z @ self._map(z).T, tol)
        return found and found._replace(L=found.L @ (self.whitening.T @ root).T)

    def _lower_bound(self, gradient: Floats) -> float | None:
        """The hinges' slopes, scaled until they are dual feasible, bound the optimum from below."""
        if (root := self._inverse_root) is None:
            return None
        rho = largest_eigenvalue(root.T @ (self.pull - gradient) @ root)
        return self.problem.mu * self.latest.slopes / max(1.0, rho)


class FactoredMarginLoss(MarginLoss):
    """The same function of a map with few rows, N = LᵀL: no projection, but not convex."""

    def variable(self, L: Floats) -> Floats:
        return L @ self.whitening.inverse.T

    def metric(self, z: Floats) -> Mahalanobis:
        return Mahalanobis.from_map(z @ self.whitening.T.T)

    def project(self, V: Floats) -> Floats:
        return V

    def foresee(self, y: Floats, z: Floats, previous: Floats, momentum: float) -> None:
        """Squared distances are not linear in L."""

    def _differentiate(self, z: Floats) -> tuple[HingeSums, Floats]:
        row_gradients = np.zeros((E := self.Z @ z.T).shape)
        hinges = sum_hinges(E, E, self.working_set, self.smoothing, row_gradients)
        return hinges, 2 * (z @ self.pull + (self._push @ row_gradients).T)

    def pull_term(self, z: Floats) -> float:
        return float(np.vdot(z @ self.pull, z))

    def _map(self, z: Floats) -> Floats:
        return z

    def _lower_bound(self, gradient: Floats) -> float | None:
        return None
