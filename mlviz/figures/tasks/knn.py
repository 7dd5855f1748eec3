"""kNN classification: which validation rows are voted wrong, before and now."""

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.figures import style
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import CountTable, Moment, Task, Three
from mlviz.metrics import Metric
from mlviz.runs.experiment import Experiment
from mlviz.words import percent


class Classification(Task):
    summary = "Each validation row takes the class of its nearest neighbours. Mistakes are ringed."
    showcase = Experiment("wine", "lmnn").with_settings({"scaling": "none"})

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces)
        self.by_group = list(self.run.scorer.knn_queries(self.run.split.validation))
        self.places = self.cloud.places(np.concatenate([knn.queries.rows for knn in self.by_group]))
        self.true, self.before = self.cloud.y[self.places], self._votes(self.plain)
        classes = np.unique(np.concatenate([self.true, *(knn.voters.y for knn in self.by_group)]))
        names = self.run.split.dataset.class_names
        self.table = CountTable(classes, names, "Confusion matrix", "voted class")

    def _votes(self, metric: Metric) -> Ints:
        return np.concatenate([knn.votes(metric, self.run.scorer.k) for knn in self.by_group])

    def panels(self) -> Three:
        before = self.spaces.original_panel("Before")
        return before, self.spaces.learned_panel("Now"), self.table.panel()

    def _wrong(self, P: Floats, votes: Ints) -> tuple[Json, str]:
        wrong = self.places[votes != self.true]
        rings = style.rings(
            P[np.intersect1d(wrong, self.cloud.drawn)], style.WARNING, self.cloud.marker_size + 8, 2
        )
        share = percent(len(wrong) / len(votes))
        return rings, (
            f"{len(wrong):,} of {len(votes):,} validation rows are misclassified ({share})"
        )

    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        cloud, votes, (P, under, _, warning) = (
            self.cloud,
            self._votes(moment.metric),
            moment.learned,
        )
        (before, then), (now, words) = (
            self._wrong(self.spaces.P, self.before),
            self._wrong(P, votes),
        )
        left, right = [*cloud.points(), before], [*under[:1], *cloud.points(P), now]
        if moment.near and cloud.chosen is not None:
            none = moment.near.now[:0]
            left += cloud.spokes(self.spaces.P, cloud.chosen, moment.near.before, none)
            right += cloud.spokes(P, cloud.chosen, none, moment.near.now)
        return (
            {"traces": left, "caption": f"{then} without learning ({self.plain_name})."},
            {
                "traces": right,
                "caption": f"{words} under the metric of this step. {warning}".strip(),
            },
            {
                "traces": self.table.traces(self.true, votes),
                "caption": "The validation rows now. Blue, on the diagonal: right. Red: a class "
                "that was taken for another.",
            },
        ), [Key("misclassified", style.WARNING, symbol="circle-open")]
