"""Gives each column of a Table a role, and builds the Dataset, with an account of what was done."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlviz.arrays import Mask, dense
from mlviz.datasets.base import Dataset
from mlviz.errors import InputError
from mlviz.reading import features
from mlviz.reading.choices import GUESSES, NO_LABEL, Choices, find
from mlviz.reading.file import File
from mlviz.reading.labels import classes_of, groups_of
from mlviz.reading.numerals import spelled
from mlviz.reading.pairs import read_marks
from mlviz.reading.parsing import parse
from mlviz.reading.roles import Guess, guess_role, label_by_content, label_by_name
from mlviz.reading.table import Column, Levels, Table
from mlviz.words import counted, listed

MOST_LISTED = 200  # columns in a Reading
HEAD_ROWS, HEAD_COLUMNS, HEAD_CHARACTERS = 8, 30, 80
FEATURES, GROUPS = ("number", "category", "text"), ("task", "domain")


class Described(NamedTuple):
    name: str
    role: str  # a key of ROLES, or "label"
    guessed: bool
    finding: str
    gaps: int
    examples: tuple[str, ...]


class Head(NamedTuple):
    header: list[str]
    rows: list[list[str]]


@dataclass
class Reading:
    """What was understood. If there is no dataset, `problem` says what to change."""

    head: Head
    notes: list[str]
    dataset: Dataset | None = None
    problem: str | None = None
    columns: list[Described] = field(default_factory=list)
    unlisted: int = 0  # columns and features beyond those in `columns`
    label: str | None = None
    groups: tuple[str, ...] = ()
    summary: str = ""


@dataclass
class _Plan:
    """What is known of each column so far, by name."""

    roles: dict[str, Guess]
    given: set[str] = field(default_factory=set)  # those whose role the user chose
    findings: dict[str, str] = field(default_factory=dict)

    def having(self, table: Table, *roles: str) -> list[Column]:
        return [column for column in table.columns if self.roles[column.name].role in roles]


def read(path: Path | str, choices: Choices = GUESSES, pairs: Path | str | None = None) -> Dataset:
    """Parse and understand a file, or raise InputError."""
    table = parse(File.at(path), choices)
    reading = understand(table, choices, None if pairs is None else File.at(pairs))
    if reading.dataset is None:
        raise InputError(reading.problem)
    return reading.dataset


def understand(table: Table, choices: Choices = GUESSES, pairs: File | None = None) -> Reading:
    reading = Reading(_head(table), list(table.notes))
    alone = len(table.columns) <= 2 and table.block is None
    plan = _Plan({column.name: guess_role(column, alone=alone) for column in table.columns})
    try:
        label = _assign(table, choices, plan, reading, paired=pairs is not None)
        reading.dataset = _build(table, choices, pairs, plan, label, reading)
    except InputError as error:
        reading.problem = str(error)
    _describe(table, plan, reading)
    return reading


def _assign(
    table: Table, choices: Choices, plan: _Plan, reading: Reading, *, paired: bool
) -> Column | None:
    """Apply the user's roles, and return the label column."""
    for name, role in choices.roles:
        name = table.names[find(name, table.names, "column")]
        plan.roles[name] = Guess(role)
        plan.given.add(name)
    label = None
    if choices.label is None:
        free = [column for column in table.columns if column.name not in plan.given]
        label = label_by_name(free)
        if label is None and not paired:
            label = label_by_content(free, plan.roles)
        if label is not None:
            reading.notes.append(f"The label column was taken to be {label.name!r}.")
    elif choices.label != NO_LABEL:
        label = table.columns[find(choices.label, table.names, "column")]
        plan.given.add(label.name)
    if label is not None:
        plan.roles[label.name], reading.label = Guess("label"), label.name
    grouping = plan.having(table, *GROUPS)
    grouping.sort(key=lambda column: column.name not in plan.given)
    for column in grouping[1:]:
        if column.name in plan.given:
            both = listed([column.name for column in grouping])
            raise InputError(f"Only one column can name tasks or domains, not {both}.")
        plan.roles[column.name] = Guess("category")
    if grouping and len(grouping[0].levels.names) <= MOST_LISTED:
        reading.groups = tuple(grouping[0].sorted_levels(np.ones(table.n_rows, bool)).names)
    return label


def _build(
    table: Table,
    choices: Choices,
    pairs: File | None,
    plan: _Plan,
    label: Column | None,
    reading: Reading,
) -> Dataset:
    notes = reading.notes
    kept = _kept_rows(table, plan, choices.gaps, notes)
    parts = _encode(table, plan, kept, notes)
    X, names = features.join(table, parts, kept, thin=bool(plan.having(table, "text")))
    if label is not None:
        classes = classes_of(label, kept, choices.merge_labels, notes)
        plan.findings[label.name] = _classes(len(classes.names))
    elif pairs is not None:
        classes = Levels(["no label"], np.zeros(X.shape[0], dtype=np.int64))
    else:
        raise InputError(
            f"{table.name} has no label column. Choose one, or give a file of pairs or triplets."
        )
    if X.shape[0] < 3:
        raise InputError(
            f"{table.name} has {counted(X.shape[0], 'row')}, and a metric needs at least 3 rows."
        )
    groups = marks = None
    for column in plan.having(table, *GROUPS):
        role = plan.roles[column.name].role
        groups = groups_of(table, column, role, kept, choices.target, notes)
        plan.findings[column.name] = counted(len(groups.names), role)
    if groups is None and choices.target is not None:
        notes.append("The target has no effect, since no column names tasks or domains.")
    if pairs is not None:
        ids = plan.having(table, "ignore", "category", "text")
        marks = read_marks(pairs, table, ids, kept, choices.first_row, notes)
    shape = table.image_shape
    if shape and (shape[0] * shape[1] != X.shape[1] or sparse.issparse(X)):
        shape = None
    return Dataset(
        X, classes.of, names, classes.names, shape, tuple(notes), groups=groups, marks=marks
    )


