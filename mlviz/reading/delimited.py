"""CSV and its relatives: finds the separator, and splits the lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from mlviz.knobs import AUTO
from mlviz.reading import limits
from mlviz.reading.cells import gather
from mlviz.reading.choices import Layout
from mlviz.reading.grid import tabulate
from mlviz.reading.table import Table
from mlviz.reading.text import Text

# In a tie the earlier wins: commas and spaces also occur within numbers and sentences.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "none": "\0"}
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 600_000
QUOTED_CELLS = [
    re.compile(rf"(?m)(?:^|(?<=[,;|\t])) ?{quote}[^{quote}\n]*+{quote}(?=$|[,;|\t])")
    for quote in "'\""
]
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")


def read_delimited(name: str, text: Text, encoding: str, layout: Layout, notes: list[str]) -> Table:
    csv.field_size_limit(limits.MAX_UNPACKED)  # a cell may be a whole document
    separator = layout.separator
    if hint := re.match(r'"?sep=(.)"?[,;\t ]*\n', text.start, re.IGNORECASE):  # as Excel does
        text = replace(text, start=text.start[hint.end() - 1 :])
        if separator == AUTO:
            separator = next((key for key, mark in SEPARATORS.items() if mark == hint[1]), AUTO)
    sample = text.start[:SAMPLE_CHARACTERS]
    single, double = (len(pattern.findall(sample)) for pattern in QUOTED_CELLS)
    quote = "'" if single > max(double, min(sample.count("\n"), 10) / 5) else '"'
    if separator == AUTO:
        separator = _guess_separator(sample.split("\n")[:SAMPLE_LINES], quote)
    marks = 0 if separator == "space" else text.count(SEPARATORS[separator])
    limits.check_size(name, rows=text.count("\n") // 2, cells=marks)  # half may be blank
    if not text.count(quote):  # then each line is a row, and the refusal need not wait
        limits.check_size(name, rows=sum(map(bool, text)) - 1)
    remarks: list[str] = []
    try:
        cells = gather(name, _rows(text, separator, quote, remarks), remarks)
    except csv.Error:
        remarks = ["Some quotation marks do not pair up, so each line was read as one row."]
        cells = gather(name, _single_rows(text, separator, quote), remarks)
    form = f"Text, {encoding}" + f", separated by {separator}s" * (separator != "none")
    return tabulate(name, form, cells, layout, notes + remarks, separator)


def _reader(lines: Iterable[str], separator: str, quote: str, *, strict: bool) -> Any:
    if separator == "space":
        ended = (line.replace("\t", " ").strip() + "\n" for line in lines)
    else:
        ended = (line + "\n" for line in lines)
    return csv.reader(
        ended,
        delimiter=SEPARATORS[separator],
        quotechar=quote,
        skipinitialspace=True,
        strict=strict,
    )


def _rows(
    lines: Text, separator: str, quote: str, notes: list[str]
) -> Iterator[tuple[int, list[str]]]:
    reader, line, spanned = _reader(lines, separator, quote, strict=True), 1, False
    for row in reader:
        if row:
            yield line, row
        if reader.line_num > line and not spanned:
            spanned = True
            notes.append(f"Cells in quotes run over several lines, the first from line {line}.")
        line = reader.line_num + 1


def _single_rows(lines: Text, separator: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    """Line by line, so that a stray quotation mark cannot swallow the rows below it."""
    for number, line in enumerate(lines, 1):
        if row := next(_reader([line], separator, quote, strict=False), None):
            yield number, row


def _guess_separator(lines: list[str], quote: str) -> str:
    """The one that cuts the most lines into equally many cells."""
    scores = {"none": 0.0}
    for separator in islice(SEPARATORS, 5):
        rows = [
            row for row in _reader(lines, separator, quote, strict=False) if "".join(row).strip()
        ]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        share = max(widths.values(), default=0) / max(len(rows), 1)
        if separator == "space":
            cells = [cell for row in rows for cell in row[:100]]
            numeric = 4 * sum(NUMBER.fullmatch(cell[:40]) is not None for cell in cells)
            if numeric < len(cells) and (share < 0.9 or max(scores.values()) > 0.5):
                continue
        if share > 0.2:
            scores[separator] = share
    return max(scores, key=scores.__getitem__)
