"""What Contrastive says and shows of a step."""

from typing import cast

import numpy as np

from mlviz.arrays import Floats, evenly
from mlviz.constraints.batches import Contrasts
from mlviz.objectives.contrastive import Contrast, Miner, Shares, all_negatives
from mlviz.step import Step
from mlviz.step.exhibits import SHOWN_ROWS, Bars, Cells, Exhibit, Histograms, Links
from mlviz.words import change, latex, number

RANKS, NEAREST = 30, 3  # negatives
LINKED = 25  # triplets
SAMPLED = 300  # positives, whose triplets the histogram counts

FORMULAS = {
    "infonce": r"\operatorname*{mean}_{i}\, \operatorname*{mean}_{p} -\log "
    r"\frac{e^{s_{ip}/\tau}}{\sum_{a \ne i} e^{s_{ia}/\tau}}",
    "triplet": r"\operatorname*{mean}_{i,p,n}\, [m + d^2_{ip} - d^2_{in}]_+",
    "pair": r"\operatorname*{mean}_{i,p,n} \big(d^2_{ip} + [m - d_{in}]_+^2\big)",
}


def sentence(step: Step, previous: Step | None) -> str:
    share = step.measure.violated / max(cast(Contrast, step.problem).n_anchors, 1)
    misled = f"For {share:.0%} of the anchors, the nearest point of the batch is a negative"
    if previous is None:
        return f"Only directions count here. {misled} (another class)."
    return f"{misled}; the loss {change(previous.objective, step.objective)}."


def formula(step: Step) -> str:
    return (
        rf"F(L) = {FORMULAS[cast(Contrast, step.problem).loss.name]} = {latex(step.objective)}, "
        r"\qquad s_{ij} = \cos(Lx_i, Lx_j), \quad d^2 = 2 - 2s"
    )


def exhibits(step: Step, batch: Contrasts, miner: Miner) -> list[Exhibit]:
    """`batch` and `miner` are those of the next step."""
    problem = cast(Contrast, step.problem)
    s = problem.cosines(step.metric, batch)
    if problem.loss.name == "infonce":
        return [_cosines(problem, step), _pushes(problem.loss(s, batch)[1], s, batch)]
    taken = miner(s, batch)
    slopes = problem.loss(s, batch, lambda *_: taken)[1]
    (i, _), (pair, negative) = batch.positive.nonzero(), taken.nonzero()
    pairs = np.column_stack([batch.anchors[i[pair]], batch.candidates[negative]])
    pairs = pairs[evenly(len(pairs), LINKED)]
    links = Links("some negatives that the miner takes", pairs, np.full(len(pairs), 0.4))
    mined = _mined(s, batch, taken, problem.loss.margin)
    return [_cosines(problem, step), _pushes(slopes, s, batch), mined, links]


def _cosines(problem: Contrast, step: Step) -> Cells:
    """Of a fixed batch, so that its cells hold still."""
    batch = problem.batches[0]
    rows, columns = (evenly(len(own), SHOWN_ROWS) for own in batch[:2])
    order = "" if problem.y is None else ", by class"
    ideal = " The aim is a red square for each class, and blue or white around them."
    return Cells(
        "A batch's cosines",
        "Red: the same direction. Blue: opposite ones." + ideal * bool(order),
        (f"candidate{order}", f"anchor{order}"),
        problem.cosines(step.metric, batch)[np.ix_(rows, columns)],
    )


def push_by_rank(slopes: Floats, s: Floats, batch: Contrasts) -> Floats:
    """The push on all anchors' nearest negatives, on their second nearest, and so on."""
    order = np.argsort(np.where(batch.negative, -s, np.inf), axis=1, kind="stable")
    return np.take_along_axis(slopes * batch.negative, order, axis=1).sum(axis=0)


def _pushes(slopes: Floats, s: Floats, batch: Contrasts) -> Bars:
    by_rank = push_by_rank(slopes, s, batch)
    share = by_rank[:NEAREST].sum() / (by_rank.sum() or 1)
    count = number(float(batch.negative.sum(axis=1).mean()), 3)
    words = f"The {NEAREST} nearest of an anchor's {count} negatives get {share:.0%} of the push."
    return Bars(
        "Each negative's weight",
        "From the nearest negative on, in the next batch. "
        + (words if by_rank.any() else "None is pushed."),
        "weight ÷ the largest",
        np.pad(by_rank, (0, RANKS))[:RANKS] / (by_rank.max() or 1),
    )


def _mined(s: Floats, batch: Contrasts, taken: Shares, margin: float) -> Histograms:
    i, p = batch.positive.nonzero()
    leads, some = 2 * (s[i, p, None] - s[i]), evenly(len(i), SAMPLED)
    groups = {"all": leads[some][all_negatives(s, batch)[some] > 0], "mined": leads[taken > 0]}
    return Histograms(
        "What the miner takes",
        "Left of 0 a negative is hard: nearer than the positive. Up to the margin it is semi-hard, "
        "and beyond it easy.",
        "how much farther the negative is than the positive (d²)",
        groups,
        {"0": 0.0, "margin": margin},
        (-2, 4),
    )
