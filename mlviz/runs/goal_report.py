"""What `mlviz fit` adds for the user's goal: the best step, and scores beside the baselines."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from mlviz.datasets.split import Part
from mlviz.errors import InputError
from mlviz.metrics import Euclidean
from mlviz.runs.choosing import Chooser, Model, is_checkpoint
from mlviz.runs.classical import classical_baselines, classical_tries, usual_scaling
from mlviz.runs.goals import ERROR, Judge, goal_of, mean
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Step


def step_chooser(prepared: PreparedExperiment) -> tuple[Chooser[int], Callable[[Step], None]]:
    """A chooser of the stopping step, and the function that has to be shown each step."""
    judge = Judge(prepared.scorer, goal_of(prepared.experiment))
    if not prepared.scorer.count(prepared.split.validation):
        raise InputError("There are no validation rows to choose a step on. Use --stop last.")
    chooser = Chooser[int](judge)

    def watch(step: Step) -> None:
        if is_checkpoint(step):
            chooser.offer(step.iteration, partial(judge.values, step.metric), usual=bool(step.stop))

    return chooser, watch


def goal_report(prepared: PreparedExperiment, last: Step) -> dict[str, Any]:
    """The figures that `mlviz fit --json` has for a goal."""
    goal, split = goal_of(prepared.experiment), prepared.split
    name = goal.score if goal.rising else prepared.scorer.name

    def scores(model: Model, part: Part) -> dict[str, float | None]:
        values = {key: mean(column) for key, column in model(part, None).items()}
        values = {name: goal.shown(values.pop(ERROR)), **values}
        return {key: None if math.isnan(value) else value for key, value in values.items()}

    found: dict[str, Any] = {"goal_score": name, "validation_scores": {}, "test_scores": {}}
    for entry, model in _models(prepared, last):
        for key, part in (("validation_scores", split.validation), ("test_scores", split.test)):
            if prepared.scorer.count(part):
                found[key][entry] = scores(model, part)
    return found


def _models(prepared: PreparedExperiment, last: Step) -> Iterator[tuple[str, Model]]:
    """The learned metric, and baselines that are fitted as the leaderboard's are."""
    experiment, goal = prepared.experiment, goal_of(prepared.experiment)

    def judge(scaling: str) -> Judge:
        other = experiment.with_settings({"scaling": scaling})
        return Judge((prepared if other == experiment else PreparedExperiment(other)).scorer, goal)

    def on_own_rows(model: Model, judge: Judge) -> Model:
        """Another scaling has the same rows in its parts, but other values."""
        split = judge.scorer.split
        return lambda part, most: model(
            split.test if part is prepared.split.test else split.validation, most
        )

    own = judge(experiment["scaling"])
    yield "learned", partial(own.values, last.metric)
    if experiment["scaling"] != "unit":
        yield "Euclidean", partial(own.values, Euclidean())
    unit = judge("unit")
    yield "cosine", on_own_rows(partial(unit.values, Euclidean()), unit)
    usual = judge(usual_scaling(experiment))
    for name, obstacle in classical_baselines(experiment).items():
        if obstacle:
            continue
        chooser = Chooser[object](usual)
        try:
            for setting, model in classical_tries(name, usual):
                chooser.offer(setting, model)
        except InputError:  # as with one row a class; the fit itself stands
            continue
        yield name[0].lower() + name[1:], on_own_rows(chooser.model, usual)
