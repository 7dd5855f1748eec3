"""A small embedding in which each row has a text or a thumbnail that gives its number."""

import numpy as np

from mlviz.datasets.base import Dataset, Origin
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment

NAMES = ("cards", "<b>fees</b>", "=refunds")


def readable(kind: str = "texts", n: int = 150, p: int = 6) -> Dataset:
    rng = np.random.default_rng(0)
    y = np.arange(n) % len(NAMES)
    X = 3 + rng.normal(size=(n, p)) * np.linspace(0.7, 3, p)
    X[:, 0] += 2 * y
    ids = np.array([f"id-{row}" for row in range(n)], dtype=np.dtypes.StringDType())
    shown = {
        "texts": [f"=text {row} <i>&amp;\n" + "word " * (row % 90) for row in range(n)],
        "thumbnails": np.tile((np.arange(n) % 250).astype(np.uint8)[:, None, None], (1, 35, 33)),
    }
    features, origin = [f"x{a}" for a in range(p)], Origin("label", ids=(("id", ids),))
    return Dataset(X, y, features, NAMES, origin=origin, is_embedding=True, **{kind: shown[kind]})


def on_readable(kind: str = "texts", method: str = "nca", n: int = 150) -> Experiment:
    return Experiment.on(Upload(readable(kind, n)), method)
