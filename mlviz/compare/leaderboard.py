"""Several methods, each with its default settings, beside the baselines."""

from dataclasses import dataclass
from functools import cached_property

from scipy import sparse

from mlviz.arrays import UNLABELED
from mlviz.compare.comparison import Comparison, Entry, baselines
from mlviz.methods import METHODS
from mlviz.methods.about import Family
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import MAX_FEATURES

LEARNERS = {key: m.about.name for key, m in METHODS.items() if m.about.family is not Family.FIXED}
FEW_ROWS = 1000  # for the methods whose every step meets all pairs of rows


@dataclass(frozen=True, repr=False)
class Leaderboard(Comparison):
    methods: tuple[str, ...]

    id = "leaderboard"

    @cached_property
    def learned(self) -> list[Entry]:
        return [Entry(LEARNERS[key], self.experiment.with_method(key)) for key in self.methods]

    @cached_property
    def _baselines(self) -> list[Entry]:
        return baselines(self.experiment)

    def baselines_of(self, entry: Entry) -> list[Entry]:
        return self._baselines


def suited_methods(experiment: Experiment) -> tuple[str, ...]:
    """A few quick methods, unlike each other, that can use what these data offer."""
    dataset, cost = experiment.dataset(), estimate(experiment)
    marks, groups = dataset.marks, dataset.groups
    if marks is not None and not len(marks.triplets):
        both = len(marks.similar) and len(marks.dissimilar)
        return ("itml", "mmc", "hinge") if both else ("itml",)
    if sparse.issparse(dataset.X) and cost.features > MAX_FEATURES:
        return "hdsl", "diag"
    if marks is not None:
        return "lmnn", "schultz-joachims", "scml"
    if groups is not None:
        return "lmnn", "itml", *(("mt-lmnn",) if groups.voters is None else ("arc-t", "daml"))
    small = ("nca", "gb-lmnn") * (cost.rows <= FEW_ROWS)
    unlabelled = experiment["labeled_fraction"] < 1 or bool((dataset.y == UNLABELED).any())
    return "lmnn", "itml", "schultz-joachims", *small, *("laplacian",) * unlabelled
