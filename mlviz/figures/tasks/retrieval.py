"""Retrieval: one query's ranked results, and the precision over many queries."""

import numpy as np

from mlviz.arrays import Ints
from mlviz.figures import style
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import Moment, Task, Three
from mlviz.figures.tasks.gallery import BESIDE, Describer, Pictures, bare_layout, ticks
from mlviz.runs.experiment import Experiment
from mlviz.runs.task_scores import retrieval
from mlviz.words import percent

SHOWN = 10  # results
SHOWN_TEXTS = 5  # a text needs the panel's width, so the two lists go one below the other
MAX_QUERIES = 150
MAX_K = 50


class RetrievalTask(Task):
    summary = (
        "A search lists the rows nearest to a query first. Those of the query's class are relevant."
    )
    showcase = Experiment("faces", "lmnn")

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces)
        cloud, dataset = self.cloud, self.run.split.dataset
        self.asked = self.knn(self.run.split.validation, MAX_QUERIES)
        self.queries = cloud.places(self.asked.queries.rows).tolist()
        self.query = self.queries[0] if cloud.chosen is None else cloud.chosen
        self.pictures = Pictures.of(dataset)
        self.stacked = dataset.texts is not None and not self.pictures
        self.shown = SHOWN_TEXTS if self.stacked else SHOWN
        self.before = cloud.nearest(self.plain, self.query, self.shown)
        self.start = retrieval(self.plain, self.asked)
        self.deepest = min(len(self.start.precisions), MAX_K)
        # Past a query's classmates, precision can only fall.
        mates = (self.asked.voters.y == self.asked.queries.y[:, None]).sum(axis=1)
        self.k = int(
            np.clip(np.median(mates) - dataset.unseen_classes, 1, min(SHOWN, self.deepest))
        )
        self.describe = Describer(self.run.split)

    def panels(self) -> Three:
        lists = (
            self.pictures.layout(5.6, 6.35)
            if self.pictures
            else bare_layout(2, SHOWN + 2.5 + 1.2 * self.stacked, square=False)
        )
        curve = style.layout(
            (44, 8, 6, 34),
            xaxis=style.axis("k, the number of results", range=[0.5, self.deepest + 0.5]),
            yaxis=style.axis("share that is relevant", range=[0, 1.03], tickformat=".0%"),
        )
        return (
            self.spaces.original_panel("Pick a query"),
            {"title": "Its results", "layout": lists, "bases": {}},
            {"title": "Precision at k", "layout": curve, "bases": {}},
        )

    def controls(self) -> list[Json]:
        place = self.queries.index(self.query) + 1 if self.query in self.queries else 0
        change = {"point": int(self.cloud.rows[self.queries[place % len(self.queries)]])}
        words = "Take the next validation row as the query"
        return [{"place": "learned", "label": "Next query", "help": words, "change": change}]

    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        cloud, query = self.cloud, self.query
        now, result = (
            cloud.nearest(moment.metric, query, self.shown),
            retrieval(moment.metric, self.asked),
        )
        hits = [int((cloud.y[found] == cloud.y[query]).sum()) for found in (self.before, now)]
        counted = (
            f"Of the first {len(now)}, {hits[0]} had its class before learning, and {hits[1]} now."
        )
        if cloud.y[query] < 0:
            counted = "This row has no label, so nothing is known to be relevant."
        k = np.arange(1, self.deepest + 1)
        curves = [
            style.lines([np.column_stack([k, r.precisions[: self.deepest]])], *look)
            for r, look in ((self.start, (style.MUTED, 2, "dot")), (result, (style.INK, 2)))
        ]
        both = self.start, result
        means = " → ".join(percent(r.mean_average_precision) for r in both)
        scores = (
            f"{len(self.queries)} validation queries, before → now. Precision at {self.k}: "
            f"{' → '.join(percent(r.precisions[self.k - 1]) for r in both)}. Mean average "
            f"precision (100% if classmates always come first): {means}."
        )
        return (
            {
                "traces": [*cloud.points(), *cloud.spokes(self.spaces.P, query, self.before, now)],
                "caption": "Click a point to make it the query. The search uses all features, not "
                "only the two drawn.",
            },
            {
                "traces": self._picture_grid(now) if self.pictures else self._lists(now),
                "caption": f"Row {cloud.rows[query]} ({cloud.role(query)}), nearest first. "
                f"{counted}",
            },
            {"traces": curves, "caption": scores},
        ), [Key(f"before ({self.plain_name})", style.MUTED, "dot"), Key("now", style.INK, "solid")]

    def _right(self, found: Ints) -> list[bool]:
        return list(self.cloud.y[found] == self.cloud.y[self.query])

    def _picture_grid(self, now: Ints) -> list[Json]:
        assert self.pictures is not None
        pictures, places = self.pictures, np.arange(len(now))
        grid = np.column_stack([0.05 + 1.11 * (places % 5), 1.1 * (places // 5)])
        corners = np.vstack([grid + np.array([0, top]) for top in (1.5, 4.15)])
        found = np.r_[self.before, now]
        headings = np.array([[1.25, 0.55], [0.05, 1.27], [0.05, 3.92]])
        return [
            pictures.report(
                self.cloud.rows[np.r_[self.query, found]], np.vstack([[0.05, 0.05], corners])
            ),
            *pictures.frames(corners, self._right(found)),
            pictures.words(
                headings, ["The query. Heavy red frame: another class", "Before", "Now"]
            ),
        ]

    def _lists(self, now: Ints) -> list[Json]:
        cloud, lines = self.cloud, np.arange(len(now))
        found = np.r_[self.query, self.before, now]
        # Where the headings Before and Now are.
        lefts, tops = ([0, 0], [1.7, 7.9]) if self.stacked else ([0, 1], [1.7, 1.7])
        x = np.r_[0.25, np.repeat(lefts, len(now))]
        y = np.r_[0.5, tops[0] + 1 + lines, tops[1] + 1 + lines]
        rows, labels = cloud.rows[found], cloud.y[found].tolist()
        signs, colours = ticks(self._right(found[1:]))
        words = self.describe.labels(x + 0.2, y, rows, cloud.y[found])
        if labels[0] < 0 and not self.stacked:
            words["text"][0] = f"row {rows[0]}"
        classes = [style.class_colour(c) for c in labels], [style.class_symbol(c) for c in labels]
        markers = style.dots(np.column_stack([x + 0.14, y]), classes[0], 8, classes[1])
        headings = ["Query", "Before", "Now"]
        return [
            style.labels(np.r_[0, lefts] + 0.02, np.r_[0.5, tops], headings, size=13, **BESIDE),
            style.labels(x[1:] + 0.05, y[1:], signs, colours),
            markers,
            words,
        ]
