"""What a leaderboard and a sweep share: entries, each measured on the same splits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from scipy import sparse

from mlviz.compare.measure import PLAIN, measure
from mlviz.datasets.scaling import SCALINGS
from mlviz.errors import InputError
from mlviz.knobs import AUTO, Knob, Value, spell
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import SEED, Experiment
from mlviz.runs.limits import check_fit
from mlviz.runs.marked import why_unscorable
from mlviz.runs.spread import MIN_REPEATS, Row
from mlviz.studies.base import Study, Update
from mlviz.words import counted, duration

SPLITS = Knob(
    "Splits", MIN_REPEATS, 30, valid=(1, 1000), name="splits", kind=int,
    help="How often the rows are split anew into training, validation and test rows. More splits "
    "give steadier means, but cannot make up for having few rows.",
)  # fmt: skip
NAMING = ("entry", "kind", "seed")  # the columns that say which fit a row is
NOT_SPARSE = "Not tried: sparse data would lose their zeros, and need too much memory."


class Entry(NamedTuple):
    name: str
    experiment: Experiment  # on the first split
    kind: Literal["learned", "baseline", "majority"] = "learned"
    where: tuple[tuple[str, Value], ...] = ()  # the swept knobs that it depends on
    obstacle: str = ""  # why it is not even tried

    @property
    def label(self) -> str:
        """No two entries of a comparison have the same."""
        where = ", ".join(f"{name} = {spell(value)}" for name, value in self.where)
        return f"{self.name} ({where})" if where else self.name

    def on_split(self, split: int) -> Experiment:
        seed = (self.experiment["seed"] + split) % (int(SEED.high) + 1)
        return self.experiment.with_settings({"seed": seed})

    def row(self, split: int, measured: Row) -> Row:
        where = {name: AUTO if value is None else value for name, value in self.where}
        seed = self.on_split(split)["seed"]
        return {"entry": self.label, "kind": self.kind, **where, "seed": seed, **measured}


def baselines(experiment: Experiment) -> list[Entry]:
    """What needs no learning. With the experiment's own scaling, so that it takes no credit."""
    dataset, plain = experiment.dataset(), experiment.with_method(PLAIN)
    is_sparse = sparse.issparse(dataset.X)

    def scaled(scaling: str) -> Experiment:
        idle = {"pca_components": plain.knobs["pca_components"].default}
        return plain.with_settings({"scaling": scaling, **({} if scaling == "pca" else idle)})

    obstacle, standard = NOT_SPARSE * is_sparse, scaled("standardise")
    entries = [
        Entry("Euclidean, raw", scaled("none"), "baseline"),
        Entry("Euclidean, standardised", standard, "baseline", (), obstacle),
        Entry("Whitening", standard.with_method("whitening"), "baseline", (), obstacle),
    ]
    others = {experiment["scaling"]} - {"none", "standardise", "whiten"}
    if is_sparse:
        others.add("maximum" if (dataset.X.data < 0).any() else "sqrt")
    entries += [
        Entry(f"Euclidean, {label.removeprefix('Counts: ')}", scaled(scaling), "baseline")
        for scaling, label in SCALINGS
        if scaling in others
    ]
    name = "Guessing" if dataset.scored_by_marks else "Majority class"
    return [*entries, Entry(name, scaled("none"), "majority")]


@dataclass(frozen=True, repr=False)
class Comparison(Study):
    experiment: Experiment
    splits: int

    def __repr__(self) -> str:  # the default would print a visitor's rows
        return f"{self.id} {self.experiment.spelled()} {[entry.label for entry in self.learned]}"

    @cached_property
    def learned(self) -> list[Entry]:
        raise NotImplementedError

    def baselines_of(self, entry: Entry) -> list[Entry]:
        """The baselines on the data of a learned entry."""
        raise NotImplementedError

    @cached_property
    def entries(self) -> list[Entry]:
        by_label = {
            baseline.label: baseline
            for entry in self.learned
            for baseline in self.baselines_of(entry)
        }
        return [*self.learned, *by_label.values()]

    @property
    def fits(self) -> list[tuple[Entry, int]]:
        """Split by split, so that a comparison stopped early is still a fair one."""
        entries = sorted(self.entries, key=lambda entry: entry.kind == "learned")
        return [(entry, i) for i in range(self.splits) for entry in entries if not entry.obstacle]

    @cached_property
    def score(self) -> str:
        by_marks = self.experiment.dataset().scored_by_marks
        return "comparison error" if by_marks else "kNN error"

    @property
    def keys(self) -> list[tuple[Experiment, bool]]:
        """For each fit, all that its measurement depends on."""
        return [(entry.on_split(split), entry.kind == "majority") for entry, split in self.fits]

    def measured(self, rows: Sequence[Row]) -> dict[object, Row]:
        """What the rows so far have measured, so that another comparison need not repeat it."""
        return {
            key: {name: row[name] for name in row if name not in (*NAMING, *dict(entry.where))}
            for key, (entry, _), row in zip(self.keys, self.fits, rows, strict=False)
        }

    def run(self, known: Mapping[Any, Row] = {}) -> Iterator[Update]:
        known, fits = dict(known), self.fits
        for done, ((entry, split), key) in enumerate(zip(fits, self.keys, strict=True)):
            doing = f"Split {split + 1} of {self.splits}: {entry.label}"
            steps, measured = measure(key[0], majority=key[1]), known.get(key)
            while measured is None:
                yield Update(done / len(fits), doing)
                try:
                    next(steps)
                except StopIteration as end:
                    measured = known[key] = end.value
            yield Update((done + 1) / len(fits), doing, [entry.row(split, measured)])

    def check(self, max_seconds: float) -> None:
        """Raise InputError if nothing could be learned, or if it would all take too long."""
        if missing := why_unscorable(self.experiment.dataset()):
            raise InputError(missing)
        seconds, refusals = 0.0, []
        for entry in self.entries:
            if entry.experiment.method == PLAIN:
                seconds += estimate(entry.experiment).score_seconds * (entry.kind == "baseline")
                continue
            try:
                check_fit(entry.experiment, math.inf)
                seconds += estimate(entry.experiment).fit_seconds
            except InputError as error:
                refusals += [error] * (entry.kind == "learned")
        if refusals and len(refusals) == len(self.learned):
            raise refusals[0]
        if (seconds := seconds * self.splits) > max_seconds:
            fits = counted(len(self.learned) * self.splits, "fit")
            raise InputError(f"These {fits} would take roughly {duration(seconds)}.")


def public(rows: list[Row], reveal: bool) -> list[Row]:
    """The rows as they may be shown or saved."""
    return [{k: v for k, v in row.items() if reveal or k != "test_error"} for row in rows]
