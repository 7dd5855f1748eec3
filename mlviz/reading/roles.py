"""Guesses what a column is for, from its own name and cells."""

import re
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Mask
from mlviz.reading.given_split import names_parts
from mlviz.reading.identifiers import DATES, ID, UNSURE, unlike_measurements, words_of
from mlviz.reading.table import Column

LABEL_NAMES = (
    "label", "labels", "target", "targets", "survived", "churn", "class", "classes", "species",
    "gnd", "classe", "klasse", "clase", "outcome", "diagnosis",
)  # fmt: skip
SUBJECTS = {
    "subject", "subj", "patient", "participant", "person", "individual", "speaker", "writer",
    "user", "customer", "donor", "volunteer", "proband", "animal", "mouse", "rat", "student",
}  # fmt: skip
NUMBERING = {"id", "no", "nr", "num", "number", "code", "name", "key"}
TEXT_NAMES = ("text", "document", "message", "review", "sentence", "body", "content", "tweet")
# These may be too short to pass for text, but still tell a reader what a row is.
CAPTION_NAMES = (*TEXT_NAMES, "title", "caption", "query", "question", "word", "term", "name")
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|unnamed: 0|__index_level_\d+__)|.*[a-z]I[Dd]"
)
ID_NAME_IF_DISTINCT = re.compile(
    r"(?i:index|idx|row|rownames|key|name|sample|(.*[\W_])?(no\.?|nr\.?|number)|.*#)|.*[a-z]N[or]"
)
CODE = re.compile(r"[^\W\d]*[\W_]?\d+[^\W\d]?")  # as S01
CODE_NAME = re.compile(r"(?i)zip([\W_]?code)?|post(al)?[\W_]?code|plz")
WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?(°?[^\W\d]{1,5}[²³]?)(/[^\W\d]{1,3})?")
_MONTH = r"(?i:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[^\W\d]{0,6}\.?"
DATE = re.compile(
    r"((?i:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}"
    r"|[^\W\d]{3,9}\.? \d\d?, \d{4}|\d\d?:\d\d"
    r"|(19|20)\d\d[-/ ]?([QW]\d\d?|[01]\d)|[01]?\d/(19|20)\d\d"
    rf"|{_MONTH}[- ]+\d{{1,4}})([T ,:][\d:., +-]*[APMZUTCGapm]*( \d{{4}})?)?"
)
# Chinese and Japanese have no spaces, so each character counts. \w alone would break words at the
# vowel signs of Hebrew, Arabic and the scripts of South Asia.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_SIGNS = "\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0970-\u0eff"
WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W{_UNSPACED}]+|[{_SIGNS}]+)+")
FEW, MANY = 20, 200  # categories
SAMPLE = 100  # distinct values that show what a column holds


MIN_GROUPS = 5  # to train on some and hold out others
CODES = "the codes of subjects, or of categories"
CONSTANT, SIDE_ARRAY = "one value throughout", "a side array"
BESIDE_VECTORS = "no part of the vectors"


class Guess(NamedTuple):
    role: str  # a key of ROLES; or "label"; or "ask", if the file cannot settle it
    reason: str = ""  # for leaving it out or asking, as the end of "looks like…"


def guess_role(column: Column, first: Mask, *, alone: bool) -> Guess:
    """`first` are the rows that repeat no earlier one. `alone`: no other column is a feature."""
    if column.declared == "number":
        return _guess_in_matrix(column.numbers[first], alone)
    if column.declared in ("id", "text"):
        return Guess("text") if column.declared == "text" else Guess("ignore", ID)
    if guess := _plainly_no_feature(column) or _guess_by_name(column, first):
        return guess
    filled = int(np.count_nonzero(first & ~column.gaps))
    if column.declared == "category":
        nominal_id = len(column.sizes) > max(filled / 2, FEW / 2)
        return identifier(column, first) if nominal_id else Guess("category")
    if len(column.sizes) == 1:  # a tick or nothing
        return Guess("category")
    id_name = not column.named or ID_NAME_IF_DISTINCT.fullmatch(column.name[:100])
    named_as_id = bool(id_name) and len(column.sizes) >= 0.9 * filled
    if holds_numbers(column) and not CODE_NAME.fullmatch(column.name):
        return _guess_for_numbers(column, first, named_as_id, alone)
    guess = (
        Guess("ignore", ID)
        if named_as_id and not alone
        else _guess_for_words(column, filled, alone)
    )
    return identifier(column, first) if guess.reason == ID else guess


def _guess_in_matrix(x: Floats, alone: bool) -> Guess:
    """A matrix keeps its shape, unless a column plainly counts."""
    may_count = not alone and np.isfinite(x).all() and np.ptp(x) >= 0.9 * len(x)
    counts = may_count and unlike_measurements("", x) == ID
    return Guess("ignore", ID) if counts else Guess("number")


