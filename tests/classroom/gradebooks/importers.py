"""What each system would do with a file, from its importer's rules. It shares no code with mlviz.

Each gives the marks that would be set, where None erases one.
"""

import csv
import io
import re


def table(data, separator):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def canvas(data):
    """{assignment: {user: mark}}, and each one's points. An existing one goes by its number."""

    def fields(separator):
        counts = {len(row) for row in table(data, separator)[:3]}
        return counts.pop() if len(counts) == 1 else 0

    def converted(cell):  # only the last comma or point is decimal
        if not re.fullmatch(r"-?[0-9.,]+", cell):
            return cell or None
        *whole, last = re.split("[.,]", cell)
        return float(f"{''.join(whole)}.{last}" if whole else last)

    header, *rows = table(data, ";" if fields(";") > fields(",") else ",")
    split = data.startswith(b"LastName")
    assert split or "Student" in header[0]
    assert "ID" in header[1 + split]
    names = {
        at: int(found[1]) if (found := re.search(r"\s\((\d+)\)\Z", title)) else title
        for at, title in enumerate(header)
        if at > header.index("Section")
        and title != "Notes"
        and not re.search("(Current|Final) (Score|Points|Grade)", title)
    }
    marks, points = {name: {} for name in names.values()}, {}
    for row in rows:
        if "Points Possible" in row[0]:
            points = {name: converted(row[at]) for at, name in names.items()}
        elif not all(re.fullmatch(r"\s*(Muted|Manual Posting.*)?\s*", cell) for cell in row):
            for at, name in names.items():
                marks[name][int(row[1 + split])] = converted(row[at])
    return marks, points


def moodle(data, separator, users, column, *, new=False, decimal="."):
    """{user: mark}, with the mapping that a teacher chooses."""
    header, *rows = table(data, separator)
    assert {len(row) for row in rows} == {len(header)}
    marks = {}
    for row in rows:
        user, cell = row[header.index(users)], row[header.index(column)].strip()
        assert user, "A row without a user ends the import."
        number = cell if new else cell.replace(decimal, ".")  # a new item's goes in as it is
        marks[user] = None if cell in ("", "-") else float(number)
        assert not new or 0 <= (marks[user] or 0) <= 100
    return marks


def worksheet(data, prefix="Participant ", grade="Grade", decimal=".", most=20):
    """{participant: mark}. An empty mark, or one out of range, is passed over."""
    header, *rows = table(data, ",")
    assert {len(row) for row in rows} == {len(header)}
    cells = {int(row[0][len(prefix) :]): row[header.index(grade)] for row in rows}
    marks = {who: float(cell.replace(decimal, ".")) for who, cell in cells.items() if cell}
    return {who: mark for who, mark in marks.items() if 0 <= mark <= most}
