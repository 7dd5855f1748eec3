"""When two spellings are the same name, or the same ID."""

import re
import unicodedata
from typing import NamedTuple

# Letters that Unicode does not split into a plain one and an accent.
PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("'\u2019\u02bc`\u200c\u200d", "")
)


def words_of(text: str) -> tuple[str, ...]:
    """Without case, punctuation or accents. The vowel signs of other scripts stay."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text[:300]).casefold())
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in plain.translate(PLAIN))
    return tuple("".join(kept).split())


def folded(text: str) -> str:
    return " ".join(words_of(text))


class Name(NamedTuple):
    words: frozenset[str]
    # Two names are the same if they share one of these. Most have no spaces, as in Chinese names
    # and in those of Canvas's files.
    spellings: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Name":
        words = words_of(text)
        turned = {"".join(words[at:] + words[:at]) for at in range(len(words))}
        return cls(frozenset(words), frozenset({*turned, " ".join(sorted(words))} - {""}))

    def same(self, other: "Name") -> bool:
        return not self.spellings.isdisjoint(other.spellings)

    def resembles(self, other: "Name") -> bool:
        """Also if one has words that the other lacks, such as a middle name."""
        within = self.words <= other.words or other.words <= self.words
        return self.same(other) or (within and bool(self.words and other.words))


def exact_id(text: str) -> str:
    """Spreadsheet users write '007 or ="007" to keep the zeros."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).strip("'=\"")


def loose_id(text: str) -> str:
    """Without what is easily lost: leading zeros, dashes, and an address's domain."""
    return re.sub(r"[\W_]", "", exact_id(text).partition("@")[0]).lstrip("0")
