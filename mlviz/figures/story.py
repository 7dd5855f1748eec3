"""A story's one picture, which draws only the elements that it has been told of so far."""

from collections.abc import Collection
from typing import Literal, get_args

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.figures import style
from mlviz.figures.cloud import Cloud
from mlviz.figures.contours import level_for
from mlviz.figures.geometry import CIRCLE, arrow_paths, contour, square_grid
from mlviz.figures.overlays import Key
from mlviz.figures.style import Json
from mlviz.figures.why import forces
from mlviz.methods import HandSet
from mlviz.metrics import Mahalanobis
from mlviz.step import Step
from mlviz.why.base import Weights

Element = Literal[
    "close-up", "neighbours", "handle", "stretched", "targets", "margin", "arrows", "all-pairs",
    "mistakes", "formula", "matrix", "error", "pictures", "timeline",
]  # fmt: skip
ELEMENTS: tuple[Element, ...] = get_args(Element)
CLOSE_UP = 1.7  # its half-width, in distances to the farthest of the nearest classmates
AROUND = CIRCLE[:-1:6] * [1.7, 1]  # places for a label, which is wider than it is high
THINNEST = 1e-4  # the least eigenvalue by which space is stretched, beside a largest of 1


class StoryPicture:
    """The training rows of data with two features, around the chosen point."""

    def __init__(self, cloud: Cloud, show: Collection[str]) -> None:
        self.cloud, self.show, self.places = cloud, show, np.arange(cloud.n_train)
        self.X, self.chosen, scorer = cloud.X[: cloud.n_train], cloud.chosen or 0, cloud.run.scorer
        farthest = cloud.nearest(scorer.plain, self.chosen, scorer.k)[-1]
        self.radius = float(np.linalg.norm(self.X[farthest] - self.X[self.chosen])) or 1.0
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        self.centre, self.halves = (low + high) / 2, 0.56 * (high - low)
        if "close-up" in show:
            self.centre = self.X[self.chosen]
            classmates = self.X[cloud.y[self.places] == cloud.y[self.chosen]]
            reach = np.sort(np.hypot(*(classmates - self.centre).T))[: scorer.k + 1][-1]
            self.halves = CLOSE_UP * max(reach, 1.4 * self.radius) * np.r_[1, 0.76]
        self.half, self.size = float(self.halves.max()), 13 if "close-up" in show else 9

    def panel(self, title: str, *, stretched: bool = False) -> Json:
        halves = self.halves
        if stretched:
            halves = np.full(2, 0.75 * self.half if "close-up" in self.show else self.half)
        x, y = (
            {"visible": False, "fixedrange": True, "range": [c - h, c + h]}
            for c, h in zip(self.centre.tolist(), halves.tolist(), strict=True)
        )
        points: Json = self.cloud.markers(self.places) | {"meta": {}, "hoverinfo": "skip"}
        points["marker"] |= {"size": self.size - 3 * stretched, "opacity": 1}
        layout = style.layout((2, 2, 2, 2), xaxis=x, yaxis=y | {"scaleanchor": "x"})
        return {"title": title, "layout": layout | {"dragmode": False}, "bases": {"points": points}}

    def original(self, step: Step, following: Step | None, weights: Weights) -> list[Json]:
        assert isinstance(step.metric, Mahalanobis)
        grid = [self._grid(np.eye(2))] * ("stretched" in self.show)
        traces = [*grid, *self._elements(self.X, step.metric.M, step, weights, labelled=True)]
        if "all-pairs" in self.show:
            metrics = [step.metric, *([following.metric] if following else [])]
            blocks = [metric.M for metric in metrics if isinstance(metric, Mahalanobis)]
            level = level_for(blocks[0], 0.24 * self.half)
            traces[:0] = forces.pair_lines(self.X, weights, None)[0]
            traces += forces.ellipses(self.centre, blocks, level, 30 * self.half)
        if "handle" in self.show and isinstance(hand := self.cloud.run.learner, HandSet):
            traces += self._handle(hand)
        return traces

    def stretched(self, step: Step, weights: Weights) -> list[Json]:
        """By the symmetric root of M, which turns nothing. A close-up keeps every area."""
        assert isinstance(step.metric, Mahalanobis)
        values, vectors = np.linalg.eigh(step.metric.M)
        values = np.maximum(values, THINNEST * values[-1]) if values[-1] > 0 else np.ones(2)
        root = (vectors * np.sqrt(values)) @ vectors.T
        zoom = float(values.prod() ** -0.25)
        if "close-up" not in self.show:
            zoom = 0.92 * self.half / float(np.abs((self.X - self.centre) @ root).max())
        P = self.centre + (self.X - self.centre) @ (zoom * root)
        traces = self._elements(P, np.eye(2) / zoom**2, step, weights, labelled=False)
        if "all-pairs" in self.show:
            arrows = forces.point_arrows(P / self.half, weights)
            traces += [t | {"x": self.half * t["x"], "y": self.half * t["y"]} for t in arrows]
        return [self._grid(zoom * root), *traces]

    def _grid(self, stretch: Floats) -> Json:
        ends = square_grid(np.zeros(2), 2 * self.half) @ stretch + self.centre
        return style.lines(ends, style.FAINT, 1)

    def _elements(
        self, P: Floats, B: Floats, step: Step, weights: Weights, *, labelled: bool
    ) -> list[Json]:
        """B gives d² from a difference in the picture P."""
        show, cloud, centre = self.show, self.cloud, P[self.chosen]
        size = self.size + (8 if labelled else 4)
        under, over, names = list[Json](), list[Json](), list[tuple[str, Floats, str]]()
        j, other = (" j", " l") if "formula" in show else ("", "")

        def ellipse(squared: float, colour: str, dash: str = "solid") -> Json:
            paths = [centre + path for path in contour(B, squared, 30 * self.half)[1]]
            wash = {"fill": "toself", "fillcolor": style.WASH} if dash == "solid" else {}
            return style.lines(paths, colour, 2, dash, **wash)

        def spokes(ends: Ints, colour: str, width: float) -> Json:
            return style.lines([np.array([centre, end]) for end in P[ends]], colour, width)

        if "neighbours" in show:
            near = cloud.nearest(step.metric, self.chosen, cloud.run.scorer.k)
            last = P[near[-1]] - centre
            under += [ellipse(last @ B @ last, style.ACCENT), spokes(near, style.INK, 2)]
        if "targets" in show and (margin := step.problem.margin(step.metric, self.chosen)):
            under.append(ellipse(margin.squared_radius, style.ACCENT))
            under += [spokes(margin.targets, style.ACCENT, 2)] * ("arrows" not in show)
            over.append(style.rings(P[margin.targets], style.ACCENT, size, 2))
            names.append((f"target{j}", P[margin.targets], style.ACCENT))
            names += [("point i", centre[None], style.INK)] * bool(j)
            if "margin" in show:
                under.append(outer := ellipse(margin.squared_radius + 1, style.WARNING, "dash"))
                over.append(style.rings(P[margin.impostors], style.WARNING, size, 2))
                names.append((f"impostor{other}", P[margin.impostors], style.WARNING))
                edge = np.column_stack([outer["x"], outer["y"]])[:-1:4]
                names.append(
                    ("margin", edge[np.abs(edge - centre)[:, 1] < 0.5 * self.half], style.WARNING)
                )
        if "arrows" in show:
            over += self._arrows(P, weights)
        if "mistakes" in show:
            wrong = np.intersect1d(cloud.voted_wrong(step.metric), self.places)
            over.append(style.rings(P[wrong], style.WARNING, size, 1.5))
        if {"neighbours", "targets"} & set(show):
            over.append(style.rings(centre[None], style.INK, size + 3, 3))
        if labelled and "close-up" in show:
            over += self._labels(names, P, [*under, *over])
        return [*under, {"base": "points", "x": P[:, 0], "y": P[:, 1]}, *over]

    def _labels(
        self, names: list[tuple[str, Floats, str]], P: Floats, drawn: list[Json]
    ) -> list[Json]:
        """Each beside one of the things that it names, where there is most room."""
        paths = [np.column_stack([trace["x"], trace["y"]]) for trace in drawn]
        taken = np.vstack([P, *paths, *((path[1:] + path[:-1]) / 2 for path in paths)])
        traces = []
        for name, things, colour in (entry for entry in names if len(entry[1])):
            places = (things[:, None] + 0.13 * self.half * AROUND).reshape(-1, 2)
            gaps = np.linalg.norm((places[:, None] - taken) / [max(len(name) / 3, 2.5), 1], axis=2)
            best = places[np.nanmin(gaps, axis=1).argmax()]
            taken = np.vstack([taken, best])
            traces.append(style.labels(best[:1], best[1:], [name], colour, 15))
        return traces

    def _arrows(self, P: Floats, weights: Weights) -> list[Json]:
        """What the chosen point's own pairs ask of their other ends."""
        row = np.sum([W[self.chosen, : len(P)] for W in weights.values()], axis=0)
        moves = -row[:, None] * (P - P[self.chosen])
        moves /= np.sqrt(np.hypot(*moves.T) + 1e-300)[:, None]  # or the weak ones would not show
        moves *= 0.26 * self.half / (np.hypot(*moves.T).max() or 1)
        traces = []
        for sign, colour in ((1, forces.PULL), (-1, forces.PUSH)):
            ends = np.flatnonzero(sign * row > 0)
            groups = [name for name, W in weights.items() if (sign * W[self.chosen] > 0).any()]
            path = arrow_paths(P[ends], P[ends] + moves[ends], 0.035 * self.half)
            traces.append(style.lines([path], colour, 2.5, meta={"groups": groups}))
        return traces

    def _handle(self, hand: HandSet) -> list[Json]:
        """At the tip of the first axis of an ellipse that keeps the first circle's area."""
        ratio = max(hand.eigenvalue_2, THINNEST) / max(hand.eigenvalue_1, THINNEST)
        arm = min(ratio**0.25 * self.radius, 0.9 * self.half)
        centre, angle = self.X[self.chosen], np.radians(hand.angle)
        end = centre + arm * np.array([np.cos(angle), np.sin(angle)])
        about = {"centre": centre.tolist(), "radius": self.radius, "turns": True}
        return [
            style.lines([np.array([centre, end])], style.ACCENT, 1.2, "dot"),
            style.dots(end[None], style.ACCENT, 30) | {"meta": {"handles": about}},
            style.labels(end[:1], end[1:], ["drag"], style.PAPER, 11),
        ]

    def keys(self) -> list[Key]:
        """For the elements that have no label in the picture."""
        keys: list[Key] = []
        if {"arrows", "all-pairs"} & set(self.show):
            dash = "dot" if "all-pairs" in self.show else "solid"
            keys += [Key("pull", forces.PULL, "solid"), Key("push", forces.PUSH, dash)]
        keys += [Key("next ellipse", style.INK, "dash")] * ("all-pairs" in self.show)
        if "close-up" not in self.show:
            keys += [Key("target", style.ACCENT, symbol="circle-open")] * ("targets" in self.show)
            keys += [Key("impostor", style.WARNING, symbol="circle-open")] * ("margin" in self.show)
        wrong = Key("its neighbours vote wrongly", style.WARNING, symbol="circle-open")
        return keys + [wrong] * ("mistakes" in self.show)
