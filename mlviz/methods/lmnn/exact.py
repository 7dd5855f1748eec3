"""LMNN's optimum by Newton's method, for classes that lie so far apart that gradient steps crawl.

The optimum then rests on a few triplets. Solve the problem on some triplets, add those that the
result violates, and repeat. Write A = bbᵀ − aaᵀ for a triplet whose anchor differs by a from its
target and by b from its impostor. In coordinates where the pull term is the trace of M, the dual is

    maximise Σ u   over 0 ≤ u ≤ μ, one for each triplet, such that S = I − Σ u·A is PSD.

Any such Σ u is a lower bound on the objective, so the result comes with a proof.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, evenly
from mlviz.constraints import class_neighbors
from mlviz.metrics import Euclidean
from mlviz.objectives.large_margin import LargeMargin
from mlviz.optim.impostors import Triplets, sum_hinges

NEW_TRIPLETS, MAX_TRIPLETS = 40, 400  # added in a round; and in all, as a step costs their cube
WATCHED = 10  # nearest impostors of each anchor, among which new triplets are sought
MAX_ROUNDS, MAX_NEWTON_STEPS = 60, 400
FINEST_TOL = 1e-6  # below this, S is too near to singular for double precision
BARRIER_FACTOR = 20  # by which the barrier is lowered, once Newton's method has caught up


class Optimum(NamedTuple):
    L: Floats  # the map for the given rows
    objective: float
    bound: float


def solve_exactly(problem: LargeMargin, rows: Floats, E: Floats, tol: float) -> Optimum | None:
    """For `rows` whose pull term is tr M, embedded as E so far. None if too many triplets count."""
    tol, triplets = max(tol, FINEST_TOL), _violated(problem, E / 2, np.empty((0, 3), np.int64))
    for _ in range(MAX_ROUNDS):
        if not 0 < len(triplets) <= MAX_TRIPLETS:
            break
        a, b = (rows[triplets[:, 0]] - rows[triplets[:, column]] for column in (1, 2))
        try:
            L, u = _maximise_dual(a, b, problem.mu, tol / 4)
        except np.linalg.LinAlgError:
            break
        E = rows @ L.T
        hinges = sum_hinges(E, E, problem.triplets(E)).exact
        found = Optimum(L, float(np.vdot(L, L)) + problem.mu * hinges, float(u.sum()))
        if found.objective - found.bound <= tol * found.objective:
            return found
        if not len(worst := _violated(problem, E, triplets)):
            break
        if len(triplets) > MAX_TRIPLETS / 2:  # make room: these hardly count
            triplets = triplets[u > tol * u.max()]
        triplets = np.vstack([triplets, worst])
    return None


def _violated(problem: LargeMargin, E: Floats, known: Ints) -> Ints:
    """For some anchors, the most violated triplet that is not yet known."""
    if problem.listed is None:
        assert problem.labels is not None
        near = class_neighbors(E, problem.labels, WATCHED, Euclidean(), similar=False)
        problem = replace(
            problem, listed=Triplets.from_tables(problem.anchors, problem.targets, near)
        )
    worst, shortfalls = np.full((len(E), 3), -1), np.zeros(len(E))
    digits = len(E) ** np.arange(3, dtype=np.int64)  # they make one number of each triplet
    for i, j, other in problem.triplet_columns(E):
        r = 1 + ((E[i] - E[j]) ** 2).sum(axis=1) - ((E[i] - E[other]) ** 2).sum(axis=1)
        triplets = np.column_stack([i, j, other])
        r[np.isin(triplets @ digits, known @ digits)] = 0
        np.maximum.at(shortfalls, i, r)
        record = (r > 0) & (r == shortfalls[i])
        worst[i[record]] = triplets[record]
    anchors = np.argsort(-shortfalls, kind="stable")[: np.count_nonzero(shortfalls)]
    return worst[anchors[evenly(len(anchors), NEW_TRIPLETS)]]  # the very worst are much alike


def _maximise_dual(a: Floats, b: Floats, mu: float, tol: float) -> tuple[Floats, Floats]:
    """L and u, by maximising t·Σ u + log det S + Σ log u + Σ log(μ − u) for a growing t.

    At that maximum M = S⁻¹/t is within (p + 2m)/t of the optimum, for m triplets.
    """
    m, p = a.shape

    def slack(u: Floats) -> Floats:
        return np.eye(p) - (b.T * u) @ b + (a.T * u) @ a

    def barrier(u: Floats) -> float:
        values = np.r_[np.linalg.eigvalsh(slack(u)), u, mu - u]
        return float(np.log(values).sum()) if values.min() > 0 else -math.inf

    u = 0.5 / np.maximum(m * (b * b).sum(axis=1), 1 / mu)  # so small that S is PSD
    t = m / u.sum()
    for _ in range(MAX_NEWTON_STEPS):
        root = np.linalg.inv(np.linalg.cholesky(slack(u)))  # rootᵀ·root = S⁻¹
        near, far = a @ root.T, b @ root.T
        gradient = t - (far * far).sum(axis=1) + (near * near).sum(axis=1) + 1 / u - 1 / (mu - u)
        mixed = (near @ far.T) ** 2
        hessian = (far @ far.T) ** 2 + (near @ near.T) ** 2 - mixed - mixed.T
        move = np.linalg.solve(hessian + np.diag(u**-2 + (mu - u) ** -2), gradient)
        gain, size = float(gradient @ move), 1.0  # twice what the quadratic model promises
        if gain < 0.1:
            if (p + 2 * m) / t <= tol * u.sum():
                # S⁻¹ after the move, to first order, which keeps the margins without a further one.
                change = (far.T * move) @ far - (near.T * move) @ near
                return np.linalg.cholesky(np.eye(p) + change).T @ root / math.sqrt(t), u
            t *= BARRIER_FACTOR
            continue
        before, safe = barrier(u), 1 / (1 + math.sqrt(gain))  # theory vouches for the safe size
        while size > safe and (
            barrier(u + size * move) - before + size * t * move.sum() < size * gain / 10
        ):
            size /= 2
        u = u + max(size, safe) * move
    raise np.linalg.LinAlgError("Newton's method did not converge.")
