"""What a lesson shows besides the player: its data before the reveal, and bars after it."""

import numpy as np

from mlviz.classroom.lessons import Bars, Lesson
from mlviz.datasets.split import Split
from mlviz.figures import style
from mlviz.figures.report import Chart, Report, class_dots
from mlviz.runs.link import Link
from mlviz.words import number, percent


def cover(link: Link) -> Report | None:
    """The training rows: as pictures, or in the plane if the lesson has one."""
    experiment, view = link.experiment, link.view
    split, source = experiment.split(), experiment.source()
    if shape := split.dataset.image_shape:
        return Report("", [_pictures(split, shape, source.credit)], (), 1, 380)
    features = source.plane if view.x is None or view.y is None else (view.x, view.y)
    if features is None:
        return None
    X = np.vstack([split.unlabeled.X, split.train.X])[:, features]
    y = np.r_[np.full(len(split.unlabeled.rows), -1), split.train.y]
    ends = 1.08 * (np.array([X.min(axis=0), X.max(axis=0)]) - X.mean(axis=0)) + X.mean(axis=0)
    layout = style.plane_layout(
        [split.feature_names[a] for a in features], ends.T.tolist(), fill=True
    )
    caption = "The training rows, by class. A unit has the same length along both axes."
    dots = class_dots(X, y, size=9 if len(y) < 300 else 5)
    return Report("", [Chart("The data", caption, [dots], layout, legend=False)], (), 1, 380)


def _pictures(split: Split, shape: tuple[int, int], credit: str) -> Chart:
    train, X = split.train, split.dataset.X
    rows = [train.rows[train.y == label][:6] for label in np.unique(train.y)[:3]]
    width = min(map(len, rows))
    mosaic = np.block([[X[row].reshape(shape) for row in each[:width]] for each in rows])
    greys, ends = [[0, "black"], [1, "white"]], (float(mosaic.min()), float(mosaic.max()))
    hidden = {"visible": False, "constrain": "domain"}
    layout = style.layout((0, 0, 4, 4), xaxis=hidden, yaxis=hidden | {"scaleanchor": "x"})
    picture = style.heat(None, None, mosaic[::-1].tolist(), greys, ends)
    return Chart(
        "The data",
        f"Some training rows, one class a line. {credit}",
        [picture],
        layout,
    )


def bars(lesson: Lesson, chart: Bars) -> Report:
    values = [lesson.value(bar.value) for bar in chart.bars]
    places, labels = list(range(len(values))), [style.plain(bar.label) for bar in chart.bars]
    trace = {
        "type": "bar", "orientation": "h", "x": values, "y": places, "hoverinfo": "skip",
        "text": [percent(value) if chart.percent else number(value, 3) for value in values],
        "textposition": "outside", "cliponaxis": False, "textfont": {"color": style.INK},
        "marker": {"color": style.ACCENT},
    }  # fmt: skip
    y = style.axis(tickvals=places, ticktext=labels, autorange="reversed", showgrid=False)
    y |= {"automargin": True, "tickfont": {"size": 13}, "ticklabelstandoff": 6, "fixedrange": True}
    x = {"visible": False, "rangemode": "tozero", "fixedrange": True}
    layout = style.layout((10, 50, 2, 2), xaxis=x, yaxis=y)
    return Report("", [Chart(chart.title, "", [trace], layout)], (), 1, 30 * len(values))
