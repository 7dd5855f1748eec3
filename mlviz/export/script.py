"""A script and a notebook that repeat a step with the public estimators.

A user's text enters only through `_literal`, and so never as a comment or as Markdown.
"""

import json
import textwrap
from dataclasses import asdict
from importlib.metadata import version
from typing import Any, NamedTuple

from mlviz.datasets import DATASETS
from mlviz.datasets.drawing import Drawing
from mlviz.export.matrices import map_of, why_no_space
from mlviz.export.uploads import base_name, choices_to_share
from mlviz.knobs import knobs_of
from mlviz.methods import METHODS, own_file
from mlviz.metrics import MultiTask
from mlviz.reading import Choices
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Step

WIDTH = 88
MEANINGS = {
    "y": "their labels",
    "labeled": "which labels are known",
    "similar": "similar pairs",
    "dissimilar": "dissimilar pairs",
    "triplets": "triplets",
    "tasks": "each row's task or domain",
    "target": "which rows are the target's",
}


class Cell(NamedTuple):
    words: str
    code: str


def file_stem(experiment: Experiment, step: Step) -> str:
    return f"mlviz-{experiment.method}-{experiment.data}-step{step.iteration}"


def script(prepared: PreparedExperiment, step: Step) -> bytes:
    first, *cells = _cells(prepared, step)
    parts = [f'"""{textwrap.fill(first.words, WIDTH - 6)}"""', first.code]
    for words, code in cells:
        parts.append(textwrap.indent(textwrap.fill(words, WIDTH - 2), "# ") + "\n" + code)
    return ("\n\n".join(parts) + "\n").encode()


def notebook(prepared: PreparedExperiment, step: Step) -> bytes:
    cells: list[dict[str, Any]] = []
    for words, code in _cells(prepared, step):
        cells.append({"cell_type": "markdown", "source": words})
        cells.append({"cell_type": "code", "source": code, "execution_count": None, "outputs": []})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    document = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": kernel},
        "cells": [cell | {"id": f"cell-{a}", "metadata": {}} for a, cell in enumerate(cells)],
    }
    return json.dumps(document, indent=1).encode()


def _cells(prepared: PreparedExperiment, step: Step) -> list[Cell]:
    experiment = prepared.experiment
    loader = "load_run" if _has_no_file(experiment) else "load_data"
    names = {METHODS[experiment.method].__name__, type(prepared.learner).__name__, loader}
    is_own = experiment.method_type.__module__ == own_file.MODULE
    advice = f" First set the environment variable {own_file.OWN_METHOD} to the method's file."
    opening = Cell(
        f"{prepared.learner.about.name} on {experiment.source().name}, at step {step.iteration:,}. "
        f"Settings that are not named have the defaults of mlviz {version('mlviz')}."
        + advice
        * is_own,
        f"from mlviz import {', '.join(sorted(names))}",
    )
    return [
        opening,
        _load(experiment, step),
        _fit(prepared, step),
        _score(prepared),
        *_use(prepared, step),
    ]


def _literal(value: Any) -> str:
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


def _call(start: str, *given: str, **named: Any) -> str:
    arguments = [*given, *(f"{name}={_literal(value)}" for name, value in named.items())]
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])


def _has_no_file(experiment: Experiment) -> bool:
    return isinstance(experiment.own, Upload) and (
        experiment.own.restored or not experiment.own.file_name
    )


def _load(experiment: Experiment, step: Step) -> Cell:
    own, knobs = experiment.own, {**experiment.data_knobs, **experiment.setup_knobs}
    settings = {name: v for name, v in experiment.settings if name in knobs and name != "k"}
    settings |= {name: experiment[name] for name in ("scaling", "seed")}
    words = "Split the rows as the app does. The scaling is fitted on the training rows alone."
    given = [_literal(experiment.data)]
    if _has_no_file(experiment):
        saved = _literal(file_stem(experiment, step) + ".mlviz")
        return Cell("Export the saved run too, into this folder.", f"data = load_run({saved}).data")
    if isinstance(own, Drawing):
        pieces = (own.key[start : start + 72] for start in range(0, len(own.key), 72))
        given.append("drawing=" + "\n    ".join(map(_literal, pieces)))
        words = "Your points and marks, as the link spells them. data.X holds their coordinates."
    elif isinstance(own, Upload):
        name, guesses = base_name(own.file_name), asdict(Choices())
        given = [_literal(f"./{name}" if name in DATASETS else name)]
        choices = choices_to_share(own.choices or Choices())
        chosen = {k: v for k, v in choices.items() if v != guesses[k]}
        if "roles" in chosen:
            chosen["roles"] = dict(chosen["roles"])
        others = {"pairs": own.pairs_name, "labels": own.labels_name}
        chosen |= {key: base_name(path) for key, path in others.items() if path}
        settings, words = chosen | settings, f"Run this in the folder of your data. {words}"
    return Cell(words, _call("data = load_data", *given, **settings))


