"""Tables of rows whose vote is worth a look."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Ints
from mlviz.datasets.base import Dataset, Origin
from mlviz.export.tables import Lines, file_rows
from mlviz.metrics import Metric
from mlviz.runs.scores import Scorer


class RowTable(NamedTuple):
    dataset: Dataset
    rows: Ints
    columns: dict[str, Sequence[str | int]]  # what is said of each row, besides its label

    def lines(self) -> Lines:
        """Each row's number in the file, the user's IDs, its label, the columns and its text."""
        dataset, rows = self.dataset, self.rows.tolist()
        own = {"label": class_names(dataset, dataset.y[self.rows]), **self.columns}
        if dataset.texts is not None:
            own["text"] = [str(dataset.texts[row]) for row in rows]
        ids = (dataset.origin or Origin()).ids
        yield ["row", *(name + " (file)" * (name in ("row", *own)) for name, _ in ids), *own]
        numbers = file_rows(dataset)[self.rows].tolist()
        yield from zip(numbers, *(texts[self.rows] for _, texts in ids), *own.values(), strict=True)


def class_names(dataset: Dataset, labels: Ints) -> list[str]:
    return [dataset.class_names[label] for label in labels.tolist()]


def why_no_votes(scorer: Scorer) -> str:
    if scorer.split.dataset.scored_by_marks:
        return "These rows have no classes to vote on."
    return "" if len(scorer.split.validation.y) else "No row is held out."


def changed_votes(scorer: Scorer, metric: Metric) -> dict[str, RowTable]:
    """The validation rows that the metric fixed, and those that it broke."""
    scorer = copy(scorer)
    scorer.max_queries = None  # the curves may score only a sample
    dataset, by_group = scorer.split.dataset, list(scorer.knn_queries(scorer.split.validation))
    rows = np.concatenate([knn.queries.rows for knn in by_group])
    order = np.argsort(rows)
    rows, true = rows[order], dataset.y[rows[order]]
    before, now = (
        np.concatenate([knn.votes(each, scorer.k) for knn in by_group])[order]
        for each in (scorer.plain, metric)
    )
    kinds = {"fixed": (before != true) & (now == true), "broken": (before == true) & (now != true)}
    votes = {"vote before": before, "vote now": now}
    return {
        kind: RowTable(
            dataset, rows[kept], {n: class_names(dataset, v[kept]) for n, v in votes.items()}
        )
        for kind, kept in kinds.items()
    }
