"""Rows that are probably mislabelled, judged by metrics and neighbours that never saw them."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import UNLABELED, Ints
from mlviz.datasets.base import Dataset
from mlviz.datasets.split import Split
from mlviz.errors import InputError
from mlviz.export.mistakes import RowTable, class_names
from mlviz.export.relearn import Work, on_rows, relearn
from mlviz.metrics.neighbors import vote
from mlviz.runs.experiment import Experiment

FOLDS = 3
NEIGHBOURS = 10
FEWEST_NEIGHBOURS = 3
AGREEMENT = 0.6  # the share of a suspect's votes that name one other class


class Suspects(NamedTuple):
    table: RowTable  # the likeliest first
    judged: int  # rows


def judged_rows(split: Split) -> Ints:
    """Test rows neither vote nor are judged: relabelling them by a model would flatter it."""
    return np.sort(np.r_[split.train.rows, split.validation.rows])


def draw_folds(dataset: Dataset, rows: Ints, seed: int) -> Ints:
    """Without a look at the labels. Copies and a group's rows share a fold."""
    together = rows if dataset.together is None else dataset.together[rows]
    sets, of_row = np.unique(together, return_inverse=True)
    return np.random.default_rng([seed, 2]).permutation(len(sets))[of_row] % FOLDS


def held_out_neighbours(
    experiment: Experiment, dataset: Dataset, rows: Ints, limit: int, k: int
) -> Work[Ints]:
    """Each row's k nearest in the other folds, by their metric and then by the plain one.

    A learned metric alone raises false alarms, since it pulls wrongly labelled training rows
    towards their label's class. They are places in `rows`, or −1 if nobody votes on the row.
    """
    groups = dataset.groups and dataset.groups._replace(of=dataset.groups.of[rows])
    some = Dataset(
        dataset.X[rows], dataset.y[rows], dataset.feature_names, dataset.class_names,
        groups=groups, is_embedding=dataset.is_embedding,
    )  # fmt: skip
    folds, found = draw_folds(dataset, rows, experiment["seed"]), np.full((len(rows), 2 * k), -1)
    for fold in range(FOLDS):
        others = on_rows(experiment, some, np.flatnonzero(folds == fold))
        others = others.with_settings({"new_classes": False})
        prepared, last, _ = yield from relearn(others, limit, f"Fold {fold + 1} of {FOLDS}")
        for knn in prepared.scorer.knn_queries(prepared.split.validation):
            if len(knn.voters.y) >= k:
                both = [knn.neighbors(each, k) for each in (last.metric, prepared.scorer.plain)]
                found[knn.queries.rows] = knn.voters.rows[np.hstack(both)]
    return found


def find_suspects(experiment: Experiment, split: Split, limit: int) -> Work[Suspects]:
    """Each fold's metric takes at most `limit` steps."""
    rows, dataset = judged_rows(split), split.dataset
    if dataset.groups and dataset.groups.voters is not None:
        raise InputError(
            "Another domain votes on these rows, so a wrong label cannot be told from the shift "
            "between the domains."
        )
    y, folds = dataset.y[rows], draw_folds(dataset, rows, experiment["seed"])
    counts = np.zeros((FOLDS, y.max() + 1), dtype=np.int64)
    np.add.at(counts, (folds, y), 1)
    classmates = (counts.sum(axis=0) - counts)[folds, y]  # that can vote on each row
    if (k := min(NEIGHBOURS, int(np.median(classmates)))) < FEWEST_NEIGHBOURS:
        raise InputError(
            f"The classes are too small to judge labels: most rows need {FEWEST_NEIGHBOURS} "
            "others of their class outside their own fold."
        )
    # The gaps are filled again, from each fold's own training rows.
    found = yield from held_out_neighbours(experiment, experiment.dataset(), rows, limit, k)
    labels = np.where(found >= 0, y[found], UNLABELED)
    suggested = vote(labels)
    agreeing, own = ((labels == label[:, None]).sum(axis=1) for label in (suggested, y))
    # A class with too few rows loses every vote, whether or not its labels are right.
    judged = (found[:, 0] >= 0) & (classmates >= k / 2)
    places = np.flatnonzero(judged & (own == 0) & (agreeing >= AGREEMENT * 2 * k))
    places = places[np.argsort(-agreeing[places], kind="stable")]
    columns = {
        "suggested label": class_names(dataset, suggested[places]),
        f"votes of {2 * k}": agreeing[places].tolist(),
    }
    return Suspects(RowTable(dataset, rows[places], columns), int(judged.sum()))
