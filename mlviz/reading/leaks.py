"""Finds the columns that give the label away, by comparing each with it."""

from collections.abc import Sequence

import numpy as np

from mlviz.arrays import Floats, Ints, Mask
from mlviz.reading.identifiers import (
    FEWEST,
    ID,
    MEASURED,
    UNSURE,
    evenly_spread,
    is_sorted,
    words_of,
)
from mlviz.reading.label_guess import ticks
from mlviz.reading.roles import FEW, Guess
from mlviz.reading.table import Column

RESTATES = "the label in another form"
FINER = "a finer form of the label"
SLIPS = 0.02  # of the rows outside the largest class may disagree, as in a copy typed by hand
SAMPLE = 20_000


def leaks(
    label: Column, columns: Sequence[Column], roles: dict[str, Guess], first: Mask
) -> dict[str, Guess]:
    """New guesses for some of the columns. `first` are the rows that repeat no earlier one."""
    # Few categories allow few different rows, which are then no fair sample.
    rows = np.flatnonzero((first if first.sum() >= 3 * FEWEST else True) & ~label.gaps)
    if len(rows) > SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(rows, SAMPLE, replace=False))
    y = np.unique(label.keys[rows], return_inverse=True)[1]
    if len(rows) < FEWEST or not y.any():
        return {}
    found = {c.name: _compare(c, roles[c.name], label, rows, y) for c in columns}
    indicators = {c: marked for c in columns if (marked := _indicated_class(c, rows, y)) >= 0}
    # A true trait may mark one class, as feathers do birds. A column for every class is no trait.
    complete = len({*indicators.values()}) >= y.max()
    for column, marked in indicators.items():
        name = words_of(label.cell(int(rows[(y == marked).argmax()])))
        if complete or (name and {*name} <= {*words_of(column.name)}):
            found[column.name] = Guess("ignore", RESTATES)
    return {name: guess for name, guess in found.items() if guess}


def _misses(known: Ints, wanted: Ints) -> int:
    """The rows that are wrong when each value of `known` predicts its commonest `wanted`."""
    width = wanted.max() + 1
    pairs, sizes = np.unique(known.astype(np.int64) * width + wanted, return_counts=True)
    right = np.zeros(known.max() + 1, dtype=np.int64)
    np.maximum.at(right, pairs // width, sizes)
    return len(known) - int(right.sum())


def determines(known: Ints, wanted: Ints) -> bool:
    minority = len(wanted) - np.bincount(wanted).max()
    return minority > 0 and _misses(known, wanted) <= max(SLIPS * minority, minority >= 2 * FEW)


def _compare(column: Column, guess: Guess, label: Column, rows: Ints, y: Ints) -> Guess | None:
    numeric = guess.role in ("number", "ask")
    values = np.nan_to_num(column.numbers[rows], nan=np.inf) if numeric else column.keys[rows]
    x, gaps = np.unique(values, return_inverse=True)[1], column.gaps[rows]
    filled = ~gaps if gaps.mean() < 0.9 and (~gaps).sum() >= FEWEST else np.ones_like(gaps)
    for known, wanted in ((x[filled], y[filled]), (gaps.astype(np.int64), y)):
        if determines(known, wanted) and determines(wanted, known):
            return Guess("ignore", RESTATES)
    if guess.role == "group" or column.declared == "number":
        return None
    label_words = {*words_of(label.name)} - {"column"}
    akin = bool(label_words) and label_words <= {*words_of(column.name)} and x.max() < 2 * FEW
    if akin and (determines(y, x) or _surely_determines(x, y)):
        return Guess("ignore", RESTATES)
    if numeric:
        return _compare_numbers(column.name, column.numbers[rows], x, y)
    if not _surely_determines(x, y):
        return None
    return Guess("group") if x.max() + 1 >= FEWEST or guess.reason == ID else Guess("ask", FINER)


def _surely_determines(x: Ints, y: Ints) -> bool:
    """Rows that share a value share their class, and are too many for that to be luck."""
    repeats, agreeing = len(x) - x.max() - 1, (np.bincount(y) ** 2).sum() / len(y) ** 2
    return agreeing**repeats < 1e-6 and _misses(x, y) <= SLIPS * repeats and determines(x, y)


def _compare_numbers(name: str, values: Floats, x: Ints, y: Ints) -> Guess | None:
    """A measurement may well decide the class, but it does so by thresholds."""
    if MEASURED & {*words_of(name)} or not np.isfinite(values).all() or (values % 1).any():
        return None
    thresholds = np.count_nonzero(np.diff(y[np.argsort(x, kind="stable")])) <= y.max()
    if _surely_determines(x, y):
        if x.max() + 1 < FEWEST:
            return None if thresholds else Guess("ask", FINER)
        in_runs, equal_sizes = np.count_nonzero(np.diff(x)) == x.max(), not np.ptp(np.bincount(x))
        if in_runs or equal_sizes or not thresholds:
            return Guess("group")
    sorted_by_class = np.count_nonzero(np.diff(y)) == y.max()
    if (sorted_by_class and is_sorted(values)) or (thresholds and evenly_spread(values, y)):
        return Guess("ask", UNSURE)
    return None


def _indicated_class(column: Column, rows: Ints, y: Ints) -> int:
    """The class whose rows, and no others, say yes in this column; or -1."""
    if (said := ticks(column)) is None or not (said := said[rows]).any():
        return -1
    marked = int(y[said.argmax()])
    return marked if (said == (y == marked)).all() else -1
