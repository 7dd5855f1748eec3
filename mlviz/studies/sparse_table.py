"""HDSL against its baselines, each with its settings chosen on training rows alone."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Annotated

import numpy as np
from scipy import sparse

from mlviz.datasets import DATASETS
from mlviz.datasets.roles import split_rows
from mlviz.datasets.scaling import SCALINGS
from mlviz.knobs import Knob, Value
from mlviz.metrics import Bilinear, Diagonal, SparseBilinear
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import is_playable
from mlviz.runs.spread import Row
from mlviz.studies import selection
from mlviz.studies.base import SEED, Study, Update, timed
from mlviz.studies.high_p import DATA
from mlviz.studies.selection import WEIGHTINGS, Candidate, Labelled

CHOSEN = "cross-validated"
MAJORITY = "Majority class"

# kNN test errors in percent, from Liu, Bellet and Sha 2015 by way of a summary of that paper.
_COLUMNS = ("Identity", "RP+OASIS", "PCA+OASIS", "Diag-L2", "Diag-L1", "HDSL")
PUBLISHED = {
    name: dict(zip(_COLUMNS, errors, strict=True))
    for name, errors in {
        "dexter": (20.1, 24.0, 9.3, 8.4, 8.4, 6.5),
        "dorothea": (9.3, 11.4, 9.9, 6.8, 6.6, 6.5),
        "rcv1_2": (6.9, 7.0, 4.5, 3.5, 3.7, 3.4),
        "rcv1_4": (11.2, 10.6, 6.1, 6.2, 7.2, 5.7),
    }.items()
}
PUBLISHED_AS = {
    "dexter": "dexter", "dexter-full": "dexter", "dorothea": "dorothea", "rcv1-2": "rcv1_2",
    "rcv1-4": "rcv1_4",
}  # fmt: skip
STEPPABLE: dict[str, tuple[str, dict[str, Value]]] = {  # each method's id and settings
    "RP+OASIS": ("oasis", {"reduction": "random"}),
    "PCA+OASIS": ("oasis", {"reduction": "pca"}),
    "Diag-L2": ("diag", {"penalty": "l2"}),
    "Diag-L1": ("diag", {}),
    "HDSL": ("hdsl", {}),
}

WEIGHTING = Knob(
    "Weighting",
    choices=(*(s for s in SCALINGS if s[0] in WEIGHTINGS), (CHOSEN, "Each method chooses")),
    help="The published table divides each feature by its maximum. Letting cross-validation "
    "choose among all three takes three times as long.",
)  # fmt: skip
SEEDS = Knob("Repeats", 1, 10, valid=(1, 100), help="How many seeds each figure averages.")
FOLDS = Knob(
    "Folds", 2, 10, advanced=True,
    help="Cross-validation cuts the training rows into this many parts, and leaves each out in "
    "turn. Over 2,000 training rows, only one fold is left out.",
)  # fmt: skip
MAX_STEPS = Knob(
    "HDSL's step limit", 50, 5000, valid=(24, 1e5), log=True, advanced=True,
    help="Cross-validation chooses where to stop, up to here. Many classes need more steps.",
)  # fmt: skip
REVEAL = Knob(
    "Reveal test errors",
    help="Choose your settings first, and then look once. Tuning "
    "on test errors makes them too optimistic.",
)


@dataclass(frozen=True)
class SparseTable(Study):
    data: Annotated[str, DATA] = "dexter"
    weighting: Annotated[str, WEIGHTING] = "maximum"
    n_seeds: Annotated[int, SEEDS] = 3
    reveal: Annotated[bool, REVEAL] = field(default=False, compare=False)
    n_folds: Annotated[int, FOLDS] = 3
    most_steps: Annotated[int, MAX_STEPS] = 600
    seed: Annotated[int, SEED] = 0

    id = "table"

    @property
    def published(self) -> dict[str, float]:
        return PUBLISHED.get(PUBLISHED_AS.get(self.data, ""), {})

    def playable(self) -> dict[str, Experiment]:
        """Each learner in the Playground: on these data, or on dexter if they are too large."""
        found = {}
        for name, (method, settings) in STEPPABLE.items():
            scaling = "maximum" if self.weighting == CHOSEN else self.weighting
            experiment = Experiment(self.data, method).with_settings(
                settings | {"scaling": scaling}
            )
            if not is_playable(experiment):
                name, experiment = f"{name} on dexter", experiment.with_data("dexter")
            found[name] = experiment
        return found

    def run(self, only: str | None = None) -> Iterator[Update]:
        yield Update(0, "Preparing the data")
        n_classes = len(DATASETS[self.data]().load(self.seed).class_names)
        candidates = selection.candidates(self.most_steps, n_classes)
        candidates = [candidate for candidate in candidates if only in (None, candidate.name)]
        cases = list(product(range(self.seed, self.seed + self.n_seeds), candidates))
        for place, (seed, candidate) in enumerate(cases):
            train, test = self._split(seed)
            common = {"data": self.data, "weightings": self.weighting, "seed": seed}
            common |= {"n_train": len(train.y), "n_test": len(test.y)}
            doing = f"Repeat {seed - self.seed + 1} of {self.n_seeds}: {candidate.name}"
            if candidate is candidates[0]:
                yield Update(place / len(cases), doing, [common | _majority(train, test)])
            try:
                work = self._score(candidate, train, test, seed)
                while True:
                    yield Update((place + next(work)) / len(cases), doing)
            except StopIteration as end:
                yield Update((place + 1) / len(cases), doing, [common | end.value])

    def _split(self, seed: int) -> tuple[Labelled, Labelled]:
        dataset = DATASETS[self.data]().load(seed)
        train, validation, test = split_rows(dataset.y, seed, dataset.first_test_row)
        everything = Labelled(sparse.csr_array(dataset.X), dataset.y)
        return everything.part(np.r_[train, validation]), everything.part(test)

    def _score(
        self, candidate: Candidate, train: Labelled, test: Labelled, seed: int
    ) -> Generator[float, None, Row]:
        """The test rows are not read until every choice is made."""
        weightings = WEIGHTINGS if self.weighting == CHOSEN else [self.weighting]
        choice = yield from selection.choose(candidate, train, weightings, self.n_folds, seed)
        train, test = selection.weighted(choice.weighting, train, test)
        metric, learner = candidate.fixed, choice.learner
        row: Row = {"method": candidate.name, "weighting": choice.weighting}
        if learner is not None:
            for step, seconds in timed(partial(selection.learn, learner, train, seed)):
                metric = step.metric
                row |= {"steps": step.iteration, "seconds": seconds}
                yield 1.0
            assert isinstance(metric, Bilinear | Diagonal | SparseBilinear)
            row["nonzeros"] = metric.M.size  # of a sparse array, its stored entries
            row["lambda"] = getattr(learner, "scale", getattr(learner, "strength", None))
            row["dimensions"] = len(metric.M) if isinstance(metric, Bilinear) else None
        assert metric is not None
        row["cross_validated_error"] = choice.error
        row["test_error"] = selection.mistakes(metric, train, test) / len(test.y)
        if candidate.name in self.published:
            row["published_error"] = round(self.published[candidate.name] / 100, 3)
        return row


def _majority(train: Labelled, test: Labelled) -> Row:
    label = np.bincount(train.y).argmax()
    errors = (float((part.y != label).mean()) for part in (train, test))
    return {"method": MAJORITY} | dict(
        zip(("cross_validated_error", "test_error"), errors, strict=True)
    )
