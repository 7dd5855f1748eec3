"""Turns bytes into text."""

import unicodedata

import chardet

from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading.choices import ENCODINGS
from mlviz.reading.file import FORMATS, File

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Mac Roman fits any bytes, so it would outbid the likelier code pages on a table's few words.
CANDIDATES = [*UNICODE, *(key for key in ENCODINGS if key != "mac-roman")]


def decode(file: File, encoding: str, notes: list[str]) -> tuple[str, str]:
    """The text, with plain line ends and composed accents, and the name of its encoding."""
    guessed = encoding == AUTO
    if guessed:
        encoding = chardet.detect(
            file.data, max_bytes=len(file.data) + 1, include_encodings=CANDIDATES,
            compat_names=False,
        )["encoding"] or "utf-8"  # fmt: skip
    label = ENCODINGS.get(encoding, encoding.upper().removesuffix("-SIG").replace("ASCII", "UTF-8"))
    if guessed and encoding not in UNICODE:
        notes.append(f"The encoding was taken to be {label}. If letters look wrong, set encoding.")
    advice = f"Set encoding, or save it as {FORMATS}."
    try:
        text = file.data.decode(encoding)
    except UnicodeError:
        raise InputError(f"{file.name} is not {label} text. {advice}") from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(
            f"Line {line} of {file.name} has a zero byte, so it is not {label} text. {advice}"
        )
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ")), label
