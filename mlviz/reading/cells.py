"""The cells of a text file or a sheet. Each is a code for a text, which many may share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlviz.arrays import Floats, Ints, Mask
from mlviz.reading import limits
from mlviz.reading.native_readers import STORED
from mlviz.reading.numerals import find_gaps, read_numbers

BATCH = 20_000  # cells that are coded at a time, so that they stay in the processor's cache
BLANK = 0  # the code of an empty cell


@dataclass(frozen=True, eq=False)
class Words:
    """Texts, and what each could be."""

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
        point, comma = np.empty((2, len(text)))
        for at in range(0, len(text), 5 * BATCH):
            part = slice(at, at + 5 * BATCH)
            point[part], comma[part] = read_numbers(text[part])
        comma[stored] = point[stored]
        numeric = ~(np.isnan(point) & np.isnan(comma))
        return cls(text, point, comma, numeric, *find_gaps(text, ~numeric))

    def spell(self, codes: Ints) -> list[str]:
        return list(self.text.take(codes).to_pylist())


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of any length, none of them blank."""

    words: Words
    codes: Ints  # places in `words`, row after row; equal for equal texts that are not numbers
    widths: Ints
    lines: Ints  # where each row starts in the file


def gather(
    name: str, rows: Iterable[tuple[int, list[str]]], notes: list[str], *, from_sheet: bool = False
) -> Cells:
    """From each row's line number and cells."""
    batches, batch, widths, lines, count = [], [""], [], [], 0  # the first text is BLANK
    for line, row in rows:
        batch += row
        widths.append(len(row))
        lines.append(line)
        if len(batch) > BATCH:
            count += len(batch)
            limits.check_size(name, rows=len(lines) - 1, columns=len(row) - 1, cells=count)
            batches.append(pa.array(batch, pa.large_string()).dictionary_encode())
            batch = []
    batches.append(pa.array(batch, pa.large_string()).dictionary_encode())
    texts = [coded.dictionary for coded in batches]
    trimmed = pa.concat_arrays([pc.utf8_trim_whitespace(text) for text in texts])
    if not pa.chunked_array([trimmed]).equals(pa.chunked_array(texts)):
        notes.append("Spaces around cells were removed.")
    starts = np.cumsum([0, *map(len, texts)])
    parts = [coded.indices.to_numpy() for coded in batches]
    del batches, texts
    words = Words.of(trimmed, from_sheet=from_sheet)

    # Each batch has codes of its own. Unify them for words; for numbers it is slow, and of no use.
    unified = np.arange(len(trimmed), dtype=np.int32)
    wordy = np.flatnonzero(~words.numeric)
    kinds = trimmed.take(wordy).dictionary_encode().indices.to_numpy()
    unified[wordy] = wordy[np.unique(kinds, return_index=True)[1]][kinds]
    parts = [unified[at:][part] for at, part in zip(starts, parts, strict=False)]
    codes, sizes = np.concatenate(parts)[1:], np.array(widths, dtype=np.int64)
    used = np.logical_or.reduceat(codes != BLANK, np.cumsum(sizes) - sizes)
    return Cells(
        words,
        codes if used.all() else codes[np.repeat(used, sizes)],
        sizes[used],
        np.array(lines, dtype=np.int64)[used],
    )
