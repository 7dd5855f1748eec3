"""Short ways to read bytes."""

import io

import numpy as np

from mlviz import InputError
from mlviz.reading import Choices, File, parse, understand


def look(data, pairs=None, labels=None, **choices):
    def file(name, content):
        return File(name, content.encode() if isinstance(content, str) else content)

    chosen = Choices(**choices)
    marks = None if pairs is None else file("pairs.csv", pairs)
    named = None if labels is None else file("labels.csv", labels)
    return understand(parse(file("t.csv", data), chosen), chosen, marks, named)


def dataset(data, pairs=None, **choices):
    reading = look(data, pairs, **choices)
    assert reading.problem is None, reading.problem
    assert reading.dataset.notes == tuple(reading.notes)
    return reading.dataset


def problem(data, pairs=None, **choices):
    try:
        return look(data, pairs, **choices).problem
    except InputError as error:
        return str(error)


def labels(data):
    return [None if y < 0 else data.class_names[y] for y in data.y]


def noted(data, words):
    return any(words in note for note in data.notes)


def saved(save, *arguments, **options):
    stream = io.BytesIO()
    save(stream, *arguments, **options)
    return stream.getvalue()


def assert_rows(data, X):
    np.testing.assert_array_equal(data.X.toarray() if hasattr(data.X, "toarray") else data.X, X)
