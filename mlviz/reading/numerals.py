"""Numbers and gaps, as people write them. Each function takes an Arrow array of text."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlviz.arrays import Floats, Mask

GAPS = ("", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "\\n", "?")
# These are gaps only among numbers: "none" and "-" are good names for a class.
NO_NUMBER = (
    "-", "--", "–", "—", ".", "..", "none", "nil", "missing", "unknown", "nd", "n.d.", "n/d",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#nv",
)  # fmt: skip
SPACES = " \u00a0\u202f\u2009"
DIGITS = r"(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?"
CURRENCY = "[$€£¥₹]"


def spelled(value: float) -> str:
    """A whole number has no decimals, and a gap no text."""
    return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")


def matches(words: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def read_numbers(words: Any) -> tuple[Floats, Floats]:
    """With a decimal point, and with a decimal comma. What is not a finite number gives NaN."""
    plain = matches(words, f"[+-]?{DIGITS.format(mark='.,')}")
    values, bare = np.full(len(words), np.nan), words.filter(plain)
    values[plain] = np.asarray(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    points, commas = (np.asarray(pc.find_substring(words, mark)) for mark in ".,")
    ends = np.asarray(pc.binary_length(words))
    readings = []
    for mark, other_at in ((".", commas), (",", points)):
        reading = np.where(other_at < 0, values, np.nan)
        rest = np.flatnonzero(~plain | ((other_at > 0) & (other_at == ends - 4)))
        reading[rest] = _read_dressed(words.take(rest), mark)
        readings.append(np.where(np.isinf(reading), np.nan, reading))
    return readings[0], readings[1]


def _read_dressed(words: Any, mark: str) -> Floats:
    """Numbers with thousands separators, a currency, a percent sign or another way to say minus."""
    other, pad, digits = "," if mark == "." else ".", f"[{SPACES}]?", DIGITS.format(mark=mark)
    groups = rf"[1-9]\d{{0,2}}([{other}'’{SPACES}]\d{{3}})+"
    if mark == ".":
        groups += r"|[1-9]\d?(,\d\d)+,\d{3}"  # as in India
    amount = rf"({CURRENCY}{pad})?[-−]?(({groups})([{mark}]\d*)?|{digits})({pad}({CURRENCY}|%))?"
    found = matches(words, rf"[+−–-]?{amount}|\({amount}\)|{amount}-")
    values, dressed = np.full(len(words), np.nan), words.filter(found)
    if len(dressed):
        bare = pc.replace_substring_regex(dressed, f"[^0-9eE{mark}+-]", "")
        bare = pc.replace_substring(pc.ascii_trim(bare, "+-"), mark, ".")
        signs = np.where(matches(dressed, r"[^0-9]*[−–(-].*|.*-"), -1, 1)
        scales = np.where(matches(dressed, r".*%.?"), 100, 1)
        values[found] = np.asarray(bare.cast(pa.float64())) * signs / scales
    return values


def find_gaps(words: Any, wordy: Mask) -> tuple[Mask, Mask]:
    """Of the words that are not numbers: the gaps, and those that cannot stand for a number."""
    gaps, strays = np.zeros_like(wordy), np.zeros_like(wordy)
    lower = pc.ascii_lower(pc.utf8_slice_codeunits(words, 0, 10).filter(wordy))  # none is that long
    gaps[wordy] = np.asarray(pc.is_in(lower, pa.array(GAPS)))
    strays[wordy] = ~np.asarray(pc.is_in(lower, pa.array(GAPS + NO_NUMBER)))
    return gaps, strays
