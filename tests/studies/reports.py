import numpy as np
import plotly.graph_objects as go

from mlviz.player.wire import encode


def run_and_draw(study, draw):
    """The study's rows and last report. Whenever it is stopped, what it has so far must draw."""
    rows, shares, reports = [], [], [draw(study, [])]
    for update in study.run():
        shares.append(update.share)
        if update.rows:
            rows = [*rows, *update.rows]
            reports.append(draw(study, rows))
    assert all(0 <= share <= 1 for share in shares) and (np.diff(shares) > -1e-9).all()
    for report in reports:
        assert encode([vars(chart) | {"legend": chart.keys} for chart in report.charts])
        assert "nan" not in report.finding.split()
    assert all(go.Figure(chart.traces, chart.layout).data for chart in reports[-1].charts)
    return rows, reports[-1]
