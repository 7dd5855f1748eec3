"""Bulk downloads, as they come and as they should not."""

import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlviz.classroom.gradebooks import hand_ins
from mlviz.classroom.gradebooks.hand_ins import HandIns, sender_of
from mlviz.errors import InputError
from tests.classroom.gradebooks.course import answers, graded, remarks, zipped

FILE = answers(1, "Student 17")


@pytest.mark.parametrize(
    ("path", "sender"),
    [
        ("s.zip/abcstudent_101_5001_mlviz-lab-7.json", ("Canvas", "101", "abcstudent")),
        ("abc_LATE_101_5001_1_2_3.json", ("Canvas", "101", "abc")),
        ("s.zip/abc_101_5001_own.zip/def_102_1_a.json", ("Canvas", "101", "abc")),
        ("cs_40_2027_work.zip/abc_101_1_D_702_assignsubmission_file", ("Canvas", "101", "abc")),
        ("unzipped/abc_101_5001_own.zip/a.json", ("Canvas", "101", "abc")),
        ("abc_101_text.html", ("Canvas", "101", "abc")),
        ("LATE_anon_12345_5001_a.json", ("Canvas", "12345", "")),
        ("C:\\w\\Student 17_701_assignsubmission_file_\\a.json", ("Moodle", "701", "Student 17")),
        ("A B_701_assignsubmission_file_C_702_assignsubmission_file_a", ("Moodle", "701", "A B")),
        ("mlviz-lab-7 (1).json", None),
        ("week_1_2_files/a.json", None),
        ("lab_2027_01_05.zip/a.json", None),
    ],
)
def test_who_handed_a_file_in(path, sender):
    assert sender_of(path) == sender


def test_everything_in_a_download_is_marked_or_named():
    download = {
        "a.json": FILE,
        "own.zip": zipped(
            {"folder/b.JSON": answers(2, "B"), "deeper.zip": zipped({"c.json": FILE})}
        ),
        "renamed.json.txt": answers(3, "C").decode().encode("utf-16"),
        "cut.json": FILE[:50],
        "large.json": b" " * 2_000_001,
        "broken.zip": b"PK\x03\x04",
        "essay\x1b[2J.docx": zipped({"a.json": FILE}),
        "folder/": b"",
        "__MACOSX/._a.json": b"\0",
        ".DS_Store": b"\0",
    }
    grading = graded(
        {"s.zip": zipped(download), "bz.zip": zipped({"a.json": FILE}, zipfile.ZIP_BZIP2)}
    )
    assert sorted(entry.work.student.name for entry in grading.entries) == ["B", "C", "Student 17"]
    assert {words.split()[0] for words in remarks(grading, "Damaged")} == {
        "s.zip/cut.json", "s.zip/large.json", "s.zip/broken.zip", "bz.zip/a.json",
    }  # fmt: skip
    assert remarks(grading, "Ignored") == [
        "s.zip/essay[2J.docx is no answer file.",
        "s.zip/own.zip/deeper.zip is no answer file.",
        "Left by an operating system: '.DS_Store', '._a.json'.",
    ]


def test_two_members_of_one_name_are_both_read():
    data = zipped({"a.json": FILE, "b.json": answers(2, "B")}).replace(b"b.json", b"a.json")
    assert len(graded({"s.zip": data}).entries) == 2


def test_names_in_utf_8_that_the_zip_does_not_declare():
    data = zipped({"XXbc_101_1_a.json": FILE}).replace(b"XXbc", "ábc".encode())
    assert graded({"s.zip": data}).entries[0].senders[0].name == "ábc"


@pytest.mark.parametrize("limit", ["MAX_ZIP_BYTES", "MAX_FILES", "MAX_UNPACKED"])
def test_a_download_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(hand_ins, limit, 2)
    with pytest.raises(InputError, match=r"s\.zip.* (larger|more) than"):
        HandIns().add("s.zip", zipped({f"{n}.json": FILE for n in range(3)}))


@settings(max_examples=100)
@given(st.integers(0, 400), st.binary(max_size=2))
def test_a_damaged_zip_gives_at_worst_a_remark(at, other):
    data = zipped({"a.json": FILE})
    grading = graded({"s.zip": data[:at] + other + data[at + 1 :]})
    assert [entry.work.points for entry in grading.entries] == [4] or grading.remarks
