"""Moodle's two exports, after grade/export/txt, grade/import/csv and mod/assign in moodle.

Their headers are in the teacher's language. Where they are not known, a column is told by its place
and its cells. Marks get a decimal point, the only one that a new grade item can read.
"""

import re
from dataclasses import dataclass

from mlviz.classroom.gradebooks.names import folded
from mlviz.classroom.gradebooks.roster import Column, Person, Roster
from mlviz.classroom.gradebooks.sheet import AGAIN, SEPARATORS, Sheet, number_in
from mlviz.classroom.student import EMAIL
from mlviz.errors import InputError

NAMES = (
    "first name", "firstname", "given name", "vorname", "prenom", "nombre", "nome",
    "last name", "lastname", "surname", "family name", "nachname", "nom", "nom de famille",
    "apellido s", "apellidos", "cognome", "sobrenome",
)  # fmt: skip
IDS = ("id number", "username", "email address")
NO = ("no", "nein", "non", "nee", "nao", "nej", "nie")
NEW_ITEM_POINTS = 100
# As in "Assignment: Lab (Real)", where some languages have wide brackets.
GRADE_ITEM = re.compile(r"(?s)(.*\S)(?:\s\(|\s?\uff08)[^()\uff08]+[)\uff09]")
PARTICIPANT = re.compile(r"(\D+)(\d+)")


def _is_time(cells: list[str]) -> bool:
    """Of the column "Last downloaded from this course"."""
    return all(re.fullmatch(r"[12]\d{9}", cell) for cell in cells)


def _is_email(cells: list[str]) -> bool:
    return 2 * sum(bool(EMAIL.fullmatch(cell[:300])) for cell in cells) > len(cells)


def _tells_apart(cells: list[str]) -> bool:
    """As IDs do, and a department or a mark does not."""
    given = [cell for cell in cells if cell]
    marks = all(re.fullmatch(r"-|\d+[.,]\d+", cell) for cell in given)
    return not marks and len(set(given)) >= 0.9 * len(given)


def _id_columns(sheet: Sheet, among: list[int]) -> list[int]:
    return [a for a in among if folded(sheet.header[a]) in IDS or _tells_apart(sheet.column(a))]


def _ids(row: list[str], columns: list[int]) -> tuple[str, ...]:
    return tuple(row[at].strip() for at in columns if row[at].strip())


def _name_columns(sheet: Sheet) -> list[int]:
    heads = [folded(cell) for cell in sheet.header]
    return [at for at, head in enumerate(heads) if head in NAMES][:2]


def is_grade_export(sheet: Sheet) -> bool:
    columns = [sheet.column(at) for at in range(len(sheet.header))]
    items = any(GRADE_ITEM.fullmatch(cell.strip()) for cell in sheet.header[2:])
    known = any(map(_is_email, columns)) or any(map(_is_time, columns))
    return len(_name_columns(sheet)) == 2 or (items and known)


