"""For data that are images: the chosen one beside its nearest neighbours, before and now."""

import numpy as np

from mlviz.arrays import Ints
from mlviz.figures import style
from mlviz.figures.cloud import Cloud, Neighbourhood
from mlviz.figures.rows import picture, picture_shape
from mlviz.figures.style import Json

GREYS = [[0, "#000000"], [1, "#fefefe"]]  # not PAPER's white, which a dark page swaps
GAP, ROW = 1.12, 1.55  # from one image to the next, and to the next row, in an image's sides


def panel(cloud: Cloud) -> Json:
    width = _width(cloud)
    hidden = {"visible": False, "fixedrange": True}
    x = hidden | {"range": [-0.1, width * (0.5 + GAP * (cloud.run.scorer.k + 1))]}
    y = hidden | {"range": [-0.3, ROW + 1.3], "scaleanchor": "x"}
    layout = style.layout((2, 2, 2, 2), xaxis=x, yaxis=y)
    return {"title": "Nearest neighbours", "layout": layout | {"dragmode": False}}


def frame(cloud: Cloud, near: Neighbourhood) -> list[Json]:
    assert cloud.chosen is not None
    width, own = _width(cloud), cloud.y[cloud.chosen]
    traces = [_image(cloud, cloud.chosen, 0, ROW / 2)]
    question = "Who is this?" if cloud.run.experiment.data.startswith("faces") else "What is this?"
    traces.append(style.labels([width / 2], [ROW / 2 + 1.1], [question], style.INK, 14))
    rows: list[tuple[str, Ints, float]] = [
        ("Nearest by the ordinary distance", near.before, ROW),
        ("Nearest by the learned distance", near.now, 0),
    ]
    for title, places, bottom in rows:
        lefts, right = width * (0.5 + GAP * np.arange(1, len(places) + 1)), cloud.y[places] == own
        traces += [_image(cloud, p, left, bottom) for p, left in zip(places, lefts, strict=True)]
        x, y = lefts + width / 2, np.full(len(places), bottom - 0.13)
        verdicts = np.where(right, "✓ same", "✗ other").tolist()
        colours = np.where(right, style.INK, style.WARNING).tolist()
        traces.append(style.labels(x, y, verdicts, colours, 14))
        traces.append(style.labels([x.mean()], [bottom + 1.1], [title], style.INK, 14))
    return traces


def _width(cloud: Cloud) -> float:
    height, width = picture_shape(cloud.run.split.dataset) or (1, 1)
    return width / height


def _image(cloud: Cloud, place: int, left: float, bottom: float) -> Json:
    pixels = picture(cloud.run.split.dataset, cloud.rows[place])[::-1]
    y, x = ((np.arange(side) + 0.5) / len(pixels) for side in pixels.shape)
    return style.heat(left + x, bottom + y, pixels, GREYS, (0, 255))
