"""What a user may say about a file. All that they leave unsaid is guessed."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from mlviz.decoding import ENCODINGS
from mlviz.errors import InputError
from mlviz.knobs import AUTO, Knob, knobs_of
from mlviz.words import listed

NO_LABEL = ""
ROLES = {
    "number": "Number",
    "category": "Category",
    "text": "Text",
    "show": "Show only",
    "group": "Group",
    "split": "Train or test",
    "task": "Task",
    "domain": "Domain",
    "ignore": "Leave out",
}
GUESS = (AUTO, "Guess")

SEPARATOR = Knob(
    "Separator", help="The character between the cells of a line, such as a comma.",
    choices=(
        GUESS, ("comma", "Comma"), ("semicolon", "Semicolon"), ("tab", "Tab"), ("bar", "Bar |"),
        ("space", "Spaces"), ("none", "None: one cell a line"),
    ),
)  # fmt: skip
DECIMAL = Knob(
    "Decimal mark", help="Whether one and a half is written 1.5 or 1,5. The other mark may "
    "separate thousands.",
    choices=(GUESS, ("point", "Point: 1,234.5"), ("comma", "Comma: 1.234,5")),
)  # fmt: skip
HEADER = Knob(
    "Header", help="Whether the table's first row names the columns.",
    choices=(GUESS, ("yes", "The first row holds names"), ("no", "The first row holds data")),
)  # fmt: skip
ENCODING = Knob(
    "Encoding", help="Change it if accents or other scripts look wrong.",
    choices=(GUESS, *ENCODINGS.items()),
)  # fmt: skip
GAPS = Knob(
    "Gaps", help="What to do with a row that has an empty cell (a gap).",
    choices=(("fill", "Fill them"), ("drop", "Drop their rows")),
)  # fmt: skip
MERGE_LABELS = Knob(
    "Join spellings",
    help="For labels and categories that differ only by case, spaces or a full stop. Auto joins "
    "them, unless two that differ by case are both common.",
)
NA = Knob(
    "NA means", help="Whether NA in a label or category is a gap, or a real value such as North "
    "America.",
    choices=(GUESS, ("gap", "A gap"), ("value", "A value")),
)  # fmt: skip
EMBEDDING = Knob(
    "Embedding", help="Whether the numbers are a model's vectors. Those are scaled to unit length, "
    "and no other column is joined to them.",
    choices=(GUESS, ("yes", "The numbers are an embedding"), ("no", "They are measurements")),
)  # fmt: skip
FIRST_ROW = Knob(
    "Pairs name rows", help="How a file of pairs or triplets refers to the rows of the data.",
    choices=(GUESS, ("0", "By number, from 0"), ("1", "By number, from 1"), ("id", "By their ID")),
)  # fmt: skip


class Layout(NamedTuple):
    """The choices on which parsing depends."""

    separator: str
    decimal: str
    header: str
    encoding: str
    sheet: str | None


@dataclass(frozen=True)
class Choices:
    label: str | None = None  # a column's name, or NO_LABEL
    roles: tuple[tuple[str, str], ...] = ()  # (a column's name, a key of ROLES)
    target: str | None = None  # a task or a domain
    sheet: str | None = None  # of a workbook; or an array of a NumPy or MATLAB file
    group_part: str | None = None  # an example: "S01", if the group of "S01_3" is that
    separator: Annotated[str, SEPARATOR] = AUTO
    decimal: Annotated[str, DECIMAL] = AUTO
    header: Annotated[str, HEADER] = AUTO
    encoding: Annotated[str, ENCODING] = AUTO
    gaps: Annotated[str, GAPS] = "fill"
    merge_labels: Annotated[bool | None, MERGE_LABELS] = None
    na: Annotated[str, NA] = AUTO
    first_row: Annotated[str, FIRST_ROW] = AUTO
    embedding: Annotated[str, EMBEDDING] = AUTO
    embed: bool = False  # whether a model turns the texts or images into vectors
    embed_model: str | None = None  # its folder, if it is not the default; implies `embed`

    def __post_init__(self) -> None:
        for name, knob in knobs_of(Choices).items():
            knob.check(getattr(self, name))
        for name, role in self.roles:
            if role not in ROLES:
                raise InputError(
                    f"The role of {name!r} must be one of {', '.join(ROLES)}, not {role!r}."
                )

    @property
    def embeds(self) -> bool:
        return bool(self.embed or self.embed_model)

    @property
    def layout(self) -> Layout:
        return Layout(self.separator, self.decimal, self.header, self.encoding, self.sheet)


GUESSES = Choices()


def reader_settings(texts: Mapping[str, str], owner: str) -> dict[str, Any]:
    """Arguments of Choices, from their spellings. `owner` is where the user gave them."""
    knobs, given = knobs_of(Choices), dict[str, Any]()
    for key, text in texts.items():
        if key not in (known := (*knobs, "sheet", "target", "group_part")):
            raise InputError(f"{owner} has no key {key[:40]!r}. The keys are {', '.join(known)}.")
        given[key] = knobs[key].parse(text) if key in knobs else text
    return given


def folded(name: str) -> str:
    """Without regard to case or spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def find(name: str, names: Sequence[str], noun: str) -> int:
    """The place of a name that a user typed. An exact match comes first."""
    if name in names:
        return names.index(name)
    wanted = folded(name)
    for place, other in enumerate(names):
        if folded(other) == wanted:
            return place
    raise InputError(f"There is no {noun} {name!r}. The {noun}s are {listed(names, 20)}.")
