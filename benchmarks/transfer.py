"""The multi-task and adaptation methods on real data, as 3-NN test errors.

Needs two NumPy archives in the data folder, each with `X`, `y` and `domain`:
`office_caltech_surf.npz` and `sentiment_multitask.npz`. Validation rows choose from each grid.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice, permutations
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.size import (
    TINY,
    sized,
)
from mlviz.arrays import Ints
from mlviz.datasets.base import Dataset, Groups
from mlviz.datasets.downloads import data_home
from mlviz.datasets.split import Split
from mlviz.knobs import Value
from mlviz.metrics import Euclidean
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.lmnn_baseline import LmnnBaseline
from mlviz.runs.run import Run
from mlviz.runs.scores import KnnQueries
from mlviz.step import final

SETUP: dict[str, Value] = {"scaling": "pca", "pca_components": 20}
LABELLED = sized(0.05, 0.5)  # of a task's training rows
Grid = Sequence[Mapping[str, Value]]


class UnitRun(Run):
    """One common factor gives the training rows a mean variance of 1, as the defaults expect."""

    def _scored_split(self, split: Split) -> Split:
        size = np.sqrt(split.train.X.var(axis=0).mean())
        names = "train", "unlabeled", "validation", "test"
        parts: dict[str, Any] = {name: getattr(split, name) for name in names}
        return replace(split, **{name: p._replace(X=p.X / size) for name, p in parts.items()})


def compare(
    data: Dataset, settings: Mapping[str, Value], grids: Mapping[str, Grid]
) -> dict[str, float]:
    def run_of(method: str, more: Mapping[str, Value]) -> Run:
        experiment = Experiment.on(Upload(data), method)
        return UnitRun(experiment.with_settings({**SETUP, **settings, **more}))

    run = run_of("euclidean", {})
    train, test = run.split.train, run.split.test
    errors = {"Euclidean": run.scorer.error(Euclidean(), test)}
    if data.groups and data.groups.voters is not None:
        own = KnnQueries(1, test, train.only(train.groups == 1), None)
        errors["Euclidean, target alone"] = float((own.votes(Euclidean(), 3) != test.y).mean())
    errors |= LmnnBaseline(run.scorer, curved=False, any_size=True).errors(test)
    for method, grid in grids.items():
        scores = []
        for run in (run_of(method, more) for more in grid):
            metric = final(run.start(run.experiment.limit)[0]).metric
            scores.append([run.scorer.error(metric, p) for p in (run.split.validation, test)])
        errors[method] = min(scores, key=lambda pair: pair[0])[1]
    return errors


def made_up() -> nullcontext[dict[str, Any]]:
    """In place of an archive: two classes in four domains."""
    rows = np.arange(240)
    X = np.random.default_rng(0).random((240, 24)) + np.outer(rows % 2, np.arange(24) < 6)
    return nullcontext({"X": X, "y": rows % 2, "domain": rows // 60})


def load(name: str) -> tuple[Dataset, Ints]:
    with made_up() if TINY else np.load(data_home() / name) as file:
        X, y = normalize(np.sqrt(file["X"].astype(np.float64))), file["y"].astype(np.int64)
        domains = np.unique(file["domain"], return_inverse=True)[1]
    features, classes = ([str(a) for a in range(count)] for count in (X.shape[1], y.max() + 1))
    return Dataset(X, y, features, classes), domains


def office() -> Iterator[dict[str, float]]:
    """Each ordered pair of domains, with a tenth of the target's training rows labelled."""
    data, domains = load("office_caltech_surf.npz")
    grids: dict[str, Grid] = {
        "lmnn": [{"tol": 1e-3}],
        "arc-t": [{"strength": s} for s in (1e-4, 1e-3, 1e-2, 0.1)],
        "daml": [{"alignment": a, "strength": s} for a in (0.0, 10.0) for s in (0.05, 1.0)],
    }
    for seed, (source, target) in enumerate(permutations(range(4), 2)):
        rows = np.flatnonzero(np.isin(domains, [source, target]))
        groups = Groups(1 * (domains[rows] == target), ["source", "target"], 1, 0)
        pair = replace(data, X=data.X[rows], y=data.y[rows], groups=groups)
        yield compare(pair, {"labeled_fraction": sized(0.1, 0.5), "seed": seed}, grids)


def sentiment(fraction: float, *, transfer: bool) -> Iterator[dict[str, float]]:
    """Eight splits. For transfer, each task is the target in two."""
    data, tasks = load("sentiment_multitask.npz")
    grids: dict[str, Grid] = {
        "lmnn": [{"tol": 1e-2, "impostors": "nearest"}],
        "mt-lmnn": [
            {"shared_strength": s, "own_strength": o, "tol": 1e-2}
            for s in (5.0, 500.0)
            for o in (2.0, 200.0)
        ],
    }
    if transfer:
        grids = {"tml": [{"transfer": t, "max_iter": 10} for t in (0.1, 1.0, 10.0)]}
    for seed in range(8):
        groups = Groups(tasks, list("1234"), seed % 4 if transfer else None)
        yield compare(
            replace(data, groups=groups), {"labeled_fraction": fraction, "seed": seed}, grids
        )


def say(title: str, results: Iterator[dict[str, float]]) -> None:
    rows = list(islice(results, sized(None, 2)))
    print(title)
    for name in rows[0]:
        errors = np.array([row[name] for row in rows])
        print(
            f"  {name}: {errors.mean():.1%} ± {errors.std(ddof=1) / np.sqrt(len(rows)):.1%}",
            flush=True,
        )


if __name__ == "__main__":
    try:
        with threadpool_limits(1):
            say("Office-Caltech, adaptation", office())
            say("Sentiment, multi-task, 48 labels a task", sentiment(LABELLED, transfer=False))
            say("Sentiment, transfer, 48 labels in the target", sentiment(LABELLED, transfer=True))
    except FileNotFoundError as error:
        print(f"Skipped: {error.filename} is missing.", file=sys.stderr)
