"""Fingerprints of what a variant's numbers come from, so that a later edit of that is noticed."""

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from mlviz.classroom.course_file import query_of
from mlviz.classroom.exercises.from_toml.numbers import Numbers
from mlviz.classroom.exercises.from_toml.values import key_of
from mlviz.datasets.base import Dataset
from mlviz.knobs import knobs_of
from mlviz.reading.upload import CourseData
from mlviz.runs.link import PIN
from mlviz.runs.view import View

PICTURED = {PIN, *knobs_of(View)}  # the keys of a link that change no number


def basis_of(numbers: Numbers) -> str:
    """A word for each variable and each run, so that adding another changes none of them."""
    parts = [f"{name}={key_of(value)}" for name, value in numbers.drawn.items()]
    for run in numbers.file.spec.runs:
        # As the teacher wrote it, since a later release may spell a link otherwise.
        query = query_of(numbers.file.link_text(run, numbers.drawn))
        settings = sorted(item for item in query.items() if item[0] not in PICTURED)
        own = numbers.links[run.name].experiment.own
        rows = _contents(own.dataset) if isinstance(own, CourseData) else ""
        parts.append(f"{run.name} {settings} {rows}")
    return " ".join(sorted(hashlib.sha256(part.encode()).hexdigest()[:8] for part in parts))


@lru_cache(maxsize=16)
def _contents(dataset: Dataset) -> str:
    """Of the rows as they were understood, whichever way their file was saved."""
    X: Any = dataset.X
    arrays: list[Any] = [X]
    if sparse.issparse(X):
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        order = np.lexsort((X.indices, rows))
        arrays = [rows, X.indices[order], X.data[order]]
    arrays += [dataset.y, dataset.together, dataset.is_test, *(dataset.marks or ())]
    if groups := dataset.groups:
        arrays += [groups.of, groups.target, groups.voters]
    digest = hashlib.sha256(f"{X.shape[0]} {X.shape[1]} {bool(dataset.is_embedding)}".encode())
    for array in arrays:
        digest.update(b"|" if array is None else _plain(array) + b"|")
    return digest.hexdigest()


def _plain(array: Any) -> bytes:
    """In single precision, with one 0 and one gap: machines differ in the last digits."""
    with np.errstate(over="ignore"):
        values = np.asarray(array, dtype=np.float32) + np.float32(0)
    return np.where(np.isnan(values), np.inf, values).astype("<f4").tobytes()
