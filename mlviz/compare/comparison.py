"""What a leaderboard and a sweep share: entries, each measured on the same splits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from scipy import sparse

from mlviz.compare.measure import PLAIN, Task, measure
from mlviz.compare.tries import Settings
from mlviz.datasets.roles import check_new_classes
from mlviz.datasets.scaling import SCALINGS
from mlviz.errors import InputError
from mlviz.knobs import AUTO, Knob, Value, spell
from mlviz.runs.choosing import MAX_QUERIES
from mlviz.runs.classical import classical_baselines, usual_scaling
from mlviz.runs.cost import TRAINING_SHARE, estimate
from mlviz.runs.experiment import SEED, Experiment
from mlviz.runs.goals import Goal, goal_of
from mlviz.runs.limits import check_fit, is_hopeless, trial
from mlviz.runs.marked import why_unscorable
from mlviz.runs.scores import MAJORITY
from mlviz.runs.spread import MIN_REPEATS, Row
from mlviz.runs.trial import TIMING, Charge
from mlviz.studies.base import Study, Update
from mlviz.words import counted, duration

SPLITS = Knob(
    "Splits", MIN_REPEATS, 30, valid=(1, 1000), name="splits", kind=int,
    help="How often the rows are split anew into training, validation and test rows. More splits "
    "give steadier means, but cannot make up for having few rows.",
)  # fmt: skip
USUAL_CHECKPOINTS = 5  # of a run
NAMING = ("entry", "kind", "seed")  # the columns that say which fit a row is
NOT_SPARSE = "Not tried: sparse data would lose their zeros, and need too much memory."


class Entry(NamedTuple):
    name: str
    experiment: Experiment  # on the first split
    kind: Literal["learned", "baseline", "majority"] = "learned"
    where: tuple[tuple[str, Value], ...] = ()  # the swept knobs that it depends on
    obstacle: str = ""  # why it is not even tried
    model: str = ""  # this and `tries` are a Task's
    tries: tuple[Settings, ...] = ()

    @property
    def label(self) -> str:
        """No two entries of a comparison have the same."""
        where = ", ".join(f"{name} = {spell(value)}" for name, value in self.where)
        return f"{self.name} ({where})" if where else self.name

    @property
    def is_classical(self) -> bool:
        """Whether it is a baseline that learns from the labels."""
        return self.kind == "baseline" and bool(self.model)

    def on_split(self, split: int) -> Experiment:
        seed = (self.experiment["seed"] + split) % (int(SEED.high) + 1)
        return self.experiment.with_settings({"seed": seed})

    def task(self, split: int) -> Task:
        return Task(self.on_split(split), self.model, self.tries)

    def row(self, split: int, measured: Row) -> Row:
        where = {name: AUTO if value is None else value for name, value in self.where}
        seed = self.on_split(split)["seed"]
        return {"entry": self.label, "kind": self.kind, **where, "seed": seed, **measured}


def baselines(experiment: Experiment) -> list[Entry]:
    """What has to be beaten. With the experiment's own scaling, so that it takes no credit."""
    dataset, plain = experiment.dataset(), experiment.with_method(PLAIN)
    is_sparse = sparse.issparse(dataset.X)

    def scaled(scaling: str) -> Experiment:
        idle = {"pca_components": plain.knobs["pca_components"].default}
        return plain.with_settings({"scaling": scaling, **({} if scaling == "pca" else idle)})

    obstacle, standard, own = NOT_SPARSE * is_sparse, scaled("standardise"), experiment["scaling"]
    entries = {
        "none": Entry("Euclidean, raw", scaled("none"), "baseline"),
        "standardise": Entry("Euclidean, standardised", standard, "baseline", (), obstacle),
        "whiten": Entry("Whitening", standard.with_method("whitening"), "baseline", (), obstacle),
        "unit": Entry("Cosine", scaled("unit"), "baseline"),
    }
    if dataset.is_embedding:  # they are made for the cosine, and the others are slow at their size
        entries = {scaling: entries[scaling] for scaling in ("unit", own) if scaling in entries}
        entries["standardise"] = Entry(
            "Euclidean, standardised", standard, "baseline", (), obstacle
        )
    others = {own}
    if is_sparse:
        others.add("maximum" if (dataset.X.data < 0).any() else "sqrt")
    found = [*entries.values()] + [
        Entry(f"Euclidean, {label.removeprefix('Counts: ')}", scaled(scaling), "baseline")
        for scaling, label in SCALINGS
        if scaling in others - {*entries}
    ]
    found += [
        Entry(name, scaled(usual_scaling(experiment)), "baseline", (), why_not, name)
        for name, why_not in classical_baselines(experiment).items()
    ]
    if goal_of(experiment).rising or experiment.posed_dataset().unseen_classes:
        return found
    name = "Guessing" if dataset.scored_by_marks else "Majority class"
    return [*found, Entry(name, scaled("none"), "majority", model=MAJORITY)]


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
    def goal(self) -> Goal:
        return goal_of(self.experiment)

    @property
    def score(self) -> str:
        return self.goal.score

    @property
    def keys(self) -> list[Task]:
        return [entry.task(split) for entry, split in self.fits]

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
            steps, measured = measure(key), known.get(key)
            while measured is None:
                yield Update(done / len(fits), doing)
                try:
                    next(steps)
                except StopIteration as end:
                    measured = known[key] = end.value
            yield Update((done + 1) / len(fits), doing, [entry.row(split, measured)])

    def run_within(self, max_seconds: float, known: Mapping[Any, Row] = {}) -> Iterator[Update]:
        """`run`, after a trial if the estimate is too long. Raises InputError if that is too."""
        for _ in self.trial(max_seconds):
            yield Update(0, TIMING)
        yield from self.run(known)

    @cached_property
    def _split_charges(self) -> list[Charge]:
        """The estimates for one split. Raises InputError if nothing could be learned."""
        dataset = self.experiment.posed_dataset()
        if missing := why_unscorable(dataset):
            raise InputError(missing)
        if dataset.unseen_classes:
            check_new_classes(dataset)
        charges, refusals = [], []
        for entry in (entry for entry in self.entries if not entry.obstacle):
            try:
                charges.append(_charge(entry))
            except InputError as error:
                refusals += [error] * (entry.kind == "learned")
        if refusals and len(refusals) == len(self.learned):
            raise refusals[0]
        return charges

    @property
    def split_seconds(self) -> float:
        return sum(charge.seconds for charge in self._split_charges)

    @property
    def _charges(self) -> list[Charge]:
        return [charge.times(self.splits) for charge in self._split_charges]

    @property
    def _subject(self) -> str:
        fits = sum(len(entry.tries) or 1 for entry in self.learned) * self.splits
        return f"These {counted(fits, 'fit')}"

    def check(self, max_seconds: float) -> None:
        """Raise InputError if nothing could be learned, or if the bare estimate is too long."""
        if (seconds := self.split_seconds * self.splits) > max_seconds:
            raise InputError(f"{self._subject} would take roughly {duration(seconds)}.")

    def check_hopeful(self, max_seconds: float) -> None:
        """As `check`, but it lets pass what a trial may yet find quick enough."""
        if is_hopeless(self._charges, max_seconds):
            self.check(max_seconds)

    def trial(self, max_seconds: float) -> Iterator[float]:
        """As `check`, but an estimate that is too long is corrected first, a step at a time."""
        return trial(self._charges, max_seconds, self._subject)


