"""Contrastive losses, as functions of a batch's cosines s. On the unit sphere d² = 2 − 2s.

Each returns the loss, and its slope in every s.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from mlviz.arrays import Floats, Ints, Mask, Rows, evenly, stack
from mlviz.constraints.batches import Contrasts, Sampler
from mlviz.metrics import Metric
from mlviz.step import Measure, Problem

# For each pair of an anchor and a positive, in the order of `positive.nonzero()`: the share that
# each candidate has as its negative.
Shares: TypeAlias = Floats
Miner: TypeAlias = Callable[[Floats, Contrasts], Shares]

_LEFT_OUT = np.float32(1e20)  # taken from the cosine of a candidate that is not to be picked


def info_nce(s: Floats, batch: Contrasts, temperature: float) -> tuple[float, Floats]:
    """The mean over anchors and their positives of −log softmax(s / temperature)."""
    i, p = np.divmod(np.flatnonzero(batch.positive), s.shape[1])
    counts = np.bincount(i, minlength=len(s))
    used = counts / np.maximum(counts, 1) / max(int((counts > 0).sum()), 1)  # each anchor's weight
    logs = s - _LEFT_OUT * ~(batch.positive | batch.negative)
    logs -= logs.max(axis=1, keepdims=True)
    logs /= temperature
    slopes = np.exp(np.maximum(logs, -60))  # tinier numbers only slow the products down
    totals, shares = slopes.sum(axis=1), used[i] / counts[i]
    slopes *= (used / totals / temperature).astype(s.dtype)[:, None]  # the chances of the picks
    slopes[i, p] -= shares / temperature
    return float(used @ np.log(totals) - shares @ logs[i, p]), slopes


def triplet_loss(
    s: Floats, batch: Contrasts, shares: Shares, margin: float
) -> tuple[float, Floats]:
    """The mean of [margin + d²(anchor, positive) − d²(anchor, negative)]₊."""
    i, p = batch.positive.nonzero()
    shortfalls = margin + 2 * (s[i] - s[i, p, None])
    active = shares * (shortfalls > 0) / max(len(i), 1)
    slopes = 2 * _by_anchor(i, active, len(s))
    slopes[i, p] = -2 * active.sum(axis=1)
    return float(np.vdot(active, shortfalls)), slopes


def pair_loss(s: Floats, batch: Contrasts, shares: Shares, margin: float) -> tuple[float, Floats]:
    """The mean of d²(anchor, positive) + [margin − d(anchor, negative)]₊²."""
    i, p = batch.positive.nonzero()
    squared, n = np.maximum(2 - 2 * s, 1e-12), max(len(i), 1)
    shortfalls = np.maximum(margin - np.sqrt(squared), 0)
    weights = _by_anchor(i, shares, len(s)) / n
    slopes = 2 * weights * shortfalls / np.sqrt(squared)
    slopes[i, p] = -2 / n
    return float(squared[i, p].sum() / n + np.vdot(weights, shortfalls**2)), slopes


def _by_anchor(anchors: Ints, rows: Floats, n_anchors: int) -> Floats:
    """The sum of each anchor's rows. `anchors` is sorted."""
    sums, (present, starts) = np.zeros((n_anchors, rows.shape[1])), np.unique(anchors, True)
    sums[present] = np.add.reduceat(rows, starts) if len(starts) else 0
    return sums


def all_negatives(s: Floats, batch: Contrasts) -> Shares:
    negative = batch.negative[batch.positive.nonzero()[0]]
    return negative / np.maximum(negative.sum(axis=1, keepdims=True), 1)


def mine(
    s: Floats, batch: Contrasts, mining: str, margin: float, rng: np.random.Generator
) -> Shares:
    """One negative for each pair of an anchor and a positive, or none if none qualifies."""
    i, p = batch.positive.nonzero()
    allowed: Mask = batch.negative[i]
    if mining == "semi-hard":  # farther than the positive, but inside the margin
        lead = 2 * (s[i, p, None] - s[i])
        allowed &= (lead > 0) & (lead < margin)
    merit = s[i] if mining == "hard" else rng.random(allowed.shape, dtype=np.float32)
    shares = np.zeros(allowed.shape, s.dtype)
    shares[np.arange(len(i)), np.where(allowed, merit, -np.inf).argmax(axis=1)] = 1
    return shares * allowed


@dataclass(frozen=True)
class Loss:
    name: str
    temperature: float
    margin: float

    def __call__(
        self, s: Floats, batch: Contrasts, miner: Miner = all_negatives
    ) -> tuple[float, Floats]:
        if self.name == "infonce":
            return info_nce(s, batch, self.temperature)
        hinged = triplet_loss if self.name == "triplet" else pair_loss
        return hinged(s, batch, miner(s, batch), self.margin)


@dataclass(frozen=True, eq=False)
class Contrast(Problem):
    """The mean loss of a few fixed batches, with every negative. Small data are one batch."""

    X: Rows
    y: Ints | None
    loss: Loss
    sampler: Sampler  # of the solver's own batches
    batches: tuple[Contrasts, ...]

    def cosines(self, metric: Metric, batch: Contrasts) -> Floats:
        anchors = metric.embed(self.X[batch.anchors])
        return anchors @ metric.embed_references(self.X[batch.candidates]).T

    def measure(self, metric: Metric) -> Measure:
        losses, violated = [], 0
        for batch in self.batches:
            losses.append(self.loss(s := self.cosines(metric, batch), batch)[0])
            best, rival = (s.max(axis=1, where=kind, initial=-2) for kind in batch[2:])
            violated += int(((rival >= best) & (best > -2)).sum())
        return Measure({"loss": float(np.mean(losses))}, float(np.mean(losses)), violated)

    @property
    def n_anchors(self) -> int:
        """Those that `measure` counts as violated if a negative is their nearest candidate."""
        return sum(int(batch.positive.any(axis=1).sum()) for batch in self.batches)

    def held_out(self, X: Rows, y: Ints) -> Self:
        """Each batch gets held-out anchors of its own classes."""
        assert self.y is not None
        used = np.unique(np.concatenate([batch.candidates for batch in self.batches]))
        labels, batches = np.r_[self.y[used], y], []
        for number, batch in enumerate(self.batches):
            own = np.flatnonzero(np.isin(y, self.y[batch.candidates]))
            if len(own) > len(batch.anchors):
                own = np.roll(own, -number)[evenly(len(own), len(batch.anchors))]
            candidates = np.searchsorted(used, batch.candidates)
            batches.append(Contrasts.by_class(len(used) + own, candidates, labels))
        return replace(self, X=stack(self.X[used], X), y=labels, batches=tuple(batches))
