"""How much a file may hold. Below these limits, time and memory are linear in its size."""

from mlviz.errors import InputError
from mlviz.words import size

MOST_BYTES = 150_000_000
MOST_UNPACKED = 500_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 100_000  # of a table whose columns are named and typed one by one
MOST_CELLS = 50_000_000  # of dense data, or the entries of sparse data
MOST_FEATURES = 5_000_000
MOST_MEMORY = 3_000_000_000  # for the process that opens a workbook or a MATLAB file
MOST_SECONDS = 120  # likewise


def check_bytes(name: str, n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise InputError(
            f"{name} has {size(n_bytes)}, and the limit is {size(MOST_BYTES)}. Save a sample of "
            "its rows, or compress it."
        )


def check_unpacked(name: str, n_bytes: int) -> None:
    if n_bytes > MOST_UNPACKED:
        raise InputError(
            f"{name} unpacks to more than the limit of {size(MOST_UNPACKED)}. Save a sample of "
            "its rows."
        )


def check_size(
    name: str, *, rows: int = 0, columns: int = 0, cells: int = 0, features: int = 0
) -> None:
    for count, most, noun, advice in (
        (rows, MOST_ROWS, "rows", "Save a sample of them."),
        (columns, MOST_COLUMNS, "columns", "Save wider data as svmlight, .npz or .mat."),
        (features, MOST_FEATURES, "features", "Keep fewer, and number them without holes."),
        (cells, MOST_CELLS, "cells", "Save fewer rows or columns, or use a sparse format."),
    ):
        if count > most:
            raise InputError(f"{name} has more than the limit of {most:,} {noun}. {advice}")
