"""Turns bytes into text."""

import unicodedata

from mlviz.errors import InputError
from mlviz.knobs import AUTO

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "mac-roman": "Western (Mac Roman)",
}
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Mac Roman fits any bytes, so it would outbid the likelier code pages on a table's few words.
CANDIDATES = [*UNICODE, *(key for key in ENCODINGS if key != "mac-roman")]


def decode(name: str, data: bytes, encoding: str, notes: list[str]) -> tuple[str, str]:
    """The text, with plain line ends and composed accents, and the name of its encoding."""
    import chardet  # only those who read a file should wait for it

    guessed = encoding == AUTO
    if guessed:
        encoding = chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=CANDIDATES,
            compat_names=False,
        )["encoding"] or "utf-8"  # fmt: skip
    label = ENCODINGS.get(encoding, encoding.upper().removesuffix("-SIG").replace("ASCII", "UTF-8"))
    if guessed and encoding not in UNICODE:
        notes.append(f"The encoding was taken to be {label}. If letters look wrong, set encoding.")
    advice = "Set encoding, or save it again as UTF-8 text."
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(f"{name} is not {label} text. {advice}") from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise InputError(
            f"Line {line} of {name} has a zero byte, so it is not {label} text. {advice}"
        )
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ")), label
