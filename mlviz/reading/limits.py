"""How much a file may hold. Below these limits, time and memory are linear in its size."""

from mlviz import arrays
from mlviz.errors import InputError
from mlviz.words import size

MAX_BYTES = 150_000_000
MAX_UNPACKED = 500_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 100_000  # of a table whose columns are named and typed one by one
MAX_CELLS = 50_000_000  # of dense data, or the entries of sparse data
MAX_FEATURES = arrays.MAX_FEATURES
MAX_MEMORY = 3_000_000_000  # for the process that opens a workbook or a MATLAB file
MAX_SECONDS = 120  # likewise


def check_bytes(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"{name} has {size(n_bytes)}, and the limit is {size(MAX_BYTES)}. Save a sample of "
            "its rows, or compress it."
        )


def check_unpacked(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_UNPACKED:
        raise InputError(
            f"{name} unpacks to more than the limit of {size(MAX_UNPACKED)}. Save a sample of "
            "its rows."
        )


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
