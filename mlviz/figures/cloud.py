"""The points that both scatter plots draw, and the neighbourhood of the chosen one."""

from dataclasses import dataclass

import numpy as np

from mlviz.arrays import UNLABELED, Floats, Ints, Mask, Rows, evenly, stack
from mlviz.datasets.base import Marks
from mlviz.datasets.split import Split
from mlviz.figures import style
from mlviz.figures.rows import hover
from mlviz.figures.style import Json
from mlviz.metrics import Metric
from mlviz.runs.run import Run
from mlviz.runs.scores import KnnQueries
from mlviz.step import Batch, Margin, Pair, Step

MAX_POINTS = 800
CONTEXT_OPACITY = 0.35


@dataclass(frozen=True)
class Neighbourhood:
    """The chosen point's neighbours among those that vote on it, found in all dimensions."""

    before: Ints
    now: Ints
    margin: Margin | None


def batch_lines(P: Floats, batch: Batch) -> list[Json]:
    """A line for each pair: solid if it is similar, dotted if not."""
    width, opacity = (1.8, 0.9) if len(batch.pairs) <= 15 else (1.1, 0.6)
    return [
        style.lines(P[batch.pairs[batch.signs == sign]], colour, width, dash, opacity=opacity)
        for sign, (colour, dash) in style.PAIR_LINES.items()
    ]


def choosable_rows(split: Split) -> Ints:
    """The dataset rows that can be the chosen point: those drawn, and of the target if any."""
    parts, groups = (split.train, split.unlabeled, split.validation), split.dataset.groups
    rows = np.concatenate([part.rows for part in parts])
    return (
        rows if groups is None or groups.target is None else rows[groups.of[rows] == groups.target]
    )


