"""`mlviz fit`."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from mlviz.cli.experiment import add_experiment, check_out, read_experiment
from mlviz.cli.shared import Commands, account_lines, say, settings
from mlviz.errors import InputError
from mlviz.words import counted, listed, number, percent

if TYPE_CHECKING:
    from mlviz.runs.experiment import Experiment
    from mlviz.runs.prepared import PreparedExperiment
    from mlviz.step import Step


def declare(commands: Commands) -> None:
    fit = commands.add_parser("fit", help="learn a metric and score it on held-out rows")
    add_experiment(fit)
    fit.add_argument(
        "--stop", choices=("best", "last"),
        help="the step to keep; default: the best on the validation rows if you set goal or "
        "new_classes but not max_iter, and else the last",
    )  # fmt: skip
    fit.add_argument("--json", action="store_true", help="print JSON")
    fit.add_argument("--out", metavar="FILE", help="save the run, for the app or mlviz.load_run")
    fit.set_defaults(action=_fit)


def _fit(arguments: argparse.Namespace) -> None:
    from mlviz.export.curves import ScoredFit, curves_of
    from mlviz.export.place import write_whole
    from mlviz.export.saved import write_run
    from mlviz.runs.fit_report import report
    from mlviz.runs.goal_report import goal_report
    from mlviz.runs.goals import goal_of
    from mlviz.runs.limits import check_affordable

    experiment, out, given = read_experiment(arguments), arguments.out, settings(arguments)
    check_out(arguments, experiment)
    goal = goal_of(experiment)
    if "goal" in given and experiment["goal"] != goal.id:
        raise InputError(f"Without classes the goal can only be {goal.id}, by {goal.score}.")
    if not arguments.force:
        check_affordable(experiment)
    asked = "goal" in given or "new_classes" in given
    stop = arguments.stop or ("best" if asked and "max_iter" not in given else "last")
    prepared, last, notes = _run(experiment, out is not None, stop == "best")
    figures = {"data": arguments.data or experiment.data, **report(prepared, last, notes)}
    if asked or arguments.stop == "best" or goal.rising:
        figures |= goal_report(prepared, last)
    if isinstance(prepared, ScoredFit):
        write_whole(out, write_run(prepared.experiment, last, curves_of(prepared, prepared.curve)))
    say(
        json.dumps(figures, indent=2)
        if arguments.json
        else _summary(figures, experiment["scaling"])
    )


def _run(
    experiment: "Experiment", with_curves: bool, choose_step: bool
) -> tuple["PreparedExperiment", "Step", list[str]]:
    from tqdm import tqdm

    from mlviz.export.curves import ScoredFit
    from mlviz.runs.fit_report import finish
    from mlviz.runs.goal_report import step_chooser
    from mlviz.runs.prepared import PreparedExperiment
    from mlviz.step import Stop

    prepared = ScoredFit(experiment) if with_curves else PreparedExperiment(experiment)
    chooser, watch = None, None
    if choose_step and "max_iter" in experiment.knobs and experiment.limit:
        chooser, watch = step_chooser(prepared)
    # The total is the limit, which most runs do not need: so no estimate of the time left.
    shape = "{desc}: step {n} of at most {total} |{bar}| {elapsed}"
    with tqdm(
        desc=experiment.method, total=experiment.limit, bar_format=shape, leave=False, disable=None
    ) as bar:
        last, notes = finish(prepared, lambda step: (bar.update(), watch and watch(step)))
    if chooser is None or not chooser.errors:
        return prepared, last, notes
    chosen, end = chooser.choice, last.iteration
    if chosen != end:  # again, so that the settings and a saved run say where it stopped
        shorter = experiment.with_settings({"max_iter": chosen})
        prepared, last, notes = _run(shorter, with_curves, choose_step=False)
        notes = [note for note in notes if note != Stop.LIMIT.meaning]
    words = (
        f"Step {chosen:,} of {end:,} was chosen on the validation rows, which flatters their "
        "score a little. The test rows chose nothing."
    )
    return prepared, last, [*notes, words]


def _summary(figures: dict[str, Any], scaling: str) -> str:
    classes = figures["classes"]
    lines = [
        f"{figures['method']} on {figures['data']}: {counted(figures['n_samples'], 'row')}, "
        f"{counted(figures['n_features'], 'feature')}, "
        + (f"classes {listed(classes, 10)}" if classes else "no classes"),
        *account_lines(figures),
        f"Scaling: {scaling}",
        f"Stopped after {counted(figures['steps'], 'step')} ({figures['stop_reason']}); "
        f"objective {number(figures['objective'], 6)}",
        "",
        *(_goal_table(figures) or _error_table(figures)),
    ]
    if "classifier_test_error" in figures:
        errors = (figures[f"classifier_{part}_error"] for part in ("validation", "test"))
        lines.append(_both("Its own classifier", *errors))
    return "\n".join(lines + [f"Note: {note}" for note in figures["notes"]])


def _goal_table(figures: dict[str, Any]) -> list[str]:
    """A line for each entry: the goal's score on both parts, and any recalls on the first."""
    if not (entries := figures.get("validation_scores")):
        return []
    name, *others = entries["learned"]
    title = name + ", new classes" * figures["new_classes"]
    cells = [[title, "validation", "test", *(f"val. {other}" for other in others)]]
    for entry, scores in entries.items():
        test = figures["test_scores"].get(entry, {}).get(name)
        cells.append([entry, *map(_shown, [scores[name], test, *(scores[k] for k in others)])])
    return [f"{first:<24}" + "".join(f"{cell:>16}" for cell in rest) for first, *rest in cells]


def _error_table(figures: dict[str, Any]) -> list[str]:
    classes = figures["classes"]
    lines = [
        f"{figures['score']:<17}{'rows' if classes else 'marks':>7}{'learned':>10}"
        f"{figures['baseline']:>13}",
    ]
    for part in ("validation", "test"):
        learned, plain = (_shown(figures[f"{kind}{part}_error"]) for kind in ("", "baseline_"))
        lines.append(f"{part:<17}{figures[f'n_{part}']:>7}{learned:>10}{plain:>13}")
    for name, error in figures["other_validation_errors"].items():
        lines.append(_both(f"Baseline {name}", error, figures["other_test_errors"].get(name)))
    return lines


def _shown(error: float | None) -> str:
    return "none" if error is None else percent(error)


def _both(name: str, validation: float, test: float | None) -> str:
    return f"{name}: validation {_shown(validation)}, test {_shown(test)}"
