"""What a lesson shows besides the player: its data before the reveal, and bars after it."""

import numpy as np

from mlviz.arrays import UNLABELED, Floats, Ints, Rows, dense, stack
from mlviz.classroom.bars import bar_chart
from mlviz.classroom.lessons import Bars, Lesson
from mlviz.datasets.split import Split
from mlviz.figures import style
from mlviz.figures.report import Chart, Report, Table, class_dots
from mlviz.runs.link import Link


def plane_of(link: Link) -> tuple[int, int] | None:
    """The two features to draw, if the link or its data name any."""
    view = link.view
    return link.experiment.source().plane if view.x is None or view.y is None else (view.x, view.y)


def points_in(split: Split) -> tuple[Rows, Ints]:
    """The training rows, first those without a label."""
    unknown = np.full(len(split.unlabeled.rows), UNLABELED)
    return stack(split.unlabeled.X, split.train.X), np.r_[unknown, split.train.y]


def mosaic(split: Split, shape: tuple[int, int], classes: int, each: int) -> Floats:
    """Some training rows as one picture, with a class on each line."""
    train, thumbnails = split.train, split.dataset.thumbnails
    X = split.dataset.X if thumbnails is None else thumbnails
    lines = [train.rows[train.y == label][:each] for label in np.unique(train.y)[:classes]]
    width = min(map(len, lines))
    return np.block([[X[row].reshape(shape) for row in rows[:width]] for rows in lines])


def cover(link: Link) -> Report | None:
    """The training rows: as pictures, or in the plane if the lesson has one."""
    split, source = link.experiment.split(), link.experiment.source()
    thumbnails, texts = split.dataset.thumbnails, split.dataset.texts
    if texts is not None:
        rows = split.train.rows[np.unique(split.train.y, return_index=True)[1]]
        cells = [[split.dataset.class_names[split.dataset.y[row]], texts[row]] for row in rows]
        return Report(
            "", [], [Table("Some training rows", source.credit, ["class", "text"], cells)]
        )
    if shape := split.dataset.image_shape if thumbnails is None else thumbnails.shape[1:]:
        return Report("", [_pictures(mosaic(split, shape, 3, 6), source.credit)], (), 1, 380)
    if (features := plane_of(link)) is None or max(features) >= len(split.feature_names):
        return None
    X, y = points_in(split)
    X = dense(X[:, features])
    ends = 1.08 * (np.array([X.min(axis=0), X.max(axis=0)]) - X.mean(axis=0)) + X.mean(axis=0)
    layout = style.plane_layout(
        [split.feature_names[a] for a in features], ends.T.tolist(), fill=True
    )
    for axis in ("xaxis", "yaxis"):  # so that a swipe scrolls the page
        layout[axis] |= {"fixedrange": True}
    caption = "The training points, coloured by class. Both axes have the same scale."
    dots = class_dots(X, y, size=10 if len(y) < 300 else 5)
    return Report("", [Chart("The data", caption, [dots], layout, legend=False)], (), 1, 380)


def _pictures(greys: Floats, credit: str) -> Chart:
    colours, ends = [[0, "black"], [1, "white"]], (float(greys.min()), float(greys.max()))
    hidden = {"visible": False, "constrain": "domain", "fixedrange": True}
    layout = style.layout((0, 0, 4, 4), xaxis=hidden, yaxis=hidden | {"scaleanchor": "x"})
    picture = style.heat(None, None, greys[::-1].tolist(), colours, ends)
    return Chart("The data", f"Some training rows, one class a line. {credit}", [picture], layout)


def bars(lesson: Lesson, chart: Bars) -> Report:
    drawn = bar_chart(chart.title, chart.bars, lesson.value, in_percent=chart.percent)
    return Report("", [drawn], (), 1, 26 * len(chart.bars))
