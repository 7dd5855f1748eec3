"""Each system's export goes in, and what comes out is read as its importer would read it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.classroom.gradebooks import sheet
from mlviz.errors import InputError
from tests.classroom.gradebooks import importers
from tests.classroom.gradebooks.course import answers, filled, remarks, sample

FILES = {
    "a.json": answers(1, "Student Abc", "00017", 1.5),
    "c.json": answers(3, "Student Ghi", "00019", 4),
    "e.json": answers(5, "Student Twin", "00021", 0),
}
CANVAS, MOODLE, WORKSHEET = map(sample, ("canvas.csv", "moodle.csv", "worksheet.csv"))
REAL = "Assignment: Homework 2 (Real)"


def written(rows, separator=",", **options):
    csv.writer(text := io.StringIO(newline=""), delimiter=separator, **options).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("name", ["canvas.csv", "canvas-semicolons.csv"])
def test_canvas_gets_scaled_marks_and_keeps_those_it_has(name):
    result = filled(sample(name), FILES)
    expected, points = importers.canvas(sample(name).removeprefix(b"\xef\xbb\xbf"))
    expected[902][101] = 7.5  # 1.5 of 4, in a column of 20
    assert importers.canvas(result.data) == (expected, points)
    assert (expected[902][103], expected[902][105]) == (3, "EX")
    assert len(remarks(result, "Kept")) == 2 and "scaled to 20" in result.notes[0]
    assert [words[:8] for words in remarks(result, "Missing")] == ["'Def, St", "'Twin, S"]


def test_only_one_cell_of_a_canvas_export_changes():
    assert filled(CANVAS, FILES).data == CANVAS.replace(b",7.50,,", b",7.50,7.50,")
    assert b";7,50;7,50;" in filled(sample("canvas-semicolons.csv"), FILES).data


def test_overwriting_replaces_numbers_and_says_so_but_excused_stays():
    result = filled(CANVAS, FILES, overwrite=True)
    marks = importers.canvas(result.data)[0][902]
    assert marks == {101: 7.5, 102: None, 103: 20, 104: None, 105: "EX", 199: None}
    assert remarks(result, "Replaced") == ["'Ghi, Student' (00019, line 6) had 3.00, and now 20."]


@pytest.mark.parametrize("with_points_row", [True, False])
def test_a_new_canvas_column_has_its_points_and_a_second_run_changes_nothing(with_points_row):
    lines = [line for line in CANVAS.splitlines(True) if with_points_row or b"Poss" not in line]
    result = filled(b"".join(lines), FILES, new_column="Lab, part 1")
    marks, points = importers.canvas(result.data)
    new = marks.pop("Lab, part 1")
    assert new == {101: 1.5, 102: None, 103: 4, 104: None, 105: 0, 199: None}
    assert points["Lab, part 1"] == 4 and marks == importers.canvas(CANVAS)[0]
    again = filled(result.data, FILES, column="Lab, part 1")
    assert again.data == result.data and not remarks(again, "Kept")


@pytest.mark.parametrize(
    ("name", "separator", "users", "column"),
    [
        ("moodle.csv", ",", "Email address", REAL),
        ("moodle-polish.csv", ";", "E-mail", "Zadanie: Homework 2 (Punkty)"),
    ],
)
def test_moodle_gets_marks_in_its_item_or_a_new_one(name, separator, users, column):
    def marks(result, column, **options):
        assert f"users by {users!r}, map {column!r}" in result.advice[0]
        found = importers.moodle(result.data, separator, users, column, decimal=",", **options)
        return list(found.values())

    assert marks(filled(sample(name), FILES), column) == [1.5, None, 3, None, 0]
    result = filled(sample(name), FILES, new_column="Lab", out_of=100)
    assert marks(result, "Lab", new=True) == [37.5, None, 100, None, 0]
    before, after = (importers.table(data, separator) for data in (sample(name), result.data))
    assert [row[:-1] for row in after] == before
    assert filled(result.data, FILES, column="Lab", out_of=100).data == result.data


@pytest.mark.parametrize(
    ("name", "language"),
    [("worksheet.csv", ()), ("worksheet-german.csv", ("Teilnehmer/in", "Bewertung", ","))],
)
def test_a_worksheet_keeps_given_and_locked_marks(name, language):
    result = filled(sample(name), FILES)
    assert importers.worksheet(result.data, *language) == {701: 7.5, 703: 3}
    assert "locked" in remarks(result, "Kept")[1] and result.data.startswith(b"\xef\xbb\xbf")


def test_an_anonymous_worksheet_goes_by_participant_numbers():
    rows = [[row[0], *row[4:]] for row in importers.table(WORKSHEET, ",")]
    files = {"Participant_702_assignsubmission_file/a.json": answers(1, "Student Def", "00018")}
    result = filled(written(rows).encode(), files)
    assert importers.worksheet(result.data) == {702: 20, 703: 3} and not remarks(result, "Check")


SAVED_AGAIN = {
    "semicolons": lambda rows: written(rows, ";").encode("cp1252"),
    "unicode text": lambda rows: written(rows, "\t").encode("utf-16"),
    "all quoted": lambda rows: written(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "hint": lambda rows: f"sep=;\r\n{written(rows, ';')}".encode(),
    "empty edges": lambda rows: written([[*r, "", ""] for r in [*rows, [""] * 9]]).encode(),
    "title": lambda rows: written([["Marks"], [], *rows]).encode(),
    "lost zeros": lambda rows: written(rows).replace(",000", ",").encode(),
    "sorted": lambda rows: written([rows[0], *sorted(rows[1:], reverse=True)]).encode(),
}


@pytest.mark.parametrize("save", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_a_gradebook_that_a_spreadsheet_saved_again_gives_the_same_marks(save):
    def both(roster):
        return [filled(data, FILES).data for data in (roster, save(importers.table(roster, ",")))]

    clean, saved = map(importers.canvas, both(CANVAS))
    assert clean == saved
    clean, saved = map(importers.worksheet, both(WORKSHEET))
    assert clean == saved
    clean, saved = (
        importers.moodle(data, max(",;\t", key=data.decode().count), "Email address", REAL)
        for data in both(MOODLE)
    )
    assert clean == saved


@pytest.mark.parametrize(
    ("roster", "choices", "cause"),
    [
        (b"", {}, "not a gradebook"),
        (b"PK\x03\x04", {}, "as CSV"),
        (b"name,seat,total\nA,1,2\n", {}, "not a gradebook as Canvas or Moodle"),
        (CANVAS.splitlines()[0], {}, "no students"),
        (CANVAS[:-12], {}, "Line 9 of r.csv has fewer cells"),
        (CANVAS.replace(b'"Def, Student"', b"Def, Student"), {}, "Line 5 of r.csv has more cells"),
        (CANVAS.replace(b'"Def, Student"', b'"Def, Student'), {}, "quotation marks"),
        (CANVAS.replace(b",101,", b",1.2E+14,"), {}, "not one of Canvas"),
        (CANVAS.replace(b"Section", b"Group"), {}, "and then Section"),
        (CANVAS.replace(b"Student,ID", b"ID,Student"), {}, "Student and ID first"),
        (MOODLE + b"Average" + b"," * 11, {}, "Line 7 of r.csv has no ID number"),
        (CANVAS.replace(b"Quiz 1", b"Homework 2"), {}, "Several columns fit"),
        (CANVAS, {"column": "Current Score"}, "no column 'Current Score' that takes marks"),
        (CANVAS, {"column": "Notes"}, "no column"),
        (CANVAS, {"new_column": "quiz 1"}, "another name"),
        (CANVAS, {"new_column": "Notes"}, "another name"),
        (CANVAS, {"new_column": "Lab (2027)"}, "another assignment's number"),
        (CANVAS, {"new_column": "=1+1"}, "formula"),
        (CANVAS, {"out_of": float("nan")}, "more than 0"),
        (MOODLE, {"column": "Course total"}, "no column"),
        (MOODLE, {"column": "Assignment: Homework 2 (Percentage)"}, "no column"),
        (MOODLE, {"column": "Last downloaded from this course"}, "no column"),
        (WORKSHEET, {"new_column": "Lab"}, "takes no new column"),
        (WORKSHEET + b"Average" + b"," * 10, {}, "starts with a participant"),
        (WORKSHEET, {"out_of": 21}, "above 20"),
        (WORKSHEET.replace(b"20.00", b'"Fail\nPass"'), {}, "no maximum grade"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_import_wrongly_is_refused_with_its_cause(roster, choices, cause):
    with pytest.raises(InputError, match=cause):
        filled(roster, FILES, **choices)


def test_what_a_spreadsheet_rounded_is_named():
    roster = MOODLE.replace(b"1798700000", b"1.8E+09").replace(b"00018", b"1.2E+11")
    refused, rounded = filled(roster, FILES).notes
    assert "refuse the changed 'Last downloaded" in refused and "such as 1.2E+11" in rounded


@pytest.mark.parametrize("limit", ["MAX_SHEET_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_a_gradebook_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(sheet, limit, 4)
    with pytest.raises(InputError, match=r"(larger|more) than 4"):
        filled(CANVAS, FILES)


TEXT = st.text(st.sampled_from(list("=+-@'\",;\t\r\n 0\u00a0e\u0301字")), max_size=8)


@settings(max_examples=60)
@given(st.lists(TEXT, min_size=6, max_size=6), TEXT)
def test_other_cells_stay_as_they_were_and_nothing_typed_gets_in(notes, typed):
    rows = importers.table(CANVAS, ",")
    for row, note in zip(rows[3:], notes, strict=True):
        row[5] = note
    files = {"a.json": answers(1, f"=A1 Abc {typed}", "00017")}
    result = filled(written(rows).encode(), files)
    rows[3][7] = "20.00"
    assert importers.table(result.data, ",") == rows


@settings(max_examples=100)
@given(st.sampled_from([CANVAS, MOODLE, WORKSHEET]), st.integers(0, 700), st.binary(max_size=2))
def test_damage_gives_at_worst_a_message(roster, at, other):
    try:
        assert filled(roster[:at] + other + roster[at + 1 :], FILES).data.decode()
    except InputError as error:
        assert str(error).endswith(".")
