"""A Report as the JSON that `static/report.js` draws."""

import zlib

from mlviz.figures import style
from mlviz.figures.report import Report
from mlviz.figures.style import Json
from mlviz.player.wire import encode


def report_element(report: Report, subject: str = "") -> Json:
    """A new `subject` resets the zoom."""
    charts = [
        vars(chart.or_waiting().with_ticks()) | {"legend": chart.keys} for chart in report.charts
    ]
    return vars(report) | {
        "type": "report",
        "charts": [chart | {"key": zlib.crc32(encode(chart).encode())} for chart in charts],
        "tables": [vars(table) for table in report.tables],
        "subject": subject,
        "dark": style.DARK,
    }
