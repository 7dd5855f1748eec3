"""What every format is parsed into: columns whose meaning is not yet decided."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlviz.arrays import Floats, Ints, Mask, Rows
from mlviz.reading.file import Member
from mlviz.reading.numerals import find_gaps, read_numbers, spelled
from mlviz.words import listed


class Levels(NamedTuple):
    """The distinct values of a column."""

    names: list[str]
    of: Ints  # each row's place in `names`, or -1 for a gap


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    numbers: Floats  # NaN where a cell is not a number
    gaps: Mask
    strays: Mask  # cells that are not numbers, and could not stand for a missing one
    codes: Ints | None = None  # each cell's place in `words`, unless the file held only numbers
    words: Any = None  # an Arrow array of text, which columns may share
    # By the file: "number", "category", "text", "id", "date", "label", "split", "meta", "extra" or
    # "other".
    declared: str | None = None
    named: bool = True

    @classmethod
    def of_numbers(cls, name: str, values: Any, declared: str | None = None) -> "Column":
        numbers = np.asarray(values, dtype=np.float64)
        gaps, strays = np.isnan(numbers), np.isinf(numbers)
        return cls(name, numbers, gaps, strays, declared=declared)

    @classmethod
    def of_words(cls, name: str, cells: Any, declared: str | None = None) -> "Column":
        """From a list or an Arrow array of text, in which None is a gap."""
        if not isinstance(cells, pa.DictionaryArray):
            cells = pa.array(cells, pa.large_string()).dictionary_encode()
        blank = pa.array([""], pa.large_string())
        words = pa.concat_arrays([cells.dictionary.cast(blank.type).fill_null(""), blank])
        words = pc.utf8_trim_whitespace(words)
        codes = cells.indices.cast(pa.int32()).fill_null(len(words) - 1).to_numpy()
        values, _ = read_numbers(words)
        gaps, strays = find_gaps(words, np.isnan(values))
        return cls(name, values[codes], gaps[codes], strays[codes], codes, words, declared)

    def cell(self, row: int) -> str:
        if self.codes is None:
            return spelled(self.numbers[row])
        return str(self.words[int(self.codes[row])].as_py())

    @cached_property
    def levels(self) -> Levels:
        """In no particular order."""
        of, filled = np.full(len(self.gaps), -1), ~self.gaps
        if self.codes is None:
            values, of[filled] = np.unique(self.numbers[filled], return_inverse=True)
            return Levels([spelled(value) for value in values.tolist()], of)
        codes, places = np.unique(self.codes[filled], return_inverse=True)
        distinct = self.words.take(codes).dictionary_encode()
        of[filled] = distinct.indices.to_numpy()[places]
        return Levels(distinct.dictionary.to_pylist(), of)

    @cached_property
    def keys(self) -> Ints:
        """Numbers from 0 that are equal where the cells mean the same. Gaps have one too."""
        if self.codes is None or not self.strays.any():
            values = np.where(np.isnan(self.numbers), np.inf, self.numbers + 0.0)  # −0 is 0
        else:
            values = self.levels.of
        return np.asarray(pa.array(values).dictionary_encode().indices)

    @cached_property
    def sizes(self) -> Ints:
        """How many rows have each value, without the gaps."""
        sizes = np.bincount(self.keys[~self.gaps])
        return sizes[sizes > 0]

    def texts(self, rows: Mask) -> Any:
        names, of = self.levels
        return np.array([*names, ""], dtype=np.dtypes.StringDType())[of[rows]]

    def sorted_levels(self, kept: Mask) -> Levels:
        """Those of some rows: by value if all are numbers, and otherwise as text."""
        names, of = self.levels.names, self.levels.of[kept]
        values = np.zeros(len(names) + 1)  # the last place is for gaps
        values[of] = self.numbers[kept]
        order = sorted(np.unique(of[of >= 0]).tolist(), key=names.__getitem__)
        if not np.isnan(values[order]).any():
            order.sort(key=values.__getitem__)
        places = np.full(len(names) + 1, -1)
        places[order] = np.arange(len(order))
        return Levels([names[level] for level in order], places[of])


class Names(Sequence[str]):
    """Some names, and then numbered ones, which are made on demand: there may be millions."""

    def __init__(self, given: Sequence[str], numbers: range) -> None:
        self.given, self.numbers = given, numbers

    def __len__(self) -> int:
        return len(self.given) + len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[a] for a in range(len(self))[at]]
        a = range(len(self))[at] - len(self.given)
        return self.given[a] if a < 0 else f"feature {self.numbers[a]}"


class Block(NamedTuple):
    """Features that are too many to be columns of their own."""

    X: Rows
    names: Names
    column: str | None = None  # if the file has them all in one


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # of the file
    format: str  # in words, with its encoding and separator
    n_rows: int
    columns: Sequence[Column]
    block: Block | None = None
    notes: tuple[str, ...] = ()
    lines: Ints | None = None  # where each row is in the file, if not simply in order
    unit: str = "Row"  # what `lines` counts
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    image_shape: tuple[int, int] | None = None
    separator: str | None = None  # of delimited text
    is_embedding: bool = False  # whether the block is one
    paths: Sequence[str] = ()  # if each row is a file of a folder
    pictures: Sequence[Member] = ()  # if those are images
    thumbnails: Ints | None = None
    faults: Mapping[int, str] = field(default_factory=dict)  # why rows are unusable: "has no…"

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def place(self, row: int) -> str:
        """'Line 12 of iris.csv'."""
        if self.paths:
            return f"The file {self.paths[row]!r} in {self.name}"
        return f"{self.unit} {row + 1 if self.lines is None else self.lines[row]} of {self.name}"


def distinct_names(given: Sequence[str], notes: list[str]) -> list[str]:
    """A name for every column, and no two the same."""
    names, taken, copies, renamed = [], set(given), Counter[str](), []
    for a, written in enumerate(given):
        name = stem = written or f"column {a + 1}"
        while (copies[stem] or not written) and name in taken:
            copies[stem] += 1
            name = f"{stem} ({max(copies[stem], 2)})"
        copies[stem] = max(copies[stem], 1)
        taken.add(name)
        names.append(name)
        if written and name != written:
            renamed.append(name)
    if renamed:
        notes.append(f"Columns that repeat a name were numbered: {listed(renamed)}.")
    return names
