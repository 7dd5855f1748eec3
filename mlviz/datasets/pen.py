"""What each tool does to a drawing. A point is named by where it lies, so that a gesture made on a
picture that is already out of date still reaches the point that it was aimed at."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, Mask, evenly
from mlviz.datasets.drawing import CELLS, CLASSES, REACH, WIDTHS, Drawing, Mark, Point, cell
from mlviz.errors import InputError

FILLED = 0.8  # the share of the canvas that copied points take
MAX_COPIED = 300  # which leaves room to add more


class Gesture(NamedTuple):
    tool: str  # a class, a kind of mark, "move", "erase", "hold" or "clear"
    places: Floats  # (x, y) of each click; a drag has its start and its end
    on_point: bool = True  # whether the first place is that of a point
    reach: float = 0.0  # how far from a line a click may fall


def copied(places: Floats, y: Ints, held_out: Mask) -> Drawing:
    """These points, or an even sample, centred and shrunk alike along both axes if they must be."""
    kept = evenly(len(y), MAX_COPIED)
    places = places[kept]
    if not 1 <= np.abs(places).max() <= FILLED * REACH:
        places = places - (places.min(axis=0) + places.max(axis=0)) / 2
        places *= FILLED * REACH / np.abs(places).max()
    rows = zip(places.tolist(), y[kept].tolist(), held_out[kept].tolist(), strict=True)
    return Drawing(tuple(Point(cell(u), cell(v), label, held) for (u, v), label, held in rows))


def starter() -> Drawing:
    """Two short slanted stripes, for a first visit."""
    along, y = np.repeat(np.linspace(-3, 3, 6), 2), np.arange(12) % 2
    across = 0.7 * (y - 0.5) + 0.08 * np.sin(5 * np.arange(12))
    places = np.column_stack([along + 0.3 * y, across]) @ np.array([[0.8, 0.6], [-0.6, 0.8]])
    return copied(places, y, np.isin(np.arange(12), (4, 7)))


def apply(drawing: Drawing, gesture: Gesture) -> Drawing:
    """A gesture that means nothing, such as one on a point that is gone, changes nothing."""
    tool, places = gesture.tool, gesture.places
    if tool == "clear":
        return Drawing()
    if len(places) != WIDTHS.get(tool, 2 if tool == "move" else 1):
        return drawing
    if not gesture.on_point:
        if tool in CLASSES:
            added = Point(cell(places[0, 0]), cell(places[0, 1]), CLASSES.index(tool))
            return replace(drawing, points=(*drawing.points, added)).checked()
        return _without_mark(drawing, places[0], gesture.reach) if tool == "erase" else drawing
    aimed = [_point_at(drawing, place) for place in places[: WIDTHS.get(tool, 1)]]
    ends = tuple(number for number in aimed if number is not None)
    if len(set(ends)) < len(aimed):
        return drawing
    if tool in WIDTHS:
        return _with_mark(drawing, Mark(tool, ends if tool == "triplets" else tuple(sorted(ends))))
    if tool == "erase":
        return _without_point(drawing, ends[0])

    points, point = list(drawing.points), drawing.points[ends[0]]
    if tool == "move":
        points[ends[0]] = point._replace(column=cell(places[1, 0]), row=cell(places[1, 1]))
    elif tool in CLASSES:
        points[ends[0]] = point._replace(label=CLASSES.index(tool))
    elif tool == "hold":
        if any(ends[0] in mark.points for mark in drawing.marks):
            raise InputError(
                "A marked point cannot be held out. First erase its pairs and triplets."
            )
        points[ends[0]] = point._replace(held_out=not point.held_out)
    return replace(drawing, points=tuple(points))


def _point_at(drawing: Drawing, place: Floats) -> int | None:
    """The topmost point in that cell."""
    there = np.flatnonzero(np.abs(drawing.places - place).max(axis=1) < 2 * REACH / CELLS)
    return int(there[-1]) if len(there) else None


def _with_mark(drawing: Drawing, mark: Mark) -> Drawing:
    """It replaces any other mark on the same points, and making it twice takes it back."""

    def subject(ends: tuple[int, ...]) -> tuple[object, ...]:
        return (ends[0] if len(ends) == 3 else None, frozenset(ends))

    others = [other for other in drawing.marks if subject(other.points) != subject(mark.points)]
    marks = sorted([*others, *[mark] * (mark not in drawing.marks)], key=_kind_order)
    points = (
        point._replace(held_out=point.held_out and number not in mark.points)
        for number, point in enumerate(drawing.points)
    )
    return Drawing(tuple(points), tuple(marks)).checked()


def _kind_order(mark: Mark) -> int:
    return list(WIDTHS).index(mark.kind)  # as a link spells them


def _without_point(drawing: Drawing, gone: int) -> Drawing:
    marks = (
        Mark(kind, tuple(end - (end > gone) for end in ends))
        for kind, ends in drawing.marks
        if gone not in ends
    )
    return Drawing(drawing.points[:gone] + drawing.points[gone + 1 :], tuple(marks))


def _without_mark(drawing: Drawing, place: Floats, reach: float) -> Drawing:
    offsets = drawing.places - place

    def distance(mark: Mark) -> float:
        start, *ends = offsets[list(mark.points)]
        arms = np.array(ends) - start
        along = np.clip(-(arms @ start) / np.maximum((arms**2).sum(axis=1), 1e-12), 0, 1)
        return float(np.hypot(*(start + along[:, None] * arms).T).min())

    nearest = min(drawing.marks, key=distance, default=None)
    if nearest is None or distance(nearest) > reach:
        return drawing
    return replace(drawing, marks=tuple(mark for mark in drawing.marks if mark is not nearest))
