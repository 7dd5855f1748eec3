"""What the player can show: a stage, and a timeline of frames that are made when asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from mlviz.figures.style import Json
from mlviz.runs.view import View
from mlviz.step import Stop


class Progress(NamedTuple):
    latest: int  # the last step computed so far
    stop: Stop | None
    notes: Sequence[str] = ()
    curves: str = ""  # changes whenever the curves do

    def status(self) -> Json:
        meaning = self.stop.meaning if self.stop else ""
        return {"latest": self.latest, "stop": self.stop, "meaning": meaning, "notes": self.notes}


class Playable(ABC):
    """Deadlines are times of `time.monotonic`. Work that misses one goes on when asked again."""

    view: View

    @abstractmethod
    def stage(self) -> Json:
        """What stays the same in every frame: the panels, their axes, and the controls."""

    @abstractmethod
    def progress(self) -> Progress: ...

    @abstractmethod
    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        """None if the timeline ends before it, or time ran out."""

    def prepare(self, deadline: float) -> bool:
        """Work towards a stage that is slow to make, and say whether it is ready."""
        return True

    def advance(self, iteration: float, deadline: float) -> None:  # noqa: B027
        """Compute the timeline up to there."""

    def figures(self) -> dict[str, Json]:
        """The curves, by panel."""
        return {}

    def formula(self, iteration: int) -> str | None:
        """The objective in LaTeX, if that step is at hand."""
        return ""

    def test_result(self, deadline: float) -> str | None:
        """The revealed test error; empty if it is hidden, and None while it is being computed."""
        return ""
