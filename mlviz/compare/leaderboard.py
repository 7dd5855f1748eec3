"""Several methods, with their default settings or tuned, beside the baselines."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scipy import sparse

from mlviz.arrays import UNLABELED
from mlviz.compare.comparison import Comparison, Entry, baselines
from mlviz.compare.tries import tries_for, usual_start
from mlviz.datasets.roles import has_queries
from mlviz.methods import METHODS
from mlviz.methods.about import Family
from mlviz.runs.cost import estimate
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import MAX_FEATURES

LEARNERS = {key: m.about.name for key, m in METHODS.items() if m.about.family is not Family.FIXED}
ALL_PAIRS = ("nca", "gb-lmnn")  # whose every step meets all pairs of rows
FEW_ROWS, QUICK_SECONDS = 1000, 3  # on more rows they are included if a fit is this quick


@dataclass(frozen=True, repr=False)
class Leaderboard(Comparison):
    methods: tuple[str, ...]
    tuned: bool = False

    id = "leaderboard"

    @cached_property
    def learned(self) -> list[Entry]:
        starts = (usual_start(self.experiment.with_method(key)) for key in self.methods)
        if not self.tuned:
            return [Entry(LEARNERS[start.method], start) for start in starts]
        return [Entry(f"{LEARNERS[s.method]}, tuned", s, tries=tries_for(s)) for s in starts]

    @cached_property
    def _baselines(self) -> list[Entry]:
        return baselines(self.experiment)

    def baselines_of(self, entry: Entry) -> list[Entry]:
        return self._baselines


class Suited(NamedTuple):
    methods: tuple[str, ...]
    reason: str


def suited(experiment: Experiment) -> Suited:
    """A few quick methods, unlike each other, that can use what these data offer."""
    dataset, cost = experiment.dataset(), estimate(experiment)
    marks, groups = dataset.marks, dataset.groups
    if dataset.is_embedding and groups is None:
        reason = "Contrastive learning is made for embeddings"
        if has_queries(dataset) or cost.features > MAX_FEATURES:
            return Suited(("contrastive",), reason)
        return Suited(("contrastive", "itml"), f"{reason}, and ITML stays close to the cosine")
    if has_queries(dataset) and cost.features <= MAX_FEATURES:
        return Suited(("itml", "contrastive"), "They can learn from similar pairs alone")
    if has_queries(dataset):
        return Suited(("contrastive",), "It learns from queries and their documents")
    if marks is not None and not len(marks.triplets):
        if len(marks.similar) and len(marks.dissimilar):
            return Suited(("itml", "mmc", "hinge"), "They learn from pairs")
        return Suited(("itml",), "It can learn from one kind of pair")
    if sparse.issparse(dataset.X) and cost.features > MAX_FEATURES:
        return Suited(("hdsl", "diag"), "They handle thousands of features")
    if marks is not None:
        return Suited(("lmnn", "schultz-joachims", "scml"), "They learn from triplets")
    if groups is not None and groups.voters is None:
        return Suited(("lmnn", "itml", "mt-lmnn"), "Two classics, and one for several tasks")
    if groups is not None:
        return Suited(("lmnn", "itml", "arc-t", "daml"), "Two classics, and two for two domains")
    methods, reason = ["lmnn", "itml", "schultz-joachims"], "They are quick, and unlike each other"
    slow: list[str] = []
    for key in ALL_PAIRS:
        seconds = estimate(experiment.with_method(key)).fit_seconds
        (methods if cost.rows <= FEW_ROWS or seconds <= QUICK_SECONDS else slow).append(key)
    if slow:
        names = " and ".join(LEARNERS[key] for key in slow)
        reason += f". On {cost.rows:,} rows, {names} would be slower"
    if experiment["labeled_fraction"] < 1 or (dataset.y == UNLABELED).any():
        methods.append("laplacian")
        reason += ". The last also uses the rows without labels"
    return Suited(tuple(methods), reason)


def suited_methods(experiment: Experiment) -> tuple[str, ...]:
    return suited(experiment).methods
