"""LMNN's pull and push when each pair of points has its own mixture of a few matrices."""

from functools import partial

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.metrics import LocalMatrices
from mlviz.objectives.margins import MarginConstraints
from mlviz.objectives.penalised import Penalised
from mlviz.optim.pair_distances import MixtureDistances
from mlviz.optim.penalties import Frobenius, PairSum
from mlviz.optim.smoothed_hinge import Cone
from mlviz.optim.terms import ListedHinges

FIRST, SECOND = 0, 1  # which row of a pair decides its mixture


def push_terms(margins: MarginConstraints, shares: Floats, owner: int) -> ListedHinges:
    hinges = margins.hinges()
    distances = MixtureDistances(margins.X, hinges.pairs, shares, hinges.pairs[:, owner])
    return ListedHinges(hinges, distances)


def pull_matrices(margins: MarginConstraints, shares: Floats, owner: int) -> Floats:
    """K with ⟨K, M⟩ = Σ d²(point, target)."""
    pairs = margins.pairs
    return MixtureDistances(margins.X, pairs, shares, pairs[:, owner]).gradient(np.ones(len(pairs)))


def preconditioned_cone(
    margins: MarginConstraints, shares: Floats, owner: int, strength: float | Floats
) -> Cone:
    """Coordinates for each matrix that suit the target pairs that use it, and a penalty."""
    weights = shares[margins.pairs[:, owner]].T
    spreads = np.array([margins.spread(column) for column in weights])
    return Cone.preconditioned(spreads, strength / len(margins.pairs))


def local_margins(
    margins: MarginConstraints,
    y: Ints | None,
    shares: Floats,
    owner: int,
    *,
    pull: float,
    push: float,
    strength: float = 0.0,
) -> Penalised:
    """pull × Σ d²(point, target) + push × Σ hinges + strength × Σ ‖M‖²."""
    X, start = margins.X, np.repeat(margins.start()[None], shares.shape[1], axis=0)
    metric_of = partial(LocalMatrices, sites=X, shares=shares, by_query=owner == FIRST)

    def terms_for(rows: Floats, labels: Ints) -> ListedHinges:
        both = np.vstack([shares, metric_of(start).shares_at(rows)])
        return push_terms(margins.held_out(rows, labels), both, owner)

    size = (Frobenius("size", strength),) if strength else ()
    pulled = PairSum("pull", pull * pull_matrices(margins, shares, owner), margins.pairs, pull)
    return Penalised(
        X=X, y=y, terms=push_terms(margins, shares, owner), terms_for=terms_for,
        weight=push * len(margins.pairs), loss_name="push",
        penalties=(pulled, *size),
        start=start, space=preconditioned_cone(margins, shares, owner, strength),
        metric_of=metric_of,
    )  # fmt: skip
