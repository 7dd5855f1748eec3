"""What the user wants a metric for, and the score that goes with it."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, Mask
from mlviz.datasets.roles import has_queries, why_no_new_classes
from mlviz.datasets.split import Part
from mlviz.errors import InputError
from mlviz.metrics import Metric
from mlviz.runs.documents import NDCG, DocumentScorer
from mlviz.runs.experiment import Experiment
from mlviz.runs.marked import MarkScorer
from mlviz.runs.ranking import average_precision_at_r, first_results, share_below, tables
from mlviz.runs.scores import KnnQueries, Scorer

ERROR = "error"
RECALLS = {"recall@1": 1, "recall@10": 10}
MAX_PAIRS = 2_000_000  # behind an AUC


class Goal(NamedTuple):
    """Inside mlviz every score is an error, so lower is better. A `rising` one is 1 − its error."""

    id: str
    score: str
    rising: bool = False

    def shown(self, error: float) -> float:
        return 1 - error if self.rising else error

    @property
    def short(self) -> str:
        return self.score if self.rising else ERROR


CLASSIFICATION = Goal("classification", "kNN error")
RETRIEVAL = Goal("retrieval", "MAP@R", rising=True)
VERIFICATION = Goal("verification", "AUC", rising=True)
# Without classes, the data leave no choice.
DOCUMENTS = Goal("retrieval", NDCG, rising=True)
COMPARISONS = Goal("verification", MarkScorer.name)


def goal_of(experiment: Experiment) -> Goal:
    if (dataset := experiment.dataset()).scored_by_marks:
        return DOCUMENTS if has_queries(dataset) else COMPARISONS
    return {goal.id: goal for goal in (CLASSIFICATION, RETRIEVAL, VERIFICATION)}[experiment["goal"]]


def idle_knobs(experiment: Experiment) -> set[str]:
    """Those of the question that these data have no use for. One that is set can be unset."""
    idle = set[str]()
    with suppress(InputError):  # the page says why the data cannot be loaded
        dataset = experiment.dataset()
        if dataset.scored_by_marks:
            idle.add("goal")
        if dataset.unseen_classes or (
            why_no_new_classes(dataset) and not experiment["new_classes"]
        ):
            idle.add("new_classes")
    return idle


class Judge:
    """Scores each held-out query for a goal. They are shuffled, so the first are a sample."""

    def __init__(self, scorer: Scorer, goal: Goal) -> None:
        self.scorer, self.goal = scorer, goal

    def halves(self, part: Part) -> Mask:
        """Cuts the queries in two, with what belongs together on one side."""
        scorer, dataset = self.scorer, self.scorer.split.dataset
        keys: Ints = np.arange(scorer.count(part))
        if dataset.unseen_classes:
            keys = part.y
        elif dataset.together is not None and not isinstance(scorer, MarkScorer):
            queries = scorer.queries(part) if isinstance(scorer, DocumentScorer) else part
            keys = dataset.together[queries.rows]
        return np.unique(keys, return_inverse=True)[1] % 2 == 0

    def values(self, metric: Metric, part: Part, most: int | None = None) -> dict[str, Floats]:
        """Each of the first queries' error, and recall for retrieval. NaN where there is none."""
        scorer = self.scorer
        if isinstance(scorer, MarkScorer):
            return {ERROR: scorer.errors(metric, part)}
        if isinstance(scorer, DocumentScorer):
            scores = scorer.scores(metric, part, most)
            return {ERROR: 1 - scores.pop(NDCG), **scores}
        first, found = part.rows[:most], dict[str, Floats]()
        for knn in scorer.knn_queries(part):
            if not (kept := np.isin(knn.queries.rows, first)).any():
                continue
            n_queries, skip = len(kept), None if knn.skip is None else knn.skip[kept]
            knn = knn._replace(queries=knn.queries.only(kept), skip=skip)
            if self.goal is RETRIEVAL:
                values = _retrieval(metric, knn)
            elif self.goal is VERIFICATION:
                values = _verification(metric, knn, max(MAX_PAIRS // n_queries, 2))
            else:
                values = {ERROR: knn.votes(metric, scorer.k) != knn.queries.y}
            places = np.isin(first, knn.queries.rows)
            for name, column in values.items():
                found.setdefault(name, np.full(len(first), np.nan))[places] = column
        return found


def mean(values: Floats) -> float:
    """Of the queries that have a value; NaN if none has."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _retrieval(metric: Metric, knn: KnnQueries) -> dict[str, Floats]:
    """A query's relevant rows are its classmates. Recall@k asks for one among the first k."""
    queries, voters = knn.queries, knn.voters
    sizes: Ints = np.bincount(voters.y, minlength=queries.y.max() + 1)
    n_relevant = sizes[queries.y] - (knn.skip is not None)
    found: dict[str, Floats] = {name: np.empty(len(queries.y)) for name in (ERROR, *RECALLS)}
    for block, table in tables(metric.within(knn.group), queries.X, voters.X):
        if knn.skip is not None:
            table[np.arange(len(table)), knn.skip[block]] = np.inf
        depth = max(n_relevant[block].max(), *RECALLS.values())
        hits = voters.y[first_results(table, depth)] == queries.y[block, None]
        found[ERROR][block] = 1 - average_precision_at_r(hits, n_relevant[block])
        for name, k in RECALLS.items():
            found[name][block] = np.where(n_relevant[block] > 0, hits[:, :k].any(axis=1), np.nan)
    return found


def _verification(metric: Metric, knn: KnnQueries, most_voters: int) -> dict[str, Floats]:
    """Each query's part of 1 − AUC, with one threshold for all queries."""
    queries, voters = knn.queries, knn.voters.only(slice(most_voters))
    table = np.vstack([t for _, t in tables(metric.within(knn.group), queries.X, voters.X)])
    same = queries.y[:, None] == voters.y
    owners, partners = np.nonzero(same & (queries.rows[:, None] != voters.rows))
    if not len(owners) or same.all():
        return {ERROR: np.full(len(table), np.nan)}
    order = np.argsort(matched := table[owners, partners])  # sorted, they are found much faster
    wrong = share_below(matched[order], table[~same])
    return {ERROR: np.bincount(owners[order], wrong, len(table)) * len(table) / len(owners)}
