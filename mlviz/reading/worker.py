"""Opens a workbook or a MATLAB file in a process of its own, which may use only so much memory.

Their readers are native code. A damaged file, or one cell far from the others, can make them
crash or ask for gigabytes, and that must not end the server. This file is also the script that
runs there, so it imports nothing from mlviz. The file comes in, and its contents go out, by pipe.
"""

import contextlib
import io
import json
import sys
import unicodedata
import zipfile
from typing import Any

STORED = "\0"  # starts the text of a cell that a sheet stores as a number, in any locale
REFUSED = 3  # the exit status when the error stream holds a reason


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.replace(STORED, "").replace("\u00a0", " "))
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return STORED + repr(cell + 0).removesuffix(".0")
    return str(cell)


def workbook(data: bytes, wanted: str | None, most_cells: int) -> None:
    """Writes lines of JSON: the sheets' names, the chosen one's name and extent, and its rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    print(json.dumps([sheet.name for sheet in listed]), flush=True)
    if wanted is None:
        listed.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    else:
        key = "".join(wanted.casefold().split())
        listed = [sheet for sheet in listed if "".join(sheet.name.casefold().split()) == key]
        listed.sort(key=lambda sheet: sheet.name != wanted)
    sheet = None
    for entry in listed:  # the first that could hold a table, or else the longest
        other = book.get_sheet_by_name(entry.name)
        if other.height > 3 and other.width > 1:
            sheet = other
            break
        if sheet is None or other.height > sheet.height:
            sheet = other
    if sheet is None:
        return
    height, width = (place + 1 for place in sheet.end or (-1, -1))
    print(json.dumps([sheet.name, height, width]))
    if 0 < height * width <= most_cells:
        for number, row in enumerate(sheet.iter_rows(), 1):
            if row.count("") < len(row):
                while row[-1] == "":
                    row.pop()
                print(json.dumps([number, [_text(cell) for cell in row]]))


def matlab(data: bytes, most_cells: int) -> None:
    """Writes an .npz archive, in which a sparse array is `name/data`, `name/shape` and so on."""
    import numpy as np
    from scipy import io as matlab_io
    from scipy import sparse

    arrays: dict[str, Any] = {}
    for name, value in matlab_io.loadmat(io.BytesIO(data), spmatrix=False).items():
        if name.startswith("__"):
            continue
        is_struct = value.dtype.names and value.size == 1
        fields = {key: value[key].item() for key in value.dtype.names} if is_struct else {}
        for key, array in (fields or {name: value}).items():
            if sparse.issparse(array):
                parts = {part: getattr(array, part) for part in ("data", "indices", "indptr")}
                parts |= {"shape": array.shape, "format": array.format}
                arrays |= {f"{key}/{part}": held for part, held in parts.items()}
            elif not array.dtype.hasobject:
                arrays[key] = array
            elif array.size <= most_cells and all(np.size(cell) <= 1 for cell in array.flat):
                texts = ["".join(map(str, np.ravel(cell))) for cell in array.flat]
                arrays[key] = np.array(texts).reshape(array.shape)
            else:
                arrays[key] = np.empty(0)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for key, array in arrays.items():
            with members.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    sys.stdout.buffer.write(archive.getbuffer())


def main(kind: str, most_memory: int, most_cells: int, sheet: str | None) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave no copy on disk
        resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    try:
        if kind == "workbook":
            workbook(sys.stdin.buffer.read(), sheet, most_cells)
        else:
            matlab(sys.stdin.buffer.read(), most_cells)
    except MemoryError:
        raise
    except Exception as error:
        print(f"\n{error}".rstrip(), file=sys.stderr)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
