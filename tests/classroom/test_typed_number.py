"""Numbers as students type them."""

from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import Store
from mlviz.classroom.typed_number import read_number
from mlviz.errors import InputError


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("12,5", 12.5), (" − 12.5 ", -12.5), ("0,125", 0.125), ("1.250", 1.25), (",5", 0.5),
        ("1\u202f250,5", 1250.5), ("1250,125", 1250.125), ("１２．５", 12.5), ("  ", None),
    ],
)  # fmt: skip
def test_what_has_one_meaning_is_read(typed, number):
    assert read_number("x", typed) == number


@pytest.mark.parametrize(
    "typed",
    ["1,250", "-12,500", "1.250,5", "12 5", "1, 2", "12%", "3 cm", "10²", "1/2", "nan", "1_0", "-"],
)
def test_nothing_else_is_guessed(typed):
    with pytest.raises(InputError, match="cost no try"):
        read_number("x", typed)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_is_read_as_python_writes_it(number):
    assert read_number("x", repr(number)) == number


def test_the_app_stores_a_number_and_no_doubtful_try():
    with closing(Store(None, read_assignment())) as store:
        student = store.join("Student 1")
        with pytest.raises(InputError, match=r"Write 1250 or 1\.250"):
            store.record(student, "temperature", "answer", {"share": "1,250"})
        store.record(student, "temperature", "answer", {"share": "0,25"})
        assert [event.answer for event in store.work(student).events] == [{"share": 0.25}]
