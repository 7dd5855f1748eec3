"""The tasks' numbers against scikit-learn's, and what each task's showcase is meant to show."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.manifold import Isomap
from sklearn.metrics import adjusted_rand_score, average_precision_score, roc_auc_score

from mlviz.figures.tasks import TASKS
from mlviz.metrics import Euclidean
from mlviz.runs.experiment import Experiment
from mlviz.runs.run import Run
from mlviz.runs.task_scores import Verification, clusters, isomap, retrieval
from mlviz.step import final


def finished(experiment):
    run = Run(experiment)
    return (
        run,
        final(run.start(experiment.limit)[0]).metric,
        next(run.scorer.knn_queries(run.split.validation)),
    )


@pytest.mark.parametrize("data", ["wine", "faces-unseen"])
@pytest.mark.parametrize("method", ["itml", "riemannian", "plml"])
def test_retrieval_and_verification(data, method):
    _, metric, knn = finished(Experiment(data, method).with_settings({"max_iter": 3}))
    scores = -metric.table(knn.queries.X, knn.voters.X)
    same, kept = (
        knn.queries.y[:, None] == knn.voters.y,
        knn.queries.rows[:, None] != knn.voters.rows,
    )
    found, rows = retrieval(metric, knn), list(zip(same, scores, kept, strict=True))
    expected = np.mean([average_precision_score(s[k], v[k]) for s, v, k in rows])
    assert found.mean_average_precision == pytest.approx(expected)
    assert found.precisions[4] == pytest.approx(
        np.mean([s[k][np.argsort(-v[k])[:5]] for s, v, k in rows])
    )

    pairs = Verification.of(metric, knn)
    assert pairs.auc() == pytest.approx(roc_auc_score(same[kept], scores[kept]))
    assert np.trapezoid(*pairs.roc()[::-1]) == pytest.approx(pairs.auc(), abs=5e-3)
    accepted = -scores < (threshold := pairs.best_threshold())
    assert pairs.rates(threshold) == pytest.approx(
        (accepted[~same].mean(), accepted[same & kept].mean())
    )


def test_isomap_is_scikit_learns(wine):
    ours = isomap(Euclidean(), wine[0], 8)
    expected = pdist(Isomap(n_neighbors=8).fit_transform(wine[0]))
    assert not len(ours.bridges)
    np.testing.assert_allclose(
        pdist(ours.points) / pdist(ours.points).max(), expected / expected.max(), atol=1e-5
    )


def test_a_graph_in_pieces_is_bridged():
    X = np.random.default_rng(0).normal(size=(30, 2)) + np.repeat(
        [[0, 0], [50, 0], [0, 80]], 10, axis=0
    )
    found = isomap(Euclidean(), X, 4)
    assert len(found.bridges) == 2 and np.isfinite(found.points).all()


def gain(task, score):
    """The mean score before and after learning, over five seeds of a task's showcase."""
    runs = (finished(TASKS[task].showcase.with_settings({"seed": seed})) for seed in range(5))
    return np.mean(
        [[score(m, run, b) for m in (Euclidean(), metric)] for run, metric, b in runs], axis=0
    )


def test_each_showcase_shows_a_gain():
    def agreement(metric, run, knn):
        return adjusted_rand_score(knn.queries.y, clusters(metric, *knn.queries[:2]))

    def crossing(metric, run, knn):
        y = knn.voters.y[isomap(metric, knn.voters.X, 5).edges]
        return (y[:, 0] != y[:, 1]).mean()

    before, after = gain("clustering", agreement)
    assert before < 0.1 and after > 0.95
    before, after = gain(
        "knn", lambda metric, run, _: run.scorer.error(metric, run.split.validation)
    )
    assert after < before / 3
    before, after = gain("retrieval", lambda m, _, knn: retrieval(m, knn).mean_average_precision)
    assert after > before + 0.1
    before, after = gain("verification", lambda m, _, knn: Verification.of(m, knn).auc())
    assert 1 - after < 0.8 * (1 - before)
    before, after = gain("manifold", crossing)
    assert after < before / 4
