"""Workbooks and MATLAB files, which are opened in another process.

Their readers are native code. A damaged file, or one cell far from the others, can make them
crash or ask for gigabytes, and that must not end the server.
"""

import struct
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from mlviz.errors import InputError
from mlviz.reading import limited_process, limits, native_readers
from mlviz.reading.cells import gather
from mlviz.reading.choices import Layout, find
from mlviz.reading.file import File, among
from mlviz.reading.grid import tabulate
from mlviz.reading.matrices import read_arrays
from mlviz.reading.table import Table
from mlviz.words import listed, size

COMPRESSED = 15  # among the types of a MATLAB file's elements
FAR_CELL = "If a stray cell lies far from the table, delete it (Ctrl+End goes there)."


def _read(
    file: File, kind: str, reader: Callable[[], Iterator[Any]], advice: str
) -> Generator[Any, None, None]:
    """What `reader` yields in its process. `advice` says how to need less memory."""
    try:
        yield from limited_process.iterate(reader, limits.MAX_MEMORY, limits.MAX_SECONDS)
    except TimeoutError:
        raise InputError(
            f"{file.name} takes over {limits.MAX_SECONDS} s to open. Save fewer rows."
        ) from None
    except MemoryError:
        raise InputError(
            f"mlviz ran out of memory while opening {file.name}; it uses at most "
            f"{size(limits.MAX_MEMORY)} for that. {advice}"
        ) from None
    except limited_process.ProcessError as error:
        reason = str(error).strip().rpartition("\n")[2][:120].rstrip(".")
        if "limit exceeded" in reason:
            problem = f"has a sheet beyond the limit on cells. {FAR_CELL}"
        elif reason == native_readers.ENCRYPTED:
            problem = "is protected by a password. Save a copy without one."
        else:
            problem = f"is damaged, or is not a {kind}: {reason}. Save it again."
        raise InputError(f"{file.name} {problem}") from None


def read_workbook(file: File, layout: Layout) -> Table:
    reader = partial(native_readers.workbook, file.data, layout.sheet, limits.MAX_CELLS)
    with closing(_read(file, "workbook", reader, f"Save fewer rows. {FAR_CELL}")) as parts:
        return _tabulate_sheet(file, layout, parts)


def _tabulate_sheet(file: File, layout: Layout, parts: Iterator[Any]) -> Table:
    with among((), layout.sheet):
        if not (sheets := next(parts)):
            raise InputError(f"{file.name} has no sheet of cells.")
    with among(sheets, layout.sheet):
        if layout.sheet is not None:
            find(layout.sheet, sheets, "sheet")
        sheet, height, width = next(parts)
    name, notes = file.name if len(sheets) == 1 else f"{file.name} (sheet {sheet!r})", []
    if others := [other for other in sheets if other != sheet and layout.sheet is None]:
        notes.append(f"The sheet {sheet!r} was read. Set sheet for another: {listed(others)}.")
    with among(sheets, sheet):
        if height * width > limits.MAX_CELLS:
            raise InputError(
                f"{name} reaches row {height:,} and column {width:,}, which is more than the "
                f"limit of {limits.MAX_CELLS:,} cells. {FAR_CELL}"
            )
        cells = gather(name, chain.from_iterable(parts), notes, from_sheet=True)
        table = tabulate(name, "Workbook", cells, layout, notes, None)
    return replace(table, sheets=tuple(sheets), sheet=sheet)


def read_matlab(file: File, layout: Layout) -> Table:
    if file.data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} is in MATLAB's 7.3 format. Save it with the option '-v7'.")
    if file.data[126:128] == b"IM":
        _check_unpacked(file)
    reader = partial(native_readers.matlab, file.data, limits.MAX_CELLS)
    (output,) = _read(file, "MATLAB file", reader, "Save fewer rows or variables.")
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
