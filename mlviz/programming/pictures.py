"""The three pictures of a solver's iterate: the data, the learned space and the matrix."""

from collections.abc import Sequence

import numpy as np

from mlviz.figures import style
from mlviz.figures.geometry import CIRCLE, contour
from mlviz.figures.style import Json
from mlviz.programming.solvers import DEMOS, Iterate
from mlviz.words import number

PANELS = ("original", "learned", "matrix")  # the names by which the player arranges them
NEGLIGIBLE = 1e-6  # of M's largest entry
REACH = 2.8  # of the original space's axes


class Pictures:
    """For a run that learns a Mahalanobis matrix M."""

    titles = ("Original space", "Learned space", "Matrix M")

    def __init__(self, task_id: str, reference: Sequence[Iterate]) -> None:
        """The reference's iterates set the axes, which are the same on both sides."""
        self.X, self.y = DEMOS[task_id].X, DEMOS[task_id].y
        self.reach = 1.15 * max(float(np.abs(each.mapped).max()) for each in reference)
        self.n_cells = len(reference[0].matrix)

    def panels(self) -> list[Json]:
        colours = [style.class_colour(label) for label in self.y]
        points = style.dots(self.X, colours, 7, [style.class_symbol(label) for label in self.y])
        planes = [
            {
                "layout": style.plane_layout(("", ""), [[-reach, reach]] * 2, fill=False),
                "bases": {"points": points},
            }
            for reach in (REACH, self.reach)
        ]
        for plane in planes:
            plane["layout"]["margin"] |= {"l": 26, "b": 18}
        return [*planes, _table_panel(self.n_cells, self.n_cells)]

    def empty(self) -> list[Json]:
        """For a function that failed before the first iterate."""
        nothing = {"traces": [], "caption": ""}
        return [{"traces": self._data(), "caption": ""}, nothing, nothing]

    def frames(self, iterate: Iterate) -> list[Json]:
        return [self._original(iterate), self._learned(iterate), self._matrix(iterate)]

    def _data(self) -> list[Json]:
        return [{"base": "points"}]

    def _original(self, iterate: Iterate) -> Json:
        M = iterate.matrix
        kind, paths = contour((M + M.T) / 2, 1.0, 2 * REACH)
        caption = {
            "hyperbola": "A hyperbola: some d² are negative, so this is no distance.",
            "none": "No place is at distance 1 from the centre.",
        }.get(kind, "The curve is at distance 1 from the centre.")
        paths = [path.clip(-1e6, 1e6) for path in paths]  # the player's numbers are float32
        curve = style.lines(paths, style.WARNING if kind == "hyperbola" else style.INK)
        traces = [curve, *self._links(self.X, iterate), *self._data()]
        return {"traces": traces, "caption": caption}

    def _learned(self, iterate: Iterate) -> Json:
        points = iterate.mapped
        excess = float(np.abs(points).max()) * 1.05 / self.reach
        caption = self._about_map(iterate.matrix)
        if excess > 1:  # or they would leave the picture
            points, caption = points / excess, f"Drawn {number(excess, 3)} times smaller, to fit."
        dots = {"base": "points", "x": points[:, 0], "y": points[:, 1]}
        return {"traces": [*self._links(points, iterate), dots], "caption": caption}

    def _about_map(self, M: np.ndarray) -> str:
        if np.linalg.eigvalsh((M + M.T) / 2)[0] < -NEGLIGIBLE * np.abs(M).max():
            return "No map gives this M. Its negative eigenvalues are left out."
        return "The points after the map."

    def _links(self, points: np.ndarray, iterate: Iterate) -> list[Json]:
        if iterate.pairs is None:
            return []
        ends, same = points[iterate.pairs], np.equal(*self.y[iterate.pairs].T)
        return [
            style.segments(ends[same], style.ACCENT),
            style.segments(ends[~same], style.WARNING),
        ]

    def _matrix(self, iterate: Iterate) -> Json:
        M, frame = iterate.matrix, _table(iterate.matrix)
        values, small = np.linalg.eigvalsh((M + M.T) / 2), NEGLIGIBLE * np.abs(M).max()
        shown = ", ".join(number(value if abs(value) > small else 0, 3) for value in values[::-1])
        faults = "Not symmetric. " * bool(np.abs(M - M.T).max() > small)
        faults += "Not PSD. " * bool(values[0] < -small)
        return frame | {"caption": f"{faults}Eigenvalues: {shown}."}


