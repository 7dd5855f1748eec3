"""One visitor's files, and what was understood of them under the choices made so far."""

from dataclasses import replace
from typing import Any

from mlviz.errors import InputError
from mlviz.export.saved import SavedRun, is_saved_run, read_run
from mlviz.pages.visitor import Visitor
from mlviz.reading import NO_LABEL, Choices, File, Reading, SheetError, Table, parse, understand
from mlviz.reading.upload import Upload


class UploadState:
    def __init__(self) -> None:
        self.changes = 0  # a new count gives the widgets new keys, which resets them
        self.open(None)

    def open(self, file: File | None) -> None:
        self.file, self.choices = file, Choices()
        self.pairs: File | None = None
        self.labels: File | None = None
        self.lost: list[str] = []  # chosen columns that a change of layout did away with
        self._earlier_names: list[str] = []  # of the columns, when the choices were made
        self.saved: SavedRun | None = None
        self.opened = False  # whether the saved run has been sent to the Playground
        self.reading: Reading | None = None
        self.sheets: tuple[str, ...] = ()
        self.sheet: str | None = None
        self.problem = ""
        self._table: Table | None = None
        self._changed()

    def open_pairs(self, pairs: File | None) -> None:
        self.pairs = pairs
        self._changed()

    def open_labels(self, labels: File | None) -> None:
        self.labels = labels
        self.choose(label=None)

    def choose(self, **changes: Any) -> None:
        choices = replace(self.choices, **changes)
        if choices.sheet != self.choices.sheet:
            self._earlier_names = []  # another sheet's columns are not these, renamed
        if choices.layout != self.choices.layout:
            self._table = None
        self.choices, self.lost = choices, []
        self._changed()

    def give_role(self, column: str, role: str) -> None:
        others = tuple(given for given in self.choices.roles if given[0] != column)
        if role == "label":
            return self.choose(label=column, roles=others)
        was_label = self.reading is not None and self.reading.label == column
        label = NO_LABEL if was_label else self.choices.label
        roles = (*others, (column, role))
        target = (
            self.choices.target
            if role not in ("task", "domain") and self._still_has("task", "domain", but=column)
            else None
        )
        part = self.choices.group_part if self._still_has("group", but=column) else None
        return self.choose(label=label, roles=roles, target=target, group_part=part)

    def _still_has(self, *roles: str, but: str) -> bool:
        columns = self.reading.columns if self.reading else []
        return any(column.role in roles and column.name != but for column in columns)

    def _changed(self) -> None:
        self.stale, self.changes = True, self.changes + 1

    def apply(self, visitor: Visitor) -> None:
        """Read the file again if need be, and make the result the visitor's data."""
        if not self.stale:
            return
        self.reading, self.problem, upload = None, "", None
        try:
            if self.file and is_saved_run(self.file.data):
                self.saved = read_run(self.file.data)
            elif self.file:
                upload = self._read(self.file)
        except InputError as error:
            self.problem = str(error)
            if isinstance(error, SheetError):
                self.sheets, self.sheet = error.sheets, error.sheet
        except MemoryError:
            self.problem = "The server ran out of memory. Try a part of the file."
        if self.saved and isinstance(self.saved.experiment.own, Upload):
            upload = self.saved.experiment.own
        visitor.set_upload(upload)
        visitor.saved = self.saved
        self.stale = False

    def _read(self, file: File) -> Upload | None:
        if (table := self._table) is None:
            table = self._table = parse(file, self.choices)
            self._carry_choices_to(table.names)
        self.sheets, self.sheet = table.sheets, table.sheet
        reading = self.reading = understand(table, self.choices, self.pairs, self.labels)
        self.problem = reading.problem or ""
        if reading.dataset is None:
            return None
        pairs, labels = (other.name if other else None for other in (self.pairs, self.labels))
        return Upload(reading.dataset, file.name, pairs, self.choices, labels)

    def _carry_choices_to(self, names: list[str]) -> None:
        """Another header or encoding renames the columns, and leaves them in their places."""
        earlier, self._earlier_names = self._earlier_names, names
        renamed = dict(zip(earlier, names, strict=True)) if len(earlier) == len(names) else {}
        renamed |= {name: name for name in (*names, NO_LABEL)}
        label, roles = self.choices.label, self.choices.roles
        chosen = [name for name in (label, *dict(roles)) if name is not None]
        if self.labels:  # its columns have not changed
            renamed |= {name: name for name in chosen if name not in earlier}
        self.lost = [name for name in chosen if name not in renamed]
        kept = tuple((renamed[name], role) for name, role in roles if name in renamed)
        label = None if label is None else renamed.get(label)
        self.choices = replace(self.choices, label=label, roles=kept)
