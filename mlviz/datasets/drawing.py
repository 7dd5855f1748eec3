"""Points and marks that were drawn by hand, and their spelling in a link.

The spelling is `1.POINTS.SIMILAR.DISSIMILAR.TRIPLETS`, in the digits of base64url. A point takes
five digits: two for x, two for y, and one for its class, plus 8 if it is held out. A mark takes two
for each of its points' numbers.
"""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats
from mlviz.datasets.base import Dataset, Marks, Source
from mlviz.errors import InputError

VERSION = "1"
DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"
CELLS = len(DIGITS) ** 2  # along each axis
REACH = 4.0  # coordinates run from −REACH to REACH
CLASSES = ("A", "B", "C", "D", "E", "F")
HELD_OUT = 8
MAX_POINTS, MAX_MARKS = 400, 200  # so that every drawing fits a link
WIDTHS = {"similar": 2, "dissimilar": 2, "triplets": 3}


class Point(NamedTuple):
    column: int
    row: int
    label: int
    held_out: bool = False


class Mark(NamedTuple):
    kind: str  # a key of WIDTHS
    points: tuple[int, ...]


def cell(coordinate: float) -> int:
    return round(min(max(coordinate / REACH + 1, 0) * CELLS / 2, CELLS - 1))


@dataclass(frozen=True)
class Drawing(Source):
    points: tuple[Point, ...] = ()
    marks: tuple[Mark, ...] = ()

    id, name = "drawing", "Your drawing"
    summary = "The points that you drew, exactly as they lie."
    credit = "The link holds all of them."
    scaling = "none"

    @property
    def places(self) -> Floats:
        cells = np.array([point[:2] for point in self.points], dtype=np.float64).reshape(-1, 2)
        return (2 * cells / CELLS - 1) * REACH

    def marked(self, kind: str) -> list[tuple[int, ...]]:
        return [mark.points for mark in self.marks if mark.kind == kind]

    def load(self, seed: int) -> Dataset:
        y = np.array([point.label for point in self.points], dtype=np.int64)
        tables = (np.array(self.marked(k), np.int64).reshape(-1, w) for k, w in WIDTHS.items())
        return Dataset(
            self.places, y, ("x", "y"), CLASSES[: y.max(initial=0) + 1],
            marks=Marks(*tables) if self.marks else None,
            validation_rows=np.flatnonzero([point.held_out for point in self.points]),
        )  # fmt: skip

    @property
    def key(self) -> str:  # type: ignore[override]
        points = (
            _spell(point[:2]) + DIGITS[point.label + HELD_OUT * point.held_out]
            for point in self.points
        )
        marks = ("".join(map(_spell, self.marked(kind))) for kind in WIDTHS)
        return ".".join([VERSION, "".join(points), *marks]).rstrip(".")

    @classmethod
    def from_key(cls, key: str) -> "Drawing":
        damaged = InputError("The drawing is damaged or cut short. Copy the whole link again.")
        version, *parts = [*key.split("."), "", "", "", ""][:5]
        if version != VERSION and version.isdecimal():
            raise InputError("The drawing was made by a later version of mlviz.")
        if not re.fullmatch(rf"{VERSION}(\.[\w-]*){{0,4}}", key, re.ASCII):
            raise damaged
        sizes = (5, *(2 * width for width in WIDTHS.values()))
        if any(len(part) % size for part, size in zip(parts, sizes, strict=True)):
            raise damaged
        spelled, *tables = map(_pieces, parts, sizes)
        points = []
        for text in spelled:
            (column, row), (held, label) = _read(text[:4]), divmod(DIGITS.index(text[4]), HELD_OUT)
            if held > 1 or label >= len(CLASSES):
                raise damaged
            points.append(Point(column, row, label, bool(held)))
        marks = [Mark(k, _read(t)) for k, table in zip(WIDTHS, tables, strict=True) for t in table]
        for _, ends in marks:
            if len(set(ends)) < len(ends) or max(ends) >= len(points):
                raise damaged
        return cls(tuple(points), tuple(marks)).checked()

    def checked(self) -> "Drawing":
        if len(self.points) > MAX_POINTS or len(self.marks) > MAX_MARKS:
            raise InputError(
                f"A drawing holds at most {MAX_POINTS} points and {MAX_MARKS} marks. "
                "For more, upload a file."
            )
        return self


def _spell(numbers: Iterable[int]) -> str:
    return "".join(DIGITS[digit] for n in numbers for digit in divmod(n, len(DIGITS)))


def _read(text: str) -> tuple[int, ...]:
    return tuple(len(DIGITS) * DIGITS.index(a) + DIGITS.index(b) for a, b in _pairs(text))


def _pairs(text: str) -> Iterable[tuple[str, str]]:
    return zip(text[::2], text[1::2], strict=True)


def _pieces(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]
