"""Tells counters, serial numbers and dates from measurements, by their values and their name."""

import math
import re

import numpy as np
from scipy.special import pdtr

from mlviz.arrays import Floats, Ints

ID, DATES, UNSURE = "an ID", "dates or times", "an ID or a measurement"
FEWEST = 10  # different values; fewer could be anything
MEASURED = {
    "age", "altitude", "amount", "area", "balance", "budget", "cm", "cost", "count", "depth",
    "distance", "dose", "duration", "elevation", "energy", "eur", "height", "hour", "hours",
    "income", "kg", "km", "length", "mass", "mileage", "mm", "month", "population", "pressure",
    "price", "revenue", "salary", "sales", "score", "size", "speed", "temperature", "total", "usd",
    "value", "volume", "wage", "weight", "width", "year",
}  # fmt: skip
TIMED = {"date", "dates", "datetime", "datum", "day", "fecha", "time", "timestamp", "created", "ts"}
SHEET_DAYS = (36_526, 51_136)  # 2000 to 2039, as spreadsheets count days
UNIX_SECONDS = (9.4e8, 2.2e9)  # likewise


def words_of(name: str) -> list[str]:
    """'patientID_2' has the words patient, id and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100])
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def unlike_measurements(name: str, x: Floats) -> str | None:
    """What finite numbers look like, in the file's order and with copied rows removed."""
    words = set(words_of(name))
    measured, whole = bool(words & MEASURED), bool((x == np.round(x)).all())
    if words & TIMED and not measured and (likeness := _by_timed_name(x, words)):
        return likeness
    if len(x) < FEWEST or np.abs(x).max() > 2**62:
        return None
    if not whole:
        return None if measured else _unlike_fractions(x)
    values = np.unique(x)
    if not measured and len(values) > 1 and (_is_calendar(values) or _is_unix(values)):
        return DATES
    if len(values) < FEWEST:
        return None
    if _avoids_ties(x, values):
        return UNSURE if measured else ID
    if measured:
        return None
    if _counts(x):
        return ID
    if _within(values, SHEET_DAYS):
        return DATES if is_sorted(x) else UNSURE
    distinct = len(values) >= 0.9 * len(x)
    # Serial numbers start far from zero, and differ only in their last digits.
    narrow = values[0] >= 10_000 and np.ptp(values) < values[0] / 20
    if distinct and narrow:
        return ID if is_sorted(x) else UNSURE
    return UNSURE if is_sorted(x) and len(x) >= 2 * FEWEST and distinct else None


def evenly_spread(x: Floats, y: Ints) -> bool:
    """Whether distinct numbers fill their range evenly, as IDs do, and form no hump in a class."""
    values = np.unique(x)
    if len(values) < max(len(x), 3 * FEWEST):
        return False
    drift = np.abs((values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values))).max()
    if drift > 1.63 / math.sqrt(len(values)):  # Kolmogorov and Smirnov's test, at 1%
        return False
    # The mean negative log-likelihood of a normal distribution for each class, and of a flat one.
    sizes = np.bincount(y)
    variances = np.bincount(y, (x - (np.bincount(y, x) / sizes)[y]) ** 2) / sizes
    shares, widths = sizes / len(y), np.sqrt(2 * math.pi * math.e * np.maximum(variances, 1))
    return bool(shares @ np.log(widths / shares) > math.log(np.ptp(values)) + 0.05)


def _within(x: Floats, ends: tuple[float, float]) -> bool:
    return bool(ends[0] <= x.min() and x.max() <= ends[1])


def is_sorted(x: Floats) -> bool:
    """Rising or falling, but for a few rows that were added later."""
    signs = np.sign(np.diff(x))
    moves = np.count_nonzero(signs)
    return bool(moves >= FEWEST - 1 and abs(signs.sum()) >= 0.9 * moves)


def _counts(x: Floats) -> bool:
    """Mostly one more than the row before; it may start again, as in each class."""
    return bool((np.diff(x) == 1).mean() >= 0.8)


def _avoids_ties(x: Floats, values: Floats) -> bool:
    """Whether far fewer rows share a value than would if they had been measured.

    Measurements that lie g units apart on average tie about once in 2g rows. IDs never do.
    """
    gaps = np.diff(values.astype(np.int64))
    ties, units = len(x) - len(values), gaps / np.gcd.reduce(gaps)
    if not ties and units.max() == 1:
        return True
    expected = len(values) * math.log(2) / (2 * np.median(units))  # a mean gap is median / ln 2
    return bool(ties <= expected / 3 and pdtr(ties, expected) < 0.005)


def _by_timed_name(x: Floats, words: set[str]) -> str | None:
    """A "time" may be a duration, and a "day" that of the week."""
    if words & TIMED - {"time", "day"}:
        return DATES if x.min() >= 20_000 or is_sorted(x) else None
    if is_sorted(x):
        return DATES if len(words) == 1 else UNSURE
    return None


def _unlike_fractions(x: Floats) -> str | None:
    if _within(x, UNIX_SECONDS) or (_within(x, SHEET_DAYS) and is_sorted(x)):
        return DATES
    if len(x) < 3 * FEWEST or not is_sorted(x):
        return None
    steps = np.diff(x)
    usual = np.median(steps)
    return DATES if usual and (np.abs(steps - usual) <= 0.1 * abs(usual)).mean() >= 0.9 else None


def _is_calendar(values: Floats) -> bool:
    """As 20240131, perhaps followed by hours, minutes and seconds."""
    for time_of_day in (1, 10**4, 10**6):
        if _within(days := values // time_of_day, (19_000_101, 21_001_231)):
            return _within(days // 100 % 100, (1, 12)) and _within(days % 100, (1, 31))
    return False


def _is_unix(values: Floats) -> bool:
    """In seconds, or in thousandths, millionths or billionths of one."""
    return any(_within(values / 1000**power, UNIX_SECONDS) for power in range(4))