def _charge(entry: Entry) -> Charge:
    """Raises InputError if it cannot be fitted."""
    experiment = entry.experiment
    if experiment.method == PLAIN:  # LDA and logistic regression cost about as much again
        searches = (entry.kind == "baseline") * (2 if entry.model else 1)
        return Charge(experiment, 0, searches * estimate(experiment).score_seconds)
    check_fit(experiment, math.inf)
    if not entry.tries:
        return Charge.of(experiment)
    # A fit's estimate counts three searches. Here a checkpoint searches with only some queries.
    cost, tries = estimate(experiment), len(entry.tries)
    one_try = cost.score_seconds * min(MAX_QUERIES / (TRAINING_SHARE * cost.rows), 1 / 3)
    setup = max(cost.fit_seconds - cost.solving_seconds - 2 * cost.score_seconds, 0)
    other = cost.score_seconds + tries * (setup + USUAL_CHECKPOINTS * one_try)
    return Charge(experiment, tries * cost.solving_seconds, other)


def public(rows: list[Row], reveal: bool) -> list[Row]:
    """The rows as they may be shown or saved."""
    return [{k: v for k, v in r.items() if reveal or not k.startswith("test_")} for r in rows]


def for_file(rows: list[Row], goal: Goal) -> list[Row]:
    """Without the list of tries. A score that rises is also given under its own name."""
    names = {f"{part}_error": f"{part}_{goal.score}" for part in ("validation", "test")}
    return [
        {name: value for name, value in row.items() if name != "tried"}
        | {new: 1 - row[old] for old, new in names.items() if old in row and goal.rising}
        for row in rows
    ]