def _fit(prepared: PreparedExperiment, step: Step) -> Cell:
    experiment, words = prepared.experiment, "Learn the metric"
    method = METHODS[experiment.method]
    settings = {name: value for name, value in experiment.settings if name in knobs_of(method)}
    given, plain = prepared.for_fit(), "data.train.X, data.train.y"
    if list(given) == ["X", "y"]:
        arguments = plain
    else:
        by_labels = prepared.split.marks and not prepared.learns_from_marks
        arguments = f"**data.for_fit({'marks=False' if by_labels else ''})"
        known = ", ".join(MEANINGS[name] for name in given if name != "X")
        words += f". for_fit gives the training rows, and with them: {known}"
    fit = f"model.fit({arguments})"
    if step.stop is None and "max_iter" in experiment.knobs:
        settings["max_iter"] = step.iteration
        words += ". max_iter stops it at the exported step, with a warning: raise it to go on"
    elif step.iteration < experiment.limit and step.stop is None:
        fit = f"next(model.steps({arguments}))  # only step 0, the Euclidean start"
    lines = [_call(f"model = {method.__name__}", **settings, random_state=experiment["seed"])]
    if experiment.kernelized:
        kernel = {name: experiment[name] for name in ("kernel_width", "kernel_components")}
        lines.append(_call("model = Kernelized", "model", **kernel))
    return Cell(f"{words}.", "\n".join([*lines, fit]))


def _score(prepared: PreparedExperiment) -> Cell:
    scorer = prepared.scorer
    rows = "Training" if scorer.scored_part is prepared.split.train else "Validation"
    k = "" if prepared.split.dataset.scored_by_marks else f", k={prepared.experiment['k']}"
    return Cell(
        "Compare its error with those that need no learning.",
        f"for name, error in data.errors(model{k}).items():\n"
        f'    print(f"{rows} {scorer.name}, {{name}}: {{error:.1%}}")',
    )


def _use(prepared: PreparedExperiment, step: Step) -> list[Cell]:
    metric, cells, lines = step.metric, [], []
    if hasattr(metric, "M"):
        lines.append('M = model.get_mahalanobis_matrix()\nprint("M has the shape", M.shape)')
        if map_of(metric) is not None:
            lines.append("L = model.components_  # M = L.T @ L")
        words = "The result acts on scaled features, not on raw ones."
        if isinstance(metric, MultiTask):
            words += " This is the shared metric: model.metric_.within(t) is that of task t."
        cells.append(Cell(words, "\n".join(lines)))
    groups, voters = prepared.split.dataset.groups, "data.train"
    new, count = "data.X[:2]", len(prepared.split.train.y)
    if groups and groups.voters is not None:
        voters += f".only(data.train.groups == {groups.voters})  # the source domain"
        new, count = (
            "data.X[data.validation.rows[:2]]",
            sum(prepared.split.train.groups == groups.voters),
        )
    lines = [f"new = data.scale({new})"]
    if not why_no_space(metric):
        lines.append('print("In the learned space:", model.transform(new), sep="\\n")')
    lines += [
        f"known = {voters}",
        f"nearest = model.metric_.neighbors(new, known.X, k={min(3, count)})",
        'print("Their nearest training rows, from 0:", known.rows[nearest], sep="\\n")',
    ]
    words = (
        "Apply it to new rows. Two old ones stand in here: put yours in their place, unscaled, "
        "with a number for each name in data.columns. A pandas table with the original columns "
        "will do too, unless they hold documents."
    )
    if prepared.split.dataset.is_embedding:
        words = (
            "Apply it to new rows. Two old ones stand in here: put yours in their place, as "
            "vectors from the same model."
        )
    return [*cells, Cell(words, "\n".join(lines))]
