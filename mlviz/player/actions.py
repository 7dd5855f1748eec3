"""What the player's own controls do to a Link: a change of view, a gesture, and Continue."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from mlviz.datasets import pen
from mlviz.datasets.drawing import Drawing
from mlviz.figures.handles import dragged
from mlviz.knobs import knobs_of
from mlviz.methods import HandSet
from mlviz.runs.link import Link
from mlviz.runs.view import View

HANDLES = ("first handle", "second handle")

Coordinate = Annotated[float, Meta(gt=-1e9, lt=1e9)]


class Gesture(Struct, rename="camel"):
    tool: str
    places: Annotated[list[tuple[Coordinate, Coordinate]], Meta(max_length=3)] = []
    on_point: bool = False
    reach: float = 0


def with_view(link: Link, values: Mapping[str, Any]) -> Link:
    """With those of the values that are allowed."""
    knobs = knobs_of(View)
    allowed = {name: v for name, v in values.items() if name in knobs and knobs[name].allows(v)}
    if "point" in allowed:  # each point has its own examples
        allowed.setdefault("example", 0)
    return link._replace(view=replace(link.view, **allowed))


def continued(link: Link) -> Link:
    """With twice the iteration limit, at the step where the run had stopped."""
    experiment = link.experiment
    if "max_iter" not in experiment.knobs:
        return link
    limit = min(max(2 * experiment.limit, 10), int(experiment.knobs["max_iter"].high))
    longer = link.showing(experiment.with_settings({"max_iter": limit}))
    return longer._replace(step=experiment.limit)


def with_gesture(link: Link, gesture: Gesture) -> Link:
    """Raises InputError if the drawing cannot take it."""
    experiment, places = link.experiment, np.array(gesture.places).reshape(-1, 2)
    if gesture.tool in HANDLES:
        if len(places) == 1 and isinstance(hand := experiment.estimator(), HandSet):
            knobs = dragged(hand, HANDLES.index(gesture.tool), places[0])
            experiment = experiment.with_settings(knobs)
    elif isinstance(experiment.own, Drawing):
        stroke = pen.Gesture(gesture.tool, places, gesture.on_point, gesture.reach)
        experiment = replace(experiment, own=pen.apply(experiment.own, stroke))
    return link if experiment == link.experiment else link.showing(experiment)
