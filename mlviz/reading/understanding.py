"""Builds the Dataset from a Table's columns, with an account of what was done."""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from scipy import sparse

from mlviz.arrays import Mask
from mlviz.datasets.base import Dataset, Origin
from mlviz.errors import InputError
from mlviz.reading import contents, features
from mlviz.reading.choices import GUESSES, Choices
from mlviz.reading.column_roles import FEATURES, TASKS, ColumnRoles, RoleGuesser
from mlviz.reading.embed.task import Embed, embed_now
from mlviz.reading.embeddings import with_embedding
from mlviz.reading.file import File
from mlviz.reading.folders import read_folder
from mlviz.reading.holdout import hold_out
from mlviz.reading.identifiers import ID, UNSURE
from mlviz.reading.label_file import with_labels
from mlviz.reading.label_guess import candidates
from mlviz.reading.labels import classes_of, groups_of
from mlviz.reading.leaks import FINER
from mlviz.reading.pairs import read_marks
from mlviz.reading.parsing import parse
from mlviz.reading.preview import MAX_LISTED, Question, Reading, classes_counted, describe, head_of
from mlviz.reading.roles import BESIDE_VECTORS, CODES, LABEL_NAMES, holds_numbers
from mlviz.reading.table import Block, Column, Levels, Names, Table
from mlviz.words import counted, listed

MAX_IDS = 5  # columns that are kept for the export
# By the reason for asking: the doubt, the answer that keeps it, and the other role and answer.
QUESTIONS = {
    UNSURE: (
        "may be a measurement, or else an ID or a date, which would make errors too low",
        "It is a measurement", "ignore", "It is an ID or a date",
    ),
    FINER: (
        "tells the label of every row, so it may be the label in more detail",
        "It is known before the label", "ignore", "It gives the label away",
    ),
    CODES: (
        "may name subjects, whose rows have to stay together, or else categories",
        "It holds categories", "group", "It names subjects",
    ),
}  # fmt: skip


def read(
    path: Path | str,
    choices: Choices = GUESSES,
    pairs: Path | str | None = None,
    labels: Path | str | None = None,
) -> Dataset:
    """Parse and understand a file or a folder, or raise InputError."""
    is_folder = os.path.isdir(path)  # noqa: PTH112 (unlike Path.is_dir, it never raises)
    table = (
        read_folder(Path(path), choices.encoding) if is_folder else parse(File.at(path), choices)
    )
    others = (None if other is None else File.at(other) for other in (pairs, labels))
    reading = understand(table, choices, *others)
    if reading.dataset is None:
        raise InputError(reading.problem)
    return reading.dataset


def understand(
    table: Table,
    choices: Choices = GUESSES,
    pairs: File | None = None,
    labels: File | None = None,
    *,
    embed: Embed = embed_now,
) -> Reading:
    label_names, problem = list[str](), None
    try:
        if labels is not None:
            table, label_names = with_labels(table, labels)
        table = with_embedding(table, choices)
    except InputError as error:
        problem = str(error)
    reading = Reading(head_of(table), list(table.notes), problem=problem)
    guesser = RoleGuesser(table, choices, reading.notes)
    found = guesser.found
    try:
        if problem is None:
            guesser.decide(label_names, paired=pairs is not None)
            reading.embeddable = contents.embeddable(table, found)
            reading.dataset = _build(table, choices, pairs, found, reading, embed)
    except InputError as error:
        reading.problem = str(error)
    reading.label = found.label_name
    if (tasks := found.having(*TASKS)) and len(tasks[0].sizes) <= MAX_LISTED:
        reading.groups = tuple(tasks[0].sorted_levels(np.ones(table.n_rows, bool)).names)
    describe(table, found, reading)
    return reading


def _ask(found: ColumnRoles, reading: Reading) -> None:
    """About the first column whose role the file cannot settle."""
    for column in found.having("ask"):
        kept, reason = (
            "number" if holds_numbers(column) else "category",
            found.roles[column.name].reason,
        )
        doubt, keep, other, instead = QUESTIONS[reason]
        doubt = f"The column {column.name!r} {doubt}."
        reading.question = Question(column.name, doubt, {kept: keep, other: instead})
        raise InputError(f"{doubt} Set its role to {kept} to learn from it, or to {other}.")