class Cloud:
    """Labelled training rows, unlabelled ones, then validation rows. Test rows are never drawn."""

    def __init__(self, run: Run, point: int | None) -> None:
        self.run = run
        train, others, validation = parts = (
            run.split.train,
            run.split.unlabeled,
            run.split.validation,
        )
        self.X: Rows = stack(stack(train.X, others.X), validation.X)
        self.y = np.r_[train.y, np.full(len(others.rows), UNLABELED), validation.y]
        self.rows = np.concatenate([part.rows for part in parts])
        self.groups = np.concatenate([part.groups for part in parts])
        self.n_train, self.n_seen = len(train.y), len(train.y) + len(others.rows)
        self.choosable: Mask = np.isin(self.rows, choosable_rows(run.split))
        self._by_row = np.argsort(self.rows)
        self.marks = Marks(*map(self.places, run.split.marks[0])) if run.split.marks else None
        places = np.flatnonzero(self.rows == point)
        self.chosen = int(places[0]) if len(places) else None
        # The rows are already shuffled, so every so many of them are a fair sample.
        self.drawn = evenly(len(self.y), MAX_POINTS)
        if self.chosen is not None:
            self._before = self.nearest(run.scorer.plain, self.chosen, run.scorer.k)
            self.drawn = np.union1d(self.drawn, [self.chosen])
        self.many_points = len(self.drawn) > 200
        self.marker_size = 8 if not self.many_points else 6 if len(self.drawn) <= 500 else 5
        # Other tasks or domains than the target are drawn faintly, behind it.
        self.layers = {"context": self.drawn[~self.choosable[self.drawn]]}
        self.layers["cloud"] = self.drawn[self.choosable[self.drawn]]
        self.layers = {name: places for name, places in self.layers.items() if len(places)}

    def places(self, rows: Ints) -> Ints:
        """Where some rows of the dataset are in the cloud."""
        return self._by_row[np.searchsorted(self.rows, rows, sorter=self._by_row)]

    def role(self, place: int) -> str:
        return ("training", "unlabelled", "validation")[
            (place >= self.n_train) + (place >= self.n_seen)
        ]

    def nearest(self, metric: Metric, place: int, count: int) -> Ints:
        """The places of the nearest among the rows that vote on one point."""
        split, group = self.run.split, int(self.groups[place])
        part = {
            "training": split.train,
            "unlabelled": split.unlabeled,
            "validation": split.validation,
        }[self.role(place)]
        query, voters = (
            part.only(part.rows == self.rows[place]),
            self.run.scorer.voters(part, group),
        )
        own = np.flatnonzero(voters.rows == self.rows[place])
        found = KnnQueries(group, query, voters, own if len(own) else None).neighbors(metric, count)
        return self.places(voters.rows[found[0]])

    def neighbourhood(self, step: Step, metric: Metric) -> Neighbourhood | None:
        if self.chosen is None:
            return None
        margin = step.problem.margin(metric, self.chosen) if self.chosen < self.n_train else None
        return Neighbourhood(
            self._before, self.nearest(metric, self.chosen, self.run.scorer.k), margin
        )

    @property
    def shows_votes(self) -> bool:
        """Whether wrong votes are ringed. Among many points the rings would hide everything."""
        return not (self.many_points or self.run.split.dataset.scored_by_marks)

    def voted_wrong(self, metric: Metric) -> Ints:
        """The places of such training and validation rows. No row votes for itself."""
        scorer, split = self.run.scorer, self.run.split
        queries = (
            knn for part in (split.train, split.validation) for knn in scorer.knn_queries(part)
        )
        wrong = [knn.queries.rows[knn.votes(metric, scorer.k) != knn.queries.y] for knn in queries]
        return self.places(np.concatenate(wrong))

    def markers(self, places: Ints | None = None) -> Json:
        """The trace of some points, by default those that can be chosen, without coordinates."""
        places = self.layers["cloud"] if places is None else places
        dataset, y = self.run.split.dataset, self.y[places].tolist()
        held_out, rows = (places >= self.n_seen).tolist(), self.rows[places].tolist()
        marker = {
            "color": [style.class_colour(c) for c in y],
            "symbol": [
                style.class_symbol(c) + "-open" * h for c, h in zip(y, held_out, strict=True)
            ],
            "size": [self.marker_size if c != UNLABELED else 4 for c in y],
            "line": {"width": [1.3 * h for h in held_out]},
            "opacity": 0.9,
        }
        texts = [
            hover(dataset, row, c, " (validation)" * h)
            for row, c, h in zip(rows, y, held_out, strict=True)
        ]
        trace: Json = {"type": "scatter", "mode": "markers", "text": texts, "hoverinfo": "text"}
        if dataset.texts is not None:
            trace["hoverlabel"] = {"align": "left"}
        if not self.choosable[places].all():
            return trace | {"marker": marker | {"opacity": CONTEXT_OPACITY}}
        return trace | {"marker": marker, "customdata": rows, "meta": {"pick": "point"}}

    def bases(self, P: Floats | None = None) -> dict[str, Json]:
        """A panel's fixed traces; with their coordinates, if those are fixed too."""
        return {
            name: self.markers(places)
            | ({} if P is None else {"x": P[places, 0], "y": P[places, 1]})
            for name, places in self.layers.items()
        }

    def points(self, P: Floats | None = None) -> list[Json]:
        """A frame's traces on top of `bases`."""
        return [
            {"base": name} | ({} if P is None else {"x": P[places, 0], "y": P[places, 1]})
            for name, places in self.layers.items()
        ]

    def highlights(self, P: Floats, step: Step, near: Neighbourhood | None) -> list[Json]:
        """Links and rings on the points P: the chosen point's, or else what the step is about."""
        size, traces = self.marker_size + 6, []
        if isinstance(step.focus, Pair):
            ends, dash = P[[step.focus.i, step.focus.j]], "solid" if step.focus.similar else "dash"
            traces += [style.lines([ends], style.INK, 2.5, dash)]
            traces += [style.rings(ends, style.INK, size, 2)]
        if isinstance(step.focus, Batch) and near is None:
            traces += batch_lines(P, step.focus)
        if near is None or self.chosen is None:
            return traces

        if near.margin is not None:
            traces.append(style.rings(P[near.margin.targets], style.ACCENT, size, 2))
            traces.append(style.rings(P[near.margin.impostors], style.WARNING, size, 2))
        return traces + self.spokes(P, self.chosen, near.before, near.now)

    def spokes(self, P: Floats, centre: int, before: Ints, now: Ints) -> list[Json]:
        """A ringed point, with lines to its neighbours before learning and now."""
        dotted, solid = ([np.array([P[centre], end]) for end in P[ends]] for ends in (before, now))
        return [
            style.lines(dotted, style.MUTED, 1.5, "dot"),
            style.lines(solid, style.INK, 1.5),
            self.ring(P, centre),
        ]

    def ring(self, P: Floats, place: int) -> Json:
        return style.rings(P[[place]], style.INK, self.marker_size + 9, 2.5)
