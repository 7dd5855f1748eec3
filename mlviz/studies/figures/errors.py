"""Tables of kNN errors: HDSL against its baselines, and the UCI comparison."""

import math
from collections import Counter
from collections.abc import Sequence

from mlviz.figures import style
from mlviz.figures.report import ORANGE, Chart, Look, Report, Table, axes, curve
from mlviz.figures.style import Json
from mlviz.runs.spread import Row, Spread
from mlviz.studies.base import select
from mlviz.studies.sparse_table import CHOSEN, PUBLISHED_AS, SparseTable
from mlviz.studies.uci import K, Uci
from mlviz.words import counted, number, percent

FAR = 0.1


def _by_method(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return {name: select(rows, method=name) for name in dict.fromkeys(r["method"] for r in rows)}


def _errors(rows: Sequence[Row], column: str) -> str:
    spread = Spread.of(rows, column)
    return f"{100 * spread.mean:.1f}" + (f" ± {100 * spread.deviation:.1f}" * (spread.size > 1))


def _bars(methods: dict[str, list[Row]], column: str, name: str) -> Json:
    found = [Spread.of(rows, column) for rows in methods.values()]
    whiskers = {"array": [s.deviation for s in found], "color": style.INK, "thickness": 1}
    return {
        "type": "bar", "x": list(methods), "y": [s.mean for s in found], "name": name,
        "marker": {"color": style.ACCENT}, "error_y": whiskers, "width": 0.6, "opacity": 0.85,
        "hovertemplate": "%{x}: %{y:.1%}<extra></extra>",
    }  # fmt: skip


def _choice(rows: Sequence[Row], weighting_varies: bool) -> str:
    """The commonest of each setting over the repeats."""
    parts = []
    shapes = {"weighting": "{}", "lambda": "λ = {:g}", "dimensions": "{:,} dimensions"}
    for column, shape in (shapes | {"steps": "{:,} steps"}).items():
        values = [row[column] for row in rows if row.get(column) is not None]
        if values and (column != "weighting" or weighting_varies):
            parts.append(shape.format(Counter(values).most_common(1)[0][0]))
    return ", ".join(parts)


def comparison(study: SparseTable, rows: Sequence[Row]) -> Report:
    methods, published, hidden = _by_method(rows), study.published, not study.reveal
    column, kind = (
        ("cross_validated_error", "cross-validated") if hidden else ("test_error", "test")
    )
    cells = [
        [
            name,
            _errors(found, "cross_validated_error"),
            "hidden" if hidden else _errors(found, "test_error"),
            f"{published[name]:.1f}" if name in published else "",
            f"{Spread.of(found, 'nonzeros').mean:,.0f}" if "nonzeros" in found[0] else "",
            _choice(found, study.weighting == CHOSEN),
        ]
        for name, found in methods.items()
    ]
    finding, caption = "Does linking words beat weighing them, or reducing them first?", ""
    if rows:
        n_train, n_test = rows[0]["n_train"], rows[0]["n_test"]
        counts = [len(found) for found in methods.values()]
        repeats = "up to " * (min(counts) < max(counts)) + counted(max(counts), "repeat")
        caption = (
            f"3-NN errors in %: means ± standard deviations over {repeats}. Settings are chosen on "
            f"the {n_train:,} training rows, so that column is too optimistic. On {n_test:,} test "
            f"rows, an error of 10% has a standard error of {30 / math.sqrt(n_test):.1f} points."
        )
    if "HDSL" in methods:
        means = {name: Spread.of(found, column).mean for name, found in methods.items()}
        ours = means.pop("HDSL")
        best_other, n = min(means, key=means.__getitem__), n_train if hidden else n_test
        noise = math.sqrt((ours * (1 - ours) + means[best_other] * (1 - means[best_other])) / n)
        close = " That is within the noise." if abs(ours - means[best_other]) <= 2 * noise else ""
        finding = (
            f"HDSL's {kind} error is {percent(ours)}; the best of the others is {best_other}, with "
            f"{percent(means[best_other])}.{close}"
        )
    source = "No figures are published for this dataset."
    traces = [_bars(methods, column, f"computed here: {kind} error")]
    if published:
        source = (
            f"Published: Liu, Bellet and Sha 2015, on another split of {PUBLISHED_AS[study.data]}; "
            "quoted from a summary, and not computed here."
        )
        for name, found in methods.items():
            if Spread.of(found, column).mean > published.get(name, math.inf) / 100 + FAR:
                source += f" Our {name} is far worse than the published one."
        look = Look("published test error, on another split", ORANGE, "diamond")
        marks = curve(list(published), [e / 100 for e in published.values()], look, "markers")
        traces.append(marks | {"hovertemplate": "%{x}: %{y:.1%}<extra>published</extra>"})
    header = [
        "method", "cross-validated", "test", "published test, other split", "nonzeros in M",
        "usual fit",
    ]  # fmt: skip
    layout = axes(style.axis(type="category"), style.axis("3-NN error", tickformat=".0%"))
    title = f"{study.data}, weighting: {study.weighting}"
    return Report(
        finding, [Chart(title, source, traces, layout)], [Table("", caption, header, cells)], 1, 170
    )


def uci(study: Uci, rows: Sequence[Row]) -> Report:
    methods = _by_method(rows)
    cells = [
        [name, _errors(found, "test_error")]
        + ([number(Spread.of(found, "seconds").mean, 2)] if "seconds" in found[0] else [""])
        for name, found in methods.items()
    ]
    caption = f"Means ± standard deviations over {study.runs} runs of two folds."
    layout = axes(style.axis(type="category"), style.axis(f"{K}-NN error", tickformat=".0%"))
    chart = Chart(
        f"{study.data}, scaling: {study.scaling}",
        caption,
        [_bars(methods, "test_error", "")],
        layout,
        legend=False,
    )
    header = ["method", "test error, %", "seconds a fit"]
    means = {name: Spread.of(found, "test_error").mean for name, found in methods.items()}
    finding = ", ".join(f"{name} errs {percent(mean)}" for name, mean in means.items()) + "."
    return Report(
        finding, [chart], [Table("", "Times leave out the choice of γ.", header, cells)], 1, 200
    )
