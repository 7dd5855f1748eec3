"""Small experiments of every kind, and their downloads."""

import csv
import io

import numpy as np
from scipy import sparse

from mlviz.datasets.base import Dataset, Groups, Marks
from mlviz.datasets.drawing import Drawing, Mark, Point
from mlviz.export import downloads
from mlviz.reading.table import Names
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import ENTRIES, Experiment
from mlviz.runs.run import Run

SETTINGS = {"oasis": {"n_components": 5}, "gb-lmnn": {"max_rows": 40}}


def showcase(entry):
    return Experiment.showcase(entry).with_settings(SETTINGS.get(entry, {}))


SHOWCASES = {entry: showcase(entry) for entry in ENTRIES}


def iris(method="lmnn", **settings):
    return Experiment("iris", method).with_settings(settings)


def drawing(*, marks=False, held_out=True):
    places = np.random.default_rng(0).integers(500, 3500, size=(24, 2)).tolist()
    points = (Point(a, b, int(a > 2000), held_out and i > 19) for i, (a, b) in enumerate(places))
    pairs = Mark("similar", (0, 1)), Mark("similar", (4, 5)), Mark("dissimilar", (2, 3))
    return Drawing(tuple(points), pairs if marks else ())


def table(names=("a", "b", "c"), classes=("no", "yes"), **more):
    """With gaps, and rows that have no label."""
    rng, y = np.random.default_rng(1), np.arange(60) % 2
    X = rng.normal(size=(60, 3)) * [1, 20, 0.1] + np.outer(y, [2, 0, 0]) + [0, 500, 0]
    X[::7, 1], y[-4:] = np.nan, -1
    return Dataset(X, y, list(names), list(classes), **more)


def tasks(names=("north", "south"), **more):
    return table(groups=Groups(np.arange(60) // 2 % 2, list(names)), **more)


def marked():
    rows = np.arange(58)
    marks = Marks(np.c_[rows, rows + 2], np.c_[rows, rows + 1])
    return Dataset(table().X, np.zeros(60, np.int64), list("abc"), ["no label"], marks=marks)


def wide(p=1_000_000):
    rng, y = np.random.default_rng(2), np.arange(40) % 2
    columns = np.c_[y * 3 + rng.integers(3, size=40), p - 1 - rng.integers(4, size=40)]
    layout = rng.integers(1, 5, size=80).astype(float), columns.ravel(), 2 * np.arange(41)
    X = sparse.csr_array(layout, shape=(40, p))
    return Dataset(X, y, Names(["first"], range(2, p + 1)), ["no", "yes"])


def upload(dataset, method="lmnn", **settings):
    return Experiment.on(Upload(dataset), method).with_settings(settings)


class Taken:
    """A run at a step, or at its last if it stops before."""

    def __init__(self, experiment, iteration=2):
        self.run = Run(experiment)
        self.step = self.run.step(iteration) or self.run.latest
        self.offers = {offer.id: offer for offer in downloads(self.run, self.step)}

    def __getitem__(self, id):
        return self.offers[id].make()

    def rows(self, id):
        assert self[id].startswith(b"\xef\xbb\xbf")
        return list(csv.reader(io.StringIO(self[id].decode("utf-8-sig"), newline="")))

    def numbers(self, id, first=1):
        return np.array([row[first:] for row in self.rows(id)[1:]], dtype=float)
