"""Reads a number as a student types it, in the app and on the static site."""

import re

from mlviz.errors import InputError

TYPOGRAPHY = str.maketrans("−–—‐‑－＋，．", "------+,.")
NUMBER = re.compile(r"[-+]?((\d+|\d{1,3}( \d{3})+)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
AMBIGUOUS = re.compile(r"[-+]?(?!0)\d{1,3},\d{3}")  # its comma may also part the thousands


def read_number(label: str, typed: str) -> float | None:
    """None for an empty blank. It never guesses, as a wrong guess could cost the only try."""
    text = re.sub(r" ?([-+]) ?", r"\1", " ".join(typed.translate(TYPOGRAPHY).split()))
    if not text:
        return None
    if AMBIGUOUS.fullmatch(text):
        advice = f"Write {text.replace(',', '')} or {text.replace(',', '.')}, whichever you mean."
    elif NUMBER.fullmatch(text):
        return float(text.replace(" ", "").replace(",", "."))
    elif "%" in text:
        advice = "Leave out the % sign, and see whether the question asks for per cent."
    else:
        advice = "Write one number, such as 12.5 or 12,5, with no unit and no mark for thousands."
    raise InputError(f"“{label}”: {advice} This cost no try.")
