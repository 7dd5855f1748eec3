"""Numbers as labelled bars, in a lesson or an exercise."""

from collections.abc import Callable, Sequence

from mlviz.classroom.datafile import Record
from mlviz.figures import style
from mlviz.figures.report import Chart
from mlviz.words import number, percent


class Bar(Record, frozen=True):
    label: str
    value: str


def bar_chart(
    title: str, bars: Sequence[Bar], value_of: Callable[[str], float], *, in_percent: bool
) -> Chart:
    values = [value_of(bar.value) for bar in bars]
    places, labels = list(range(len(values))), [style.plain(bar.label) for bar in bars]
    trace = {
        "type": "bar", "orientation": "h", "x": values, "y": places, "hoverinfo": "skip",
        "text": [percent(value) if in_percent else number(value, 3) for value in values],
        "textposition": "outside", "cliponaxis": False, "textfont": {"color": style.INK},
        "marker": {"color": style.ACCENT},
    }  # fmt: skip
    y = style.axis(tickvals=places, ticktext=labels, autorange="reversed", showgrid=False)
    y |= {"automargin": True, "tickfont": {"size": 13}, "ticklabelstandoff": 6, "fixedrange": True}
    x = {"visible": False, "rangemode": "tozero", "fixedrange": True}
    return Chart(title, "", [trace], style.layout((10, 50, 2, 2), xaxis=x, yaxis=y))
