"""A drawing's tools and marks."""

from mlviz.arrays import Floats, Ints
from mlviz.datasets.base import Marks
from mlviz.datasets.drawing import CLASSES, Drawing
from mlviz.figures import style
from mlviz.figures.overlays import Key
from mlviz.figures.style import Json

MAX_LINES = 200  # of each kind
# The tool, its label, how many points it takes, and what it does.
TOOLS = (
    ("erase", "Erase", 1, "Click a point or a line to erase it."),
    (
        "hold",
        "Hold out",
        1,
        "Click a point to hold it out: it is not learned from, and is used to measure the error.",
    ),
    (
        "similar",
        "Similar",
        2,
        "Click two points that should be near. The method then learns from pairs, not classes.",
    ),
    ("dissimilar", "Dissimilar", 2, "Click two points that should be far apart."),
    (
        "triplets",
        "Triplet",
        3,
        "Click three points: the first should be nearer to the second than to the third.",
    ),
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
        traces.append(style.lines(P[pairs[:MAX_LINES]], colour, look[0], dash, opacity=look[1]))
        cut = f" ({MAX_LINES} of {len(pairs):,})" * (len(pairs) > MAX_LINES)
        keys.append(Key(label + cut, colour, dash))
    return traces, keys


def pen(drawing: Drawing) -> Json:
    """What the player needs in order to edit it."""
    first = "similar" if drawing.marks else CLASSES[0]
    return {"tools": tools(), "points": drawing.places, "first": first}
