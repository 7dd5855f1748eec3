"""How much a file may hold. Below these limits, time and memory are linear in its size."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mlviz import arrays
from mlviz.errors import InputError
from mlviz.words import size

MAX_BYTES = 300_000_000  # room for 20,000 × 1,536 numbers of 8 bytes
MAX_DISK_BYTES = 1_000_000_000  # of a file that is not uploaded: room for those numbers as text
MAX_UNPACKED = 500_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000  # of a table whose columns are named and typed one by one
MAX_CELLS = 50_000_000  # of dense data, or the entries of sparse data
MAX_FEATURES = arrays.MAX_FEATURES
MAX_PIXELS = 50_000_000  # of one image, as it is decoded
MAX_ALL_PIXELS = 10_000_000_000  # likewise, of all in a folder
MAX_MEMORY = 3_000_000_000  # for the process that opens a workbook or a MATLAB file
MAX_SECONDS = 120  # likewise

# The memory that reading takes at its peak, for one of each. Measured, and rounded up.
PEAK_BYTES = {
    "byte": 2, "text byte": 5, "JSON byte": 12, "process": 150_000_000,
    "row": 250, "column": 3000, "feature": 40, "cell": 36, "one-hot cell": 20,
    "pixel": 20, "thumbnail": 10_000,
}  # fmt: skip

Counts = dict[tuple[str, str], int]  # by a file's name and a key of PEAK_BYTES
_meter: ContextVar[tuple[Counts, Callable[[int], None]] | None] = ContextVar("meter", default=None)


@contextmanager
def metered(reserve: Callable[[int], None]) -> Iterator[None]:
    """`reserve` is told the expected peak whenever a reader finds more ahead, and may refuse."""
    token = _meter.set(({}, reserve))
    try:
        yield
    finally:
        _meter.reset(token)


def expect(name: str, unit: str, count: int) -> None:
    """The file has at least `count` of `unit`, for which memory is about to be taken."""
    if meter := _meter.get():
        counts, reserve = meter
        if count > 1.01 * counts.get((name, unit), 0):  # some readers call at every row
            counts[name, unit] = count
            reserve(_peak(counts))


def _peak(counts: Counts) -> int:
    total = Counter[str]()
    for (_, unit), count in counts.items():
        total[unit] += count
    dense = total["row"] * total["feature"]
    if dense <= max(5_000_000, 11 * total["cell"]):  # beyond this, `features.join` stays sparse
        total["one-hot cell"] = max(dense - total["cell"], 0)
    return sum(PEAK_BYTES[unit] * count for unit, count in total.items())


def check_bytes(name: str, n_bytes: int, *, on_disk: bool = False) -> None:
    if n_bytes > (most := MAX_DISK_BYTES if on_disk else MAX_BYTES):
        raise InputError(
            f"{name} has {size(n_bytes)}, and the limit is {size(most)}. Save a sample of its "
            "rows, compress it, or save it as Parquet."
        )
    expect(name, "byte", n_bytes)


def check_unpacked(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_UNPACKED:
        raise InputError(
            f"{name} unpacks to more than the limit of {size(MAX_UNPACKED)}. Save a sample of "
            "its rows."
        )
    expect(name, "byte", n_bytes)


def check_size(
    name: str, *, rows: int = 0, columns: int = 0, cells: int = 0, features: int = 0
) -> None:
    for count, most, noun, advice in (
        (rows, MAX_ROWS, "rows", "Save a sample of them."),
        (columns, MAX_COLUMNS, "columns", "Save wider data as svmlight, .npz or .mat."),
        (features, MAX_FEATURES, "features", "Keep fewer, and number them without holes."),
        (cells, MAX_CELLS, "cells", "Save fewer rows or columns, or use a sparse format."),
    ):
        if count > most:
            raise InputError(f"{name} has more than the limit of {most:,} {noun}. {advice}")
    for unit, count in (("row", rows), ("column", columns), ("feature", features), ("cell", cells)):
        expect(name, unit, count)
