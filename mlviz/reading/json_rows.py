"""JSON Lines, or a JSON list: one object for each row."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.table import Column, Table, distinct_names
from mlviz.words import counted

MAX_DEPTH = 5  # of objects within objects


def read_json(name: str, text: str, notes: list[str]) -> Table:
    cells: dict[str, dict[int, Any]] = {}  # by key and row
    places, listed = [], text.lstrip().startswith("[")
    for row, (place, record) in enumerate(_items(name, text) if listed else _lines(name, text)):
        if not isinstance(record, dict):
            raise InputError(f'Each row of {name} must be a JSON object, as in {{"size": 1.5}}.')
        for key, value in _flattened(record, MAX_DEPTH):
            cells.setdefault(key, {})[row] = value
        places.append(place)
        limits.check_size(name, rows=row + 1, columns=len(cells), cells=(row + 1) * len(cells))
    names, n = distinct_names([_valid(key).strip() for key in cells], notes), len(places)
    columns: list[Column] = []
    for key, values in zip(names, cells.values(), strict=True):
        columns += _columns(name, key, [values.get(row) for row in range(n)])
        limits.check_size(name, columns=len(columns), cells=n * len(columns))
    form, unit = ("JSON", "Row") if listed else ("JSON Lines", "Line")
    return Table(name, form, n, columns, None, tuple(notes), np.array(places), unit)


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


def _items(name: str, text: str) -> Iterator[tuple[int, Any]]:
    limits.check_size(name, cells=text.count(","))
    return enumerate(_loads(name, text, 1), 1)


def _lines(name: str, text: str) -> Iterator[tuple[int, Any]]:
    limits.check_size(name, rows=text.count("\n") // 2)
    lines = enumerate(text.split("\n"), 1)
    return ((place, _loads(name, line, place)) for place, line in lines if line.strip())


def _flattened(record: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            yield from ((f"{key}.{inner}", v) for inner, v in _flattened(value, depth - 1))
        elif isinstance(value, list) and {*map(type, value)} <= {float, type(None)}:
            yield key, np.array(value, dtype=np.float64) if value else None
        else:
            yield key, value


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON allows half characters


def _columns(file_name: str, name: str, values: list[Any]) -> list[Column]:
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {float}:
        return [Column.of_numbers(name, values)]
    if kinds == {np.ndarray}:  # a vector a row, such as an embedding
        lengths = {len(value) for value in values if value is not None}
        if len(lengths) > 1:
            raise InputError(
                f"The lists under {name!r} in {file_name} have from {min(lengths):,} to "
                f"{counted(max(lengths), 'number')}. Give every row as many, or remove them."
            )
        gap = np.full(p := lengths.pop(), np.nan)
        limits.check_size(file_name, columns=p, cells=p * len(values))
        X = np.array([gap if value is None else value for value in values])
        return [Column.of_numbers(f"{name} {a + 1}", x, "number") for a, x in enumerate(X.T)]
    if kinds <= {float, str, bool}:
        return [Column.of_words(name, [*map(_text, values)])]
    return [Column.of_numbers(name, np.full(len(values), np.nan), "other")]


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return _valid(value)
    return None if value is None else str(value).lower().removesuffix(".0")
