"""Fits an experiment to its end, scoring only the result."""

import math
from collections.abc import Callable
from typing import Any

from mlviz.datasets.account import account_of
from mlviz.datasets.base import Dataset
from mlviz.methods.driver import closing_notes
from mlviz.runs.goals import goal_of
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Step, Stop


def finish(
    prepared: PreparedExperiment, on_step: Callable[[Step], object] = lambda _: None
) -> tuple[Step, list[str]]:
    """The last step, and all that a user should know about it."""
    steps, notes = prepared.start(prepared.experiment.limit)
    first = last = next(steps)
    for last in steps:
        on_step(last)
    assert last.stop is not None
    notes += closing_notes(first.objective, last)
    if last.stop in (Stop.LIMIT, Stop.DIVERGED):
        notes.append(last.stop.meaning)
    return last, notes


def report(prepared: PreparedExperiment, last: Step, notes: list[str]) -> dict[str, Any]:
    """The figures of `mlviz fit --json`."""
    experiment, scorer, split = prepared.experiment, prepared.scorer, prepared.split
    dataset = split.dataset
    figures = {
        "method": experiment.method,
        "settings": {name: experiment[name] for name in experiment.knobs},
        "n_samples": dataset.X.shape[0],
        "n_features": dataset.X.shape[1],
        "classes": [] if dataset.scored_by_marks else list(dataset.class_names),
        "steps": last.iteration,
        "stop_reason": str(last.stop),
        "objective": last.objective,
        "gap": last.gap,
        "goal": goal_of(experiment).id,
        "new_classes": dataset.unseen_classes,
        "score": scorer.name,
        "baseline": scorer.plain_name,
    }
    for name, part in (("validation", split.validation), ("test", split.test)):
        count = figures[f"n_{name}"] = scorer.count(part)
        baselines = prepared.baselines(part) if count else {}
        figures[f"{name}_error"] = scorer.error(last.metric, part) if count else None
        figures[f"baseline_{name}_error"] = baselines.get(scorer.plain_name)
        figures[f"other_{name}_errors"] = dict(list(baselines.items())[1:])
        if not math.isnan(error := scorer.classifier_error(last.metric, part)):
            figures[f"classifier_{name}_error"] = error
    return {**figures, **about_file(dataset), "notes": notes}


def about_file(dataset: Dataset) -> dict[str, Any]:
    """The label column, and the account of the data; nothing for a listed dataset."""
    if dataset.origin is None:
        return {}
    return {"label": dataset.origin.label, "account": account_of(dataset)._asdict()}
