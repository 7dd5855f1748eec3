"""Workbooks and MATLAB files, which `worker.py` opens in another process."""

import io
import json
import os
import struct
import subprocess
import sys
import zlib
from dataclasses import replace

from mlviz.errors import InputError
from mlviz.reading import limits, worker
from mlviz.reading.cells import gather
from mlviz.reading.choices import Layout, find
from mlviz.reading.file import File, among
from mlviz.reading.grid import tabulate
from mlviz.reading.matrices import read_arrays
from mlviz.reading.table import Table
from mlviz.words import listed, size

COMPRESSED = 15  # among the types of a MATLAB file's elements
FAR_CELL = "If a stray cell lies far from the table, delete it (Ctrl+End goes there)."


def _run(kind: str, file: File, sheet: str | None = None) -> tuple[bytes, str | None]:
    """What the worker wrote, and why it failed, if it did."""
    arguments = json.dumps([kind, limits.MOST_MEMORY, limits.MOST_CELLS, sheet])
    try:
        done = subprocess.run(
            [sys.executable, "-P", worker.__file__, arguments],
            input=file.data,
            capture_output=True,
            timeout=limits.MOST_SECONDS,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # each thread would reserve memory
        )
    except subprocess.TimeoutExpired:
        return b"", f"{file.name} takes over {limits.MOST_SECONDS} s to open. Save fewer rows."
    if done.returncode == worker.REFUSED:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:120].rstrip(".")
        if "limit exceeded" in reason:
            return done.stdout, f"{file.name} has a sheet beyond the limit on cells. {FAR_CELL}"
        return done.stdout, f"{file.name} is damaged, or is not a {kind}: {reason}. Save it again."
    if done.returncode:
        problem = f"{file.name} is damaged, or needs over {size(limits.MOST_MEMORY)} to open."
        return done.stdout, f"{problem} {FAR_CELL if kind == 'workbook' else 'Save it again.'}"
    return done.stdout, None


def read_workbook(file: File, layout: Layout) -> Table:
    output, failure = _run("workbook", file, layout.sheet)
    records = map(json.loads, io.BytesIO(output))
    sheets: list[str] = next(records, [])
    with among(sheets, layout.sheet):
        if failure or not sheets:
            raise InputError(failure or f"{file.name} has no sheet of cells.")
        if layout.sheet is not None:
            find(layout.sheet, sheets, "sheet")
    sheet, height, width = next(records)
    name, notes = file.name if len(sheets) == 1 else f"{file.name} (sheet {sheet!r})", []
    if others := [other for other in sheets if other != sheet and layout.sheet is None]:
        notes.append(f"The sheet {sheet!r} was read. Set sheet for another: {listed(others)}.")
    with among(sheets, sheet):
        if height * width > limits.MOST_CELLS:
            raise InputError(
                f"{name} reaches row {height:,} and column {width:,}, which is more than the "
                f"limit of {limits.MOST_CELLS:,} cells. {FAR_CELL}"
            )
        cells = gather(name, records, notes, from_sheet=True)
        table = tabulate(name, "Workbook", cells, layout, notes, None)
    return replace(table, sheets=tuple(sheets), sheet=sheet)


def read_matlab(file: File, layout: Layout) -> Table:
    if file.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} is in MATLAB's 7.3 format. Save it with the option '-v7'.")
    if file.data[126:128] == b"IM":
        _check_unpacked(file)
    output, failure = _run("MATLAB file", file)
    if failure:
        raise InputError(failure)
    limits.check_unpacked(file.name, len(output))
    return read_arrays(File(file.name, output), layout, "MATLAB")


def _check_unpacked(file: File) -> None:
    """Each variable has a tag, of its type and size. If compressed, it starts with another."""
    data, at, total = file.data, 128, 0
    while at + 8 <= len(data):
        kind, length = struct.unpack_from("<II", data, at)
        if not length:
            break
        if kind == COMPRESSED:
            tag = zlib.decompressobj().decompress(data[at + 8 : at + 8 + min(length, 1024)], 8)
            total += int.from_bytes(tag[4:], "little")
        at += 8 + length
    limits.check_unpacked(file.name, total)