def _kept_rows(table: Table, plan: _Plan, gaps: str, notes: list[str]) -> Mask:
    holed = features.block_gaps(table)
    if gaps == "fill":
        if holed.any():
            rows = counted(int(holed.sum()), "row")
            notes.append(f"Gaps in {rows} are filled with the training rows' median.")
        return np.ones(table.n_rows, dtype=bool)
    for column in plan.having(table, "number", "category", *GROUPS):
        holed |= features.gaps_of(column, plan.roles[column.name].role)
    if holed.all():
        raise InputError(
            "Every row has a gap. Set gaps to fill, or leave out the emptiest columns."
        )
    if holed.any():
        notes.append(f"Dropped for their gaps: {counted(int(holed.sum()), 'row')}.")
    return ~holed


def _encode(table: Table, plan: _Plan, kept: Mask, notes: list[str]) -> list[features.Features]:
    """The features of each column, and a note for each kind of thing that was done."""
    parts, problems, done = [], [], defaultdict(list)
    prefixed = len(plan.having(table, "text")) > 1
    for column in plan.having(table, *FEATURES, "ignore"):
        name, (role, reason) = column.name, plan.roles[column.name]
        if role == "ignore":
            done[f"Left out, as {reason or 'chosen'}"].append(name)
            continue
        try:
            if role == "number":
                part = features.numbers(table, column, kept, guessed=name not in plan.given)
                if column.strays.any():
                    done["Cells that are not numbers count as gaps in"].append(name)
                if np.isnan(part.X).any():
                    done["Gaps are filled with the training rows' median in"].append(name)
            elif role == "category":
                part = features.categories(column, kept)
                done["Read as categories, with one feature for each value"].append(name)
                if features.TWINS in part.finding:
                    done["Categories that differ only by case or spaces stay apart in"].append(name)
                if column.gaps[kept].any():
                    done["A gap is a category of its own in"].append(name)
            else:
                part = features.word_counts(table, column, kept, prefixed=prefixed)
                done["Read as text, with one feature for each word"].append(name)
        except InputError as error:  # the other columns are still worth describing
            problems.append(error)
            plan.findings[name] = "has cells that do not suit this role"
        else:
            parts.append(part)
            plan.findings[name] = part.finding
    notes += [
        f"{what}{'' if what.endswith(' in') else ':'} {listed(names)}."
        for what, names in done.items()
    ]
    if problems:
        raise problems[0]
    return parts


def _classes(count: int) -> str:
    return "1 class" if count == 1 else f"{count:,} classes"


def _describe(table: Table, plan: _Plan, reading: Reading) -> None:
    # Of very many columns, the plain numbers are the least worth a line.
    def plain(a: int) -> bool:
        name = table.names[a]
        return plan.findings.get(name, "numbers") == "numbers" and plan.roles[name].role == "number"

    order = sorted(
        range(len(table.names)), key=lambda a: (table.names[a] != reading.label, plain(a))
    )
    for column in (table.columns[a] for a in sorted(order[:MOST_LISTED])):
        name, (role, reason) = column.name, plan.roles[column.name]
        finding = plan.findings.get(name, "")
        if role == "ignore":
            finding = f"looks like {reason}: left out" if reason else "left out"
        filled = np.flatnonzero(~column.gaps)
        spaced = filled[:: max(len(filled) // 20, 1)]  # files are often sorted by class
        cells = (column.cell(row)[:HEAD_CHARACTERS] for row in spaced)
        gaps = int(np.count_nonzero(features.gaps_of(column, role)))
        examples = tuple(dict.fromkeys(cells))[:3]
        reading.columns.append(
            Described(name, role, name not in plan.given, finding, gaps, examples)
        )
    reading.unlisted = len(order[MOST_LISTED:]) + (len(table.block.names) if table.block else 0)
    counts = [counted(table.n_rows, "row")]
    if data := reading.dataset:
        kind = "sparse feature" if sparse.issparse(data.X) else "feature"
        counts = [counted(data.X.shape[0], "row"), counted(data.X.shape[1], kind)]
        counts.append(_classes(len(data.class_names)) if reading.label else "no label")
        if data.marks is not None:
            counts.append(
                counted(data.marks.total, "triplet" if len(data.marks.triplets) else "pair")
            )
    reading.summary = f"{table.format}: {', '.join(counts)}"


def _head(table: Table) -> Head:
    columns, rows = table.columns[:HEAD_COLUMNS], range(min(HEAD_ROWS, table.n_rows))
    header = [column.name for column in columns]
    cells = [[column.cell(row)[:HEAD_CHARACTERS] for column in columns] for row in rows]
    if table.block:
        room = HEAD_COLUMNS - len(columns)
        header += table.block.names[:room]
        for row, values in zip(cells, dense(table.block.X[:HEAD_ROWS, :room]), strict=True):
            row += map(spelled, values)
    return Head(header, cells)
