import numpy as np
import plotly.graph_objects as go

from mlviz.figures.wire import encode


def run_and_draw(study, draw):
    """The study's rows and last sheet. Whenever it is stopped, what it has so far must draw."""
    rows, shares, sheets = [], [], [draw(study, [])]
    for update in study.run():
        shares.append(update.share)
        if update.rows:
            rows = [*rows, *update.rows]
            sheets.append(draw(study, rows))
    assert all(0 <= share <= 1 for share in shares) and (np.diff(shares) > -1e-9).all()
    for sheet in sheets:
        assert encode([vars(chart) | {"legend": chart.keys} for chart in sheet.charts])
        assert "nan" not in sheet.finding.split()
    assert all(go.Figure(chart.traces, chart.layout).data for chart in sheets[-1].charts)
    return rows, sheets[-1]
