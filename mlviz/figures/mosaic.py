"""Several matrices side by side: those of a local or a multi-task metric."""

import math

import numpy as np

from mlviz.figures import style
from mlviz.figures.style import Json
from mlviz.metrics import LocalMatrices, Metric, MultiTask
from mlviz.step import Step
from mlviz.words import number

MAX_CELLS = 16_000


class Mosaic:
    def __init__(self, example: LocalMatrices | MultiTask) -> None:
        self.total, self.p = example.parameters.shape[:2]
        self.count = min(self.total, max(MAX_CELLS // self.p**2, 1), 20)
        self.columns = math.ceil(math.sqrt(self.count))
        self.pitch = self.p + max(self.p // 3, 1)
        rows, columns = np.divmod(np.arange(self.count), self.columns)
        self.tops, self.lefts = rows * self.pitch, columns * self.pitch
        self.shape = int(self.tops[-1]) + self.pitch, self.columns * self.pitch
        if isinstance(example, MultiTask):
            self.names = ["shared", *(f"+ task {t}" for t in range(1, self.count))]
        else:
            owner = "anchor" if example.by_query else "cluster"
            self.names = [f"{owner} {b + 1}" for b in range(self.count)]

    def panel(self) -> Json:
        gap = self.pitch - self.p
        x = {"range": [-0.5 - gap / 2, self.shape[1] - 0.5 - gap / 2], "visible": False}
        y = {"range": [self.shape[0] - 0.5, -0.5], "visible": False, "scaleanchor": "x"}
        return {
            "title": "Matrices",
            "layout": style.layout((4, 4, 4, 4), xaxis=x, yaxis=y),
            "bases": {},
        }

    def frame(self, step: Step, metric: Metric) -> Json:
        assert isinstance(metric, LocalMatrices | MultiTask)
        matrices, z = metric.parameters[: self.count], np.full(self.shape, np.nan)
        sizes = np.abs(matrices).max(axis=(1, 2))
        caption = (
            "The numbers are also on the left. Each is coloured by its own largest entry: red +, "
            "blue −. The ellipses compare sizes."
        )
        if isinstance(metric, MultiTask):
            sizes = np.full(self.count, sizes.max())
            caption = (
                "The shared matrix, and what each task adds. Full colour is the largest entry, "
                f"{number(float(sizes[0]), 3)}; red +, blue −."
            )
        for M, size, top, left in zip(matrices, sizes, self.tops, self.lefts, strict=True):
            z[top : top + self.p, left : left + self.p] = M / (size or 1)
        below = self.tops + (self.p + self.pitch) / 2 - 0.5 - (self.pitch - self.p) / 6
        traces = [
            style.heat(np.arange(z.shape[1]), np.arange(len(z)), z),
            style.labels(self.lefts + (self.p - 1) / 2, below, self.names, style.MUTED, 11),
        ]
        if self.count < self.total:
            caption += f" The first {self.count} of {self.total}."
        return {"traces": traces, "caption": caption}
