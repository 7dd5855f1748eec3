"""Gives each column of a table its role: as the user chose, or else as guessed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mlviz.errors import InputError
from mlviz.reading import label_guess
from mlviz.reading.choices import NO_LABEL, Choices, find
from mlviz.reading.copies import first_rows, row_hashes
from mlviz.reading.identifiers import ID
from mlviz.reading.leaks import determines, leaks, purity
from mlviz.reading.roles import (
    BESIDE_VECTORS,
    ID_NAME,
    SIDE_ARRAY,
    TEXT_NAMES,
    Guess,
    guess_role,
    holds_numbers,
    holds_text,
    is_subject_name,
    unlike_classes,
)
from mlviz.reading.spellings import mend
from mlviz.reading.table import Column, Table
from mlviz.words import listed

FEATURES, TASKS = ("number", "category", "text"), ("task", "domain")


@dataclass
class ColumnRoles:
    """What is known of each column so far, by name."""

    columns: dict[str, Column]  # with their spelling mended
    roles: dict[str, Guess] = field(default_factory=dict)
    given: set[str] = field(default_factory=set)  # those whose role the user chose
    findings: dict[str, str] = field(default_factory=dict)
    label: Column | None = None  # perhaps joined from several
    label_name: str | None = None  # the column of the file that was chosen or guessed

    def having(self, *roles: str) -> list[Column]:
        return [column for name, column in self.columns.items() if self.roles[name].role in roles]


def _is_document(column: Column) -> bool:
    varied = len(column.sizes) > len(column.gaps) / 2
    return (varied or column.name.lower() in TEXT_NAMES) and holds_text(column)


class RoleGuesser:
    """Fills in a ColumnRoles step by step, so that it can be shown even if a step refuses."""

    def __init__(self, table: Table, choices: Choices, notes: list[str]) -> None:
        self.table, self.choices, self.notes = table, choices, notes
        self._spelling: dict[str, list[str]] = {name: [] for name in table.names}
        columns = {
            c.name: c if holds_numbers(c) else mend(c, choices, self._spelling[c.name])
            for c in table.columns
        }
        self._first = first_rows(row_hashes(table, table.columns))
        alone = len(columns) <= 2 and table.block is None
        roles = {name: guess_role(c, self._first, alone=alone) for name, c in columns.items()}
        self.found = ColumnRoles(columns, roles)

    def decide(self, label_names: Sequence[str] = (), *, paired: bool) -> None:
        """`label_names` are those of the columns that came from a file of labels."""
        found, names = self.found, self.table.names
        for name, role in self.choices.roles:
            name = names[find(name, names, "column")]
            found.roles[name] = Guess(role)
            found.given.add(name)
        if (label := self._label(label_names, paired=paired)) is not None:
            self._set_label(label)
        if self.choices.target is not None and not found.having(*TASKS):
            found.roles |= {
                c.name: Guess("domain") for c in self._free() if c.name.lower() == "domain"
            }
        self._keep_one(TASKS, "name tasks or domains", Guess("category"))
        self._keep_one(("split",), "name the test rows", Guess("ignore", "a split of the rows"))
        self._keep_one_group()
        if self.table.is_embedding or self.table.pictures or self.choices.embeds:
            self._leave_vectors_alone()
        for column in found.having("label", "category", *TASKS):
            self.notes += self._spelling[column.name]

    def _leave_vectors_alone(self) -> None:
        """Word counts or a few columns would outweigh a vector's many small numbers."""
        found, has_vectors = self.found, self.table.block is not None
        for column in self._free():
            role, reason = found.roles[column.name]
            if role == "text" or (
                column.name.lower() in TEXT_NAMES and role in ("category", "ask")
            ):
                found.roles[column.name] = Guess("show" if has_vectors else "text")
            elif reason == SIDE_ARRAY and column.name.lower() == "ids":
                found.roles[column.name] = Guess("ignore", ID)
            elif role in (*FEATURES, "ask") or reason in (ID, SIDE_ARRAY):
                if has_vectors and holds_text(column) and not ID_NAME.fullmatch(column.name[:100]):
                    found.roles[column.name] = Guess("show")
                elif reason != ID:
                    found.roles[column.name] = Guess("ignore", BESIDE_VECTORS)

    def _free(self) -> list[Column]:
        found = self.found
        return [
            column
            for name, column in found.columns.items()
            if name not in found.given and found.roles[name].role != "label"
        ]

    def _label(self, label_names: Sequence[str], *, paired: bool) -> Column | None:
        found, chosen, names = self.found, self.choices.label, self.table.names
        if chosen == NO_LABEL:
            return None
        if chosen is not None:
            found.given.add(name := names[find(chosen, names, "column")])
            return found.columns[name]
        free = [column for column in self._free() if not label_names or column.name in label_names]
        label = label_guess.label_by_name(free)
        if label is None and (label_names or not paired):
            label = label_guess.label_by_content(free, found.roles)
        if label is not None:
            self.notes.append(f"The label column was taken to be {label.name!r}.")
        return label

    def _set_label(self, label: Column) -> None:
        found = self.found
        if holds_numbers(label):  # among classes, 1.0 is a spelling of 1
            label = found.columns[label.name] = mend(
                label, self.choices, self._spelling[label.name]
            )
        found.label, found.label_name = label, label.name
        free = [c for c in found.columns.values() if c is label or c.name not in found.given]
        members = label_guess.indicators_with(label, free)
        found.roles[label.name] = Guess("label")
        if len(members) > 1:
            found.label = label = label_guess.joined_indicators(members)
            found.roles |= {column.name: Guess("label") for column in members}
            names = listed([column.name for column in members])
            self.notes.append(f"The indicator columns {names} together are the label.")
        if not unlike_classes(label):
            suspects = [
                column
                for column in self._free()
                if (guess := found.roles[column.name]).role in (*FEATURES, "ask", "group", *TASKS)
                or guess.reason in (ID, SIDE_ARRAY)
            ]
            for name, guess in leaks(label, suspects, found.roles, self._first).items():
                # A text that repeats shares its class, but is a copy rather than a subject's ID.
                if guess.role != "group" or not _is_document(found.columns[name]):
                    found.roles[name] = guess

    def _keep_one(self, roles: Sequence[str], purpose: str, otherwise: Guess) -> None:
        found = self.found
        columns = sorted(found.having(*roles), key=lambda column: column.name not in found.given)
        for column in columns[1:]:
            if column.name in found.given:
                both = listed([column.name for column in columns])
                raise InputError(f"Only one column can {purpose}, not {both}.")
            found.roles[column.name] = otherwise

    def _keep_one_group(self) -> None:
        """Two kinds of group, such as buyers and products, would join all rows into one."""
        found = self.found

        groups = found.having("group")
        guessed = [column for column in groups if column.name not in found.given]
        chosen = max(guessed, key=lambda column: self._merit(column, guessed), default=None)
        for column in guessed:
            if column is chosen and len(guessed) == len(groups):
                self.notes.append(
                    "Not used as a feature, because it looks like an ID that repeats: "
                    f"{column.name!r}."
                )
            else:
                found.roles[column.name] = Guess("ignore", ID)

    def _merit(self, group: Column, others: Sequence[Column]) -> tuple[int, bool, float]:
        """Best is one that holds the others whole, names subjects, and goes with the class."""
        held = sum(determines(other.keys, group.keys) for other in others[:10])
        label = self.found.label
        telling = 0 if label is None else purity(group.keys, label.keys)
        return held, is_subject_name(group.name), telling
