"""JSON Lines, or a JSON list: one object for each row."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from mlviz.errors import InputError
from mlviz.reading import limits, vectors
from mlviz.reading.table import Column, Table, distinct_names
from mlviz.reading.text import Text

MAX_DEPTH = 5  # of objects within objects


def read_json(name: str, text: Text, sheet: str | None, notes: list[str]) -> Table:
    cells: dict[str, dict[int, Any]] = {}  # by key and row
    places, listed = [], text.start.lstrip().startswith("[")
    for row, (place, record) in enumerate(_items(name, text) if listed else _lines(name, text)):
        if not isinstance(record, dict):
            raise InputError(f'Each row of {name} must be a JSON object, as in {{"size": 1.5}}.')
        for key, value in _flattened(record, MAX_DEPTH):
            cells.setdefault(key, {})[row] = value
        places.append(place)
        limits.check_size(name, rows=row + 1, columns=len(cells), cells=(row + 1) * len(cells))
    names, n = distinct_names([_valid(key).strip() for key in cells], notes), len(places)
    form, unit = ("JSON", "Row") if listed else ("JSON Lines", "Line")
    table = Table(name, form, n, [], None, tuple(notes), np.array(places), unit)
    found: list[Column | vectors.Lists] = []
    for key, by_row in zip(names, cells.values(), strict=True):
        values = [by_row.get(row) for row in range(n)]
        found.append(_lists(key, values) or _column(key, values))
    return vectors.with_columns(table, found, sheet)


def _loads(name: str, text: str, line: int) -> Any:
    try:
        return json.loads(text, parse_int=_whole)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {line + error.lineno - 1} of {name} is not valid JSON ({error.msg}). Write one "
            "object on each line, or one list of objects."
        ) from None


def _whole(text: str) -> float | str:
    """A long ID keeps its digits."""
    return float(text) if len(text) <= 15 else text


def _items(name: str, text: Text) -> Iterator[tuple[int, Any]]:
    limits.check_size(name, cells=text.count(","))
    return enumerate(_loads(name, text.whole(), 1), 1)


def _lines(name: str, text: Text) -> Iterator[tuple[int, Any]]:
    limits.check_size(name, rows=text.count("\n") // 2)
    lines = enumerate(text, 1)
    return ((place, _loads(name, line, place)) for place, line in lines if line.strip())


def _flattened(record: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
            value = value[0]  # a model's batch of one
        if isinstance(value, dict) and depth:
            yield from ((f"{key}.{inner}", v) for inner, v in _flattened(value, depth - 1))
        elif isinstance(value, list) and {*map(type, value)} <= {float, type(None)}:
            yield key, np.array(value, dtype=np.float64) if value else None
        else:
            yield key, value


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON allows half characters


def _lists(name: str, values: list[Any]) -> vectors.Lists | None:
    rows = [value for value in values if isinstance(value, np.ndarray)]
    # In an embedding, any other cell is a missing vector, which a message will name.
    mixed = len(rows) < sum(value is not None for value in values)
    if not rows or (mixed and not vectors.names_embedding(name)):
        return None
    lengths = [len(value) if isinstance(value, np.ndarray) else 0 for value in values]
    return vectors.Lists(name, np.concatenate(rows), np.array(lengths))


def _column(name: str, values: list[Any]) -> Column:
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {float}:
        return Column.of_numbers(name, values)
    if kinds <= {float, str, bool}:
        return Column.of_words(name, [*map(_text, values)])
    return Column.of_numbers(name, np.full(len(values), np.nan), "other")


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return _valid(value)
    return None if value is None else str(value).lower().removesuffix(".0")
