"""The cells of a text file or a sheet. Each distinct text is kept, and read, only once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlviz.arrays import Floats, Ints, Mask
from mlviz.reading import limits
from mlviz.reading.numerals import find_gaps, read_numbers
from mlviz.reading.worker import STORED

BATCH = 100_000  # cells held as Python strings at a time
BLANK = 0  # the code of an empty cell


@dataclass(frozen=True, eq=False)
class Words:
    """The distinct texts, and what each could be."""

    text: Any
    point: Floats  # its value if the decimal mark is a point, or NaN
    comma: Floats
    numeric: Mask  # with either mark
    gaps: Mask
    strays: Mask

    @classmethod
    def of(cls, text: Any, *, from_sheet: bool) -> "Words":
        stored = np.zeros(len(text), dtype=bool)
        if from_sheet:
            stored = np.asarray(pc.starts_with(text, STORED))
            text = pc.utf8_ltrim(text, STORED)
        point = read_numbers(text, ".")
        comma = np.where(stored, point, read_numbers(text, ","))
        numeric = ~(np.isnan(point) & np.isnan(comma))
        return cls(text, point, comma, numeric, *find_gaps(text, ~numeric))

    def spell(self, codes: Ints) -> list[str]:
        return list(self.text.take(codes).to_pylist())


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of any length, none of them blank."""

    words: Words
    codes: Ints  # places in `words`, row after row
    widths: Ints
    lines: Ints  # where each row starts in the file


def gather(
    name: str, rows: Iterable[tuple[int, list[str]]], notes: list[str], *, from_sheet: bool = False
) -> Cells:
    """From each row's line number and cells."""
    batches, batch, widths, lines, count = [], [""], [], [], 0  # the first word is BLANK
    for line, row in rows:
        batch += row
        widths.append(len(row))
        lines.append(line)
        if len(batch) > BATCH:
            count += len(batch)
            limits.check_size(name, rows=len(lines) - 1, columns=len(row) - 1, cells=count)
            batches.append(pa.array(batch, pa.large_string()))
            batch = []
    written = pa.chunked_array([*batches, pa.array(batch, pa.large_string())])
    trimmed = pc.utf8_trim_whitespace(written)
    if not trimmed.equals(written):
        notes.append("Spaces around cells were removed.")
    del batches, written
    encoded = trimmed.dictionary_encode().combine_chunks()
    del trimmed
    codes, sizes = encoded.indices.to_numpy()[1:], np.array(widths, dtype=np.int64)
    used = np.logical_or.reduceat(codes != BLANK, np.cumsum(sizes) - sizes)
    return Cells(
        Words.of(encoded.dictionary, from_sheet=from_sheet),
        codes if used.all() else codes[np.repeat(used, sizes)],
        sizes[used],
        np.array(lines, dtype=np.int64)[used],
    )
