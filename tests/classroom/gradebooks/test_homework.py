"""Handed-in files that could spoil a class's records."""

import json

import pytest

from mlviz.classroom.gradebooks.hand_ins import sender_of
from mlviz.classroom.homework import add_homework
from mlviz.classroom.store import Store
from tests.classroom.gradebooks.course import HOMEWORK, answers, graded, zipped


def test_a_renamed_copy_adds_nothing_to_its_owner():
    store, own = Store(None, HOMEWORK), answers(1, "Student Abc", "00017", 1.5)
    add_homework(store, graded({"a.json": own}))
    files = {"a_2_6_a.json": answers(1, "Other Def", "00018"), "b_1_5_a.json": own}
    add_homework(store, graded({"s.zip": zipped(files)}))
    points = {work.student.name: work.points for work in store.everyone()}
    assert points == {"Student Abc": 1.5, "Other Def": 4}


@pytest.mark.parametrize("change", [{"time": float("nan")}, {"answer": {"a": "\ud800"}}])
def test_what_a_database_could_not_give_back_is_refused(change):
    file = json.loads(answers(1, "Student Abc", "00017"))
    file["events"].append(file["events"][0] | {"kind": "hint"} | change)
    grading = graded({"a.json": json.dumps(file).encode()})
    assert grading.entries == [] and [kind for kind, _ in grading.remarks] == ["Damaged"]


@pytest.mark.parametrize(
    ("path", "number"),
    [
        ("dl/Def_702_assignsubmission_file/w.zip/Abc_701_assignsubmission_file/a.json", "702"),
        ("submissions.zip/abc_1_55_w.zip/def_2_56_a.json", "1"),
        ("dl/submissions/abc_1_55_w.zip/def_2_56_a.json", "1"),
        ("ml_2026_1_submissions.zip/def_2_56_a.json", "2"),
    ],
)
def test_a_student_cannot_name_another_sender_inside_their_own_zip(path, number):
    assert sender_of(path).number == number
