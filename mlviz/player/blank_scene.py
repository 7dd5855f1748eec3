"""A drawing's picture while nothing can be learned from it."""

from mlviz.datasets.base import Marks
from mlviz.datasets.drawing import REACH, Drawing
from mlviz.figures import style
from mlviz.figures.canvas import mark_lines, pen
from mlviz.figures.style import Json
from mlviz.player.playable import Playable, Progress
from mlviz.runs.view import View
from mlviz.step import Stop

EMPTY_PANELS = {"learned": "Learned space", "matrix": "Matrix M", "risk": "Risk", "error": "Error"}


class BlankScene(Playable):
    def __init__(self, drawing: Drawing, view: View, obstacle: str) -> None:
        self.drawing, self.view, self.obstacle = drawing, view, obstacle
        training = [point.label for point in drawing.points if not point.held_out]
        if len(training) < 3 or (len(set(training)) < 2 and not drawing.marks):
            self.obstacle = "Click to add points: at least two of one class and one of another."

    def stage(self) -> Json:
        layout, hidden = (
            style.plane_layout("xy", [[-REACH, REACH]] * 2, fill=False),
            {"visible": False},
        )
        empty = style.layout((4, 4, 4, 4), xaxis=hidden, yaxis=hidden)
        panels = {"original": {"title": "Original space", "layout": layout}}
        panels |= {name: {"title": title, "layout": empty} for name, title in EMPTY_PANELS.items()}
        stage = {"panels": panels, "controls": [], "dark": style.DARK, "still": True}
        return stage | {"arrangement": "canvas", "pen": pen(self.drawing)}

    def progress(self) -> Progress:
        return Progress(0, Stop.FIXED)

    def frame_at(self, iteration: int, deadline: float) -> Json | None:
        if iteration:
            return None
        points, dataset = self.drawing.points, self.drawing.load(0)
        colours = [style.class_colour(point.label) for point in points]
        symbols = [style.class_symbol(point.label) + "-open" * point.held_out for point in points]
        dots = style.dots(dataset.X, colours, 8, symbols)
        dots["marker"]["line"] = {"width": [1.3 * point.held_out for point in points]}
        panels: Json = {name: {"traces": [], "caption": "", "legend": []} for name in EMPTY_PANELS}
        lines = mark_lines(dataset.X, dataset.marks or Marks())[0]
        panels["original"] = {"traces": [*lines, dots], "caption": ""}
        words = {"heading": "Nothing to learn yet.", "sentence": self.obstacle}
        return {"step": 0, "phases": [], "panels": panels, "inspector": [], **words}
