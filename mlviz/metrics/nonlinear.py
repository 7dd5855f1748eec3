"""Metrics that bend space first."""

from dataclasses import dataclass, field
from typing import Protocol

from mlviz.arrays import Floats, Ints, Rows
from mlviz.metrics.base import Metric
from mlviz.metrics.distances import Euclidean


class Warp(Protocol):
    """A nonlinear map of points."""

    @property
    def n_features(self) -> int: ...

    @property
    def nbytes(self) -> int:
        """The memory that it does not share with the other iterates of its run."""

    def __call__(self, X: Rows) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Warped(Metric):
    """The metric `inner` on the points' images under `warp`."""

    warp: Warp
    inner: Metric = field(default_factory=Euclidean)

    @property
    def n_features(self) -> int:  # type: ignore[override]
        return self.warp.n_features

    @property
    def nbytes(self) -> int:
        return self.warp.nbytes + self.inner.nbytes

    def embed(self, X: Rows) -> Rows:
        return self.inner.embed(self.warp(self._rows(X)))

    def embed_references(self, X: Rows) -> Rows:
        return self.inner.embed_references(self.warp(self._rows(X)))

    def within(self, task: int) -> "Warped":
        return Warped(self.warp, self.inner.within(task)).named(self.columns)

    def table(self, queries: Rows, references: Rows) -> Floats:
        return self.inner.table(*map(self.warp, self._both(queries, references)))

    def squared_pairs(self, queries: Rows, references: Rows) -> Floats:
        return self.inner.squared_pairs(*map(self.warp, self._both(queries, references)))

    def _search(self, queries: Rows, references: Rows, k: int, skip: Ints | None) -> Ints:
        images = self.warp(references)
        query_rows = images if queries is references else self.warp(queries)
        return self.inner.neighbors(query_rows, images, k, skip=skip)


def unwarp(metric: Metric) -> Metric:
    """The part of a metric that comes after its warp, if it has one."""
    return metric.inner if isinstance(metric, Warped) else metric


def classify(metric: Metric, X: Rows) -> Ints:
    """The classes from the linear classifier that was learned with a metric."""
    separator = unwarp(metric).separator
    assert separator is not None
    return separator.predict(metric.warp(X) if isinstance(metric, Warped) else X)
