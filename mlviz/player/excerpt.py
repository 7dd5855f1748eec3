"""Some of a scene's panels, as a lesson shows them."""

from mlviz.figures.style import Json
from mlviz.player.playable import Playable, Progress
from mlviz.player.side_by_side import SideBySideScene


class Excerpt(Playable):
    """A scene that was made with only some panels, in one row."""

    def __init__(self, scene: Playable) -> None:
        self.scene, self.view = scene, scene.view
        self.side_by_side = isinstance(scene, SideBySideScene)

    def stage(self) -> Json:
        stage = self.scene.stage()
        # The lesson has chosen the task, and has no use for the test rows.
        controls = [
            control
            for control in stage["controls"]
            if "stepAs" not in control and not (control["place"] == "bar" and "options" in control)
        ]
        return stage | {
            "controls": controls,
            "arrangement": "twin-row" if self.side_by_side else "row",
        }

    def progress(self) -> Progress:
        return self.scene.progress()

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        return self.scene.frame_at(iteration, deadline)

    def prepare(self, deadline: float) -> bool:
        return self.scene.prepare(deadline)

    def advance(self, iteration: float, deadline: float) -> None:
        self.scene.advance(iteration, deadline)

    def figures(self) -> dict[str, Json]:
        return self.scene.figures()

    def formula(self, iteration: int) -> str | None:
        return self.scene.formula(iteration)
