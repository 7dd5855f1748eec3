"""The calls to python-calamine and to SciPy's MATLAB reader, which `isolated.py` runs elsewhere.

Every such process imports this file, so it imports little.
"""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from typing import Any

STORED = "\0"  # starts the text of a cell that a sheet stores as a number, in any locale
BATCH_CELLS = 50_000
ENCRYPTED = "it is encrypted"
ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")  # the name of a stream
# The record that opens a workbook, perhaps WriteProtect, and then FilePass.
ENCRYPTED_XLS = re.compile(rb"\x09\x08\x10\0\0\x06\x05\0.{12}(\x86\0\0\0)?\x2f\0", re.DOTALL)


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.replace(STORED, "").replace("\u00a0", " "))
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return STORED + repr(cell + 0).removesuffix(".0")
    return str(cell)


def _is_encrypted(data: bytes) -> bool:
    """python-calamine tells this only of a file on disk, and an upload is never written there."""
    if not data.startswith(b"PK"):
        return ENCRYPTED_XLSX in data or bool(ENCRYPTED_XLS.search(data))
    archive, manifest = zipfile.ZipFile(io.BytesIO(data)), "META-INF/manifest.xml"  # of an .ods
    return manifest in archive.namelist() and b":encryption-data" in archive.read(manifest)


def workbook(data: bytes, wanted: str | None, most_cells: int) -> Iterator[Any]:
    """The sheets' names, the chosen one's name and extent, and then lists of its numbered rows."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        if _is_encrypted(data):
            raise ValueError(ENCRYPTED) from None
        raise
    listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    yield [sheet.name for sheet in listed]
    if wanted is None:
        listed.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    else:
        key = "".join(wanted.casefold().split())
        listed = [sheet for sheet in listed if "".join(sheet.name.casefold().split()) == key]
        listed.sort(key=lambda sheet: sheet.name != wanted)
    sheet = None
    for entry in listed:  # the first that could hold a table, or else the longest
        other = book.get_sheet_by_name(entry.name, load_merged_cells=False)
        if other.height > 3 and other.width > 1:
            sheet = other
            break
        if sheet is None or other.height > sheet.height:
            sheet = other
    if sheet is None:
        return
    height, width = (place + 1 for place in sheet.end or (-1, -1))
    yield sheet.name, height, width
    if 0 < height * width <= most_cells:
        batch = []
        for number, row in enumerate(sheet.iter_rows(), 1):
            if row.count("") < len(row):
                while row[-1] == "":
                    row.pop()
                batch.append((number, [_text(cell) for cell in row]))
            if len(batch) * width >= BATCH_CELLS:
                yield batch
                batch = []
        yield batch


def matlab(data: bytes, most_cells: int) -> Iterator[bytes]:
    """One .npz archive, in which a sparse array is `name/data`, `name/shape` and so on."""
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
    yield archive.getvalue()
