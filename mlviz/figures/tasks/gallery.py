"""Rows of a dataset on a grid: as pictures if they are images, and else in words."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Dataset
from mlviz.datasets.split import Split
from mlviz.figures import style
from mlviz.figures.rows import hover, picture, picture_shape, text
from mlviz.figures.style import Json

GOOD = "#009e73"
GREYS = [[0, "#000000"], [254 / 255, "#fefefe"], [1, style.PAPER]]  # the last level is no picture
BESIDE: Json = {"textposition": "middle right"}
MAX_SIDE = 32  # pixels; larger pictures are shrunk
LINE = 80  # characters of a text that has a panel's width to itself


def bare_layout(width: float, height: float, *, square: bool) -> Json:
    x = {"range": [0, width], "visible": False}
    y = {"range": [height, 0], "visible": False} | ({"scaleanchor": "x"} if square else {})
    return style.layout((2, 2, 2, 2), xaxis=x, yaxis=y)


class Describer:
    """A row in a few words: its text, its most telling words, or its number and class."""

    def __init__(self, split: Split) -> None:
        self.dataset, train = split.dataset, split.train
        if sparse.issparse(self.dataset.X):  # a word tells much if its training rows share a class
            present = sparse.csr_array(self.dataset.X[train.rows] != 0, dtype=np.float64)
            counts = present.T @ np.eye(train.y.max() + 1)[train.y]
            self.telling = counts.max(axis=1) / (counts.sum(axis=1) + 2)

    def __call__(self, row: int) -> str:
        dataset = self.dataset
        if line := text(dataset, row, LINE):
            return line
        line = f"row {row}: {dataset.class_names[dataset.y[row]]}"
        if sparse.issparse(dataset.X):
            words = sparse.csr_array(dataset.X[[row]]).indices
            top = words[np.argsort(-self.telling[words], kind="stable")[:3]]
            line = ", ".join(dataset.feature_names[a] for a in top.tolist())
        return line if len(line) <= 26 else line[:25] + "…"

    def labels(self, x: Floats, y: Floats, rows: Ints, labels: Ints) -> Json:
        """A trace with each row's words, which start at (x, y). There the pointer finds more."""
        colour = style.MUTED if self.dataset.texts is None else style.INK
        shown = [style.plain(self(row), LINE) for row in rows.tolist()]
        trace = style.labels(x, y, (), colour, 11, **BESIDE) | {"text": shown}
        whole = [hover(self.dataset, *pair) for pair in zip(rows, labels, strict=True)]
        return trace | {"hovertext": whole, "hoverinfo": "text", "hoverlabel": {"align": "left"}}


def ticks(right: Sequence[bool]) -> tuple[list[str], list[str]]:
    """A sign and a colour for each verdict."""
    return ["✓" if r else "✗" for r in right], [GOOD if r else style.WARNING for r in right]


class Pictures:
    """Places images at given corners, in units of one image's size."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.repeat = max(24 // len(picture(dataset, 0, MAX_SIDE)), 1)
        self.size = np.array(self._image(0).shape[::-1])  # width and height

    @classmethod
    def of(cls, dataset: Dataset) -> "Pictures | None":
        return cls(dataset) if picture_shape(dataset) else None

    def _image(self, row: int) -> Floats:
        pixels = np.minimum(picture(self.dataset, row, MAX_SIDE), 254)
        return np.kron(pixels, np.ones((self.repeat, self.repeat)))

    def layout(self, columns: float, rows: float) -> Json:
        return bare_layout(*(self.size * [columns, rows]).tolist(), square=True)

    def report(self, rows: Ints, corners: Floats) -> Json:
        (width, height), corners = self.size, np.rint(corners * self.size).astype(int)
        z = np.full(corners.max(axis=0)[::-1] + self.size[::-1], 255, dtype=np.uint8)
        for row, (left, top) in zip(rows.tolist(), corners, strict=True):
            z[top : top + height, left : left + width] = self._image(row)
        return style.heat(np.arange(z.shape[1]) + 0.5, np.arange(len(z)) + 0.5, z, GREYS, (0, 255))

    def frames(self, corners: Floats, right: Sequence[bool], across: int = 1) -> list[Json]:
        """A solid box around what is right, and a heavy red one around what is wrong."""
        box = np.array([[0, 0], [across, 0], [across, 1], [0, 1], [0, 0]])
        boxes, good = (np.rint(corners * self.size)[:, None] + box * self.size), np.array(right)
        return [style.lines(boxes[good], GOOD, 1.5), style.lines(boxes[~good], style.WARNING, 3.5)]

    def words(self, places: Floats, texts: Sequence[str], colours: object = style.INK) -> Json:
        x, y = (np.atleast_2d(places) * self.size).T
        return style.labels(x, y, texts, colours, 12, **BESIDE)
