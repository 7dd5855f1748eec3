"""A file's text, line by line. A large one is decoded in pieces.

Held whole, a single emoji would make Python spend four bytes on each of its characters.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from mlviz.decoding import ENCODINGS, decode
from mlviz.knobs import AUTO

LARGE, PIECE = 50_000_000, 4_000_000  # bytes


@dataclass(frozen=True)
class Text:
    start: str = field(repr=False)  # whole lines, and all of a small file
    data: bytes = field(default=b"", repr=False)  # of a large one
    rest: int = 0  # where `start` ends in `data`

    def pieces(self) -> Iterator[str]:
        yield self.start
        for piece in _pieces(self.data, self.rest):
            yield decode("", piece, "utf-8", [])[0]

    def whole(self) -> str:
        return "".join(self.pieces())

    def count(self, mark: str) -> int:
        return self.start.count(mark) + self.data.count(mark.encode(), self.rest)

    def __iter__(self) -> Iterator[str]:
        """The lines, without their ends."""
        last = ""
        for piece in self.pieces():
            *lines, last = (last + piece).split("\n")
            yield from lines
        yield last


def text_of(name: str, data: bytes, encoding: str, notes: list[str]) -> tuple[Text, str]:
    """With the name of its encoding."""
    if len(data) > LARGE and encoding in (AUTO, "utf-8") and _is_utf8(data):
        first = next(_pieces(data, 0))
        return Text(decode(name, first, "utf-8", notes)[0], data, len(first)), ENCODINGS["utf-8"]
    whole, label = decode(name, data, encoding, notes)
    return Text(whole), label


def _pieces(data: bytes, start: int) -> Iterator[bytes]:
    while start < len(data):
        end = data.find(b"\n", start + PIECE) + 1 or len(data)
        yield data[start:end]
        start = end


def _is_utf8(data: bytes) -> bool:
    try:
        return all("\0" not in piece.decode() for piece in _pieces(data, 0))
    except UnicodeError:
        return False
