"""`mlviz fit`."""

import argparse
import json
from typing import Any

from mlviz.cli.experiment import add_experiment, check_out, read_experiment
from mlviz.cli.shared import Commands, account_lines, say
from mlviz.words import counted, listed, number, percent


def declare(commands: Commands) -> None:
    fit = commands.add_parser("fit", help="learn a metric and report its kNN error")
    add_experiment(fit)
    fit.add_argument("--json", action="store_true", help="print JSON")
    fit.add_argument("--out", metavar="FILE", help="save the run, for the app or mlviz.load_run")
    fit.set_defaults(action=_fit)


def _fit(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from mlviz.export.curves import ScoredFit, curves_of
    from mlviz.export.place import write_whole
    from mlviz.export.saved import write_run
    from mlviz.runs.fit_report import finish, report
    from mlviz.runs.limits import check_affordable
    from mlviz.runs.prepared import PreparedExperiment

    experiment, out = read_experiment(arguments), arguments.out
    check_out(arguments, experiment)
    if not arguments.force:
        check_affordable(experiment)
    prepared = PreparedExperiment(experiment) if out is None else ScoredFit(experiment)
    # The total is the limit, which most runs do not need: so no estimate of the time left.
    shape = "{desc}: step {n} of at most {total} |{bar}| {elapsed}"
    with tqdm(
        desc=experiment.method, total=experiment.limit, bar_format=shape, leave=False, disable=None
    ) as bar:
        last, notes = finish(prepared, bar.update)
    figures = {"data": arguments.data or experiment.data, **report(prepared, last, notes)}
    if isinstance(prepared, ScoredFit):
        write_whole(out, write_run(experiment, last, curves_of(prepared, prepared.curve)))
    say(json.dumps(figures, indent=2) if arguments.json else _summary(figures))


def _summary(figures: dict[str, Any]) -> str:
    classes = figures["classes"]
    lines = [
        f"{figures['method']} on {figures['data']}: {counted(figures['n_samples'], 'row')}, "
        f"{counted(figures['n_features'], 'feature')}, "
        + (f"classes {listed(classes, 10)}" if classes else "no classes"),
        *account_lines(figures),
        f"Stopped after {counted(figures['steps'], 'step')} ({figures['stop_reason']}); "
        f"objective {number(figures['objective'], 6)}",
        "",
        f"{figures['score']:<17}{'rows' if classes else 'marks':>7}{'learned':>10}"
        f"{figures['baseline']:>13}",
    ]
    for part in ("validation", "test"):
        learned, plain = (_shown(figures[f"{kind}{part}_error"]) for kind in ("", "baseline_"))
        lines.append(f"{part:<17}{figures[f'n_{part}']:>7}{learned:>10}{plain:>13}")
    for name, error in figures["other_validation_errors"].items():
        lines.append(_both(f"Baseline {name}", error, figures["other_test_errors"].get(name)))
    if "classifier_test_error" in figures:
        errors = (figures[f"classifier_{part}_error"] for part in ("validation", "test"))
        lines.append(_both("Its own classifier", *errors))
    return "\n".join(lines + [f"Note: {note}" for note in figures["notes"]])


def _shown(error: float | None) -> str:
    return "none" if error is None else percent(error)


def _both(name: str, validation: float, test: float | None) -> str:
    return f"{name}: validation {_shown(validation)}, test {_shown(test)}"
