"""`mlviz sweep`."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from mlviz.cli.experiment import add_experiment, check_out, read_experiment
from mlviz.cli.shared import Commands, account_lines, assignments, say
from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.compare.standings import Standing, Standings
    from mlviz.compare.sweep import Sweep

MAX_CELLS = 10_000


def declare(commands: Commands) -> None:
    sweep = commands.add_parser("sweep", help="try a method's settings on repeated splits")
    add_experiment(sweep)
    sweep.add_argument(
        "--vary", metavar="KNOB=VALUES", action="append", required=True,
        help="such as mu=0.1,0.5,0.9, or mu=0.1..0.9:5 for a range; may be repeated",
    )  # fmt: skip
    sweep.add_argument("--splits", metavar="N", default="5", help="default: 5")
    sweep.add_argument("--jobs", metavar="N", type=int, help="processes; default: one a core")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="of a running Dask cluster")
    sweep.add_argument("--test", action="store_true", help="also give the test scores")
    sweep.add_argument("--json", action="store_true", help="print JSON")
    sweep.add_argument("--out", metavar="FILE.csv", help="save a row for each fit")
    sweep.set_defaults(action=_sweep)


def _sweep(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.compare import parallel
    from mlviz.compare.comparison import for_file, public
    from mlviz.compare.figures.sweep import draw
    from mlviz.compare.standings import Standings
    from mlviz.export.place import write_whole
    from mlviz.export.reports import as_text
    from mlviz.export.tables import csv, row_lines
    from mlviz.runs.fit_report import about_file

    sweep = _read_sweep(arguments)
    fits = parallel.rows(sweep, arguments.jobs or -1, arguments.scheduler)
    bar = tqdm(fits, total=len(sweep.fits), unit="fit", leave=False, disable=None)
    rows = public(list(bar), arguments.test)
    standings = Standings(sweep, rows)
    if arguments.out is not None:
        write_whole(arguments.out, csv(row_lines(for_file(rows, sweep.goal))))
    if standings.unscorable and not standings.splits:
        raise InputError(standings.unscorable[0])
    if standings.best_learned is None:
        raise InputError(f"Every cell failed. {standings.learned[0].failure}")
    dataset = sweep.experiment.posed_dataset()
    notes, about = dataset.notes, about_file(dataset)
    if arguments.json:
        data = arguments.data or sweep.experiment.data
        say(json.dumps({"data": data, **_report(standings), **about, "notes": notes}, indent=2))
    else:
        report = draw(sweep, rows, arguments.test)
        for line in account_lines(about):
            say(line)
        say(f"{as_text(report.tables[0])}\n\n{report.tables[0].caption}\n\n{report.finding}")
        for note in notes:
            say(f"Note: {note}")


def _read_sweep(arguments: argparse.Namespace) -> "Sweep":
    import math

    from joblib import cpu_count

    from mlviz.compare.comparison import SPLITS
    from mlviz.compare.sweep import Sweep, read_axis
    from mlviz.runs.limits import MAX_FIT_SECONDS

    if arguments.jobs is not None and (arguments.jobs < 1 or arguments.scheduler is not None):
        raise InputError("--jobs takes a number of at least 1, and does not go with --scheduler.")
    varied = assignments(arguments.vary, "--vary takes KNOB=VALUES")
    if len(varied) < len(arguments.vary):
        raise InputError("Each knob can be swept only once.")
    experiment = read_experiment(arguments)
    check_out(arguments, experiment)
    axes = tuple(read_axis(experiment, name, text) for name, text in varied.items())
    if math.prod(len(axis.values) for axis in axes) > MAX_CELLS:
        raise InputError(f"A sweep takes at most {MAX_CELLS:,} combinations of values.")
    sweep = Sweep(experiment, int(SPLITS.parse(arguments.splits) or 0), axes)
    sweep.check_axes()
    unlimited = arguments.force or arguments.scheduler is not None
    limit = math.inf if unlimited else MAX_FIT_SECONDS * (arguments.jobs or cpu_count())
    try:
        for _ in sweep.trial(limit):
            pass
    except InputError as error:
        ways = " Try fewer values, --set max_rows=N or --force." * ("fits would" in str(error))
        raise InputError(f"{error}{ways}") from None
    return sweep


def _report(standings: "Standings") -> dict[str, Any]:
    from mlviz.runs.goals import RECALLS

    marks, verdict = standings.marks(standings.learned), standings.verdict()
    comparison, best = standings.comparison, standings.best_learned

    def figures(standing: "Standing") -> dict[str, Any]:
        found: dict[str, Any] = {
            "name": standing.entry.name,
            "settings": dict(standing.entry.where),
        }
        for column in ("validation_error", "test_error"):
            if spread := standing.spread(column):
                found |= {column: spread.mean, f"{column}_deviation": spread.deviation}
                found[column.replace("error", "score")] = comparison.goal.shown(spread.mean)
        for name in RECALLS:
            if spread := standing.spread(f"validation_{name}"):
                found[f"validation_{name}"] = spread.mean
        medians = {c: standing.median(c) for c in ("fit_seconds", "rank_of_M", "nonzeros_of_M")}
        return (
            found
            | medians
            | {
                "validation_errors": standing.errors,
                "standing": marks.get(standing),
                "failure": standing.failure or None,
            }
        )

    return {
        "method": comparison.experiment.method,
        "goal": comparison.goal.id,
        "new_classes": comparison.experiment.posed_dataset().unseen_classes,
        "score": comparison.score,
        "splits": standings.splits,
        "outcome": verdict.outcome,
        "finding": verdict.words,
        "best": best and figures(best),
        "cells": [figures(cell) for cell in standings.learned],
        "baselines": [figures(s) for s in standings.all.values() if s.entry.kind != "learned"],
    }
