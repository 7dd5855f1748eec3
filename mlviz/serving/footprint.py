"""How much memory a visitor's data take: as they are, and while they are worked on."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from mlviz.datasets.base import Dataset
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment

SPLIT_COPIES = 2  # of the rows that a split uses: as they are picked, and scaled
WORKER_COPIES = 2  # of all rows: the worker's own, and one in transit or with its gaps filled


def held_bytes(*roots: object) -> int:
    """Of these objects and all that they refer to. What several of them share counts once."""
    total, seen, pending = 0, dict[int, object](), list[Any](roots)
    while pending:
        if id(item := pending.pop()) not in seen:
            seen[id(item)] = item
            total += _own_bytes(item)
            pending += _parts(item)
    return total


def _own_bytes(item: Any) -> int:
    if not isinstance(item, np.ndarray):
        return sys.getsizeof(item)
    if isinstance(item.base, np.ndarray):  # a view
        return 0
    texts = int(np.strings.str_len(item).sum()) if item.dtype.kind == "T" else 0
    return item.nbytes + texts


def _parts(item: Any) -> Iterator[object]:
    if isinstance(item, np.ndarray):
        if isinstance(item.base, np.ndarray):
            yield item.base
    elif isinstance(item, dict):
        yield from item.values()
    elif isinstance(item, list | tuple):
        yield from item
    elif not callable(item):
        yield from getattr(item, "__dict__", {}).values()


def split_bytes(dataset: Dataset, max_rows: int | None = None) -> int:
    used = min((max_rows or len(dataset.y)) / len(dataset.y), 1)
    return int(SPLIT_COPIES * used * held_bytes(dataset.X))


def job_bytes(experiment: Experiment) -> int:
    """What a comparison on an upload takes in the worker, until it ends or is dropped."""
    if not isinstance(upload := experiment.own, Upload):
        return 0
    dataset = upload.dataset
    return WORKER_COPIES * held_bytes(dataset) + split_bytes(dataset, experiment["max_rows"])
