"""Manifolds: the graph of nearest neighbours, and the Isomap embedding that it gives."""

import numpy as np

from mlviz.arrays import Floats, turn_to
from mlviz.figures import overlays, style
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import Moment, Task, Three
from mlviz.metrics import Euclidean
from mlviz.runs.experiment import Experiment
from mlviz.runs.task_scores import Isomap, isomap
from mlviz.words import counted

MAX_POINTS = 250
K = 5


class Manifold(Task):
    summary = (
        "Isomap joins each point to its nearest neighbours, and lays that graph out flat. The "
        "metric decides who is joined."
    )
    showcase = Experiment("stripes", "lmnn").with_settings(
        {"n": 150, "length": 30.0, "rotation": 35.0}
    )

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces)
        self.places = self.members(MAX_POINTS)
        self.X, self.y, self.P = (a[self.places] for a in (self.cloud.X, self.cloud.y, spaces.P))
        self.start = isomap(Euclidean(), self.X, K)

    def panels(self) -> Three:
        bases = {"bases": {"cloud": self.cloud.markers(self.places)}, "remark": ""}
        flat = [
            self.spaces.learned_panel(title) | bases for title in ("Isomap before", "Isomap now")
        ]
        return self.spaces.original_panel("Graph now") | bases, flat[0], flat[1]

    def _graph(self, found: Isomap, P: Floats) -> list[Json]:
        crossing = self.y[found.edges[:, 0]] != self.y[found.edges[:, 1]]
        return [
            overlays.links(P, found.edges[~crossing]),
            overlays.links(P, found.edges[crossing], style.WARNING),
            style.lines(P[found.bridges], style.INK, 1.2, "dash"),
            {"base": "cloud", "x": P[:, 0], "y": P[:, 1]},
        ]

    def _embedding(self, found: Isomap, under: str) -> Json:
        P = found.points @ turn_to(found.points, self.P - self.P.mean(axis=0))
        crossing = (self.y[found.edges[:, 0]] != self.y[found.edges[:, 1]]).mean()
        caption = f"Under {under}, {crossing:.0%} of the edges join two classes."
        if len(found.bridges):
            bridges = counted(len(found.bridges), "bridge")
            caption += f" The graph fell apart, so we added {bridges} (dashed)."
        return {"traces": self._graph(found, P / (np.abs(P).max() or 1)), "caption": caption}

    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        now = isomap(moment.metric.within(self.spaces.group), self.X, K)
        caption = (
            f"Each of {len(self.y)} points is joined to its {K} nearest under this step's metric. "
            "Isomap lays them out so as to keep the lengths of paths along the edges."
        )
        return (
            {"traces": self._graph(now, self.P), "caption": caption},
            self._embedding(self.start, "the Euclidean distance"),
            self._embedding(now, "this step's metric"),
        ), [Key("edge between classes", style.WARNING, "solid"), Key("bridge", style.INK, "dash")]
