"""A leaderboard as a report, and the table that a sweep shares with it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from mlviz.compare.comparison import Comparison
from mlviz.compare.standings import Standing, Standings, lowest
from mlviz.compare.tries import described
from mlviz.figures import style
from mlviz.figures.report import ORANGE, Chart, Look, Report, Table, curve
from mlviz.figures.style import Json
from mlviz.runs.goals import RECALLS, Goal
from mlviz.runs.spread import Row, Spread
from mlviz.step import Stop
from mlviz.words import counted, number, percent

NONE = "–"
SIGNS = {"lowest": "★ ", "within noise": "≈ ", "worse": "", "better": ""}
LEARNED, BASELINE = Look("learned", style.ACCENT), Look("baseline", ORANGE, "square")
OPEN, SWEEP = "open", "sweep"  # what a click asks for, followed by an entry's label


def draw(comparison: Comparison, rows: Sequence[Row], reveal: bool = False) -> Report:
    standings = Standings(comparison, rows)
    everyone = list(standings.all.values())
    listing = table(standings, everyone, standings.marks(everyone), reveal)
    chart = _chart(standings, everyone)
    height = 50 + 17 * len(everyone)
    return Report(standings.verdict().words, [chart], [listing], 1, height, tables_first=True)


def _chart(standings: Standings, everyone: Sequence[Standing]) -> Chart:
    traces, goal = [], standings.comparison.goal
    for look in (LEARNED, BASELINE):
        group = [
            (place, standing)
            for place, standing in enumerate(everyone)
            if standing.rows and (standing.entry.kind == "learned") == (look is LEARNED)
        ]
        # Each split has its own height within the row, so that equal errors do not hide each other.
        dots = [
            (goal.shown(error), place + 0.5 * ((split + 0.5) / len(standing.rows) - 0.5))
            for place, standing in group
            for split, error in enumerate(standing.errors)
        ]
        splits = curve([x for x, _ in dots], [y for _, y in dots], look, "markers", opacity=0.55)
        splits |= {"showlegend": False, "hoverinfo": "skip", "hovertemplate": None}
        splits["marker"]["size"] = 5
        scores = [goal.shown(standing.error) for _, standing in group]
        means = curve(scores, [place for place, _ in group], look, "markers")
        means["marker"] |= {"size": 11, "line": {"width": 1, "color": style.PAPER}}
        traces += [splits, means | clickable([standing for _, standing in group], goal)]
    names = [style.plain(standing.entry.label) for standing in everyone]
    y = style.axis(
        tickvals=list(range(len(names))), ticktext=names, range=[len(names) - 0.5, -0.5],
        fixedrange=True, tickfont={"size": 12},
    )  # fmt: skip
    layout = style.layout((150, 14, 4, 34), xaxis=error_axis(standings.comparison), yaxis=y)
    if baseline := lowest(everyone[len(standings.learned) :]):
        score = goal.shown(baseline.error)
        ends = {"x0": score, "x1": score, "y0": 0, "y1": 1, "yref": "paper"}
        layout["shapes"] = [{"line": {"color": ORANGE, "width": 1, "dash": "dot"}, **ends}]
    caption = "Small marks are single splits, and large ones their mean. The upright line is the "
    return Chart("Every split", caption + "best baseline.", traces, layout)


def error_axis(comparison: Comparison, **more: object) -> Json:
    title, mode = f"validation {comparison.score}", "tozero"
    if comparison.goal.rising:
        title, mode = f"{title} (higher is better)", "normal"
    return style.axis(title, tickformat=".1~%", rangemode=mode, **more)


def clickable(standings: Sequence[Standing], goal: Goal) -> Json:
    """What makes each point of a trace tell about its entry, and open it."""
    return {
        "customdata": [action(OPEN, standing) for standing in standings],
        "hovertext": [hover(standing, goal) for standing in standings],
        "hovertemplate": "%{hovertext}<extra></extra>",
    }


def action(verb: str, standing: Standing) -> str:
    can = not standing.entry.model and not standing.entry.obstacle
    return f"{verb} {standing.entry.label}" if can else ""


def hover(standing: Standing, goal: Goal) -> str:
    result = standing.failure or _spread(standing.spread(), goal)
    return f"{style.plain(standing.entry.label, 90)}<br>{style.plain(result, 110)}"


def table(
    standings: Standings, shown: Sequence[Standing], marks: Mapping[Standing, str], reveal: bool
) -> Table:
    """In a fixed order, since sorting would rank the noise."""
    sweeping, goal = standings.comparison.id == SWEEP, standings.comparison.goal
    # For retrieval, the recalls take the place of M's size.
    recalls = list(RECALLS) if goal.id == "retrieval" else []
    columns = {} if recalls else {"Rank": "rank_of_M", "Nonzeros": "nonzeros_of_M"}
    header = ["", f"Validation {goal.short}", *[f"Test {goal.short}"] * reveal]
    header += [*map(str.capitalize, recalls), "Fit time", *columns, ""]
    rows, actions = [], []
    for standing in shown:
        seconds, mark = standing.median("fit_seconds"), marks.get(standing)
        sizes = (standing.median(column) for column in columns.values())
        found = (standing.spread(f"validation_{name}") for name in recalls)
        remarks = [SIGNS[mark] + (extreme(goal) if mark == "lowest" else mark)] if mark else []
        remarks += ["baseline"] * (standing.entry.kind != "learned")
        remarks += filter(None, [described(*standing.best_try())])
        rows.append([
            standing.entry.label, _spread(standing.spread(), goal),
            *[_spread(standing.spread("test_error"), goal)] * reveal,
            *(NONE if recall is None else percent(recall.mean) for recall in found),
            NONE if seconds is None else f"{number(max(seconds, 0.001), 2)} s",
            *(NONE if size is None else f"{size:,.0f}" for size in sizes),
            standing.failure or "; ".join(remarks + _unfinished(standing)),
        ])  # fmt: skip
        verbs = [OPEN, SWEEP] if standing.entry.kind == "learned" and not sweeping else [OPEN]
        actions.append([(v.title(), action(v, standing)) for v in verbs if action(v, standing)])
    return Table("", _caption(standings, reveal), header, rows, actions)


def extreme(goal: Goal) -> str:
    return "highest" if goal.rising else "lowest"


def _spread(spread: Spread | None, goal: Goal) -> str:
    if spread is None:
        return NONE
    return percent(goal.shown(spread.mean)) + f" ± {100 * spread.deviation:.1f}" * (spread.size > 1)


def _unfinished(standing: Standing) -> list[str]:
    stops = Counter(row.get("stop_reason") for row in standing.rows)
    return (
        []
        if standing.best_try()[1]
        else [
            f"{stop} on {counted(stops[stop], 'split')}"
            for stop in (Stop.LIMIT, Stop.DIVERGED)
            if stops[stop]
        ]
    )


def _caption(standings: Standings, reveal: bool) -> str:
    comparison, max_rows = standings.comparison, standings.comparison.experiment["max_rows"]
    goal, unseen = comparison.goal, comparison.experiment.posed_dataset().unseen_classes
    medians = "Processor time, and the rank and nonzeros of M, are medians"
    medians = "Processor time is a median" if goal.id == "retrieval" else medians
    caption = (
        f"Mean {comparison.score} ± standard deviation over {counted(standings.splits, 'split')}"
        + (f", each of at most about {max_rows:,} rows" if max_rows else "")
        + ", on classes that were not learned from" * unseen
        + f". {medians}. ≈ means that the gap to the {extreme(goal)} (★) could be chance. "
    )
    if (tries := sum(not standing.failure for standing in standings.learned)) > 1:
        caption += (
            f"The best of {tries} is partly lucky: expect it to do a little worse on new rows. "
        )
    if any(entry.tries for entry in comparison.learned):
        caption += "A tuned entry is scored on rows that did not choose its settings. "
    if reveal:
        caption += "Do not choose by the test scores: they would then be too optimistic."
    return caption.strip()
