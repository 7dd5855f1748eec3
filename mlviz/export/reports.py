"""A study's reports as one HTML file that needs no network, and a table as plain text."""

from collections.abc import Sequence
from html import escape

from mlviz.figures.report import Chart, Report, Table

CSS = """body { font: 15px/1.4 sans-serif; color: #1f2633; max-width: 80em; margin: 2em auto; }
main { display: grid; gap: 1em; } figure { margin: 0; min-width: 0; }
figcaption, caption { color: #667085; font-size: 0.9em; text-align: left; caption-side: bottom; }
table { border-collapse: collapse; margin: 1em 0 2em; }
th, td { padding: 0.2em 1.5em 0.2em 0; text-align: left; border-bottom: 1px solid #e3e7ee; }"""


def as_html(title: str, notes: Sequence[str], reports: Sequence[Report]) -> str:
    from plotly.io import to_html
    from plotly.offline import get_plotlyjs

    parts = [f"<h1>{escape(title)}</h1>", *(f"<p>{escape(note)}</p>" for note in notes)]
    for report in reports:
        parts.append(f"<h2>{escape(report.finding)}</h2>")
        parts.append(f'<main style="grid-template-columns: repeat({report.columns}, 1fr)">')
        for chart in report.charts:
            plot = to_html(
                {"data": chart.traces, "layout": chart.layout}, {"displaylogo": False},
                include_plotlyjs=False, full_html=False, validate=False,
                default_height=f"{report.height + 80}px",
            )  # fmt: skip
            caption = f"<figcaption>{escape(chart.caption)}</figcaption>"
            parts.append(
                f"<figure><b>{escape(chart.title)}</b><br>{_legend(chart)}{plot}{caption}</figure>"
            )
        parts += ["</main>", *map(_table, report.tables)]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{CSS}</style>'
    return f'<!doctype html><html lang="en">{head}<script>{get_plotlyjs()}</script>{"".join(parts)}'


def _legend(chart: Chart) -> str:
    strokes = {"solid": "──", "dot": "···"}
    return " &ensp;".join(
        f'<span style="color: {key["colour"]}">{key["glyph"] or strokes.get(key["dash"], "– –")}'
        f"</span>&nbsp;{escape(key['label'])}"
        for key in chart.keys
    )


def _table(table: Table) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = line("th", table.header) + "".join(line("td", cells) for cells in table.rows)
    caption = f"<caption>{escape(table.caption)}</caption>"
    return f"<b>{escape(table.title)}</b><table>{caption}{body}</table>"


def as_text(table: Table) -> str:
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in lines)
