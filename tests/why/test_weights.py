"""The pair weights against finite differences of each method's own objective."""

from dataclasses import replace
from itertools import islice, pairwise
from urllib.parse import parse_qsl

import numpy as np
import pytest

from mlviz.methods import METHODS
from mlviz.metrics import (
    Bilinear,
    Composed,
    Diagonal,
    Mahalanobis,
    SparseBilinear,
    Spherical,
    Warped,
    unwarp,
)
from mlviz.objectives.pairwise import Spread
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import read_link
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.reasons import Reasons
from mlviz.why.cause import forces, gradient
from mlviz.why.formula import formula

WITHOUT_PAIRS = {"euclidean", "whitening", "hand", "eps-svm", "sllc", "arc-t"}
SMALL = "data=stripes&n=60&length=8&noise=0.4&rotation=30&noise_features=1"
CASES = [f"{SMALL}&method={id}" for id in METHODS.keys() - WITHOUT_PAIRS] + [
    f"{SMALL}&method=lmnn&solver=textbook&mu=0.3",
    f"{SMALL}&method=lmnn&impostors=nearest",
    f"{SMALL}&method=lmnn&kernel=true",
    f"{SMALL}&method=lmnn&labeled_fraction=0.6",
    f"{SMALL}&method=nca&labeled_fraction=0.6",
    f"{SMALL}&method=mmc&diagonal=true",
    f"{SMALL}&method=itml&gamma=3",
    f"{SMALL}&method=hinge&loss=triplet",
    f"{SMALL}&method=hinge&scheme=complete",
    f"{SMALL}&method=hinge&scheme=subsample&n_terms=300&kernel=true",
    f"{SMALL}&method=isd&loss=l1&labeled_fraction=0.6",
    f"{SMALL}&method=isd&loss=l2",
    f"{SMALL}&method=laplacian&form=hinge&labeled_fraction=0.6",
    f"{SMALL}&method=laplacian&form=logdet&labeled_fraction=0.6",
    f"{SMALL}&method=contrastive&loss=triplet&batch_size=12",
    f"{SMALL}&method=contrastive&loss=pair",
    "data=tasks&method=mt-lmnn",
    "data=transfer&method=tml&max_rows=200",
    "data=domains&method=daml",
    "data=drawing&method=mmc",
]


def opened(query, count=3):
    link = read_link(dict(parse_qsl(query)))
    assert not link.notices
    prepared = PreparedExperiment(link.experiment)
    return Reasons(prepared), list(islice(prepared.start()[0], count))


class Moved:
    """A nonlinear metric whose points are shifted."""

    def __init__(self, metric, shift):
        self.metric, self.shift, self.n_features = metric, shift, metric.n_features

    def __call__(self, X):
        Z = self.metric.embed(X)
        return Z + self.shift * np.sin(Z @ np.random.default_rng(1).normal(size=(Z.shape[1],) * 2))


def nudged(metric, problem, size):
    """A seeded change that keeps the metric's kind, and lifts it off the hinges' corners."""
    rng, problem = np.random.default_rng(0), getattr(problem, "inner", problem)
    if isinstance(metric, Warped):
        if hasattr(metric.inner, "M"):
            return Warped(metric.warp, nudged(metric.inner, problem, size))
        if isinstance(metric.warp, Spherical):  # its points have to stay on the sphere
            return Warped(Spherical(metric.warp.L + size * rng.normal(size=metric.warp.L.shape)))
        return Warped(Moved(metric, size))
    if isinstance(metric, Diagonal):
        weights = metric.weights + size * rng.normal(size=len(metric.weights))
        return replace(metric, weights=weights)
    if isinstance(metric, Bilinear | SparseBilinear):
        M = metric.M.toarray() if isinstance(metric, SparseBilinear) else metric.M
        change = size * np.abs(M).max() * rng.normal(size=M.shape)
        return Bilinear(M + change, getattr(metric, "reduction", None))
    values = metric.parameters
    change = rng.random(values.shape)
    if isinstance(unwarp(metric), Composed) or values.shape[-1] != values.shape[-2]:
        return problem.metric_of(values + size * values.max() * change)
    change = (change - 0.5) @ (change - 0.5).mT
    return getattr(problem, "metric_of", Mahalanobis)(values + size * np.abs(values).max() * change)


def pair_terms(problem, metric, explanation):
    """The part of the objective that has pairs, as something to minimise."""
    terms = problem.measure(metric).terms
    value = sum(terms[term.name] for term in explanation.terms() if term.name)
    if isinstance(problem, Spread):
        value /= np.sqrt(problem.squared(metric)[0].sum())
    return -value if problem.maximise else value