def _build(
    table: Table,
    choices: Choices,
    pairs: File | None,
    found: ColumnRoles,
    reading: Reading,
    embed: Embed,
) -> Dataset:
    notes = reading.notes
    inputs = contents.to_embed(table, found, choices.embed_model) if choices.embeds else None
    if inputs:
        empty = {row: "has no text to embed" for row, x in enumerate(inputs.rows) if x is None}
        table = replace(table, faults={**empty, **table.faults})
    kept = _kept_rows(table, found, choices.gaps, notes)
    parts = _encode(table, found, kept, notes, embedded=bool(inputs and inputs.kind == "text"))
    if (count := np.count_nonzero(kept)) < 3:
        raise InputError(
            f"{table.name} has {counted(count, 'row')}, and a metric needs at least 3 rows."
        )
    classes = _classes(table, found, kept, notes, paired=pairs is not None)
    _ask(found, reading)
    if inputs:  # only now, so that nobody waits for it and is then told of a missing label
        X = embed(inputs)
        block = Block(X, Names([], range(1, X.shape[1] + 1)))
        table = replace(table, block=block, is_embedding=True, image_shape=None)
        notes.append(f"The {inputs.kind}s were embedded by the model {inputs.model_name}.")
    elif table.pictures and table.image_shape:
        height, width = table.image_shape
        notes.append(f"Unless the images are embedded, the features are {width} × {height} greys.")
    if table.is_embedding and parts:
        notes.append("Other columns are joined to the vectors, so they count as ordinary features.")
    counts_words = bool(found.having("text")) and not inputs
    X, names = features.join(table, parts, kept, thin=counts_words)
    groups = marks = None
    for column in found.having(*TASKS):
        role = found.roles[column.name].role
        groups = groups_of(table, column, role, kept, choices.target, notes)
        found.findings[column.name] = counted(len(groups.names), role)
    if groups is None and choices.target is not None:
        notes.append("The target has no effect, since no column names tasks or domains.")
    if pairs is not None:
        ids = found.having("ignore", "group", "category", "text", "show")
        marks = read_marks(pairs, table, ids, kept, choices.first_row, notes)
    shape = table.image_shape
    if shape and (shape[0] * shape[1] != X.shape[1] or sparse.issparse(X)):
        shape = None
    held = hold_out(table, found, kept, choices.group_part, notes)
    origin = _origin(table, found, kept)._replace(
        group=held.group, copies=held.copies, test=held.test, possible_group=held.possible_group
    )
    texts = contents.shown_texts(found)
    return Dataset(
        X, classes.of, names, classes.names, shape, tuple(notes), groups=groups, marks=marks,
        together=held.together, is_test=held.is_test, origin=origin,
        is_embedding=table.is_embedding and not parts, texts=texts and [*compress(texts, kept)],
        thumbnails=None if table.thumbnails is None else table.thumbnails[kept],
    )  # fmt: skip


def _classes(
    table: Table, found: ColumnRoles, kept: Mask, notes: list[str], *, paired: bool
) -> Levels:
    if found.label is not None:
        classes = classes_of(found.label, kept, notes)
        for column in found.having("label"):
            found.findings[column.name] = classes_counted(len(classes.names))
        return classes
    if paired:
        return Levels(["no label"], np.zeros(np.count_nonzero(kept), dtype=np.int64))
    for column in found.having("ignore"):
        if column.name.lower() in LABEL_NAMES and len(column.sizes) < 2:
            held = "one class" if len(column.sizes) else "no label"
            raise InputError(
                f"The column {column.name!r} holds {held}, and at least two classes are needed. "
                "Choose another label column."
            )
    possible = candidates(found.having("number", "category") + _beside_vectors(found))
    raise InputError(
        f"{table.name} has no label column that mlviz can recognise. Choose one"
        + f" (perhaps {listed(possible)})" * bool(possible)
        + ", or give a file of labels, or a file of pairs or triplets."
    )


def _beside_vectors(found: ColumnRoles) -> list[Column]:
    return [c for c in found.having("ignore") if found.roles[c.name].reason == BESIDE_VECTORS]


