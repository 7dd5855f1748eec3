"""Contrastive against pytorch-metric-learning's values, finite differences and scikit-learn."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import normalize

import mlviz
from mlviz import Contrastive
from mlviz.arrays import evenly
from mlviz.cli import main
from mlviz.constraints.batches import ClassSampler, Contrasts, MarkSampler
from mlviz.datasets.base import Dataset
from mlviz.methods.contrastive import gradient
from mlviz.metrics.neighbors import vote
from mlviz.objectives.contrastive import Loss, all_negatives, mine
from mlviz.optim.adam import Adam
from mlviz.reading.upload import Upload
from mlviz.runs import cost
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_playable
from mlviz.runs.run import Run

# Written by `benchmarks/contrastive_peer.py values`, with pytorch-metric-learning 2.9.0.
PEER = json.loads(Path(__file__).with_name("contrastive_peer.json").read_text("utf-8"))
LOSSES = ("infonce", "triplet", "pair")


def whole(case):
    X, y, L = (np.array(case[name]) for name in "XyL")
    rows, Z = np.arange(len(y)), normalize(X @ L.T)
    return X, L, Z @ Z.T, Contrasts.by_class(rows, rows, y)


@pytest.mark.parametrize("case", PEER["cases"], ids=("even", "uneven"))
@pytest.mark.parametrize("name", LOSSES)
def test_losses_and_gradients_are_the_peers(case, name):
    (X, L, s, batch), loss = whole(case), Loss(name, PEER["temperature"], PEER["margin"])
    assert loss(s, batch)[0] == pytest.approx(case[name][0], rel=1e-9)
    found = gradient(L, X, batch, loss, all_negatives, queries_only=False)
    np.testing.assert_allclose(found, case[name][1], atol=1e-9)


@pytest.mark.parametrize("case", PEER["cases"], ids=("even", "uneven"))
def test_the_miners_take_the_peers_triplets(case):
    (*_, s, batch), rng = whole(case), np.random.default_rng(0)

    def taken(mining):
        pair, n = np.vstack(
            [mine(s, batch, mining, PEER["margin"], rng) for _ in range(99)]
        ).nonzero()
        positives = np.argwhere(batch.positive)
        return {(*positives[p % len(positives)], k) for p, k in zip(pair, n, strict=True)}

    assert taken("semi-hard") == set(map(tuple, case["semi-hard"])) != set()
    assert {(i, n) for i, _, n in taken("hard")} == {(i, n) for i, _, n in case["hard"]}
    assert len(taken("random")) == batch.positive.sum(axis=1) @ batch.negative.sum(axis=1)


@pytest.mark.parametrize("queries_only", [False, True])
@pytest.mark.parametrize("name", LOSSES)
def test_gradients_on_marked_pairs_by_finite_differences(name, queries_only):
    rng = np.random.default_rng(1)
    X, L, change = rng.normal(size=(12, 4)), *rng.normal(size=(2, 4, 4))
    pairs = np.array([[0, 6], [1, 7], [1, 8], [2, 8], [3, 9]])
    batch, loss = MarkSampler(pairs, pairs[:0], 256)(rng), Loss(name, 0.3, 0.9)

    def value(L):
        documents = X[batch.candidates] @ (np.eye(4) if queries_only else L.T)
        return loss(normalize(X[batch.anchors] @ L.T) @ normalize(documents).T, batch)[0]

    slope = np.vdot(gradient(L, X, batch, loss, all_negatives, queries_only), change)
    assert slope == pytest.approx(
        (value(L + 1e-6 * change) - value(L - 1e-6 * change)) / 2e-6, 1e-6
    )


@pytest.mark.parametrize("seed", range(10))
def test_batches_are_what_they_claim(seed):
    rng = np.random.default_rng(seed)
    y, size = rng.integers(2 + 9 * seed, size=300), int(rng.integers(4, 80))
    rows = (batch := ClassSampler(y, size)(rng)).anchors
    assert len(set(rows)) == len(rows) <= size and len(set(y[rows])) > 1
    np.testing.assert_array_equal(batch.negative, y[rows, None] != y[rows])

    near, far = rng.integers(40, size=(2, 150, 2))
    batch = MarkSampler(near, far[: 150 * (seed % 2)], size)(rng)
    for a, c in np.ndindex(batch.positive.shape):
        pair = [batch.anchors[a], batch.candidates[c]]
        may_push = pair in far.tolist() if seed % 2 else pair[0] != pair[1]
        assert batch.positive[a, c] == (pair in near.tolist())
        assert batch.negative[a, c] == (may_push and pair not in near.tolist())


def test_every_row_is_drawn_alike():
    y, rng = np.repeat([0, 1, 2], 13), np.random.default_rng(0)
    sampler = ClassSampler(y, 12)
    counts = np.bincount(np.concatenate([sampler(rng).anchors for _ in range(3000)]))
    np.testing.assert_allclose(counts / 3000, 4 / 13, atol=0.04)


def test_the_first_step_is_the_printed_rule(wine):
    learner = Contrastive(learning_rate=0.01, random_state=0)
    start, first, *_ = learner.set_params(max_iter=1).steps(*wine)
    batch, miner = learner.draw(start.problem, start.facts["seed"])
    g = gradient(np.eye(13), wine[0], batch, start.problem.loss, miner, False)
    np.testing.assert_allclose(first.metric.warp.L, np.eye(13) - 0.01 * np.sign(g), atol=1e-5)
    Z = learner.transform(wine[0])
    np.testing.assert_allclose(Z, normalize(wine[0] @ learner.components_.T))


def test_mapping_the_queries_alone_finds_their_documents():
    rng = np.random.default_rng(0)
    documents, turn = rng.normal(size=(500, 8)), np.linalg.qr(rng.normal(size=(8, 8)))[0]
    queries = documents @ turn
    X, pairs = np.vstack([queries[:400], documents[:400]]), np.arange(800).reshape(2, -1).T
    metric = Contrastive(queries_only=True, random_state=0).fit(X, similar=pairs).metric_
    assert (metric.neighbors(queries[400:], documents, 1)[:, 0] == np.arange(400, 500)).mean() > 0.9
    np.testing.assert_allclose(metric.embed_references(documents), normalize(documents))


def precision(transform, queries, labels, documents, their_labels):
    cosines = normalize(transform(queries)) @ normalize(transform(documents)).T
    own = [s < 1 - 1e-6 for s in cosines]  # a query does not find itself
    rows = zip(cosines, own, labels, strict=True)
    return np.mean([average_precision_score(their_labels[o] == c, s[o]) for s, o, c in rows])


@pytest.mark.parametrize("name", ["definitions", "clothes"])
def test_on_small_sets_the_defaults_beat_lda(name):
    data = mlviz.load_data(name)
    (X, y, *_), held_out = data.train, data.validation
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto")
    ours, theirs = (
        precision(model.fit(X, y).transform, held_out.X, held_out.y, X, y)
        for model in (Contrastive(random_state=0), lda)
    )
    assert ours > theirs > precision(np.asarray, held_out.X, held_out.y, X, y)


@pytest.mark.parametrize("name", ["definitions", "clothes"])
def test_the_settings_for_new_classes_do_them_no_harm(name):
    data = mlviz.load_data(name)
    seen, new = data.y % 2 == 0, (data.y % 2 == 1) & (np.arange(len(data.y)) % 3 == 0)
    careful, long = (
        Contrastive(**settings, random_state=0).fit(data.X[seen], data.y[seen]).transform
        for settings in (Contrastive.for_new_classes, {})
    )
    scores = [precision(t, *(data.X[new], data.y[new]) * 2) for t in (careful, np.asarray, long)]
    assert scores[0] > scores[1] - 0.01 > scores[2]


def test_many_wide_embeddings_play_without_pca_and_say_that_errors_are_sampled(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(20_000) % 7

    def experiment(X):
        dataset = Dataset(
            X, y[: len(X)], [*map(str, range(X.shape[1]))], list("abcdefg"), is_embedding=True
        )
        return Experiment.on(Upload(dataset), "contrastive")

    check_playable(experiment(np.broadcast_to(1.0, (20_000, 1536))))
    monkeypatch.setattr(cost, "QUERIES", 40)
    run = Run(experiment(rng.normal(size=(600, 5))))
    (X, labels, *_), asked = run.split.train, evenly(len(run.split.train.y), 40)
    cosines = X[asked] @ X.T
    cosines[np.arange(40), asked] = -2
    votes = vote(labels[np.argsort(-cosines)[:, :3]])
    assert run.curve[0].train_error == (votes != labels[asked]).mean()
    assert "a fixed sample of at most 40 rows" in run.notes[-1]


def test_adam_is_the_papers():
    adam, mean, square = Adam(np.zeros(5)), 0, 0
    for t, g in enumerate(np.random.default_rng(0).normal(size=(30, 5)), 1):
        mean, square = 0.9 * mean + 0.1 * g, 0.99 * square + 0.01 * g**2
        expected = 0.3 * mean / (1 - 0.9**t) / np.sqrt(square / (1 - 0.99**t))
        np.testing.assert_allclose(adam.move(g.copy(), 0.3), expected, rtol=1e-7)


def test_new_classes_bring_the_careful_schedule_to_fit_and_refit(tmp_path, capsys):
    arguments = ["contrastive", "clothes", "--set", "new_classes=true"]
    assert main(["refit", *arguments, "--out", str(tmp_path / "W.npz")]) == 0
    assert abs(np.load(tmp_path / "W.npz")["W"] - np.eye(384)).max() < 0.01
    assert main(["fit", *arguments, "--out", str(tmp_path / "run.mlviz")]) == 0
    saved = mlviz.load_run(tmp_path / "run.mlviz")
    assert saved.estimator.aim == "unseen"
    np.testing.assert_array_equal(saved.L, saved.estimator.components_)
    X = saved.data.X[:5]
    np.testing.assert_allclose(saved.transform(X), normalize(X @ saved.L.T), atol=1e-6)
