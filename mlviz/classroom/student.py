"""Who a student says they are."""

import re
import unicodedata
from dataclasses import dataclass

from mlviz.errors import InputError

LONGEST_NAME, LONGEST_IDENTIFIER = 60, 254
IDENTIFIERS = {"id": "Your student ID", "email": "Your e-mail address"}  # by `ask_for`
IDENTIFIER_TITLES = {"id": "student ID", "email": "e-mail address"}
EMAIL = re.compile(r"[^@\s,;<>]+@[^@\s,;<>.]+(\.[^@\s,;<>.]+)+")


@dataclass(frozen=True)
class Student:
    id: str  # random: it tells apart two of one name, and finds a file handed in twice
    name: str
    seat: int  # decides the variants
    code: str = ""  # secret
    identifier: str = ""  # their student ID or e-mail address, if the assignment asks for one

    @property
    def origin(self) -> str:
        """The id in their answer file. A class adds to it, for a copy that another handed in."""
        return self.id.partition("-")[0]

    @property
    def label(self) -> str:
        return f"{self.name} (no. {self.seat})"


def visible(text: str) -> str:
    """On one line, and without control characters, which could reorder or hide what is read."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    kept = (c for c in spaced if unicodedata.category(c)[0] != "C" or c in "\u200c\u200d")
    return "".join(kept).strip()


def clean_name(name: str) -> str:
    if not 1 <= len(kept := visible(name)) <= LONGEST_NAME:
        raise InputError(f"Give a name of 1 to {LONGEST_NAME} characters.")
    return kept


def clean_identifier(ask_for: str, typed: str) -> str:
    """What a student gave on joining, for an assignment's `ask_for`. Leading zeros stay."""
    if ask_for not in IDENTIFIERS:
        return ""
    kept = visible(unicodedata.normalize("NFKC", typed))  # some keyboards type wide digits
    if not any(c.isalnum() for c in kept):
        raise InputError(f"{IDENTIFIERS[ask_for]} is needed.")
    if len(kept) > LONGEST_IDENTIFIER:
        raise InputError(f"{IDENTIFIERS[ask_for]} may have {LONGEST_IDENTIFIER} characters.")
    if ask_for == "email":
        kept = kept.strip("<>").removeprefix("mailto:")  # as mail programs copy it
        if not EMAIL.fullmatch(kept):
            raise InputError("Give one whole e-mail address, such as name@example.edu.")
    return kept
