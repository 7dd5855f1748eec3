"""What every task has, and the pieces that several draw."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mlviz.arrays import Floats, Ints, evenly
from mlviz.datasets.split import Part
from mlviz.figures import charts, style
from mlviz.figures.cloud import Neighbourhood
from mlviz.figures.learned import Learned, learned
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.knobs import Knob
from mlviz.metrics import Metric
from mlviz.runs.experiment import Experiment
from mlviz.runs.scores import KnnQueries
from mlviz.step import Step

MAX_NAMED = 12  # classes, in a table of counts

Three = tuple[Json, Json, Json]  # one for each of the top panels


@dataclass(frozen=True, eq=False)
class Moment:
    """A step's result or one of its phases."""

    spaces: Spaces
    step: Step
    metric: Metric
    orientation: Floats
    near: Neighbourhood | None

    @cached_property
    def learned(self) -> Learned:
        return learned(self.spaces, self.metric, self.orientation, self.near)


def menu(place: str, name: str, knob: Knob, value: str) -> Json:
    """The control for a knob of the View that has choices."""
    options = [{"label": label, "change": {name: key}} for key, label in knob.choices]
    words = {"place": place, "label": knob.label, "help": knob.help}
    return words | {"options": options, "chosen": list(dict(knob.choices)).index(value)}


def switch(place: str, name: str, knob: Knob, on: bool) -> Json:
    """The same for one that is on or off."""
    words = {"place": place, "label": knob.label, "help": knob.help}
    return words | {"pressed": on, "change": {name: not on}}


class Task(ABC):
    summary: ClassVar[str]
    showcase: ClassVar[Experiment | None] = None
    coloured_classes: ClassVar[bool] = True  # False if colour stands for something else
    in_plane: ClassVar[bool] = True  # whether its first panel is the original space
    third_is_small = False  # whether its third panel fits among the curves

    def __init__(self, spaces: Spaces) -> None:
        self.spaces, self.cloud, self.run = spaces, spaces.cloud, spaces.cloud.run
        self.plain, self.plain_name = self.run.scorer.plain, self.run.scorer.plain_name

    @abstractmethod
    def panels(self) -> Three: ...

    @abstractmethod
    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        """The panels' traces and captions, and the legend's entries for them."""

    def controls(self) -> list[Json]:
        return []

    def listed(self, moment: Moment) -> list[Json]:
        """Rows for the inspector to list, while no point is chosen."""
        return []

    def knn(self, part: Part, most: int) -> KnnQueries:
        """At most this many queries of the group in view, with those that vote on them."""
        by_group = list(self.run.scorer.knn_queries(part))
        knn = next((knn for knn in by_group if knn.group == self.spaces.group), by_group[0])
        return knn._replace(queries=knn.queries.only(slice(most)), skip=None)

    def members(self, most: int) -> Ints:
        """At most this many points of the group in view; only held-out ones, for unseen classes."""
        cloud = self.cloud
        places = np.flatnonzero((cloud.groups == self.spaces.group) & (cloud.y >= 0))
        if self.run.split.dataset.unseen_classes:
            places = places[places >= cloud.n_seen]
        return places[evenly(len(places), most)]


class CountTable:
    """How many rows of each true class, down the side, got each label, along the top."""

    def __init__(self, classes: Ints, names: Sequence[str], title: str, columns: str) -> None:
        self.classes, self.title, self.columns = classes, title, columns
        self.names = [style.plain(names[c], 12) for c in classes]

    def panel(self, columns: Sequence[str] | None = None) -> Json:
        count = len(self.classes)
        layout = charts.cell_layout((self.columns, "true class"), (count, count))
        if count <= MAX_NAMED:
            for axis, names in (("xaxis", columns or self.names), ("yaxis", self.names)):
                layout[axis] |= {
                    "showticklabels": True,
                    "tickvals": list(range(count)),
                    "ticktext": names,
                }
            longest = max(map(len, columns or self.names))
            slanted = count > 4 and longest >= 3
            layout["xaxis"]["tickangle"] = -45 if slanted else 0
            layout["margin"] |= {
                "l": 30 + 5 * max(map(len, self.names)),
                "b": 24 + 4 * longest if slanted else 36,
            }
        return {"title": self.title, "layout": layout, "bases": {}}

    def traces(self, true: Ints, given: Ints) -> list[Json]:
        counts = (true[:, None] == self.classes).T.astype(float) @ (given[:, None] == self.classes)
        counts = counts.astype(int)  # only floats multiply quickly
        shares, places = (
            counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
            np.arange(len(counts)),
        )
        # Any mistake must show, however rare.
        z = np.where(np.eye(len(counts), dtype=bool), -shares, shares + 0.15 * (counts > 0))
        drawn = [style.heat(places, places, np.clip(0.8 * z, -1, 1))]
        if len(counts) <= MAX_NAMED:
            y, x = np.nonzero(counts)
            colours = np.where(shares[y, x] > 0.6, style.PAPER, style.INK).tolist()
            drawn.append(style.labels(x, y, map(str, counts[y, x].tolist()), colours, 13))
        return drawn
