"""Tells a file's format from its content, and hands it to that format's reader."""

import io
import re
import zipfile

from mlviz.datasets import formats
from mlviz.errors import InputError
from mlviz.knobs import AUTO
from mlviz.reading import limits
from mlviz.reading.arff import read_arff
from mlviz.reading.choices import GUESSES, Choices, Layout
from mlviz.reading.delimited import read_delimited
from mlviz.reading.file import FORMATS, File, reading_as
from mlviz.reading.folders import read_zipped
from mlviz.reading.isolated import read_matlab, read_workbook
from mlviz.reading.json_rows import read_json
from mlviz.reading.matrices import read_arrays
from mlviz.reading.parquet import read_parquet
from mlviz.reading.svmlight import read_svmlight
from mlviz.reading.table import Table
from mlviz.reading.text import text_of
from mlviz.reading.vectors import with_written_vectors
from mlviz.words import listed

ZIP, OLD_EXCEL = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
SVMLIGHT = re.compile(
    r"(?:\s*+(?:#.*+|[\d.+-]++[ \t]*+\n))*+\s*+"  # remarks, and rows with a label alone
    r"[\d.,eE+-]++[ \t]++(qid|0|[1-9]\d*):[\d.eE+-]++[ \t]*+(\d+:|#|\n|$)"
)
JSON = re.compile(r'\s*+(\{\s*+"|\[\s*+[\[{"])')
MARKUP = re.compile(r"\s*+(<[?!]?(xml|html|doctype|table)|\{\\rtf)", re.IGNORECASE)
UNREAD = {  # formats that are only named, by how they start
    (b"ARROW1\0", b"FEA1"): "Feather or Arrow",
    (b"\x89HDF",): "HDF5",
    (b"SQLite format 3\0",): "SQLite",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04\x95", b"\x80\x05\x95"): "pickle (not safe to open)",
    (b"$FL2", b"$FL3"): "SPSS",
    (b"<stata_dta>",): "Stata",
    (b"RDX2\n", b"RDX3\n", b"X\n\0"): "R data",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): "7z, RAR or Zstandard",
    (b"%PDF",): "PDF",
    (b"\x89PNG", b"\xff\xd8\xff"): "picture (for pictures, zip a folder for each class)",
}


def parse(file: File, choices: Choices = GUESSES) -> Table:
    """Depends only on `choices.layout`."""
    limits.check_bytes(file.name, len(file.data), on_disk=file.on_disk)
    with reading_as(file.name, "in the format that it seems to be"):
        table = _parse(file, choices.layout, wrappers=2)
        table = with_written_vectors(table, choices.sheet)
    if not table.n_rows:
        raise InputError(f"{file.name} has no rows. At least 3 rows are needed.")
    return table


def _parse(file: File, layout: Layout, wrappers: int) -> Table:
    name, data = file.name, file.data
    if wrappers and formats.is_packed(data):
        return _parse(_unpacked(file), layout, wrappers - 1)
    if wrappers and data.startswith(ZIP):
        return _parse_zip(file, layout, wrappers)
    if data.startswith(OLD_EXCEL):
        limits.expect(name, "process", 1)
        return read_workbook(file, layout)
    if data.startswith(b"PAR1") and b"\0" in data:
        with reading_as(name, "a Parquet file"):
            return read_parquet(file, layout.sheet)
    if data.startswith(b"\x93NUMPY"):
        with reading_as(name, "a NumPy array of numbers"):
            return read_arrays(file, layout, "NumPy")
    if (data.startswith(b"MATLAB") or name.lower().endswith(".mat")) and b"\0" in data[:200]:
        limits.expect(name, "process", 1)
        with reading_as(name, "a MATLAB file"):
            return read_matlab(file, layout)
    for starts, kind in UNREAD.items():
        if data.startswith(starts):
            raise InputError(f"mlviz does not read {name}'s format: {kind}. Save it as {FORMATS}.")
    limits.expect(name, "text byte", len(data))
    notes: list[str] = []
    text, encoding = text_of(name, data, layout.encoding, notes)
    if ARFF.match(text.start):
        with reading_as(name, "an ARFF file"):
            return read_arff(name, text.whole(), notes)
    if layout.separator == AUTO and SVMLIGHT.match(text.start):
        return read_svmlight(name, text.whole(), notes)
    if JSON.match(text.start):
        limits.expect(name, "JSON byte", len(data))
        return read_json(name, text, layout.sheet, notes)
    if MARKUP.match(text.start):
        raise InputError(f"{name} holds a web page or a document. Save it as {FORMATS}.")
    return read_delimited(name, text, encoding, layout, notes)


def _unpacked(file: File) -> File:
    """Its size is known only afterwards, so ever larger parts are tried, each checked first."""
    most = limits.MAX_UNPACKED // 16 + 1
    while True:
        with reading_as(file.name, "a whole compressed file"):
            data = formats.unpacked(file.data, most)
        limits.check_unpacked(file.name, len(data))
        if len(data) < most:
            return File(file.name, data)
        del data
        most = min(4 * most, limits.MAX_UNPACKED + 1)
        limits.expect(file.name, "byte", most // 2)  # PEAK_BYTES allows for two copies


def _parse_zip(file: File, layout: Layout, wrappers: int) -> Table:
    """Workbooks and NumPy archives are zip files too."""
    with reading_as(file.name, "a whole zip file, workbook or NumPy archive"):
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        limits.check_unpacked(file.name, sum(member.file_size for member in archive.infolist()))
        # macOS adds hidden files of its own.
        names = [name for name in archive.namelist() if not re.search(r"(^|/)\.|/$", name)]
        if WORKBOOK_PARTS.intersection(names):
            limits.expect(file.name, "process", 1)
            return read_workbook(file, layout)
        if any(m.compress_type not in (0, zipfile.ZIP_DEFLATED) for m in archive.infolist()):
            # Python unpacks the other methods without a bound.
            raise InputError(f"{file.name} is compressed in an unusual way. Unpack it first.")
        if names and all(name.endswith(".npy") for name in names):
            return read_arrays(file, layout, "NumPy")
        if table := read_zipped(file.name, archive, names, layout.encoding):
            return table
        if len(names) != 1:
            raise InputError(
                f"{file.name} must hold one file, but holds {listed(names) or 'none'}. Unpack it, "
                "and choose the file with the data. Images or text files need a folder for each "
                "class."
            )
        with archive.open(names[0]) as member:
            data = member.read(archive.getinfo(names[0]).file_size)
    return _parse(File(file.name, data), layout, wrappers - 1)
