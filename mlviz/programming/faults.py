"""What went wrong in a student's code, and on which line."""

import linecache
from typing import NamedTuple

from mlviz.words import shortened


class Line(NamedTuple):
    number: int  # from 1, in the student's file, cell or editor
    text: str  # empty if Python has not kept the source
    function: str = ""

    @classmethod
    def at(cls, file: str, number: int, function: str) -> "Line":
        text = shortened(linecache.getline(file, number).strip(), 200)
        return cls(number, text, "" if function.startswith("<") else function)

    def __str__(self) -> str:
        place = f"Line {self.number}" + (f", in {self.function}" if self.function else "")
        return f"{place}: {self.text}" if self.text else f"{place}."


class Fault(NamedTuple):
    message: str  # it can quote the student, so show it as text
    line: Line | None = None

    def __str__(self) -> str:
        return f"{self.message}\n{self.line}" if self.line else self.message


def described(error: BaseException) -> str:
    """'ValueError: its message'."""
    try:
        words = shortened(" ".join(str(error).split()), 400)
    except Exception:  # the student's own class of error
        words = ""
    return f"{type(error).__name__}: {words}" if words else f"{type(error).__name__}."
