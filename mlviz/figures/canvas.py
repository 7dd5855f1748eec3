"""A drawing's tools and marks, and its picture while nothing can be learned from it."""

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Marks
from mlviz.datasets.drawing import CLASSES, REACH, Drawing
from mlviz.figures import style
from mlviz.figures.overlays import Key
from mlviz.figures.playable import Playable, Progress
from mlviz.figures.style import Json
from mlviz.runs.view import View
from mlviz.step import Stop

MOST_LINES = 200  # of each kind
EMPTY_PANELS = {"learned": "Learned space", "matrix": "Matrix M", "risk": "Risk", "error": "Error"}
# The tool, its label, how many points it takes, and what it does.
TOOLS = (
    ("erase", "Erase", 1, "Click a point or a line to erase it."),
    ("hold", "Hold out", 1, "Click a point to hide it from the solver and validate on it."),
    (
        "similar",
        "Similar",
        2,
        "Click two points that belong together. Marks, not classes, are then learned.",
    ),
    ("dissimilar", "Dissimilar", 2, "Click two points that should be far apart."),
    ("triplets", "Triplet", 3, "Click a point, one that should be nearer to it, and one farther."),
    ("", "Inspect", 0, "Click a point to see its neighbours, or drag to zoom."),
)


def tools() -> list[Json]:
    classes = [
        {
            "id": name, "label": name, "takes": 1, "colour": style.class_colour(label),
            "symbol": style.class_symbol(label),
            "help": f"Click to add a point of class {name}, or to relabel one. Drag to move it.",
        }
        for label, name in enumerate(CLASSES)
    ]  # fmt: skip
    return classes + [dict(zip(("id", "label", "takes", "help"), t, strict=True)) for t in TOOLS]


def mark_lines(P: Floats, marks: Marks) -> tuple[list[Json], list[Key]]:
    """`marks` name places in P."""
    near, far = (marks.triplets[:, ends] for ends in ([0, 1], [0, 2]))
    kinds: list[tuple[Ints, str, str, str]] = [
        (marks.similar, "similar", *style.PAIR_LINES[1]),
        (marks.dissimilar, "dissimilar", *style.PAIR_LINES[-1]),
        (near, "triplet: nearer", style.INK, "solid"),
        (far, "farther", style.INK, "dash"),
    ]
    traces, keys = [], []
    for pairs, label, colour, dash in (kind for kind in kinds if len(kind[0])):
        look = (1.8, 0.9) if marks.total <= 40 else (1, 0.35)
        traces.append(style.lines(P[pairs[:MOST_LINES]], colour, look[0], dash, opacity=look[1]))
        cut = f" ({MOST_LINES} of {len(pairs):,})" * (len(pairs) > MOST_LINES)
        keys.append(Key(label + cut, colour, dash))
    return traces, keys


def pen(drawing: Drawing) -> Json:
    """What the player needs in order to edit it."""
    return {"tools": tools(), "points": drawing.places}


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
