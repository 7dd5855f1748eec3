"""Some of a scene's panels, as a lesson shows them."""

from collections.abc import Sequence

from mlviz.figures.style import Json
from mlviz.player.playable import Playable, Progress
from mlviz.player.side_by_side import SideBySideScene


class Excerpt(Playable):
    """Some panels of a scene, in one row."""

    def __init__(self, scene: Playable, panels: Sequence[str]) -> None:
        self.scene, self.view = scene, scene.view
        self.side_by_side, self.panels = isinstance(scene, SideBySideScene), panels

    def stage(self) -> Json:
        stage = self.scene.stage()
        every = stage["panels"]
        names = every if self.side_by_side else [name for name in self.panels if name in every]
        # The lesson has chosen the task, and has no use for the test rows.
        controls = [
            control
            for control in stage["controls"]
            if "stepAs" not in control and not (control["place"] == "bar" and "options" in control)
        ]
        return stage | {
            "panels": {name: every[name] | {"top": True} for name in names},
            "controls": controls,
            "arrangement": "twin-row" if self.side_by_side else "row",
        }

    def progress(self) -> Progress:
        return self.scene.progress()

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        return self.scene.frame_at(iteration, deadline)

    def advance(self, iteration: float, deadline: float) -> None:
        self.scene.advance(iteration, deadline)

    def figures(self) -> dict[str, Json]:
        return self.scene.figures()

    def formula(self, iteration: int) -> str | None:
        return self.scene.formula(iteration)
