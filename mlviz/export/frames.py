"""Turns a pandas table with a file's own columns into the features that the reader made of them."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlviz.arrays import Floats
from mlviz.errors import DataNote, InputError
from mlviz.reading.features import GAP
from mlviz.reading.spellings import plain
from mlviz.reading.table import Column
from mlviz.reading.vectors import vector_in
from mlviz.words import listed

PANDAS_GAPS = ("None", "NA")  # values to the reader, which pandas.read_csv turns into NaN


def features_of(frame: Any, names: Sequence[str]) -> Any:
    """By name; or the frame itself, if it has none of the names."""
    given = {" ".join(str(key).split()): key for key in frame.columns}
    vectors = _vector_columns(frame, given, names)
    known, names = names, [name for name in names if name not in vectors]
    categories: dict[str, list[str]] = {}
    missing = []
    for name in (name for name in names if name not in given):
        cuts = [name.rsplit(" = ", count) for count in range(1, name.count(" = ") + 1)]
        if column := next((cut[0] for cut in cuts if cut[0] in given), None):
            categories.setdefault(column, []).append(name[len(column) + 3 :])
        else:
            missing.append(name.partition(" = ")[0])
    if len(missing) == len(known):
        return frame
    if missing:
        raise InputError(f"The table lacks the columns {listed([*dict.fromkeys(missing)])}.")
    features = {name: _numbers(name, frame[given[name]]) for name in names if name in given}
    for column, values in categories.items():
        places = _places(column, frame[given[column]], values)
        features |= {f"{column} = {value}": places == at for at, value in enumerate(values)}
    features |= vectors
    return np.column_stack([features[name] for name in known])


def _vector_columns(frame: Any, given: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """The features "v 1", "v 2" and so on, from a column "v" with a list in each cell."""
    wanted, features = {*names} - {*given}, dict[str, Any]()
    for column in (column for column in given if f"{column} 1" in wanted):
        try:
            X = np.array([vector_in(cell) for cell in frame[given[column]]], dtype=np.float64)
        except (TypeError, ValueError):
            X = np.empty(0)
        width = next(a for a in itertools.count(1) if f"{column} {a + 1}" not in wanted)
        if X.shape[1:] != (width,):
            raise InputError(f"Each cell of {column!r} must hold a list of {width:,} numbers.")
        features |= {f"{column} {a + 1}": x for a, x in enumerate(X.T)}
    return features


def _column(name: str, cells: Any) -> Column:
    return Column.of_words(name, cells.astype("string").fillna("").tolist())


def _numbers(name: str, cells: Any) -> Floats:
    if cells.dtype.kind in "biuf":
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
    if (column := _column(name, cells)).strays.any():
        stray = listed([column.cell(int(column.strays.argmax()))])
        raise InputError(f"The column {name!r} must hold numbers, but has {stray}.")
    return column.numbers


def _places(name: str, cells: Any, values: list[str]) -> Any:
    """Each cell's place among the category's values, or -1. pandas respells what it reads."""
    column, known = _column(name, cells), Column.of_words(name, values)
    exact = {value: at for at, value in enumerate(values)}
    loose: dict[object, int] = {}
    for at, value in enumerate(values):
        loose.setdefault(plain(value), at)
        loose.setdefault(known.numbers[at], at)  # 01234 is read as 1234
    blank = [exact[value] for value in (GAP, *PANDAS_GAPS) if value in exact]
    if len(blank) > 1 and cells.isna().any():
        raise InputError(
            f"A missing value in {name!r} could be {listed([values[at] for at in blank])}. Read "
            "the table with keep_default_na=False."
        )
    assert column.codes is not None
    _, rows, of = np.unique(column.codes, return_index=True, return_inverse=True)
    places, unknown = [], []
    for row in rows.tolist():
        text = column.cell(row)
        if text not in exact and column.gaps[row] and blank:
            places.append(blank[0])
        else:
            places.append(
                exact.get(text, loose.get(plain(text), loose.get(column.numbers[row], -1)))
            )
        unknown += [text or GAP] * (places[-1] < 0)
    if unknown:
        message = f"In {name!r}, the data had no {listed(unknown)}. Such rows get no category."
        warnings.warn(message, DataNote, stacklevel=4)
    return np.array(places, dtype=np.int64)[of]