def _ids(found: ColumnRoles) -> list[Column]:
    return [
        column
        for column in found.having("ignore", "group")
        if found.roles[column.name].role == "group" or found.roles[column.name].reason in (ID, "")
    ]


def _origin(table: Table, found: ColumnRoles, kept: Mask) -> Origin:
    columns = [column.name for column in found.having(*FEATURES) if column.declared != "number"]
    if table.block and table.block.column:
        columns.append(table.block.column)
    return Origin(
        found.label.name if found.label else None,
        columns,
        rows=None if kept.all() else np.flatnonzero(kept),
        ids=tuple((column.name, column.texts(kept)) for column in _ids(found)[:MAX_IDS]),
    )


def _first_fault(table: Table, found: ColumnRoles) -> str:
    row, others = min(table.faults), len(table.faults) - 1
    place = table.place(row)
    if not table.paths and (ids := _ids(found)):
        place += f" ({ids[0].name} {listed([ids[0].cell(row)])})"
    return f"{place} {table.faults[row]}" + f", and {others:,} more cannot be used" * bool(others)


def _kept_rows(table: Table, found: ColumnRoles, gaps: str, notes: list[str]) -> Mask:
    if table.faults and (gaps == "fill" or len(table.faults) == table.n_rows):
        advice = "Correct that" + ", or set gaps to drop to leave such rows out" * (gaps == "fill")
        doubt = " If they are measurements, set embedding to no." * table.is_embedding
        raise InputError(f"{_first_fault(table, found)}. {advice}.{doubt}")
    holed = np.zeros(table.n_rows, bool) if table.is_embedding else features.block_gaps(table)
    if gaps == "fill":
        if holed.any():
            rows = counted(int(holed.sum()), "row")
            notes.append(f"Gaps in {rows} are filled with the training rows' median.")
        return np.ones(table.n_rows, dtype=bool)
    for column in found.having("number", "category", *TASKS):
        holed |= features.gaps_of(column, found.roles[column.name].role)
    if holed.all():
        raise InputError(
            "Every row has a gap. Set gaps to fill, or leave out the emptiest columns."
        )
    if holed.any():
        notes.append(f"Dropped for their gaps: {counted(int(holed.sum()), 'row')}.")
    if table.faults:
        notes.append(f"Dropped: {_first_fault(table, found)}.")
        holed[list(table.faults)] = True
    return ~holed


def _encode(
    table: Table, found: ColumnRoles, kept: Mask, notes: list[str], *, embedded: bool
) -> list[features.Features]:
    """The features of each column, and a note for each kind of thing that was done."""
    parts, problems, done = [], [], defaultdict(list)
    prefixed = len(found.having("text")) > 1
    for column in found.having(*FEATURES, "show", "ignore"):
        name, (role, reason) = column.name, found.roles[column.name]
        if role == "ignore":
            done[f"Left out, as {reason or 'chosen'}"].append(name)
            continue
        if role == "show":
            done["Shown with each row, and not learned from"].append(name)
            continue
        if role == "text" and embedded:
            found.findings[name] = "text: embedded, and shown with each row"
            continue
        try:
            if role == "number":
                part = features.numbers(table, column, kept, guessed=name not in found.given)
                if column.strays.any():
                    done["Cells that are not numbers count as gaps in"].append(name)
                if np.isnan(part.X).any():
                    done["Gaps are filled with the training rows' median in"].append(name)
            elif role == "category":
                part = features.categories(column, kept)
                done["Read as categories, with one feature for each value"].append(name)
                if column.gaps[kept].any():
                    done["A gap is a category of its own in"].append(name)
            else:
                part = features.word_counts(table, column, kept, prefixed=prefixed)
                done["Read as text, with one feature for each word"].append(name)
        except InputError as error:  # the other columns are still worth describing
            problems.append(error)
            found.findings[name] = "has cells that do not suit this role"
        else:
            parts.append(part)
            found.findings[name] = part.finding
    notes += [
        f"{what}{'' if what.endswith(' in') else ':'} {listed(names)}."
        for what, names in done.items()
    ]
    if problems:
        raise problems[0]
    return parts
