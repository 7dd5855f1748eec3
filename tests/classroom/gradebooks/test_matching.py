"""Whose row a file's mark goes to, and when it goes to none."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.classroom.gradebooks.names import Name
from tests.classroom.gradebooks import importers
from tests.classroom.gradebooks.course import answers, filled, remarks, sample, zipped

CANVAS = sample("canvas.csv")
FROM_ABC, FROM_DEF = "ábcstudent_101_5001_a.json", "defstudent_LATE_102_5002_a-1.json"


def outcome(files, roster=CANVAS):
    """The Canvas users who got a mark, and the kinds of remark besides Missing."""
    result = filled(roster, files, new_column="New")
    marks = importers.canvas(result.data)[0]["New"]
    kinds = [kind for kind, _ in result.remarks if kind != "Missing"]
    return {user: mark for user, mark in marks.items() if mark is not None}, kinds


@pytest.mark.parametrize(
    ("file", "name", "identifier", "user", "kind"),
    [
        ("a.json", "Student Abc", "00017", 101, None),
        ("a.json", "Abc", "S17@Example.edu", 101, None),
        ("a.json", "ABC,  student", "", 101, None),
        ("a.json", "Student Twin", "00021", 105, None),
        ("a.json", "Student Twin", "21", 105, None),
        ("a.json", "Student Twin", "s20", 104, None),
        ("a.json", "Student Twin", "104", 104, None),
        ("a.json", "A nickname", "00017", None, "Doubtful"),
        ("a.json", "Nick Abc", "00017", 101, "Check"),
        ("a.json", "Abcstudent", "", None, "Doubtful"),
        ("mlviz-ml_2026_1_hw-17.json", "Student Abc", "00017", 101, None),
        ("a.json", "Student Abc", "99999", 101, "Check"),
        ("a.json", "A nickname", "17", None, "Unmatched"),
        ("a.json", "Student Abd", "", None, "Unmatched"),
        ("a.json", "Student Twin", "", None, "Doubtful"),
        ("a.json", "Student Twin", "99999", None, "Doubtful"),
        ("a.json", "Student Middle Abc", "", None, "Doubtful"),
        ("a.json", "Student Abc", "00018", None, "Doubtful"),
        ("a.json", "Abc", "00018", None, "Doubtful"),
        (FROM_ABC, "Student Abc", "00017", 101, None),
        (FROM_DEF, "A nickname", "", 102, "Check"),
        (FROM_ABC, "Student Abc", "00071", 101, "Check"),
        (FROM_ABC, "Student Def", "", None, "Doubtful"),
        (FROM_ABC, "Student Abc", "00018", None, "Doubtful"),
        ("twinstudent_105_5005_a.json", "Student Twin", "", 105, None),
        ("other_777_5007_a.json", "Student Abc", "00017", None, "Doubtful"),
        ("anon_a1B2c_5001_a.json", "Student Abc", "00017", 101, None),
        ("Student Def_702_assignsubmission_file/a.json", "D", "", 102, "Check"),
    ],
)
def test_one_file(file, name, identifier, user, kind):
    marks, kinds = outcome({file: answers(1, name, identifier)})
    assert marks == ({user: 4} if user else {}) and kinds == [kind] * bool(kind)


def test_an_unmatched_name_is_offered_the_nearest_that_has_no_work():
    files = {"a.json": answers(1, "Student Abd")}
    assert "nearest is 'Ábc, Student'" in remarks(filled(CANVAS, files), "Unmatched")[0]
    twins = remarks(filled(CANVAS, {"a.json": answers(1, "Student Twim")}), "Unmatched")[0]
    assert "00020" in twins and "00021" in twins
    files["b.json"] = answers(2, "Student Abc")
    assert "nearest" not in remarks(filled(CANVAS, files), "Unmatched")[0]


def test_two_pieces_of_work_for_one_row_give_it_neither():
    files = {"a.json": answers(1, "Student Abc", "00017"), "b.json": answers(2, "Abc Student")}
    assert outcome(files) == ({}, ["Doubtful"] * 2)
    assert not any("Ábc" in words for words in remarks(filled(CANVAS, files), "Missing"))


def test_one_file_from_two_people_counts_for_neither_even_if_renamed():
    own, copy = answers(1, "Student Abc", "00017", 1.5), answers(1, "Student Def", "00018")
    assert outcome({FROM_ABC: own, FROM_DEF: own}) == ({}, ["Doubtful"] * 2)
    assert outcome({FROM_ABC: own, FROM_DEF: copy}) == ({}, ["Doubtful"] * 2)
    assert outcome({"a.json": own, "b.json": copy}) == ({}, ["Doubtful"])


def test_a_second_file_with_the_id_put_right_joins_the_first():
    first, second = (
        answers(1, "Student Twin", "0002", 1.5),
        answers(1, "Student Twin", "00020", 2.5),
    )
    assert outcome({"a.json": first, "b.json": second})[0] == {104: 4}


def test_an_id_in_two_rows_is_told_apart_by_the_name_or_not_at_all():
    roster = CANVAS.replace(b"00018", b"00017")
    assert outcome({"a.json": answers(1, "Student Def", "00017")}, roster) == ({102: 4}, [])
    assert outcome({"a.json": answers(1, "Nick", "00017")}, roster) == ({}, ["Doubtful"])


def test_moodle_s_folders_tell_namesakes_apart_only_with_the_worksheet():
    files = {"Student Twin_704_assignsubmission_file_a.json": answers(1, "Student Twin")}
    assert importers.worksheet(filled(sample("worksheet.csv"), files).data) == {703: 3, 704: 20}
    assert len(remarks(filled(sample("moodle.csv"), files), "Doubtful")) == 1


def test_a_group_s_number_is_not_taken_for_a_participant_s():
    result = filled(
        sample("worksheet.csv"), {"Team_701_assignsubmission_file/a.json": answers(1, "T")}
    )
    assert importers.worksheet(result.data) == {703: 3} and remarks(result, "Unmatched")


def test_the_missing_are_listed_with_what_they_sent_instead():
    files = {"s.zip": zipped({FROM_ABC: answers(1, "Abc"), "defstudent_102_5002_a.pdf": b"%PDF"})}
    missing = remarks(filled(CANVAS, files), "Missing")
    assert len(missing) == 4 and missing[0].endswith("handed in s.zip/defstudent_102_5002_a.pdf.")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("O'Øne-Twó, Straße", "strasse oone two", True),
        ("学生, 甲", "甲学生", True),
        ("का", "कि", False),
        ("Student 12", "Student 21", False),
        ("?", "!", False),
    ],
)
def test_spellings_of_a_name(one, other, same):
    assert Name.of(one).same(Name.of(other)) == same


PEOPLE = {
    101: ("Abc", 17),
    102: ("Def", 18),
    103: ("Ghi", 19),
    104: ("Twin", 20),
    105: ("Twin", 21),
}
ANYONE = st.sampled_from(list(PEOPLE))


@settings(max_examples=60)
@given(st.lists(st.tuples(ANYONE, st.none() | ANYONE, st.none() | ANYONE), max_size=4))
def test_a_mark_is_given_exactly_when_one_file_alone_fits_one_row_alone(signs):
    files, claims = {}, []
    for n, (named, id_of, sender) in enumerate(signs):
        id = f"000{PEOPLE[id_of][1]}" if id_of else ""
        files[f"x_{sender}_{n + 1}_a.json" if sender else f"{n}.json"] = answers(
            n, f"{PEOPLE[named][0]} Student", id
        )
        fits = [
            u for u in PEOPLE if PEOPLE[u][0] == PEOPLE[named][0] and {id_of, sender} <= {u, None}
        ]
        claims += fits * (len(fits) == 1)
    marks, kinds = outcome(files)
    assert set(marks) == {user for user in claims if claims.count(user) == 1}
    assert kinds == ["Doubtful"] * (len(signs) - len(marks))


def test_a_gradebook_with_another_kind_of_id_gets_one_note():
    names = "Abc", "Def", "Ghi", "Test"
    files = {f"{n}.json": answers(n, f"Student {name}", f"X{n}") for n, name in enumerate(names)}
    assert outcome(files) == ({101: 4, 102: 4, 103: 4, 199: 4}, [])
    assert "none of the IDs" in filled(CANVAS, files).notes[-1]