class DistancePictures(Pictures):
    titles = ("Original space", "Mapped by L", "Distances")

    def _original(self, iterate: Iterate) -> Json:
        assert iterate.outline is not None
        traces = [style.lines([iterate.outline], style.INK), *self._links(self.X, iterate)]
        caption = "Each direction ÷ its length, and lines to nearest neighbours."
        return {"traces": [*traces, *self._data()], "caption": caption}

    def _matrix(self, iterate: Iterate) -> Json:
        return _table(iterate.matrix, "Between all points.")

    def _about_map(self, M: np.ndarray) -> str:
        return "Each line should end at the nearest point here."


class CosinePictures(Pictures):
    titles = ("Original space", "Embeddings Z", "Cosines")

    def _original(self, iterate: Iterate) -> Json:
        return {"traces": self._data(), "caption": "The classes lie in nearly one direction."}

    def _learned(self, iterate: Iterate) -> Json:
        traces = [style.lines([CIRCLE], style.GRID, 1), *super()._learned(iterate)["traces"]]
        return {"traces": traces, "caption": "Each class should gather, away from the others."}

    def _matrix(self, iterate: Iterate) -> Json:
        return _table(iterate.matrix, "Classmates make red squares.")


class WordPictures(Pictures):
    titles = ("Documents", "Similarities", "Matrix M")

    def panels(self) -> list[Json]:
        n, p = self.X.shape
        return [_table_panel(n, p), _table_panel(n, n), _table_panel(p, p)]

    def _data(self) -> list[Json]:
        return _table(self.X)["traces"]

    def _original(self, iterate: Iterate) -> Json:
        caption = "A column for each word. Each half of the rows is a topic."
        return {"traces": self._data(), "caption": caption}

    def _learned(self, iterate: Iterate) -> Json:
        return _table(iterate.mapped, "Each topic should make a red square.")

    def _matrix(self, iterate: Iterate) -> Json:
        return _table(iterate.matrix, "Red is positive, and blue negative.")


def pictures_of(task_id: str, reference: Sequence[Iterate]) -> Pictures:
    kinds = {
        "mahalanobis": DistancePictures,
        "infonce": CosinePictures,
        "frank-wolfe": WordPictures,
    }
    return kinds.get(task_id, Pictures)(task_id, reference)


def _table_panel(n_rows: int, n_columns: int) -> Json:
    plain: Json = {"showgrid": False, "showticklabels": False, "constrain": "domain"}
    plain |= {"showline": True, "mirror": True}
    x = style.axis(range=[-0.5, n_columns - 0.5], **plain)
    y = style.axis(range=[n_rows - 0.5, -0.5], scaleanchor="x", **plain)
    cells = style.heat(np.arange(n_columns), np.arange(n_rows), None)
    return {"layout": style.layout((4, 4, 4, 4), xaxis=x, yaxis=y), "bases": {"cells": cells}}


def _table(table: np.ndarray, caption: str = "") -> Json:
    largest = float(np.abs(table).max())
    traces: list[Json] = [{"base": "cells", "z": table / (largest or 1)}]
    if len(table) == 2:
        y, x = np.indices(table.shape).reshape(2, -1)
        colours = np.where(np.abs(table.ravel()) > 0.6 * largest, style.PAPER, style.INK).tolist()
        texts = [number(value, 3) for value in table.ravel().tolist()]
        traces.append(style.labels(x, y, texts, colours, 13))
    return {"traces": traces, "caption": f"{caption} Deepest colour: {number(largest, 3)}."}
