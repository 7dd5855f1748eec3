"""Who a student says they are."""

import unicodedata
from dataclasses import dataclass

from mlviz.errors import InputError

LONGEST_NAME, LONGEST_IDENTIFIER = 60, 254
IDENTIFIERS = {"id": "Your student ID", "email": "Your e-mail address"}  # by `ask_for`


@dataclass(frozen=True)
class Student:
    id: str  # random: it tells apart two of one name, and finds a file handed in twice
    name: str
    seat: int  # decides the variants
    code: str = ""  # secret
    identifier: str = ""  # their student ID or e-mail address, if the assignment asks for one

    @property
    def label(self) -> str:
        return f"{self.name} (no. {self.seat})"


def clean_name(name: str) -> str:
    """Without control characters, which could reorder or hide what a teacher reads."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    kept = "".join(c for c in spaced if unicodedata.category(c)[0] != "C" or c in "\u200c\u200d")
    if not 1 <= len(kept.strip()) <= LONGEST_NAME:
        raise InputError(f"Give a name of 1 to {LONGEST_NAME} characters.")
    return kept.strip()


def clean_identifier(ask_for: str, typed: str) -> str:
    """What a student gave on joining, for an assignment's `ask_for`."""
    if ask_for not in IDENTIFIERS:
        return ""
    if not 1 <= len(kept := typed.strip()) <= LONGEST_IDENTIFIER:
        raise InputError(f"{IDENTIFIERS[ask_for]} is needed.")
    return kept
