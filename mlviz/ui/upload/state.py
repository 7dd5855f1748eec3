"""One visitor's files, and what was understood of them under the choices made so far."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from mlviz.arrays import Floats
from mlviz.datasets.base import PartOfId
from mlviz.errors import InputError
from mlviz.export.saved import SavedRun, is_saved_run, read_run
from mlviz.pages.visitor import Visitor
from mlviz.reading import NO_LABEL, Choices, File, Reading, SheetError, Table, parse, understand
from mlviz.reading.embed.task import Embedding, Inputs
from mlviz.reading.limits import metered
from mlviz.reading.upload import Upload
from mlviz.serving.footprint import held_bytes, split_bytes
from mlviz.serving.memory import OverBudget, Share, free_unused
from mlviz.serving.queue import Busy, WorkQueue

SMALL_BYTES = 20_000_000  # a larger Table is not kept, but parsed again at the next choice

# Files take turns, or many that fit one after another would be refused for their joint peak.
READERS = WorkQueue(max_running=1, max_waiting=500, overdue_seconds=10)
# Batches take turns, so that a long file holds up no other for more than a moment.
EMBEDDERS = WorkQueue(max_running=1, max_waiting=500)

P = ParamSpec("P")
Method = Callable[Concatenate["UploadState", P], None]


def _locked(method: Method[P]) -> Method[P]:
    """At a click Streamlit starts another thread, even if the last one is still reading."""

    @wraps(method)
    def locked(state: "UploadState", /, *arguments: P.args, **named: P.kwargs) -> None:
        with state.lock:
            method(state, *arguments, **named)

    return locked


class UploadState:
    def __init__(self) -> None:
        self.changes = 0  # a new count gives the widgets new keys, which resets them
        self.lock, self._share = threading.RLock(), Share()
        self.open(None)

    @_locked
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
        self.refusal = ""  # why the latest file or choice was undone
        self.embedding: Embedding | None = None  # kept, so that another label costs no new one
        self.waiting = False  # for it to be finished
        self._table: Table | None = None
        self._accepted: tuple[Choices, File | None, File | None, list[str]] | None = None
        self._changed()

    @_locked
    def open_pairs(self, pairs: File | None) -> None:
        self.pairs = pairs
        self._changed()

    @_locked
    def open_labels(self, labels: File | None) -> None:
        self.labels = labels
        self.choose(label=None)

    @_locked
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

    def group_by(self, found: PartOfId) -> None:
        others = (given for given in self.choices.roles if given[0] != found.column)
        self.choose(roles=(*others, (found.column, "group")), group_part=found.part)

    @_locked
    def embed_a_batch(self) -> None:
        if not self.waiting or (embedding := self.embedding) is None:
            return
        with EMBEDDERS.slot():
            embedding.advance()
        if embedding.finished:
            self.waiting = False
            self._changed()

    def _embedded(self, inputs: Inputs) -> Floats:
        """The page does the work, outside the readers' queue, and then has the file read again."""
        if self.embedding is None or self.embedding.inputs != inputs:
            self.embedding = Embedding(inputs)
        if not self.embedding.finished:
            self.waiting = True
            raise InputError("The rows are not embedded yet.")
        return self.embedding.result()

    def _still_has(self, *roles: str, but: str) -> bool:
        columns = self.reading.columns if self.reading else []
        return any(column.role in roles and column.name != but for column in columns)

    def _changed(self) -> None:
        self.stale, self.changes = True, self.changes + 1

    @_locked
    def apply(self, visitor: Visitor) -> None:
        """Read the file again if need be, and make the result the visitor's data."""
        if not self.stale:
            return
        before, self.refusal, self.waiting = self._share.n_bytes, "", False
        if self._accepted is None:  # another file, so the earlier one can go first
            visitor.set_upload(None)
            visitor.saved = None
            self._share.shrink(0)
        try:
            if self.file:
                self._read_within_budget(self.file, visitor)
        except (OverBudget, Busy) as error:
            self._undo()
            self.refusal = str(error)
        if max(before, self._share.n_bytes) > SMALL_BYTES:
            import pyarrow as pa  # slow to import

            free_unused()
            pa.default_memory_pool().release_unused()
        self._share.shrink(self._needed(visitor.upload))
        self.stale = False

    def _held(self, upload: Upload | None) -> int:
        files = self.file, self.pairs, self.labels
        return held_bytes(*files, self._table, self.embedding, self.saved, upload)

    def _needed(self, upload: Upload | None) -> int:
        """With room for the Playground's splits."""
        return self._held(upload) + (split_bytes(upload.dataset) if upload else 0)

    def _read_within_budget(self, file: File, visitor: Visitor) -> None:
        """The earlier result stays in use until the new one is known to fit."""
        held, what = self._held(visitor.upload), f"Reading {file.name}"
        refusals: list[OverBudget] = []  # a reader reports what it catches as the file's problem

        def reserve(n_bytes: int) -> None:
            try:
                self._share.resize(max(n_bytes, self._share.n_bytes), what)
            except OverBudget as error:
                refusals.append(OverBudget(*error.args))  # with no traceback to hold the cells
                raise

        reserve(held)
        reading, upload, problem = None, None, ""
        with READERS.slot(rank=held), metered(lambda peak: reserve(held + peak)):
            try:
                if is_saved_run(file.data):
                    self.saved, self.file = read_run(file.data), File(file.name, b"")
                else:
                    reading = self._understand(file)
                    problem, upload = reading.problem or "", self._upload(file, reading)
            except InputError as error:
                problem = str(error)
                if isinstance(error, SheetError):
                    self.sheets, self.sheet = error.sheets, error.sheet
            except MemoryError:
                problem = "The server ran out of memory. Try a part of the file."
            if refusals:
                raise refusals.pop()
            if held_bytes(self._table) > SMALL_BYTES:
                self._table = None
            if self.saved and isinstance(self.saved.experiment.own, Upload):
                upload = self.saved.experiment.own
            reserve(self._needed(upload))
        self.reading, self.problem = reading, problem
        self._accepted = self.choices, self.pairs, self.labels, self._earlier_names
        if upload and visitor.upload and upload.scaling != visitor.upload.scaling:
            visitor.set_upload(None)  # another kind of features, which suit another method
        visitor.set_upload(upload)
        visitor.saved = self.saved

    def _undo(self) -> None:
        if self._accepted is None:
            self.open(None)
        else:
            self.choices, self.pairs, self.labels, self._earlier_names = self._accepted
            self._table, self.lost, self.waiting = None, [], False
            if not (self.embedding and self.embedding.finished):
                self.embedding = None
            self._changed()

    def _understand(self, file: File) -> Reading:
        if (table := self._table) is None:
            table = self._table = parse(file, self.choices)
            self._carry_choices_to(table.names)
        reading = understand(table, self.choices, self.pairs, self.labels, embed=self._embedded)
        self.sheets, self.sheet = table.sheets, table.sheet
        return reading

    def _upload(self, file: File, reading: Reading) -> Upload | None:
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
