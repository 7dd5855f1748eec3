"""Batches for contrastive losses: a few anchors, each with positives and negatives among them."""

from typing import NamedTuple, Protocol

import numpy as np

from mlviz.arrays import Ints, Mask, pack


class Contrasts(NamedTuple):
    """The two tables have a row for each anchor, and a column for each candidate."""

    anchors: Ints
    candidates: Ints  # the same array, if every row plays both parts
    positive: Mask
    negative: Mask

    @classmethod
    def by_class(cls, anchors: Ints, candidates: Ints, y: Ints) -> "Contrasts":
        same = y[anchors, None] == y[candidates]
        return cls(anchors, candidates, same & (anchors[:, None] != candidates), ~same)


class Sampler(Protocol):
    def __call__(self, rng: np.random.Generator, /) -> Contrasts: ...


class ClassSampler:
    """Some classes, with as many rows of each. With few classes, each gives more rows."""

    MIN_EACH = 4

    def __init__(self, y: Ints, size: int) -> None:
        self.y, self.size = y, size
        self.order, self.counts = np.argsort(y, kind="stable"), np.bincount(y)
        self.starts = np.cumsum(self.counts) - self.counts
        self.classes = np.flatnonzero(self.counts)

    def __call__(self, rng: np.random.Generator) -> Contrasts:
        rows = self.order
        if len(rows) > self.size:
            each = min(max(self.size // len(self.classes), self.MIN_EACH), self.size // 2)
            classes = rng.permutation(self.classes)
            taken = np.minimum(self.counts[classes], each)
            classes, taken = (part[np.cumsum(taken) <= self.size] for part in (classes, taken))
            rows = rows[self._draw(np.sort(classes), each, rng)]
        return Contrasts.by_class(rows, rows, self.y)

    def _draw(self, classes: Ints, each: int, rng: np.random.Generator) -> Ints:
        """Places in `order`, none twice: one from each of `each` equal stretches of a class."""
        counts = self.counts[classes, None]
        ends = np.arange(each + 1) * counts // each
        lengths, turns = np.diff(ends), rng.integers(counts)
        offsets = ends[:, :-1] + (rng.random(lengths.shape) * lengths).astype(np.int64)
        return (self.starts[classes, None] + (offsets + turns) % counts)[lengths > 0]


class MarkSampler:
    """Anchors with marked partners. Without any marked negative, other anchors' partners serve."""

    def __init__(self, near: Ints, far: Ints, size: int) -> None:
        """Each pair leads from its anchor to its partner."""
        self.keys = [np.unique(pack(*pairs.T)) for pairs in (near, far)]
        self.anchors = np.intersect1d(near[:, 0], far[:, 0]) if len(far) else np.unique(near[:, 0])
        self.size = size

    def __call__(self, rng: np.random.Generator) -> Contrasts:
        anchors = self.anchors
        if len(anchors) > self.size:
            anchors = np.sort(rng.choice(anchors, self.size, replace=False))
        given = [keys for keys in self.keys if len(keys)]
        if sum(map(len, given)) <= self.size:
            partners = given
        else:
            spans = (
                np.searchsorted(keys, pack(np.array([anchors, anchors + 1]), 0 * anchors))
                for keys in given
            )
            partners = [keys[rng.integers(*span)] for keys, span in zip(given, spans, strict=True)]
        candidates = np.unique(np.concatenate(partners) & 0xFFFFFFFF)
        wanted = pack(anchors[:, None], candidates)
        positive, *marked = (keys[np.searchsorted(keys[:-1], wanted)] == wanted for keys in given)
        others = anchors[:, None] != candidates
        negative = (marked[0] if marked else others) & ~positive
        return Contrasts(anchors, candidates, positive, negative)
