"""The keys of an exercise's file. docs/course.md explains them."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from mlviz.classroom.bars import Bar
from mlviz.classroom.course_file import NamedRun
from mlviz.classroom.datafile import Record

VERSION = 1
LETTERS = "ABCDEFGHIJKL"  # of the choices
ID_RULE = "Use a small letter, and then small letters, digits, - or _"

Text = Annotated[str, Meta(min_length=1)]
Expression = float | str
Scalar = bool | int | float | str


class Steps(Record, frozen=True):
    """Evenly spaced numbers, with both ends."""

    low: float
    high: float
    step: Annotated[float, Meta(gt=0)] = 1


class RunSpec(NamedRun, frozen=True):
    label: str = ""  # of a link that opens it in the Playground


class ChartSpec(Record, frozen=True):
    shows: Literal["data", "learned", "matrix", "bars", "curve"]
    title: str = ""
    run: str = ""  # by default the first
    bars: tuple[Bar, ...] = ()
    value: str = ""  # of a curve
    limit: Expression = ""  # likewise
    percent: bool = False
    after: bool = False  # whether it waits for the solution


class MistakeSpec(Record, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_-]*\Z", description=ID_RULE)]
    name: Text
    advice: Text


class WrongAnswer(MistakeSpec, frozen=True):
    answer: Expression


class WrongSetting(MistakeSpec, frozen=True):
    when: tuple[str, ...] = ()
    knobs: dict[str, Scalar] = {}  # noqa: RUF012 (msgspec copies it)


class KnobSpec(Record, frozen=True):
    name: str
    values: Annotated[tuple[Scalar, ...], Meta(min_length=2)] | Steps | None = None
    start: Scalar | None = None
    label: str = ""
    help: str = ""


class Common(Record, frozen=True, kw_only=True, tag_field="kind"):
    version: int
    title: Annotated[str, Meta(min_length=1, max_length=100)]
    question: Text
    worked: Text
    hints: Annotated[tuple[Text, ...], Meta(max_length=2)] = ()
    minutes: Annotated[int, Meta(ge=1, le=1000)] = 5
    lesson: str = ""
    runs: Annotated[tuple[RunSpec, ...], Meta(max_length=8)] = ()
    # These two are checked key by key, since msgspec would not say which key is at fault.
    vary: dict[str, Any] = {}  # noqa: RUF012
    let: dict[str, Any] = {}  # noqa: RUF012
    fair: tuple[str, ...] = ()
    draws: Annotated[int, Meta(ge=1, le=300)] = 60
    charts: Annotated[tuple[ChartSpec, ...], Meta(max_length=4)] | None = None


class ChoiceFile(Common, frozen=True, tag="choice"):
    choices: Annotated[tuple[Text, ...], Meta(min_length=2, max_length=len(LETTERS))]
    answer: Expression | tuple[str, ...]  # its place from 1, or a condition for each choice
    label: Text = "Your answer"
    mistakes: tuple[WrongAnswer, ...] = ()


class NumberFile(Common, frozen=True, tag="number"):
    answer: Expression
    tolerance: Annotated[float, Meta(ge=0, le=1e100)] | str  # as text, a percentage of the answer
    label: Text = "Your answer"
    mistakes: tuple[WrongAnswer, ...] = ()


class TuneFile(Common, frozen=True, tag="tune"):
    knobs: Annotated[tuple[KnobSpec, ...], Meta(min_length=1, max_length=4)]
    goal: Annotated[tuple[str, ...], Meta(min_length=1)]
    feedback: str = ""
    lowest: str = ""  # of the settings that pass, the solution is the one where this is lowest
    mistakes: tuple[WrongSetting, ...] = ()


ExerciseFile = ChoiceFile | NumberFile | TuneFile
