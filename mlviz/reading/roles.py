"""Guesses what each column is for, and which is the label."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlviz.reading.table import Column

LABEL_NAMES = (
    "label", "labels", "class", "classes", "target", "targets", "species", "gnd", "classe",
    "klasse", "clase", "outcome", "diagnosis",
)  # fmt: skip
TEXT_NAMES = ("text", "document", "message", "review", "sentence", "body", "content", "tweet")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|unnamed: 0|__index_level_\d+__)|.*[a-z]I[Dd]"
)
ID_NAME_IF_DISTINCT = re.compile(
    r"(?i:index|idx|row|rownames|key|name|sample|(.*[\W_])?(no\.?|nr\.?|number)|.*#)|.*[a-z]N[or]"
)
CODE_NAME = re.compile(r"(?i)zip([\W_]?code)?|post(al)?[\W_]?code|plz")
WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?(°?[^\W\d]{1,5}[²³]?)(/[^\W\d]{1,3})?")
DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?, \d{4}|\d\d?:\d\d)([T ,:][\d:., +-]*[APMZUTCapm]*)?"
)
# Chinese and Japanese have no spaces, so each character counts. \w alone would break words at the
# vowel signs of Hebrew, Arabic and the scripts of South Asia.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_SIGNS = "\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0970-\u0eff"
WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W{_UNSPACED}]+|[{_SIGNS}]+)+")
FEW, MANY = 20, 200  # categories
SAMPLE = 100  # distinct values that show what a column holds


class Guess(NamedTuple):
    role: str
    reason: str = ""  # for leaving it out, as the end of "looks like…"


def guess_role(column: Column, *, alone: bool) -> Guess:
    """`alone` says that no other column could be a feature."""
    name, n = column.name.lower(), len(column.gaps)
    if column.declared == "number":
        return Guess("number")
    if column.declared == "other":
        return Guess("ignore", "neither numbers nor text")
    if column.gaps.all():
        return Guess("ignore", "an empty column")
    if name in ("task", "domain") and 2 <= len(column.levels.names) <= min(FEW, n / 2):
        return Guess(name)
    if ID_NAME.fullmatch(column.name[:100]):
        return Guess("ignore", "an ID")
    if column.declared == "extra":
        return Guess("ignore", "a side array")
    if column.declared == "category":
        return Guess("category")
    if not column.named and column.gaps.mean() > 0.5:
        return Guess("ignore", "a remark")
    suspect = not column.named or ID_NAME_IF_DISTINCT.fullmatch(column.name[:100])
    if holds_numbers(column) and not CODE_NAME.fullmatch(name):
        x = column.numbers
        counts = n >= 10 and x[0].is_integer() and (x == x[0] + np.arange(n)).all() and not alone
        if counts or (suspect and (x == np.round(x)).all() and len(column.levels.names) == n):
            return Guess("ignore", "an ID")
        return Guess("number")
    if suspect and len(column.levels.names) == n and not alone:
        return Guess("ignore", "an ID")
    return _guess_for_words(column, alone)


def holds_numbers(column: Column) -> bool:
    """Perhaps with a few stray words, which are then mistakes rather than categories."""
    strays, numeric = np.count_nonzero(column.strays), np.isfinite(column.numbers)
    count = np.count_nonzero(numeric)
    if not strays or count <= strays:
        return bool(count > strays)
    if count >= 9 * strays or strays <= 2:
        return True
    words = len(np.unique(column.levels.of[column.strays]))
    return words <= FEW and len(np.unique(column.numbers[numeric])) > 10


def _guess_for_words(column: Column, alone: bool) -> Guess:
    names, filled = column.levels.names, np.count_nonzero(~column.gaps)
    sample = [name[:500] for name in names[:SAMPLE]]
    if column.declared == "date" or np.mean([bool(DATE.fullmatch(s)) for s in sample]) > 0.8:
        return Guess("ignore", "dates or times")
    if column.name.lower() in ("split", "set", "subset") and "train" in map(str.lower, sample):
        return Guess("ignore", "a split of the rows")
    varied = len(names) > filled / 2
    spaced = [s for s in sample if " " in s or not s.isascii()]
    length = sum(len(WORD.findall(s)) for s in spaced) / len(sample)
    expected = column.name.lower() in TEXT_NAMES
    if (varied or len(names) > FEW) and (length >= 4 or expected or (alone and length > 1)):
        return (
            Guess("ignore", "a remark") if column.gaps.mean() > 0.5 and not alone else Guess("text")
        )
    units = [found[1] for found in map(WITH_UNIT.fullmatch, sample) if found]
    if len(names) > FEW / 2 and len(units) > 0.8 * len(sample) and len(set(units)) <= 3:
        return Guess("ignore", "numbers with a unit in their cells")
    if varied and (len(names) > FEW or len(names) == filled >= 10):
        return Guess("ignore", "an ID")
    return Guess("ignore", "too many categories") if len(names) > MANY else Guess("category")


def unlike_classes(column: Column) -> str | None:
    """What a column looks like, if it cannot be a label."""
    distinct, filled = len(column.levels.names), np.count_nonzero(~column.gaps)
    numeric = holds_numbers(column)
    fractions = numeric and (column.numbers > np.floor(column.numbers)).any()
    if (filled > 5 and distinct > 0.75 * filled) or (fractions and distinct > FEW):
        return "a measurement" if fractions else "an ID or a measurement" if numeric else "an ID"
    return None


def label_by_name(columns: Sequence[Column]) -> Column | None:
    named = {column.name.lower(): column for column in reversed(columns)}
    found = [named[name] for name in LABEL_NAMES if name in named]
    if "y" in named and "x" not in named:  # beside x, y is a coordinate
        found.append(named["y"])
    return next((c for c in found if not unlike_classes(c)), found[0] if found else None)


def label_by_content(columns: Sequence[Column], guesses: dict[str, Guess]) -> Column | None:
    """The last column if it could be classes, or else the last of categories, or else the first."""
    if extras := [c for c in columns if guesses[c.name].reason == "a side array"]:
        return next((c for c in extras if not unlike_classes(c)), extras[0])
    usable = [c for c in columns if guesses[c.name].role in ("number", "category")]
    categories = [c for c in reversed(usable) if guesses[c.name].role == "category"]
    for column in [*usable[-1:], *categories, *usable[:1]]:
        most = MANY if guesses[column.name].role == "category" else 2 * FEW
        whole = not (column.numbers > np.floor(column.numbers)).any()
        sizes = np.bincount(column.levels.of + 1)[1:]
        if whole and 2 <= len(sizes) <= most and not unlike_classes(column):
            corner = len(sizes) > 5 and sizes.max() > 0.7 * sizes.sum()  # as an image's last pixel
            if not corner:
                return column
    # Reading it as the label says why it is none, unless it is classes of a fair size after all.
    last = usable[-1] if usable else None
    thin = last and len(last.levels.names) > max(2 * FEW, len(last.gaps) / 5)
    return None if last and thin and not unlike_classes(last) else last
