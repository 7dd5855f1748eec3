"""What every kind of metric can do: rank reference points for a query."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints, Rows, blocks, dense
from mlviz.errors import InputError
from mlviz.metrics.columns import Columns, in_order, names_of
from mlviz.metrics.neighbors import smallest, squared_table


class Separator(NamedTuple):
    """A linear classifier: one score for two classes, or one for each of more."""

    W: Floats
    b: Floats

    def scores(self, X: Rows) -> Floats:
        return dense(X @ self.W.T) + self.b

    def predict(self, X: Rows) -> Ints:
        scores = self.scores(X)
        return (scores[:, 0] > 0).astype(np.int64) if len(self.W) == 1 else scores.argmax(axis=1)


class Metric(ABC):
    """A way to rank reference points for a query. Never changed once made."""

    n_features: int  # 0 if any number will do
    separator: Separator | None = None  # if the method learned a classifier along with it
    columns = Columns()  # if it was learned from a data frame

    def named(self, columns: Columns) -> Self:
        """Record the training columns on a metric that was just made."""
        vars(self)["columns"] = columns  # past a frozen dataclass
        return self

    def _rows(self, X: Rows) -> Rows:
        """Every public method takes its rows through this or `_both`."""
        return in_order(X, self.columns.queries)

    def _both(self, queries: Rows, references: Rows) -> tuple[Rows, Rows]:
        given = names_of(queries), names_of(references)
        if self.n_features and not any(self.columns) and all(given) and given[0] != given[1]:
            raise InputError(
                "The metric was learned without column names, so the queries and the references "
                "must have the same columns in the same order."
            )
        return self._rows(queries), in_order(references, self.columns.references)

    @abstractmethod
    def embed(self, X: Rows) -> Rows:
        """The points in the space where this metric is the plain one."""

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """The memory that keeping this metric costs."""

    def embed_references(self, X: Rows) -> Rows:
        """The same for points that are searched among, if they come from another space."""
        return self.embed(X)

    def within(self, task: int) -> "Metric":
        """The metric for queries of one task."""
        return self

    def table(self, queries: Rows, references: Rows) -> Floats:
        """What neighbours are ranked by, smallest first: d², or minus a similarity."""
        queries, references = self._both(queries, references)
        return squared_table(self.embed(queries), self.embed(references))

    def squared_pairs(self, queries: Rows, references: Rows) -> Floats:
        """The squared distance from each query to the reference in the same place."""
        queries, references = self._both(queries, references)
        differences = self.embed(queries) - self.embed(references)
        return dense((differences**2).sum(axis=1))

    def between(self, X: Rows) -> Floats:
        """Symmetric squared distances among the rows, as clustering and embedding need them."""
        Z = self.embed(X)
        return np.maximum(squared_table(Z, Z), 0)

    def neighbors(
        self, queries: Rows, references: Rows, k: int, *, skip: Ints | None = None
    ) -> Ints:
        """For each query, the rows of its k nearest references, nearest first.

        Ties go to the lowest index. Query q may not choose row `skip[q]`.
        """
        queries, references = map(_as_rows, self._both(queries, references))
        available = references.shape[0] - (skip is not None and bool((skip >= 0).any()))
        if not 1 <= k <= available:
            raise InputError(f"k must be from 1 to {available}, the number of references: got {k}.")
        self._check_widths(queries.shape[1], references.shape[1])
        return self._search(queries, references, k, skip)

    def _check_widths(self, queries: int, references: int) -> None:
        widths = {queries, references, self.n_features or queries}
        if len(widths) > 1:
            raise InputError(
                "The queries, the references and the metric must have the same number of "
                f"features, but have {' and '.join(map(str, sorted(widths)))}."
            )

    def _search(self, queries: Rows, references: Rows, k: int, skip: Ints | None) -> Ints:
        parts = blocks(queries.shape[0], references.shape[0])
        return np.vstack([
            smallest(self.table(queries[b], references), k, None if skip is None else skip[b])
            for b in parts
        ])  # fmt: skip


def _as_rows(X: Rows) -> Rows:
    X = sparse.csr_array(X) if sparse.issparse(X) else np.atleast_2d(dense(X))
    if not np.isfinite(X.data if sparse.issparse(X) else X).all():
        raise InputError("The points contain NaN or infinity.")
    return X
