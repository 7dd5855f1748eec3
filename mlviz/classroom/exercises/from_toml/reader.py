"""Reads an exercise's file, and finds every mistake that shows without running a solver."""

import keyword
import math
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from mlviz.classroom.course_data import Datasets
from mlviz.classroom.course_file import BLANK, MEAN, check_comparison, check_no_percent, one_number
from mlviz.classroom.datafile import Faults, read_toml
from mlviz.classroom.exercises.from_toml.definition import Definition
from mlviz.classroom.exercises.from_toml.schema import (
    LETTERS,
    VERSION,
    ChartSpec,
    ChoiceFile,
    ExerciseFile,
    NumberFile,
    TuneFile,
)
from mlviz.classroom.exercises.from_toml.values import STEP, key_of, tuned, variable_values
from mlviz.classroom.expression import MODULES, evaluate
from mlviz.classroom.measuring import Facts
from mlviz.errors import InputError
from mlviz.runs.experiment import Experiment

MAX_SETTINGS = 200  # of all tuned knobs together
EVERY = "every"  # its facts are arrays, with an entry for each setting
PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


def read_definition(path: Path, data: Datasets) -> Definition:
    file = Definition(path.name, _read_spec(path), data, {}, {})
    faults, spec = Faults(), file.spec
    _check_names(file, faults)
    _check_answers(file, faults)
    for place, chart in enumerate(spec.charts or (), 1):
        with faults.noting(file.file_name, f"charts no. {place}"):
            _check_chart(chart, spec)
    for name, given in spec.vary.items():
        file.variables[name] = []
        with faults.noting(file.file_name, f"vary.{name}"):
            file.variables[name] = variable_values(given)
    experiments = _experiments(file, faults) if all(file.variables.values()) else {}
    if len(experiments) == len({run.name for run in spec.runs}):  # or each use would be a fault
        if isinstance(spec, TuneFile) and experiments:
            _read_knobs(file, spec, experiments[spec.runs[0].name], faults)
        _check_expressions(file, experiments, faults)
    faults.raise_any()
    return file


def _read_spec(path: Path) -> ExerciseFile:
    schema: Any = ExerciseFile  # its `kind` says which of the three
    try:
        spec: ExerciseFile = read_toml(path, schema, VERSION)
    except InputError as error:
        about_kind = re.search(r"field `?kind\b", str(error))
        raise InputError(f"{error}{' Give choice, number or tune.' * bool(about_kind)}") from None
    return spec


def _check_names(file: Definition, faults: Faults) -> None:
    spec, taken = file.spec, {EVERY, *MODULES, *keyword.kwlist}
    names = [(f"runs no. {place}.name", run.name) for place, run in enumerate(spec.runs, 1)]
    names += [(f"vary.{name}", name) for name in spec.vary]
    for field, name in names + [(f"let.{name}", name) for name in spec.let]:
        with faults.noting(file.file_name, field):
            if not (name.isascii() and name.isidentifier()):
                raise InputError("A name has only letters, digits and _, and no digit first.")
            if name in taken:
                raise InputError(f"The name {name!r} is taken.")
        taken.add(name)
    for place, mistake in enumerate(spec.mistakes, 1):
        with faults.noting(file.file_name, f"mistakes no. {place}"):
            if mistake.id in [other.id for other in spec.mistakes[: place - 1]]:
                raise InputError(f"Another mistake has the id {mistake.id!r}.")
            if BLANK.search(mistake.name + mistake.advice):
                raise InputError("It is the same for every student, so it takes no <<blank>>.")


def _check_answers(file: Definition, faults: Faults) -> None:
    spec = file.spec
    with faults.noting(file.file_name, "runs"):
        if isinstance(spec, TuneFile) and not spec.runs:
            raise InputError("Give the run whose knobs are tuned.")
    with faults.noting(file.file_name, "tolerance"):
        given = spec.tolerance if isinstance(spec, NumberFile) else 0
        if isinstance(given, str) and not PERCENTAGE.fullmatch(given):
            raise InputError('Give a number such as 0.5, or a share of the answer such as "2%".')
    if not isinstance(spec, ChoiceFile):
        return
    count, answers = len(spec.choices), {"answer": spec.answer}
    answers |= {f"mistakes no. {at}.answer": m.answer for at, m in enumerate(spec.mistakes, 1)}
    for field, answer in answers.items():
        with faults.noting(file.file_name, field):
            if isinstance(answer, tuple) and len(answer) != count:
                raise InputError(f"Give a condition for each of the {count} choices.")
            if isinstance(answer, float) and answer not in range(1, count + 1):
                raise InputError(f"It must be from 1 to {count}, the number of choices.")


