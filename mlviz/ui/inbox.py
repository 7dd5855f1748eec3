"""One visitor's files, and what was understood of them under the choices made so far."""

from dataclasses import replace
from typing import Any

from mlviz.compare.leaderboard import suited_methods
from mlviz.datasets.own import Upload
from mlviz.errors import InputError
from mlviz.export.saved import SavedRun, is_saved_run, read_run
from mlviz.reading import NO_LABEL, Choices, File, Reading, SheetError, Table, parse, understand
from mlviz.runs.experiment import Experiment
from mlviz.ui.session import Session


class Inbox:
    def __init__(self) -> None:
        self.arrivals = 0  # a new count gives the file widgets new keys, which empties them
        self.open(None)

    def open(self, file: File | None) -> None:
        self.file, self.choices = file, Choices()
        self.pairs: File | None = None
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

    def choose(self, **changes: Any) -> None:
        choices = replace(self.choices, **changes)
        if choices.layout != self.choices.layout:  # the columns may have other names
            choices, self._table = replace(choices, label=None, roles=(), target=None), None
        self.choices = choices
        self._changed()

    def give_role(self, column: str, role: str) -> None:
        others = tuple(given for given in self.choices.roles if given[0] != column)
        if role == "label":
            return self.choose(label=column, roles=others)
        was_label = self.reading is not None and self.reading.label == column
        label = NO_LABEL if was_label else self.choices.label
        return self.choose(label=label, roles=(*others, (column, role)), target=None)

    def _changed(self) -> None:
        self.stale, self.arrivals = True, self.arrivals + 1

    def catch_up(self, session: Session) -> None:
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
        followed = session.experiment.own is not None and session.experiment.own is session.upload
        session.set_upload(upload)
        if upload and not followed:
            session.edit(first_experiment(upload))
        self.stale = False

    def _read(self, file: File) -> Upload | None:
        table = self._table = self._table or parse(file, self.choices)
        self.sheets, self.sheet = table.sheets, table.sheet
        reading = self.reading = understand(table, self.choices, self.pairs)
        self.problem = reading.problem or ""
        if reading.dataset is None:
            return None
        return Upload(
            reading.dataset, file.name, self.pairs.name if self.pairs else None, self.choices
        )


def first_experiment(upload: Upload) -> Experiment:
    """With a method that suits the kind of data."""
    first = Experiment.on(upload, "lmnn")
    return first.with_method(suited_methods(first)[0])
