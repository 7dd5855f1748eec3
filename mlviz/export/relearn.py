"""Learns an experiment's metric again, from other rows than the Playground's training rows."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import NamedTuple, TypeAlias, TypeVar

from mlviz.arrays import Ints
from mlviz.datasets.base import Dataset
from mlviz.methods.driver import closing_notes
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import Step, Stop

Result = TypeVar("Result")
# Says after each step where it is, so that its caller can show that, or stop.
Work: TypeAlias = Generator[str, None, Result]


class Learned(NamedTuple):
    prepared: PreparedExperiment
    last: Step
    notes: list[str]


def on_rows(experiment: Experiment, dataset: Dataset, held_out: Ints) -> Experiment:
    """The same settings, learning from every row of the dataset that is not held out."""
    other = experiment.with_data(Upload(replace(dataset, validation_rows=held_out)))
    setup = {name: experiment[name] for name in experiment.setup_knobs}
    return other.with_settings(setup | {"max_rows": None, "labeled_fraction": 1.0})


def relearn(
    experiment: Experiment, limit: int, doing: str, check: Callable[[Step], None] = lambda _: None
) -> Work[Learned]:
    """At most `limit` steps. `check` sees the first, and may raise before the work is done."""
    prepared = PreparedExperiment(experiment)
    steps, notes = prepared.start(limit)
    check(first := next(steps))
    last = first
    for last in steps:
        yield f"{doing}, step {last.iteration:,}"
    notes += closing_notes(first.objective, last)
    if last.stop is Stop.DIVERGED:
        notes.append(last.stop.meaning)
    return Learned(prepared, last, notes)


def finished(work: Work[Result], on_step: Callable[[str], object] = lambda _: None) -> Result:
    while True:
        try:
            on_step(next(work))
        except StopIteration as end:
            result: Result = end.value
            return result
