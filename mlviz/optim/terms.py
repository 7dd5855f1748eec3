"""Hinge losses on squared distances, for any way in which parameters give those distances."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, pack, unpack
from mlviz.jit import kernel_for
from mlviz.optim.pair_distances import PairDistances

SHARP = 1e-100  # a smoothing this narrow leaves the hinge itself
_ZERO = np.zeros(1)


class HingeMeans(NamedTuple):
    """With a constraint's shortfall r and the slope u = clip(r/width, 0, 1), the means of:"""

    loss: float  # [r]+
    smooth: float  # u(r − width·u/2): the smoothed hinge
    offset: float  # the part of u·r that does not depend on the parameters
    violated: float  # r > 0
    gradient: Floats  # of the smooth loss; zero unless it was asked for


class Terms(ABC):
    """A set of constraints, each with a loss."""

    count: int
    needs_smoothing = True  # False if the loss is smooth as it is

    @abstractmethod
    def means(self, M: Floats, width: float = SHARP, *, gradient: bool = False) -> HingeMeans: ...


class Hinges(NamedTuple):
    """Constraint t falls short by margins[t] + d²[near[t]] − d²[far[t]], where d²[−1] is 0."""

    pairs: Ints  # the rows between which d² is needed
    near: Ints
    far: Ints
    margins: Floats
    weights: Floats  # in the mean

    @classmethod
    def on_triplets(cls, triplets: Ints, weights: Floats | None = None) -> "Hinges":
        """[1 + d²(i, j) − d²(i, k)]+. A pair that several triplets share is measured once."""
        (i, j, k), count = triplets.T, len(triplets)
        keys, places = np.unique(np.r_[pack(i, j), pack(i, k)], return_inverse=True)
        near, far = places.astype(np.int32).reshape(2, count)
        weights = np.full(count, 1 / max(count, 1)) if weights is None else weights
        return cls(unpack(keys), near, far, np.ones(count), weights)

    @classmethod
    def on_pairs(cls, S: Ints, D: Ints, below: float, above: float) -> "Hinges":
        """[d² − below]+ on the similar pairs S, and [above − d²]+ on the dissimilar pairs D."""
        places = np.arange(len(S) + len(D), dtype=np.int32)
        similar = places < len(S)
        near, far = np.where(similar, places, -1), np.where(similar, -1, places)
        margins = np.where(similar, -below, above).astype(np.float64)
        return cls(np.vstack([S, D]), near, far, margins, np.full(len(places), 1 / len(places)))


def _plain_add_hinges(
    squared: Floats,
    near: Ints,
    far: Ints,
    margins: Floats,
    weights: Floats,
    width: float,
    max_slope: float,
    slopes: Floats,
) -> tuple[float, float, float, float]:
    r = np.maximum(margins + squared[near] - squared[far], 0)
    u = np.minimum(r / width, max_slope)
    np.add.at(slopes, near, weights * u)
    np.subtract.at(slopes, far, weights * u)
    loss, smooth, offset = np.array([r, u * (r - width * u / 2), u * margins]) @ weights
    return loss, smooth, offset, float(np.count_nonzero(r))


@kernel_for(_plain_add_hinges)
def _add_hinges(
    squared: Floats,
    near: Ints,
    far: Ints,
    margins: Floats,
    weights: Floats,
    width: float,
    max_slope: float,
    slopes: Floats,
) -> tuple[float, float, float, float]:
    loss = smooth = offset = violated = 0.0
    for t in range(len(near)):
        r = margins[t] + squared[near[t]] - squared[far[t]]
        if r > 0:
            u = min(r / width, max_slope)
            loss += weights[t] * r
            smooth += weights[t] * u * (r - width * u / 2)
            offset += weights[t] * u * margins[t]
            violated += 1
            slopes[near[t]] += weights[t] * u
            slopes[far[t]] -= weights[t] * u
    return loss, smooth, offset, violated


@dataclass(frozen=True, eq=False)
class ListedHinges(Terms):
    """Hinges on the squared distances of listed pairs."""

    hinges: Hinges
    distances: PairDistances
    shape: Literal["hinge", "squared"] = "hinge"

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.hinges.near)

    @property
    def needs_smoothing(self) -> bool:  # type: ignore[override]
        return self.shape == "hinge"

    def margins(self, M: Floats) -> Floats:
        """d²(far) − d²(near) for each constraint."""
        squared = np.concatenate((self.distances.squared(M), _ZERO))
        return squared[self.hinges.far] - squared[self.hinges.near]

    def means(self, M: Floats, width: float = SHARP, *, gradient: bool = False) -> HingeMeans:
        squared = np.concatenate((self.distances.squared(M), _ZERO))
        slopes = np.zeros(len(squared))
        # r² is a smoothed hinge of width 1/2 whose slope never levels off.
        smoothing = (width, 1.0) if self.needs_smoothing else (0.5, np.inf)
        loss, smooth, offset, violated = _add_hinges(squared, *self.hinges[1:], *smoothing, slopes)
        G = self.distances.gradient(slopes[:-1]) if gradient else np.zeros(M.shape)
        loss = loss if self.needs_smoothing else smooth
        return HingeMeans(loss, smooth, offset, violated / (self.count or 1), G)
