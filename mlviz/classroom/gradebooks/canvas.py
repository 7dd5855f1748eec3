"""Canvas's gradebook, after gradebook_exporter.rb and gradebook_importer.rb in canvas-lms.

The importer finds a student by the column ID, and an assignment by the number that ends its header.
It takes every column, and an empty cell there erases a mark.
"""

import re
from dataclasses import dataclass

from mlviz.classroom.gradebooks.names import folded
from mlviz.classroom.gradebooks.roster import Column, Person, Roster
from mlviz.classroom.gradebooks.sheet import AGAIN, Sheet, number_in
from mlviz.errors import InputError

# These are English in every language, unlike the "(read only)" below the totals.
IDS = ("sis user id", "sis login id", "integration id")
TOTALS = re.compile(r"(Current|Final) (Score|Points|Grade)|Override (Score|Grade|Status)")
POINTS_POSSIBLE = "    Points Possible"
NUMBERED = re.compile(r"(?s)(.*)\s\(\d+\)")


def is_canvas(sheet: Sheet) -> bool:
    heads = [folded(cell) for cell in sheet.header]
    return _starts_right(heads) or not set(IDS).isdisjoint(heads)


def _starts_right(heads: list[str]) -> bool:
    return heads[:2] == ["student", "id"] or heads[:3] == ["lastname", "firstname", "id"]


@dataclass
class Canvas(Roster):
    system, kind = "Canvas", "a Canvas gradebook"

    def __post_init__(self) -> None:
        sheet = self.sheet
        heads = [folded(cell) for cell in sheet.header]
        if not _starts_right(heads) or "section" not in heads:
            needed = "Canvas needs the columns Student and ID first, and then Section"
            raise InputError(f"{needed}, which {sheet.name} does not have. {AGAIN}")
        self._points_row: int | None = None
        id_at, ids_at = heads.index("id"), [heads.index(id) for id in IDS if id in heads]
        for at, (line, cells) in enumerate(zip(sheet.lines, sheet.rows, strict=True)):
            row = [cell.strip() for cell in cells]
            if not row[id_at] and folded(row[0]) == folded(POINTS_POSSIBLE):
                self._points_row = at
            elif any(row[: id_at + 1]):  # the row that says "Manual Posting" has no name
                # The importer would read 1.2E+14 as the user 1.
                if row[id_at] and not row[id_at].isdecimal():
                    problem = f"Line {line} of {sheet.name} has the ID {row[id_at][:30]!r}"
                    raise InputError(f"{problem}, which is not one of Canvas. {AGAIN}")
                name, ids = ", ".join(row[:id_at]), tuple(row[a] for a in ids_at if row[a])
                test = folded(name) in ("student test", "test student")
                test |= any(re.fullmatch("[0-9a-f]{40}", id) for id in ids)
                self.people.append(Person(at, line, name, ids, row[id_at], test))
        points = [""] * len(heads) if self._points_row is None else sheet.rows[self._points_row]
        for at in range(heads.index("section") + 1, len(heads)):
            header, most = sheet.header[at], number_in(points[at])
            numbered = NUMBERED.fullmatch(header.strip())
            read_only = TOTALS.search(header) or (most is None and points[at].strip())
            if not read_only and (numbered or most is not None):  # or else it holds notes
                self.columns.append(Column(at, header, (numbered[1],) if numbered else (), most))
        self._comma = any(re.fullmatch(r"\d+,\d+", cell) for cell in points)
        sheet.separator = ";" if sheet.separator == ";" else ","  # it knows no other
        sheet.bom &= id_at == 1  # it compares "LastName" exactly

    def spelled(self, mark: float) -> str:
        return super().spelled(mark).replace(".", "," if self._comma else ".")

    def add_column(self, sheet: Sheet, title: str, points: float) -> None:
        if TOTALS.search(title) or NUMBERED.fullmatch(title):
            raise InputError(
                f"Canvas would take {title!r} for a total, or for another assignment's number. "
                "Give the new column another name."
            )
        sheet.header.append(title)
        for at, row in enumerate(sheet.rows):
            row.append(self.spelled(points) if at == self._points_row else "")
        if self._points_row is None:  # the importer takes it anywhere
            blanks = [""] * (len(sheet.header) - 2)
            sheet.rows.append([POINTS_POSSIBLE, *blanks, self.spelled(points)])

    def advice(self, column: Column, points: float, *, new: bool) -> list[str]:
        asked = f" Tell it that {column.header!r} is a new assignment." * new
        return [
            f"In Canvas, choose Grades, then Import.{asked} Its preview should change no other "
            "column: if it does, someone has marked since the export, so export again."
        ]
