"""An exported gradebook: who is in it, and which columns can take marks."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from mlviz.classroom.gradebooks.names import folded
from mlviz.classroom.gradebooks.sheet import Sheet
from mlviz.errors import InputError
from mlviz.words import listed


class Person(NamedTuple):
    row: int  # in the sheet
    line: int
    name: str
    ids: tuple[str, ...]  # what a student may give: an ID, a login or an e-mail address
    number: str = ""  # the system's own, which its downloads put in the names of files
    test: bool = False  # the teacher, in Canvas's Student View
    locked: bool = False
    anonymous: bool = False

    @property
    def label(self) -> str:
        return f"{self.name!r} ({', '.join([*self.ids[:1], f'line {self.line}'])})"


class Column(NamedTuple):
    at: int
    header: str
    titles: tuple[str, ...]  # the header, without what the system adds to it
    points: float | None = None  # the most, if the export says so


@dataclass
class Roster(ABC):
    """A subclass follows one system's export and import."""

    system: ClassVar[str]
    kind: ClassVar[str]  # in words
    takes_new_column: ClassVar[bool] = True

    sheet: Sheet
    people: list[Person] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)

    @abstractmethod
    def add_column(self, sheet: Sheet, title: str, points: float) -> None:
        """At the right of `sheet`, a copy of this one's, and without marks."""

    @abstractmethod
    def advice(self, column: Column, points: float, *, new: bool) -> list[str]:
        """How to import it."""

    def spelled(self, mark: float) -> str:
        return f"{mark:.2f}"

    def named(self, wanted: Iterable[str]) -> Column | None:
        """The column with the first of these names that any has."""
        for name in wanted:
            exact = [column for column in self.columns if column.header.strip() == name.strip()]
            found = exact or [
                column
                for column in self.columns
                if folded(name) in set(map(folded, (column.header, *column.titles))) - {""}
            ]
            if len(found) > 1:
                headers = listed([column.header for column in found])
                raise InputError(f"Several columns fit {name!r}: {headers}. Name one in full.")
            if found:
                return found[0]
        return None
