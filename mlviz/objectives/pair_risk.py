"""The mean pair hinge [1 + y(d² − 2)]+ and the mean triplet hinge, from labels or as given."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from mlviz.arrays import Floats, Ints, covariance, stack
from mlviz.constraints import random_triplets
from mlviz.constraints.sampling import random_tuples
from mlviz.objectives.penalised import Penalised, scaled_identity
from mlviz.optim.pair_distances import MatrixDistances
from mlviz.optim.pair_terms import THRESHOLD, AllPairs, ListedPairs, signs_of
from mlviz.optim.penalties import Penalty
from mlviz.optim.smoothed_hinge import Cone
from mlviz.optim.terms import Hinges, ListedHinges, Terms
from mlviz.training import Training

MAX_PAIRS = 20_000_000  # a risk on more pairs than this is estimated instead
ESTIMATING_PAIRS = 200_000


def pair_risk(
    training: Training, terms: Terms, *penalties: Penalty, curvature: float = 0.0
) -> Penalised:
    """`curvature` is that of the penalties, for the solver's coordinates."""
    X, known = training.X, training.only(training.labeled)
    return Penalised(
        X=X, y=training.y, terms=terms, penalties=penalties, start=scaled_identity(X, THRESHOLD),
        space=Cone.preconditioned(covariance(X), curvature),
        terms_for=None if known.y is None else partial(_pairs_to, known.X, known.y),
    )  # fmt: skip


def _pairs_to(train: Floats, labels: Ints, X: Floats, y: Ints) -> Terms:
    n = len(labels)
    if n * len(y) <= MAX_PAIRS:
        return AllPairs(X, y, (train, labels))
    pairs = np.random.default_rng(0).integers([n, 0], [n + len(y), n], (ESTIMATING_PAIRS, 2))
    return ListedPairs(stack(train, X), pairs, signs_of(np.r_[labels, y], pairs))


def signed_pairs(training: Training, count: int | None = None) -> ListedPairs:
    """The explicit pairs as terms; or from labels, `count` of each kind."""
    S, D = training.both_pairs(count, "The pair hinge")
    signs = np.repeat([1, -1], [len(S), len(D)]).astype(np.int8)
    return ListedPairs(training.X, np.vstack([S, D]), signs)


def every_pair(training: Training) -> Terms:
    """All pairs of labelled rows; if those are too many to score, a fixed sample, with a note."""
    X, y = training.X, training.y
    assert y is not None
    if (count := math.comb(len(y), 2)) <= MAX_PAIRS:
        return AllPairs(X, y)
    training.notes.append(
        f"The solver draws from all {count:,} pairs. The objective is estimated from "
        f"{ESTIMATING_PAIRS:,} of them."
    )
    pairs = random_tuples(len(y), ESTIMATING_PAIRS, np.random.default_rng(0))
    return ListedPairs(X, pairs, signs_of(y, pairs))


def triplet_terms(X: Floats, triplets: Ints, weights: Floats | None = None) -> ListedHinges:
    hinges = Hinges.on_triplets(triplets, weights)
    return ListedHinges(hinges, MatrixDistances(X, hinges.pairs))


def triplet_risk(training: Training, per_point: int) -> Penalised:
    """The mean hinge of the given triplets, or of random ones."""
    X, y = training.X, training.y
    if y is None:
        return pair_risk(training, triplet_terms(X, training.given_triplets()))

    def terms_for(rows: Floats, labels: Ints) -> Terms:
        triplets = random_triplets(y, per_point, np.random.default_rng(0), labels)
        return triplet_terms(stack(X, rows), triplets)

    terms = triplet_terms(X, random_triplets(y, per_point, training.rng))
    return replace(pair_risk(training, terms), terms_for=terms_for)
