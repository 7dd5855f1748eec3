"""What every page is: an address, read once, that can be drawn and acted on."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from msgspec import ValidationError

from mlviz.datasets.account import account_of, doubt, headline
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.knobs import Knob, Value
from mlviz.pages import elements as el
from mlviz.pages.visitor import Visitor
from mlviz.player.state import SceneSpec
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment

Query: TypeAlias = dict[str, str]


class Outcome(NamedTuple):
    """The address to which an action leads."""

    query: Query
    notices: Sequence[str] = ()
    path: str | None = None  # if it is another page's
    edit: Json | None = None  # the keys `before` and `after` a gesture, for Undo
    refusal: str = ""  # why a gesture changed nothing
    seeks: bool = False  # whether the player goes to the address's step, even within the same run


class SavedFile(NamedTuple):
    name: str
    mime: str
    data: bytes


class Page:
    """A method `on_KIND(name, value)` gives the address to which an action of that kind leads.

    What the address cannot hold, such as stopping a job, is a command.
    """

    path: ClassVar[str]  # of its address
    plays = False  # whether its player starts by itself
    still = False  # whether its player must stand at the address's step
    fixed = False  # whether its player shows a recording, of which nothing can be changed

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        self.visitor = visitor
        self.notices: list[str] = []  # on what the address named, and could not be shown
        self.refresh_seconds: float | None = None  # set by `main` if it goes on changing
        self.spec: SceneSpec | None = None  # set by `main` if it shows the player

    def query(self) -> Query:
        """The address, with everything spelled that reproduces the view."""
        return {}

    def main(self) -> list[Json]:
        """Raises InputError if it cannot be shown."""
        return []

    def ways_out(self) -> list[Json]:
        """Buttons to offer then."""
        return []

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        """The elements of other places on the page. `dialog` is the one that is open."""
        return {}

    def remember(self) -> None:
        """So that the page's entry in the navigation leads back here."""
        self.visitor.last[self.path] = self.query()

    def command(self, name: str) -> None:
        """Doing it twice must be as doing it once, since a lost reply repeats it."""

    def download(self, name: str) -> SavedFile:
        raise InputError("That file is no longer offered here.")

    def scene_spec(self) -> SceneSpec | None:
        return None

    def act(self, kind: str, name: str, value: Any) -> Outcome:
        handler: Callable[[str, Any], Outcome] | None = getattr(self, f"on_{kind}", None)
        try:
            return handler(name, value) if handler else Outcome(self.query())
        except (InputError, ValidationError) as error:
            return Outcome(self.query(), [str(error)])


def setting(knobs: Mapping[str, Knob], name: str, text: Any) -> dict[str, Value]:
    """A control's value. It is none if an earlier action has done away with the knob."""
    return {name: knobs[name].parse(str(text), widget=True)} if name in knobs else {}


def predicting(experiment: Experiment) -> list[Json]:
    """Every page that scores an upload names its label."""
    if not isinstance(upload := experiment.own, Upload):
        return []
    held_out = f"Held out: {account_of(experiment.posed_dataset()).held_out}"
    lines = [el.text(headline(upload.dataset, upload.file_name), "predicting", held_out)]
    if words := doubt(upload.dataset):
        advice = " To fix that, open Upload and press “Hold out whole subjects”."
        lines.append(el.text(words + advice * (upload.id == Upload.id), "warning"))
    return lines