def _check_chart(chart: ChartSpec, spec: ExerciseFile) -> None:
    if chart.shows == "bars":
        if not chart.bars:
            raise InputError("Give its bars, each with a label and a value.")
    elif chart.shows == "curve":
        if not (chart.value and isinstance(spec, TuneFile)):
            raise InputError("A curve needs a value, and an exercise of the kind tune.")
    elif not spec.runs or chart.run not in ("", *(run.name for run in spec.runs)):
        raise InputError(f"There is no run {chart.run!r}." if chart.run else "It needs a run.")


def _experiments(file: Definition, faults: Faults) -> dict[str, Experiment]:
    """Of the runs whose links hold, with each variable at its least and at its greatest."""
    found, first = {}, {name: values[0] for name, values in file.variables.items()}
    ends = [{name: end(values)} for name, values in file.variables.items() for end in (min, max)]
    for place, run in enumerate(file.spec.runs, 1):
        with faults.noting(file.file_name, f"runs no. {place}.link"):
            for end in ends:
                file.link(run, first | end)
            found[run.name] = file.link(run, first).experiment
    return found


def _read_knobs(file: Definition, spec: TuneFile, experiment: Experiment, faults: Faults) -> None:
    names = [knob.name for knob in spec.knobs]
    for place, knob in enumerate(spec.knobs, 1):
        with faults.noting(file.file_name, f"knobs no. {place}"):
            if knob.name in file.knobs:
                raise InputError(f"{knob.name!r} is tuned twice.")
            file.knobs[knob.name] = tuned(knob, experiment)
            own = experiment.knobs.get(knob.name)
            if own and own.only_if and not own.applies(experiment.__getitem__):
                other, *needed = own.only_if
                if other not in names:
                    raise InputError(f"It has no effect unless {other} is {key_of(needed[0])}.")
    with faults.noting(file.file_name, "knobs"):
        if (count := math.prod(len(knob.values) for knob in file.knobs.values())) > MAX_SETTINGS:
            file.knobs.clear()
            raise InputError(f"They have {count:,} settings, and the limit is {MAX_SETTINGS}.")
    for place, mistake in enumerate(spec.mistakes, 1):
        with faults.noting(file.file_name, f"mistakes no. {place}"):
            if not (mistake.when or mistake.knobs):
                raise InputError("Say how to recognise it, with when or knobs.")
            for name, value in mistake.knobs.items():
                known = file.knobs.get(name)
                if name not in names or (known and key_of(value) not in known.values):
                    raise InputError(f"A student cannot set {name} to {key_of(value)}.")


def fact_names(experiment: Experiment, tuned: Collection[str]) -> list[str]:
    """Among them are the `tuned` knobs that are numbers, even if they may also be auto."""
    numbers = [STEP, *(name for name, knob in experiment.knobs.items() if not knob.choices)]
    facts = [*Facts(experiment, None, range(0)), *(name for name in tuned if name in numbers)]
    return list(dict.fromkeys(facts))


def _check_not_named(spec: ChoiceFile, answer: str) -> None:
    """By its letter or its words, where its number is meant."""
    for place, (letter, words) in enumerate(zip(LETTERS, spec.choices, strict=False), 1):
        by_words = answer == words and answer.replace(" ", "").isalpha()
        if by_words or answer.strip(" .)").upper() == letter:
            raise InputError(f"Give the choice's number, without quotes: answer = {place}.")


def _check_expressions(file: Definition, runs: dict[str, Experiment], faults: Faults) -> None:
    """By working each one out with every number at 1."""
    spec = file.spec
    names: dict[str, Any] = dict.fromkeys(file.variables, 1.0)
    knobs = [knob.name for knob in spec.knobs] if isinstance(spec, TuneFile) else []
    for place, (name, experiment) in enumerate(runs.items()):
        names[name] = dict.fromkeys(fact_names(experiment, [] if place else knobs), 1.0)
        if isinstance(spec, TuneFile) and not place:
            names[EVERY] = dict.fromkeys(names[name], np.ones(len(file.settings)))
    for name, text in spec.let.items():
        with faults.noting(file.file_name, f"let.{name}"):
            if type(text) not in (str, int, float):
                raise InputError(
                    "It must be an expression in quotes, or a number. Keys of the exercise itself "
                    "go above the first [table]."
                )
            check_no_percent(str(text))
            names[name] = evaluate(str(text).removeprefix(MEAN), names, math.inf)
        names.setdefault(name, 1.0)
    for field, expression in file.expressions():
        with faults.noting(file.file_name, field):
            if (
                isinstance(spec, ChoiceFile)
                and field.endswith("answer")
                and expression not in names
            ):
                _check_not_named(spec, expression)
            one_number(expression, names)
    for field, condition in file.conditions():
        with faults.noting(file.file_name, field):
            check_comparison(condition)