@dataclass
class GradeExport(Roster):
    """On import the teacher says which column goes where. There "-" or nothing erases a mark."""

    system, kind = "Moodle", "a Moodle grade export"

    def __post_init__(self) -> None:
        sheet, every = self.sheet, range(len(self.sheet.header))
        heads, names = [folded(cell) for cell in sheet.header], _name_columns(sheet)
        if len(names) < 2:
            names = [at for at in (0, 1) if heads[at] not in IDS]
        known = [at for at in every if heads[at] in IDS or _is_email(sheet.column(at))]
        items = [at for at in every[2:] if GRADE_ITEM.fullmatch(sheet.header[at].strip())]
        items = [at for at in items if at not in known]
        profile = {*every[: min(items, default=len(every))], *known} - {*names}
        self._ids = _id_columns(sheet, sorted(profile))
        for at, (line, row) in enumerate(zip(sheet.lines, sheet.rows, strict=True)):
            if not (ids := _ids(row, self._ids)):
                raise InputError(
                    f"Line {line} of {sheet.name} has no ID number or e-mail address. Moodle's "
                    "import would stop there."
                )
            self.people.append(Person(at, line, " ".join(row[a].strip() for a in names), ids))
        for at in every:
            if heads[at].startswith("last downloaded"):
                if not _is_time(sheet.column(at)):
                    sheet.notes.append(
                        f"Moodle will refuse the changed {sheet.header[at]!r}. {AGAIN}"
                    )
            elif at not in names + self._ids and self._takes_marks(at, at in items):
                header = sheet.header[at]
                title = item[1] if (item := GRADE_ITEM.fullmatch(header.strip())) else header
                self.columns.append(Column(at, header, (title, title.partition(":")[2])))

    def _takes_marks(self, at: int, is_item: bool) -> bool:
        head, cells = folded(self.sheet.header[at]), self.sheet.column(at)
        if re.search(r"(\btotal real|\b(percentage|letter|feedback))$", head) and is_item:
            return False
        if is_item and head.endswith(" real"):  # whatever a spreadsheet made of its cells
            return True
        # Feedback is empty where a mark is "-", unlike a column that the teacher added.
        blanks = ("-",) if is_item or at < max(self._ids) or head == "suspended" else ("-", "")
        return not _is_time(cells) and all(c in blanks or number_in(c) is not None for c in cells)

    def add_column(self, sheet: Sheet, title: str, points: float) -> None:
        sheet.header.append(title)
        for row in sheet.rows:
            row.append("-")  # older releases would store an empty cell as a mark

    def advice(self, column: Column, points: float, *, new: bool) -> list[str]:
        sheet = self.sheet
        # One row whose user is not found ends the import. Addresses have no zeros to lose.
        whole = [at for at in self._ids if all(sheet.column(at))]
        whole.sort(key=lambda at: not _is_email(sheet.column(at)))
        users = repr(sheet.header[whole[0]]) if whole else "a column that is filled in every row"
        item = "New grade item" if new else "its grade item"
        most = (
            f"A new item is out of {NEW_ITEM_POINTS}: afterwards set its maximum to {points:g}, "
            "without rescaling."
            if new
            else f"The export does not give the item's maximum: check that it is {points:g}."
        )
        if new and points > NEW_ITEM_POINTS:
            most = f"It refuses marks over {NEW_ITEM_POINTS} there, so scale them to that first."
        return [
            f"In Moodle, choose Grades, Import, CSV file, with UTF-8 and the separator "
            f"{SEPARATORS[sheet.separator]}. Identify users by {users}, map {column.header!r} to "
            f"{item}, and ignore every other column.",
            *[most] * (not new or points != NEW_ITEM_POINTS),
        ]


def _has_participants(sheet: Sheet) -> bool:
    found = [PARTICIPANT.fullmatch(cell) for cell in sheet.column(0)]
    return all(found) and len({each[1] for each in found if each}) == 1


def is_worksheet(sheet: Sheet) -> bool:
    if "maximum grade" in map(folded, sheet.header):
        return True
    exported = _is_time(sheet.column(-1)) or len(_name_columns(sheet)) == 2
    return _has_participants(sheet) and not exported


@dataclass
class Worksheet(Roster):
    """One assignment's. The importer passes over an empty mark, and one above the maximum."""

    system, kind, takes_new_column = "Moodle", "a Moodle grading worksheet", False

    def __post_init__(self) -> None:
        sheet = self.sheet
        if not _has_participants(sheet):
            raise InputError(f"Not every row of {sheet.name} starts with a participant. {AGAIN}")
        heads = [folded(cell) for cell in sheet.header]
        grade = self._grade_column(heads)
        most = number_in(sheet.rows[0][grade + 1])
        self.columns.append(Column(grade, sheet.header[grade], (), most))
        # After the name come the IDs, and then the status. Anonymous marking has only the last.
        status = heads.index("status") if "status" in heads else grade - 1
        ids = _id_columns(sheet, list(range(2, status)))
        for at, (line, row) in enumerate(zip(sheet.lines, sheet.rows, strict=True)):
            name, number = row[1 if status > 1 else 0].strip(), re.sub(r"\D", "", row[0])
            locked = any(folded(cell) in NO for cell in row[grade + 2 : grade + 4])
            person = Person(at, line, name, _ids(row, ids), number)
            self.people.append(person._replace(locked=locked, anonymous=status == 1))
        sheet.separator = ","  # as it was exported, and all that older releases read

    def _grade_column(self, heads: list[str]) -> int:
        """The one before "Maximum grade", which is the same number in every row."""
        sheet = self.sheet
        for at in reversed(range(2, len(sheet.header) - 2)):
            most = {number_in(cell) for cell in sheet.column(at + 1)}
            marks = all(not cell or number_in(cell) is not None for cell in sheet.column(at))
            fits = heads[at] == "grade" if "grade" in heads else marks
            if fits and len(most) == 1 and most.pop():
                return at
        raise InputError(
            f"{sheet.name} has no maximum grade that is one number in every row. Set the "
            "assignment's grade type to Point, and download the worksheet again."
        )

    def add_column(self, sheet: Sheet, title: str, points: float) -> None:
        raise InputError("A grading worksheet is for one assignment, and takes no new column.")

    def advice(self, column: Column, points: float, *, new: bool) -> list[str]:
        if points > (column.points or 0):
            raise InputError(f"Moodle would pass over marks above {column.points:g}.")
        return ["In the assignment's submissions in Moodle, choose Upload grading worksheet."]
