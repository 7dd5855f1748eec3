"""How a row looks to a reader: its text or its picture, if the dataset has one."""

import math
import textwrap

import numpy as np

from mlviz.arrays import Ints
from mlviz.datasets.base import Dataset
from mlviz.figures import style
from mlviz.figures.style import Json

LONGEST = 200  # characters of a text
HOVER_WIDTH = 44  # characters in a line of a hover label
MAX_SIDE = 64  # pixels of a picture
MAX_HOVER_PIXELS = 650_000  # of all points together: enough for 800 of 28 × 28


def text(dataset: Dataset, row: int, longest: int = LONGEST) -> str:
    """On one line, and shortened; empty if there is none."""
    if dataset.texts is None:
        return ""
    line = " ".join(str(dataset.texts[row])[: 10 * longest].split())
    return line if len(line) <= longest else line[: longest - 1] + "…"


def class_name(dataset: Dataset, label: int) -> str:
    return dataset.class_names[label] if label >= 0 else "no label"


def hover(dataset: Dataset, row: int, label: int, remark: str = "") -> str:
    """In Plotly's markup. `label` is given, since a run may hide the dataset's own."""
    heading = f"row {row}: {style.plain(class_name(dataset, label))}{remark}"
    lines = textwrap.wrap(text(dataset, row), HOVER_WIDTH)
    return "<br>".join([heading, *map(style.plain, lines)])


def picture_shape(dataset: Dataset) -> tuple[int, int] | None:
    if dataset.thumbnails is None:
        return dataset.image_shape
    return dataset.thumbnails.shape[1], dataset.thumbnails.shape[2]


def picture(dataset: Dataset, row: int, side: int = MAX_SIDE) -> Ints:
    """Greys as bytes, shrunk by a whole factor until neither side is longer than `side`."""
    if dataset.thumbnails is not None:
        pixels = dataset.thumbnails[row]
    else:
        pixels = dataset.X[row].reshape(dataset.image_shape)
        pixels = 255 / max(float(pixels.max()), 1) * pixels
    if (factor := math.ceil(max(pixels.shape) / side)) > 1:
        down, across = (min(factor, length) for length in pixels.shape)
        height, width = len(pixels) // down, pixels.shape[1] // across
        blocks = pixels[: height * down, : width * across].reshape(height, down, width, across)
        pixels = blocks.mean(axis=(1, 3))
    return np.asarray(pixels, dtype=np.uint8)


def hover_pictures(dataset: Dataset, panels: dict[str, Json]) -> Json:
    """For a stage: the pictures of its panels' points, one below the other. No frame has them."""
    bases = (base for panel in panels.values() for base in panel.get("bases", {}).values())
    rows = sorted({row for base in bases for row in base.get("customdata", ())})
    if not rows or picture_shape(dataset) is None:
        return {}
    side = min(math.isqrt(MAX_HOVER_PIXELS // len(rows)), MAX_SIDE // 2)
    pixels = np.vstack([picture(dataset, row, side) for row in rows])
    return {"thumbnails": {"rows": rows, "pixels": pixels}}
