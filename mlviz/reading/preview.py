"""What a user is shown of a file: its first rows, and how each column was understood."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import dense
from mlviz.datasets.base import Dataset
from mlviz.reading import features
from mlviz.reading.column_roles import ColumnRoles
from mlviz.reading.numerals import spelled
from mlviz.reading.table import Table
from mlviz.words import counted

MAX_LISTED = 200  # columns in a Reading
HEAD_ROWS, HEAD_COLUMNS, HEAD_CHARACTERS = 8, 30, 80


class Described(NamedTuple):
    name: str
    role: str  # a key of ROLES, or "label", or "ask"
    guessed: bool
    finding: str
    gaps: int
    examples: tuple[str, ...]


class Head(NamedTuple):
    header: list[str]
    rows: list[list[str]]


class Question(NamedTuple):
    """The file cannot settle a column's role."""

    column: str
    doubt: str
    answers: dict[str, str]  # by role, what choosing it says


@dataclass
class Reading:
    """What was understood. If there is no dataset, `problem` says what to change."""

    head: Head
    notes: list[str]
    dataset: Dataset | None = None
    problem: str | None = None
    question: Question | None = None  # if an answer to it would mend the problem
    columns: list[Described] = field(default_factory=list)
    unlisted: int = 0  # columns and features beyond those in `columns`
    label: str | None = None
    groups: tuple[str, ...] = ()  # the tasks or domains
    summary: str = ""
    embeddable: str | None = None  # "text" or "image", if a model could embed the rows


def classes_counted(count: int) -> str:
    return "1 class" if count == 1 else f"{count:,} classes"


def describe(table: Table, found: ColumnRoles, reading: Reading) -> None:
    # Of very many columns, the plain numbers are the least worth a line.
    def plain(a: int) -> bool:
        name = table.names[a]
        return (
            found.findings.get(name, "numbers") == "numbers" and found.roles[name].role == "number"
        )

    order = sorted(
        range(len(table.names)), key=lambda a: (table.names[a] != reading.label, plain(a))
    )
    for column in (found.columns[table.names[a]] for a in sorted(order[:MAX_LISTED])):
        name, (role, reason) = column.name, found.roles[column.name]
        finding = found.findings.get(name, "")
        if role == "show":
            finding = "shown with each row, and not learned from"
        elif role == "ignore":
            finding = f"looks like {reason}: left out" if reason else "left out"
        elif role == "ask":
            finding = f"looks like {reason}: choose its role"
        filled = np.flatnonzero(~column.gaps)
        spaced = filled[:: max(len(filled) // 20, 1)]  # files are often sorted by class
        cells = (column.cell(row)[:HEAD_CHARACTERS] for row in spaced)
        gaps = int(np.count_nonzero(features.gaps_of(column, role)))
        examples = tuple(dict.fromkeys(cells))[:3]
        reading.columns.append(
            Described(name, role, name not in found.given, finding, gaps, examples)
        )
    reading.unlisted = len(order[MAX_LISTED:]) + (len(table.block.names) if table.block else 0)
    counts = [counted(table.n_rows, "row")]
    if data := reading.dataset:
        kind = "sparse feature" if sparse.issparse(data.X) else "feature"
        counts = [counted(data.X.shape[0], "row"), counted(data.X.shape[1], kind)]
        counts.append(classes_counted(len(data.class_names)) if reading.label else "no label")
        if data.marks is not None:
            counts.append(
                counted(data.marks.total, "triplet" if len(data.marks.triplets) else "pair")
            )
    reading.summary = f"{table.format}: {', '.join(counts)}"


def head_of(table: Table) -> Head:
    columns, rows = table.columns[:HEAD_COLUMNS], range(min(HEAD_ROWS, table.n_rows))
    header = [column.name for column in columns]
    cells = [[column.cell(row)[:HEAD_CHARACTERS] for column in columns] for row in rows]
    if table.block:
        room = HEAD_COLUMNS - len(columns)
        header += table.block.names[:room]
        for row, values in zip(cells, dense(table.block.X[:HEAD_ROWS, :room]), strict=True):
            row += map(spelled, values)
    return Head(header, cells)
