"""Finds the columns that give the label away, by comparing each with it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from mlviz.arrays import Floats, Ints, Mask
from mlviz.reading.identifiers import (
    FEWEST,
    MEASURED,
    UNSURE,
    evenly_spread,
    is_sorted,
    words_of,
)
from mlviz.reading.label_guess import ticks
from mlviz.reading.roles import CODES, FEW, Guess
from mlviz.reading.table import Column

RESTATES = "the label in another form"
FINER = "a finer form of the label"
SLIPS = 0.02  # of the rows may disagree with the label, as in a copy typed by hand
SAMPLE = 20_000


def leaks(
    label: Column, columns: Sequence[Column], roles: dict[str, Guess], first: Mask
) -> dict[str, Guess]:
    """New guesses for some of the columns. `first` are the rows that repeat no earlier one."""
    usable = ~label.gaps
    if first.sum() >= 3 * FEWEST:  # fewer, as few categories allow, would be no fair sample
        usable &= first
    rows = np.flatnonzero(usable)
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
    """But for a very few rows."""
    minority = len(wanted) - np.bincount(wanted).max()
    return minority > 0 and _misses(known, wanted) <= minority / 200


def purity(known: Ints, wanted: Ints) -> float:
    return 1 - _misses(known, wanted) / len(known)


def _is_recoding(x: Ints, y: Ints) -> bool:
    """One to one, but for a few slips."""
    minority = len(y) - np.bincount(y).max()
    allowed = min(SLIPS * len(y), minority / 10)
    if not minority or x.max() > y.max() + allowed + 1:
        return False
    return _misses(x, y) <= allowed and _misses(y, x) <= allowed


def _numbered(values: np.ndarray) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _compare(column: Column, guess: Guess, label: Column, rows: Ints, y: Ints) -> Guess | None:
    numeric, gaps = guess.role == "number" or guess.reason == UNSURE, column.gaps[rows]
    if gaps.any():
        if _is_recoding(gaps.astype(np.int64), y):
            return Guess("ignore", RESTATES)
        if (~gaps).sum() < max(FEWEST, len(gaps) / 10):
            return None
        rows, y = rows[~gaps], _numbered(y[~gaps])
    x = _numbered(column.numbers[rows] if numeric else column.keys[rows])
    if _is_recoding(x, y):
        return Guess("ignore", RESTATES)
    if guess.role == "group" or column.declared == "number" or not y.any():
        return None
    if x.max() < 2 * FEW and _has_name_of(label, column) and (determines(y, x) or _decides(x, y)):
        return Guess("ignore", RESTATES)
    if numeric:
        return _compare_numbers(column.name, column.numbers[rows], x, y)
    if guess.reason == CODES:
        return Guess("group") if _is_regular(x) or _agrees_within(x, y, ordered=False) else None
    if not _decides(x, y):
        return None
    named_as_id = guess.role == "ignore"
    return Guess("group") if x.max() + 1 >= FEWEST or named_as_id else Guess("ask", FINER)


def _has_name_of(label: Column, column: Column) -> bool:
    label_words = {*words_of(label.name)} - {"column"}
    return bool(label_words) and label_words <= {*words_of(column.name)}


def _chance_of_agreeing(y: Ints) -> float:
    return float((np.bincount(y) ** 2).sum() / len(y) ** 2)


def _decides(x: Ints, y: Ints) -> bool:
    """Rows that share a value share their class, and are too many for that to be luck."""
    return _chance_of_agreeing(y) ** (len(x) - x.max() - 1) < 1e-6 and determines(x, y)


def _in_runs(x: Ints) -> bool:
    return bool(np.count_nonzero(np.diff(x)) == x.max() <= len(x) / 2)


def _is_regular(x: Ints) -> bool:
    """Each value has its rows side by side, or as many as every other, as subjects have."""
    return _in_runs(x) or (not np.ptp(np.bincount(x)) and x.max() < len(x) / 2)


def _agrees_within(x: Ints, y: Ints, *, ordered: bool) -> bool:
    """Rows with the same value share their class far more often than those with the next value."""
    order = np.lexsort([np.random.default_rng(0).random(len(x)), x])
    tied, agree = np.diff(x[order]) == 0, np.diff(y[order]) == 0
    if tied.all() or not tied.any():
        return False
    usual = max(_chance_of_agreeing(y), agree[~tied].mean() if ordered else 0)
    unlikely = bdtrc(agree[tied].sum() - 1, tied.sum(), usual) < 1e-6
    return bool(unlikely and agree[tied].mean() >= max(0.8, usual + 0.25))


def _compare_numbers(name: str, values: Floats, x: Ints, y: Ints) -> Guess | None:
    """A measurement may well decide the class, but it has many values and does so by thresholds."""
    if not np.isfinite(values).all() or (values % 1).any() or MEASURED & {*words_of(name)}:
        return None
    decides = _decides(x, y)
    if x.max() + 1 < FEWEST:
        return Guess("ask", FINER) if decides else None
    thresholds = np.count_nonzero(np.diff(y[np.argsort(x, kind="stable")])) <= y.max()
    in_equal_runs = _in_runs(x) and np.ptp(np.bincount(x)) <= 1
    if in_equal_runs or (decides and (_is_regular(x) or not thresholds)):
        return Guess("group")
    if x.max() >= 2 * FEWEST and purity(x, y) >= 0.8 and _agrees_within(x, y, ordered=True):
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
