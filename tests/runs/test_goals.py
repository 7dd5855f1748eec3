"""The goals' scores against scikit-learn and plain loops, and the splits that go with them."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import ndcg_score, roc_auc_score

from mlviz.arrays import UNLABELED
from mlviz.datasets.base import Dataset, Marks
from mlviz.errors import InputError
from mlviz.metrics import Euclidean, Mahalanobis, QueryMap, Spherical, Warped
from mlviz.reading.upload import Upload
from mlviz.runs import ranking
from mlviz.runs.choosing import Chooser
from mlviz.runs.experiment import Experiment
from mlviz.runs.fit_report import finish
from mlviz.runs.goals import ERROR, Judge, goal_of, mean
from mlviz.runs.prepared import PreparedExperiment


def classes(n_classes=10, n=400, p=8, signal=1.5, seed=0, **more):
    """Three features tell the class, and the others are noise."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, p)), rng.integers(n_classes, size=n)
    X[:, :3] = signal * rng.normal(size=(n_classes, 3))[y] + 0.4 * X[:, :3]
    X[:, 3:] *= 1.5
    return Dataset(X, y, [f"x{a}" for a in range(p)], [f"c{c}" for c in range(n_classes)], **more)


def documents(n=150, p=8, seed=0):
    """Query i is a turned copy of the document n + i, and every third has a second document."""
    rng = np.random.default_rng(seed)
    D = rng.normal(size=(n + 20, p))
    Q = (D[:n] + np.roll(D[:n], 1, axis=1)) + 0.2 * rng.normal(size=(n, p))
    pairs = [(i, n + i) for i in range(n)] + [(i, n + i + 1) for i in range(0, n, 3)]
    X, names = np.vstack([Q, D]), [f"x{a}" for a in range(p)]
    marks = Marks(similar=np.array(pairs))
    return Dataset(X, np.zeros(len(X), dtype=int), names, ["row"], marks=marks, is_embedding=True)


def on(dataset, method="euclidean", **settings):
    return Experiment.on(Upload(dataset, "t.npz"), method).with_settings(settings)


def judged(experiment):
    prepared = PreparedExperiment(experiment)
    return Judge(prepared.scorer, goal_of(experiment)), prepared.split


L = np.random.default_rng(1).normal(size=(8, 8))
DISTANCES = [
    (Euclidean(), cdist),
    (Mahalanobis.from_map(L), lambda A, B: cdist(A @ L.T, B @ L.T)),
    (Warped(Spherical(L)), lambda A, B: cdist(A @ L.T, B @ L.T, "cosine")),
    (QueryMap(L), lambda A, B: cdist(A @ L.T, B, "cosine")),
]


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(ranking, "BLOCK_ENTRIES", 1)


@pytest.mark.parametrize("new", [False, True])
@pytest.mark.parametrize(("metric", "distances"), DISTANCES)
def test_retrieval_and_verification_follow_their_definitions(metric, distances, new):
    judge, split = judged(on(classes(), goal="retrieval", new_classes=new))
    queries, searched = split.validation, split.validation if new else split.train
    table, others = distances(queries.X, searched.X), queries.rows[:, None] != searched.rows
    same, precisions, recalls = queries.y[:, None] == searched.y, [], []
    for row, mates, kept in zip(table, same, others, strict=True):
        hits = mates[kept][np.argsort(row[kept])]
        R = hits.sum()
        precisions.append(sum(hits[: i + 1].mean() for i in range(R) if hits[i]) / R)
        recalls.append((hits[0], hits[:10].any()))
    found = judge.values(metric, queries)
    assert 1 - found[ERROR] == pytest.approx(precisions)
    assert np.array_equal(np.c_[found["recall@1"], found["recall@10"]], recalls)
    assert judge.values(metric, queries, 7)[ERROR] == pytest.approx(found[ERROR][:7])

    judge, split = judged(on(classes(), goal="verification", new_classes=new))
    auc = 1 - mean(judge.values(metric, split.validation)[ERROR])
    assert auc == pytest.approx(roc_auc_score(same[others], -table[others]), abs=1e-4)


