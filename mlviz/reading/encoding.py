"""Turns bytes into text."""

import codecs
import re
import unicodedata

import chardet

from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading.choices import ENCODINGS
from mlviz.reading.file import FORMATS, File

LEGACY = [key for key in ENCODINGS if key not in ("utf-8", "utf-16", "mac-roman")]
FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][@-\xff]*")
SAMPLE_BYTES = 300_000
# The accents of French, German, Spanish, Portuguese, Italian and the Nordic languages.
WESTERN = ("àâçéèêëîïôùûüœ", "äöüßé", "áéíóúñü¿¡", "áàâãçéêíóôõú", "àèéìòù", "åäöæøé")
SIGNS = "°µ²³€£“”‘’–—…«»±×ºª\u00a0"


def decode(file: File, encoding: str, notes: list[str]) -> tuple[str, str]:
    """The text, with plain line ends and composed accents, and the name of its encoding."""
    if encoding == AUTO:
        encoding = _guess(file.data)
        if not encoding.startswith("utf"):
            notes.append(
                f"The encoding was taken to be {ENCODINGS[encoding]}. If letters look wrong, set "
                "encoding."
            )
    label, advice = (
        ENCODINGS.get(encoding, encoding.upper()),
        f"Set encoding, or save it as {FORMATS}.",
    )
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


def _guess(data: bytes) -> str:
    if b"\0" in data[:1000] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        wide = codecs.lookup(chardet.detect(data[:4000])["encoding"] or "utf-8").name
        return wide if wide.startswith("utf") else "utf-8"
    if len(data.decode(errors="ignore").encode()) == len(data):  # which is never so by chance
        return "utf-8"
    # A table's digits would drown its few words, and a few Western accents fit many code pages.
    words = _foreign_words(data)
    text = words.decode("cp1252", errors="replace").lower()
    accents = [letter for letter in text if not letter.isascii() and letter not in SIGNS]
    if 2 * len(accents) < len(text) and any(set(accents) <= set(own) for own in WESTERN):
        return "cp1252"
    fitting = [encoding for encoding in LEGACY if _spells_words(words.decode(encoding, "replace"))]
    likeliest = (fitting or LEGACY)[0]  # for a sample too short for chardet
    found = chardet.detect(
        words, include_encodings=fitting or LEGACY, no_match_encoding=likeliest, compat_names=False
    )["encoding"]
    found = "cp950" if found == "big5hkscs" else found  # chardet's name for all of Big5
    return found if found in LEGACY else likeliest


def _spells_words(text: str) -> bool:
    return sum(c.isalpha() or c.isascii() for c in text) >= 0.8 * len(text)


def _foreign_words(data: bytes) -> bytes:
    """The first distinct words that are not ASCII."""
    lines = (line for line in data.splitlines() if not line.isascii())
    return b" ".join(dict.fromkeys(FOREIGN_WORD.findall(b" ".join(lines)[:SAMPLE_BYTES])))
