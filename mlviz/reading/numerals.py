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
CURRENCY = "[$€£¥₹]"


def spelled(value: float) -> str:
    """A whole number has no decimals, and a gap no text."""
    return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")


def matches(words: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(words, f"^(?:{pattern})$"))


def read_numbers(words: Any, mark: str) -> Floats:
    """With this decimal mark. What is not a finite number gives NaN."""
    values = np.full(len(words), np.nan)
    digits = rf"(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?"
    plain = matches(words, f"[+-]?{digits}")
    values[plain] = _cast(words.filter(plain), mark)

    # The rest may have thousands separators, a currency, a percent sign or another minus sign.
    other, pad = "," if mark == "." else ".", f"[{SPACES}]?"
    groups = rf"[1-9]\d{{0,2}}(([{other}'’{SPACES}]\d{{3}})+|(,\d\d)+[{other}]\d{{3}})"
    amount = rf"({CURRENCY}{pad})?[-−]?({groups}([{mark}]\d*)?|{digits})({pad}({CURRENCY}|%))?"
    rest = np.flatnonzero(~plain)
    rest = rest[matches(words.take(rest), rf"[+−–-]?{amount}|\({amount}\)")]
    if len(rest):
        dressed = words.take(rest)
        bare = pc.replace_substring_regex(dressed, f"^[^0-9{mark}]+|[^0-9eE{mark}+-]", "")
        bare = bare if mark == "." else pc.replace_substring(bare, ",", ".", max_replacements=1)
        signs = np.where(matches(dressed, r"[^0-9]*[−–(-].*"), -1, 1)
        usable = matches(bare, r"\d*\.?\d*([eE][+-]?\d+)?")
        scales = np.where(matches(dressed, r".*%\)?"), 100, 1)
        values[rest[usable]] = _cast(bare.filter(usable), ".") * signs[usable] / scales[usable]
    values[np.isinf(values)] = np.nan
    return values


def _cast(words: Any, mark: str) -> Floats:
    pointed = words if mark == "." else pc.replace_substring(words, mark, ".")
    return np.asarray(pointed.cast(pa.float64()))


def find_gaps(words: Any, wordy: Mask) -> tuple[Mask, Mask]:
    """Of the words that are not numbers: the gaps, and those that cannot stand for a number."""
    gaps, strays = np.zeros_like(wordy), np.zeros_like(wordy)
    lower = pc.ascii_lower(words.filter(wordy))
    gaps[wordy] = np.asarray(pc.is_in(lower, pa.array(GAPS)))
    strays[wordy] = ~np.asarray(pc.is_in(lower, pa.array(GAPS + NO_NUMBER)))
    return gaps, strays
