"""Why a solver moves: the weight of each pair, the formula in words, and worked examples."""

from typing import Any

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.methods import siamese
from mlviz.methods.base import Learner
from mlviz.methods.kernel import InKernelSpace, Kernelized
from mlviz.methods.laplacian import LinearLogDet, SmoothPairs
from mlviz.methods.mt_lmnn import ManyTasks
from mlviz.metrics.neighbors import nearest
from mlviz.objectives.contrastive import Contrast
from mlviz.objectives.large_margin import LargeMargin
from mlviz.objectives.pairwise import BoundedPairs, DiagonalSpread, Spread
from mlviz.objectives.penalised import Penalised
from mlviz.objectives.ranking import HingeRanking, Ranking
from mlviz.objectives.soft_neighbors import Collapse, SoftAccuracy
from mlviz.optim.penalties import PairSum
from mlviz.step import Problem
from mlviz.why import pairs
from mlviz.why.base import Explanation
from mlviz.why.contrast import ContrastLoss
from mlviz.why.hinges import WithPull, explain_hinges
from mlviz.why.picks import EvenPicks, SoftPicks
from mlviz.why.triplets import LargeMarginLoss, TripletLoss


def explain(learner: Learner, problem: Problem, X: Rows) -> Explanation | None:
    """None if the objective is no function of pairs. X holds the rows that the solver was given."""
    own: Any = learner.estimator if isinstance(learner, Kernelized) else learner
    match problem:
        case InKernelSpace():
            return explain(own, problem.inner, problem.warp(X))
        case LargeMargin():
            return LargeMarginLoss(problem)
        case SoftAccuracy():
            return SoftPicks(problem.y)
        case Collapse():
            return EvenPicks(problem.y)
        case Spread() | DiagonalSpread():
            return pairs.SpreadOnBudget(problem.S, problem.D, diagonal=not problem.maximise)
        case BoundedPairs():
            return pairs.missed_bounds(problem)
        case siamese.Contrastive():
            return pairs.contrastive(problem.S, problem.D, siamese.MARGIN)
        case Contrast():
            return ContrastLoss(problem, own.queries_only)
        case LinearLogDet():
            loss = pairs.difference(problem.pairs.S, problem.pairs.D, problem.push)
            return WithPull(loss, "graph", problem.edges, own.smoothing)
        case Ranking():
            shares = np.full(len(problem.triplets), 1 / len(problem.triplets))
            smoothed = not isinstance(problem, HingeRanking)
            return TripletLoss(problem.triplets, shares, smoothed=smoothed, measure="s")
        case Penalised():
            return _explain_penalised(own, problem, X)
    return None


def _explain_penalised(learner: Any, problem: Penalised, X: Rows) -> Explanation | None:
    def numbers_of(rows: Floats) -> Ints:
        return nearest(rows, dense(X), 1)[:, 0]

    if (loss := explain_hinges(learner, problem, numbers_of)) is None:
        return None
    if isinstance(problem, ManyTasks):
        return WithPull(loss, "pull", problem.margins.pairs, 1.0)
    if isinstance(problem, SmoothPairs):
        return WithPull(loss, "graph", problem.edges, learner.smoothing / len(problem.edges))
    for penalty in problem.penalties:
        if isinstance(penalty, PairSum):
            return WithPull(loss, penalty.name, penalty.pairs, penalty.weight)
    return loss