@pytest.mark.parametrize("query", sorted(CASES), ids=lambda query: query.removeprefix(SMALL))
def test_the_weights_are_the_objective_s_derivatives(query):
    reasons, (*_, step) = opened(query)
    explanation = reasons.explanation(step)
    low, middle, high = (nudged(step.metric, step.problem, 0.01 + e) for e in (-1e-7, 0, 1e-7))
    W = sum(explanation.weights(reasons.table(middle)).values())
    predicted = np.vdot(W, reasons.table(high) - reasons.table(low))
    before, after = (pair_terms(step.problem, metric, explanation) for metric in (low, high))
    assert after != before
    assert predicted == pytest.approx(after - before, rel=1e-4)


@pytest.mark.parametrize("query", sorted(CASES), ids=lambda query: query.removeprefix(SMALL))
def test_every_symbol_is_explained_and_names_real_pairs(query):
    reasons, (*_, step) = opened(query, 2)
    explanation, table = reasons.explanation(step), reasons.table(step.metric)
    terms = formula(explanation, step)
    assert [term.name for term in terms if term.name] == list(step.terms)
    symbols = [symbol for term in terms for symbol in term.symbols]
    assert {group for symbol in symbols for group in symbol.groups} == set(reasons.weights(step))
    for symbol in symbols:
        assert (symbol.label and symbol.meaning) or not symbol.text.strip("()[]+−=/² ")
    for rows in explanation.examples(table, None):
        assert "nan" not in explanation.example(table, rows).words


@pytest.mark.parametrize("method", sorted(WITHOUT_PAIRS))
def test_a_method_without_pair_weights_says_so(method):
    prepared = PreparedExperiment(Experiment.showcase(method))
    assert "has none" in Reasons(prepared).obstacle(next(prepared.start()[0]))


@pytest.mark.parametrize("method", ["nca", "mcml", "itml", "sgd", "siamese"])
def test_the_slope_of_an_example_s_curve_is_its_pair_s_weight(method):
    reasons, (*_, step) = opened(f"{SMALL}&method={method}")
    explanation, table = reasons.explanation(step), reasons.table(step.metric)
    W, ratios = sum(reasons.weights(step).values()), []
    for rows in explanation.examples(table, None):
        _, at, loss, *_ = explanation.example(table, rows)
        slope = (loss.value(at + 1e-7) - loss.value(at - 1e-7))[0] / 2e-7
        listed = getattr(explanation, "similar", rows), getattr(explanation, "dissimilar", rows)
        copies = (np.vstack(listed) == rows).all(axis=1).sum()
        ratios += [W[tuple(rows)] / copies / slope] if slope else []
    assert len(ratios) > 3 and ratios == pytest.approx([ratios[0]] * len(ratios), rel=1e-4)


def test_a_triplet_s_numbers_are_its_own():
    reasons, (step,) = opened(f"{SMALL}&method=lmnn", 1)
    explanation, table, X = reasons.explanation(step), reasons.table(step.metric), reasons.X
    for i, j, other in explanation.examples(table, 5):
        near, far = ((X[i] - X[end]) @ step.metric.M @ (X[i] - X[end]) for end in (j, other))
        words = explanation.example(table, np.array([i, j, other])).words
        assert i == 5 and f"1 + {near:.3g} − {far:.3g}) = {max(0, 1 + near - far):.3g}," in words


@pytest.mark.parametrize("seed", range(3))
def test_arrows_are_minus_the_gradient_in_the_points(seed):
    reasons, (*_, step) = opened(f"{SMALL}&method=lmnn&solver=textbook&seed={seed}")
    Z, W = step.metric.embed(reasons.X), sum(reasons.weights(step).values())
    shift = 1e-7 * np.random.default_rng(seed).normal(size=Z.shape)
    low, high = (step.problem.value_and_gradient(Z + sign * shift)[0] for sign in (-1, 1))
    assert -2 * np.vdot(forces(Z, W), shift) == pytest.approx(high - low, rel=1e-5)


def test_the_textbook_step_is_the_sum_of_the_lines():
    reasons, steps = opened("data=streaks&method=lmnn&solver=textbook", 30)
    for start, end in pairwise(steps):
        G = gradient(reasons.X, sum(reasons.weights(start).values()))
        moved = end.phases[0].metric.M - start.metric.M
        np.testing.assert_allclose(moved, -end.facts["eta"] * G, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_sentence_names_the_direction_that_moves_and_who_asks_for_it(seed):
    reasons, steps = opened(f"data=streaks&method=lmnn&solver=textbook&seed={seed}", 40)
    along, across = np.array([[3**0.5, 1], [-1, 3**0.5]]) / 2
    seen = set()
    for start, end in pairwise(steps):
        words = reasons.sentence(reasons.weights(start), start, end, ahead=False)
        for name, axis in (("Along the streaks", along), ("Across the streaks", across)):
            if words.startswith(name):
                grew = axis @ (end.metric.M - start.metric.M) @ axis > 0
                assert ("stretched" in words) == grew == ("pushed harder" in words)
                assert f"{len(start.measure.impostors)} impostor" in words
                seen.add(grew)
    assert seen == {True, False}