@pytest.mark.parametrize(("metric", "distances"), DISTANCES)
def test_held_out_queries_search_all_documents_and_are_scored_by_ndcg(metric, distances):
    data = documents()
    judge, split = judged(on(data))
    relevant, X = np.zeros((150, 170)), split.scale(data.X)
    relevant[data.marks.similar[:, 0], data.marks.similar[:, 1] - 150] = 1
    for part in (split.validation, split.test):
        assert len(part.rows) == 30 and part.rows.max() < 150
        assert not np.isin(split.marks[0].similar, part.rows).any()
        expected = ndcg_score(relevant[part.rows], -distances(part.X, X[150:]), k=10)
        assert 1 - mean(judge.values(metric, part)[ERROR]) == pytest.approx(expected)
        assert 1 - judge.scorer.error(metric, part) == pytest.approx(expected)


def test_a_sample_of_queries_keeps_their_documents():
    data = documents()
    split = on(data, max_rows=100).split()
    queries = np.r_[split.validation.rows, split.test.rows]
    wanted = data.marks.similar[np.isin(data.marks.similar[:, 0], queries), 1]
    assert np.isin(wanted, split.train.rows).all() and len(split.train.rows) < 100


def test_new_classes_are_never_learned_from_and_copies_cannot_find_each_other():
    data = classes()
    y = np.where(np.arange(400) < 20, UNLABELED, data.y)
    data = replace(data, X=np.vstack([data.X] * 2), y=np.r_[y, y], together=np.r_[:400, :400])
    split = on(data, new_classes=True).split()
    parts = [set(part.y.tolist()) for part in (split.train, split.validation, split.test)]
    assert [len(part) for part in parts] == [6, 2, 2] and set.union(*parts) == set(range(10))
    assert len(np.unique(split.validation.X, axis=0)) == len(split.validation.y)
    assert len(split.unlabeled.rows) == 40


@pytest.mark.parametrize(
    ("data", "cause"), [(classes(5), "at least 6 classes"), (documents(), "no classes")]
)
def test_new_classes_need_classes_to_hold_out(data, cause):
    with pytest.raises(InputError, match=cause):
        on(data, new_classes=True).split()


def test_the_solver_never_sees_a_held_out_query():
    data, results = documents(), []
    split, X = on(data).split(), data.X.copy()
    X[np.r_[split.validation.rows, split.test.rows]] = 7
    for given in (data, replace(data, X=X)):
        prepared = PreparedExperiment(on(given, "contrastive", max_iter=5))
        results.append(finish(prepared)[0].metric.warp.L)
    assert np.array_equal(*results)


def test_many_tries_that_only_guess_score_as_guessing_does():
    judge, split = judged(on(classes()))
    rng, fair, naive = np.random.default_rng(0), [], []
    for _ in range(30):
        chooser = Chooser(judge)
        for key, wrong in enumerate(rng.integers(2, size=(20, len(split.validation.y)))):
            chooser.offer(key, lambda part, most, wrong=wrong: {ERROR: 1.0 * wrong})
        fair.append(chooser.fair_values()[ERROR].mean())
        naive.append(min(chooser.means().values()))
    assert np.mean(fair) == pytest.approx(0.5, abs=0.03) and np.mean(naive) < 0.42


@pytest.mark.parametrize("goal", ["retrieval", "verification"])
def test_no_table_of_all_queries_and_rows_is_held(goal, monkeypatch):
    monkeypatch.setattr("mlviz.runs.goals.MAX_PAIRS", 100_000)
    judge, split = judged(on(classes(50, 6000), goal=goal))
    tracemalloc.start()
    judge.values(Euclidean(), split.validation)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(split.validation.y) * len(split.train.y) / 4
