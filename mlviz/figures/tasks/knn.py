"""kNN classification: which validation rows are voted wrong, before and now."""

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.figures import style
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import MAX_NAMED, CountTable, Moment, Task, Three
from mlviz.figures.tasks.listing import Listing, commonest_mistake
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
        self.listing = Listing(self.cloud, spaces.view, self.places, self.before, classes)
        self._latest = self.plain, self.before

    def _votes(self, metric: Metric) -> Ints:
        return np.concatenate([knn.votes(metric, self.run.scorer.k) for knn in self.by_group])

    def _votes_now(self, moment: Moment) -> Ints:
        """The panels and the list share one search."""
        if self._latest[0] is not moment.metric:
            self._latest = moment.metric, self._votes(moment.metric)
        return self._latest[1]

    def controls(self) -> list[Json]:
        return self.listing.controls()

    def listed(self, moment: Moment) -> list[Json]:
        return [] if self.listing.kind == "none" else [self.listing.group(self._votes_now(moment))]

    def _matrix(self, votes: Ints) -> Json:
        classes, traces = self.listing.classes, self.table.traces(self.true, votes)
        cells = {"change": {"listed": "cell", "point": None}, "values": classes}
        traces[0]["meta"] = {"cells": cells | {"x": "voted_class", "y": "true_class"}}
        if self.listing.kind == "cell":
            y, x = map(classes.index, self.listing.cell)
            reach = max(0.5, len(classes) / 60)  # a small cell's own outline would hide it
            box = reach * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
            traces.append(style.lines([box + np.array([x, y])], style.INK, 2))
        caption = "The validation rows now. Blue: right. Red: wrong. Click a cell to list its rows."
        *pair, count = commonest_mistake(self.true, votes)
        if count and len(classes) > MAX_NAMED:
            true, voted = (self.run.split.dataset.class_names[c][:40] for c in pair)
            caption += f" Commonest mistake: {true} as {voted} ({count:,})."
        return {"traces": traces, "caption": caption}

    def panels(self) -> Three:
        before = self.spaces.original_panel("Before")
        matrix = self.table.panel()
        matrix["layout"]["modebar"]["orientation"] = "v"  # beside the cells, so that it hides none
        matrix["layout"]["margin"]["r"] = 34
        return before, self.spaces.learned_panel("Now"), matrix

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
            self._votes_now(moment),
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
            self._matrix(votes),
        ), [Key("misclassified", style.WARNING, symbol="circle-open")]
