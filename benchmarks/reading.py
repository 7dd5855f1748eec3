"""Time and memory to read a user's file. Each case has a process of its own, for its peak."""

import gzip
import io
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.figures import peak_megabytes
from benchmarks.size import (
    ARGUMENTS,
    run_case,
    sized,
)
from mlviz import InputError
from mlviz.reading import File, limits, parse, understand
from mlviz.words import size


def table(rows: int, columns: int, *, european: bool = False) -> bytes:
    """Nearly all of its numbers differ, which is the slow case."""
    rng, text = np.random.default_rng(0), io.BytesIO()
    text.write(",".join([*(f"x{a}" for a in range(columns)), "class\n"]).encode())
    line = "%.4f," * columns + "%s\n"
    for i in range(rows):
        text.write((line % (*rng.uniform(0, 1000, columns).tolist(), "abc"[i % 3])).encode())
    return text.getvalue().translate(bytes.maketrans(b",.", b";,") if european else None)


def svmlight(rows: int, features: int) -> bytes:
    rng = np.random.default_rng(0)
    entries = (np.unique(rng.integers(1, features + 1, 100)).tolist() for _ in range(rows))
    lines = (f"{i % 2} " + " ".join(f"{a}:1" for a in row) for i, row in enumerate(entries))
    return "\n".join(lines).encode()


def documents(rows: int) -> bytes:
    words = np.random.default_rng(0).zipf(1.3, (rows, 100)) % 50_000
    lines = (f"{'ab'[i % 2]}\t" + " ".join(f"w{w}" for w in row) for i, row in enumerate(words))
    return "\n".join(["label\ttext", *lines]).encode()


def workbook(rows: int) -> bytes:
    from openpyxl import Workbook

    book, saved = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for i, row in enumerate(np.random.default_rng(0).normal(size=(rows, 10)).tolist()):
        sheet.append([*row, "abc"[i % 3]])
    book.save(saved)
    return saved.getvalue()


CASES: dict[str, Callable[[], bytes]] = {
    "CSV": partial(table, 56_000, 20),
    "CSV with semicolons and decimal commas": partial(table, 56_000, 20, european=True),
    "CSV of 100,000 rows": partial(table, 100_000, 20),
    "CSV, five times the first": partial(table, 280_000, 20),
    "CSV of 1,000,000 rows": partial(table, 1_000_000, 4),
    "CSV of 20,000 columns": partial(table, 56, 20_000),
    "documents": partial(documents, 25_000),
    "workbook": partial(workbook, 20_000),
    "svmlight": partial(svmlight, 10_000, 10**6),
    "too many rows": lambda: b"1,a\n" * (limits.MAX_ROWS + 10),
    "too large once unpacked": lambda: gzip.compress(b"1,a\n" * 2_500_000) * 100,
}


def run(name: str) -> None:
    data = CASES[name]()
    for small in (table(9, 2), svmlight(9, 9), documents(9)):  # imports the libraries
        understand(parse(File("small", small)))
    started = time.perf_counter()
    try:
        reading = understand(parse(File("The file", data)))
        result = reading.problem or reading.summary
    except InputError as error:
        result = str(error)
    seconds, peak = time.perf_counter() - started, peak_megabytes()
    print(f"{name}, {size(len(data))}: {seconds:.2f} s; peak memory {peak:.0f} MB. {result}")


if __name__ == "__main__":
    if ARGUMENTS:
        run(ARGUMENTS[0])
    else:
        for case in sized(list(CASES), ["CSV"]):
            run_case("reading", case)
