"""A CSV file's cells, read so that they can be written back as they were."""

import csv
import io
import re
from dataclasses import dataclass, field
from itertools import islice

from mlviz.decoding import ENCODINGS, decode
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.words import size

MAX_SHEET_BYTES, MAX_ROWS, MAX_COLUMNS = 20_000_000, 20_000, 2000
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", ":": "colon"}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
AGAIN = "Export it again, and do not save it from a spreadsheet."


@dataclass
class Sheet:
    name: str
    header: list[str]
    rows: list[list[str]]  # each as wide as the header
    lines: list[int]  # each row's number, as a spreadsheet shows it
    separator: str
    line_end: str
    bom: bool
    notes: list[str] = field(default_factory=list)

    def column(self, at: int) -> list[str]:
        return [row[at].strip() for row in self.rows]

    def as_bytes(self) -> bytes:
        """In UTF-8, which both systems expect."""
        text = io.StringIO(newline="")
        writer = csv.writer(text, delimiter=self.separator, lineterminator=self.line_end)
        writer.writerows([self.header, *self.rows])
        return text.getvalue().encode("utf-8-sig" if self.bom else "utf-8")


def read_sheet(name: str, data: bytes) -> Sheet:
    if data.startswith(WORKBOOKS):
        raise InputError(
            f"{name} is a workbook or a zip. Export the gradebook as CSV (plain text)."
        )
    if len(data) > MAX_SHEET_BYTES:
        raise InputError(f"{name} is larger than {size(MAX_SHEET_BYTES)}.")
    notes: list[str] = []
    try:
        encoding = decode(name, data, AUTO, [])[1]
    except InputError as error:  # its advice is about a setting that only data files have
        raise InputError(f"{str(error).partition(' Set encoding')[0]} {AGAIN}") from None
    # `decode` also tidies spaces and accents, which an import would see as changes.
    codec = next((key for key, label in ENCODINGS.items() if label == encoding), encoding)
    text = data.decode(codec).lstrip("\ufeff").rstrip("\x1a")
    if not encoding.startswith("UTF"):
        notes.append(f"{name} was read as {encoding}. If names look wrong: {AGAIN}")
    text = re.sub(r'(?i)\A"?sep=."?[,;\t]*(\r\n|\r|\n)', "", text)  # Excel's, which it hides
    csv.field_size_limit(max(csv.field_size_limit(), MAX_SHEET_BYTES))
    separator = max(SEPARATORS, key=lambda mark: _fit(text, mark))
    rows = _rows(name, text, separator)
    # Both importers take the first line as the header.
    start = next((at for at, (_, row) in enumerate(rows) if _filled(row) >= 3), None)
    if start is None:
        raise InputError(f"{name} is not a gradebook: no line of it has three cells.")
    if start:
        notes.append(f"The lines above line {rows[start][0]} of {name} were left out.")
    (_, header), *rows = rows[start:]
    width = max(at + 1 for at, cell in enumerate(header) if cell.strip())
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS:,} columns.")
    for line, row in rows:
        if _filled(row[width:]):
            raise InputError(f"Line {line} of {name} has more cells than the header. {AGAIN}")
        # Padding a row that was cut short would erase its marks on import.
        if len(row) < width:
            raise InputError(f"Line {line} of {name} has fewer cells than the header. {AGAIN}")
    line_end = "\r\n" if "\r\n" in text[: text.find("\n") + 1] else "\n"
    cells, lines = [row[:width] for _, row in rows], [line for line, _ in rows]
    bom = data.startswith("\ufeff".encode())
    return Sheet(name, header[:width], cells, lines, separator, line_end, bom, notes)


def _rows(name: str, text: str, separator: str) -> list[tuple[int, list[str]]]:
    """Those that are not empty, with their numbers."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    filled = ((line, row) for line, row in enumerate(reader, 1) if _filled(row))
    try:
        rows = list(islice(filled, MAX_ROWS + 2))
    except csv.Error:
        raise InputError(
            f"The quotation marks of {name} do not pair up, by line {reader.line_num}. {AGAIN}"
        ) from None
    if len(rows) > MAX_ROWS + 1:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows.")
    return rows


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many of the first lines are as wide as the header, and how wide that is."""
    reader = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=separator)
    widths = [len(row) for row in islice(reader, 30) if len(row) >= 3]
    return (widths.count(widths[0]), widths[0]) if widths else (0, 0)


def number_in(cell: str) -> float | None:
    """With a decimal point or comma. Neither system writes thousands separators."""
    text = cell.strip().lstrip("'")  # Moodle guards a minus sign so
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", text) else None