def _plainly_no_feature(column: Column) -> Guess | None:
    if column.declared == "other":
        return Guess("ignore", "neither numbers nor text")
    if column.gaps.all():
        return Guess("ignore", "an empty column")
    if column.keys.max() == 0:
        return Guess("ignore", CONSTANT)
    return Guess("split") if column.declared == "split" or names_parts(column) else None


def _guess_by_name(column: Column, first: Mask) -> Guess | None:
    name = column.name.lower()
    if name in ("task", "domain") and _names_domains(column):
        return Guess(name)
    if (ID_NAME.fullmatch(column.name[:100]) or _names_subjects(column)) and _is_whole(column):
        return identifier(column, first)
    if column.declared in ("extra", "meta"):
        if name in ("group", "groups") and len(column.sizes) >= MIN_GROUPS:
            return Guess("group")  # scikit-learn's word
        return Guess("ignore", SIDE_ARRAY if column.declared == "extra" else "a side note")
    if name in ("split", "fold", "kfold"):
        return Guess("ignore", "a split of the rows")
    return Guess("ignore", "a remark") if not column.named and column.gaps.mean() > 0.5 else None


def _is_whole(column: Column) -> bool:
    return not (column.numbers > np.floor(column.numbers)).any()


def _guess_for_numbers(column: Column, first: Mask, named_as_id: bool, alone: bool) -> Guess:
    x = column.numbers[first & np.isfinite(column.numbers)]
    likeness = None if alone else unlike_measurements(column.name, x)
    if likeness == ID or (named_as_id and _is_whole(column)):
        restarts = len(column.sizes) <= len(x) / 2  # such a counter names no subject
        return Guess("ignore", ID) if restarts else identifier(column, first)
    if likeness is None:
        return Guess("number")
    return Guess("ask" if likeness == UNSURE else "ignore", likeness)


def identifier(column: Column, first: Mask) -> Guess:
    """An ID is left out. If it repeats, it also keeps its rows together."""
    repeats = len(column.sizes) < np.count_nonzero(first & ~column.gaps)
    return Guess("group") if repeats and len(column.sizes) >= MIN_GROUPS else Guess("ignore", ID)


def _names_domains(column: Column) -> bool:
    """A "domain" is more often a topic or a web address, unless it says which is the target."""
    if not 2 <= len(column.sizes) <= min(FEW, len(column.gaps) / 2):
        return False
    values = {name.lower() for name in column.levels.names}
    return column.name.lower() == "task" or bool(values & {"source", "target", "src", "tgt"})


def is_subject_name(name: str) -> bool:
    """Such as "subject" or "PatientNo", but not "patient_age"."""
    first, *rest = words_of(re.sub(r"(?i)(?<=[a-z]{4})id$", " id", name)) or [""]
    return (
        first.removesuffix("s") in SUBJECTS
        and {word.removesuffix("s") for word in rest} <= NUMBERING
    )


def _names_subjects(column: Column) -> bool:
    """A "subject" may also be a school's or a letter's, and an "animal" a species."""
    if not is_subject_name(column.name) or len(column.sizes) < MIN_GROUPS:
        return False
    if column.name.lower().endswith("s") and column.declared != "extra":
        return False  # "users" is more likely a count
    sample = column.levels.names[:SAMPLE]
    if len(words_of(column.name)) > 1 or all(CODE.fullmatch(name[:50]) for name in sample):
        return True
    ambiguous = column.name.lower() in ("subject", "animal")
    return not ambiguous and not holds_numbers(column)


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


def holds_text(column: Column) -> bool:
    """Whether it is worth showing beside a row's vector."""
    if column.declared == "id" or not column.strays.any() or holds_numbers(column):
        return False
    if column.name.lower() in CAPTION_NAMES:
        return True
    return _guess_for_words(column, int((~column.gaps).sum()), alone=False).role == "text"


def _guess_for_words(column: Column, filled: int, alone: bool) -> Guess:
    names = column.levels.names
    sample = [name[:500] for name in names[:SAMPLE]]
    if column.declared == "date" or np.mean([bool(DATE.fullmatch(s)) for s in sample]) > 0.8:
        return Guess("ignore", DATES)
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
        return Guess("ignore", ID)
    stems = {re.sub(r"\d+", "0", s) for s in sample}
    if len(names) > FEW and len(stems) == 1 and sample[0][0].isalpha():  # S01, S02 and so on
        return Guess("ask", CODES)
    return Guess("ignore", "too many categories") if len(names) > MANY else Guess("category")


def unlike_classes(column: Column) -> str | None:
    """What a column looks like, if it cannot be a label."""
    distinct, filled = len(column.sizes), np.count_nonzero(~column.gaps)
    numeric = holds_numbers(column)
    fractions = numeric and (column.numbers > np.floor(column.numbers)).any()
    if (filled > 5 and distinct > 0.75 * filled) or (fractions and distinct > FEW):
        return "a measurement" if fractions else "an ID or a measurement" if numeric else "an ID"
    return None
