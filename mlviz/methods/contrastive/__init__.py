"""Contrastive learning of a linear map to the unit sphere, as used to adapt embeddings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Annotated, Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlviz.arrays import Floats, dense, evenly, top_eigen
from mlviz.constraints.batches import ClassSampler, Contrasts, MarkSampler, Sampler
from mlviz.errors import TooFewMarks
from mlviz.knobs import Knob, Value
from mlviz.methods.about import NOISY_BLOBS, SLOW_SEARCH, About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, Embedder
from mlviz.methods.contrastive import explanations
from mlviz.metrics import Cosine, Metric, QueryMap, Spherical, Warped
from mlviz.metrics.reduction import unit_rows
from mlviz.objectives.contrastive import Contrast, Loss, Miner, mine
from mlviz.optim.adam import Adam
from mlviz.step import Step, Stop
from mlviz.step.exhibits import Exhibit
from mlviz.training import Training

PASSES = 22  # over the rows, unless n_steps is given
MOST_OUTPUTS = 384  # likewise; more gained nothing on seen classes
SCORED_BATCHES = 4
MANY_VALUES = 200_000  # from here on, single precision is worth its rounding
AXES_ROWS = 5000


def gradient(
    L: Floats, X: Floats, batch: Contrasts, loss: Loss, miner: Miner, queries_only: bool
) -> Floats:
    """That of one batch's loss in L."""
    A = X[batch.anchors].astype(L.dtype, copy=False)
    Z, lengths = _on_sphere(A @ L.T)
    if queries_only:
        documents = unit_rows(X[batch.candidates].astype(L.dtype, copy=False))
        slopes = loss(Z @ documents.T, batch, miner)[1].astype(L.dtype, copy=False)
        return _along_sphere(slopes @ documents, Z, lengths).T @ A
    if batch.candidates is batch.anchors:
        slopes = loss(Z @ Z.T, batch, miner)[1].astype(L.dtype, copy=False)
        return _along_sphere((slopes + slopes.T) @ Z, Z, lengths).T @ A
    B = X[batch.candidates].astype(L.dtype, copy=False)
    V, other_lengths = _on_sphere(B @ L.T)
    slopes = loss(Z @ V.T, batch, miner)[1].astype(L.dtype, copy=False)
    first = _along_sphere(slopes @ V, Z, lengths).T @ A
    return first + _along_sphere(slopes.T @ Z, V, other_lengths).T @ B


def _on_sphere(U: Floats) -> tuple[Floats, Floats]:
    """The rows at length 1, and the lengths that they had. A row of zeros stays, and is ignored."""
    lengths = np.sqrt(np.einsum("ia,ia->i", U, U))[:, None]
    lengths[lengths == 0] = np.inf
    return U / lengths, lengths


def _along_sphere(G: Floats, Z: Floats, lengths: Floats) -> Floats:
    """From a gradient in z = u / ‖u‖ to the one in u: moving along z changes nothing."""
    return (G - np.einsum("ia,ia->i", G, Z)[:, None] * Z) / lengths


@dataclass(eq=False, repr=False)
class Contrastive(Embedder):
    """Learn z = Lx / ‖Lx‖ by Adam, from batches. A step costs O(batch × p × outputs)."""

    loss: Annotated[str, LOSS] = "infonce"
    temperature: Annotated[float, TEMPERATURE] = 0.1
    margin: Annotated[float, MARGIN] = 0.5
    mining: Annotated[str, MINING] = "semi-hard"
    n_components: Annotated[int | None, OUTPUTS] = None
    aim: Annotated[str, AIM] = "auto"
    queries_only: Annotated[bool, QUERIES_ONLY] = False
    learning_rate: Annotated[float | None, RATE] = None
    n_steps: Annotated[int | None, STEPS] = None
    batch_size: Annotated[int, BATCH] = 256
    max_iter: Annotated[int, MAX_ITER] = 100_000
    random_state: Any = None

    for_new_classes: ClassVar[dict[str, Value]] = {"aim": "unseen", "temperature": 0.15}
    baseline = Cosine()
    takes_embeddings = True

    def iterate(self, problem: Contrast, rng: np.random.Generator) -> Iterator[Step]:
        L = self._first_map(problem.X)
        first_rate, n_steps = self._schedule(problem, len(L))
        adam = Adam(L)
        for t in count(1):
            seed, stop = int(rng.integers(2**31)), Stop.SETTLED if t > n_steps else None
            yield Step(problem, self._metric(L), facts={"seed": seed}, stop=stop)
            batch, miner = self.draw(problem, seed)
            G = gradient(L, problem.X, batch, problem.loss, miner, self.queries_only)
            L = L - adam.move(G, rate=first_rate * (1 - (t - 1) / n_steps))

    def draw(self, problem: Contrast, seed: int) -> tuple[Contrasts, Miner]:
        """A step keeps only this seed, from which its pictures get the same batch."""
        rng = np.random.default_rng(seed)
        return problem.sampler(rng), partial(mine, mining=self.mining, margin=self.margin, rng=rng)

    def _schedule(self, problem: Contrast, outputs: int) -> tuple[float, int]:
        """The first learning rate, and the steps over which it falls to 0."""
        n, p = problem.X.shape
        rate, steps = 0.12, np.clip(PASSES * n / self.batch_size * (p / outputs) ** 0.25, 150, 3000)
        if self.aim == "unseen":  # a few classes teach little that holds for others
            classes = n if problem.y is None else len(np.unique(problem.y))
            rate, steps = 0.02, np.clip(classes - 2, 1, 60)
        return self.learning_rate or rate / outputs**0.5, self.n_steps or int(steps)

    def _first_map(self, X: Floats) -> Floats:
        """The identity, or the directions along which the unit rows reach farthest."""
        dtype, p = np.float32 if X.size > MANY_VALUES else np.float64, X.shape[1]
        outputs = self.n_components or (p if self.aim == "unseen" else min(p, MOST_OUTPUTS))
        if outputs == p or self.queries_only:
            return np.eye(p, dtype=dtype)
        some = unit_rows(dense(X[evenly(len(X), AXES_ROWS)]))
        axes = top_eigen(some.T @ some, outputs)[1].T[::-1]
        signs = np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
        return np.ascontiguousarray(axes * signs, dtype)

    def _metric(self, L: Floats) -> Metric:
        return QueryMap(L) if self.queries_only else Warped(Spherical(L))

    @property
    def effort(self) -> Effort:  # type: ignore[override]
        return Effort(self.n_steps or (60 if self.aim == "unseen" else 800), search=SLOW_SEARCH)

    def pose(self, training: Training) -> Contrast:
        training.check_rank(None if self.queries_only else self.n_components)
        if training.y is None:
            sampler: Sampler = self._of_marks(training)
        else:
            sampler = ClassSampler(training.y, self.batch_size)
        scored = SCORED_BATCHES if training.X.shape[0] > self.batch_size else 1
        batches = tuple(sampler(training.rng) for _ in range(scored))
        loss = Loss(self.loss, float(self.temperature), float(self.margin))
        return Contrast(training.X, training.y, loss, sampler, batches)

    def _of_marks(self, training: Training) -> MarkSampler:
        """Similar pairs alone lead from a query to its document. With others, they go both ways."""
        S, D, triplets = training.similar, training.dissimilar, training.triplets
        if len(D) and not self.queries_only:
            S, D = np.vstack([S, S[:, ::-1]]), np.vstack([D, D[:, ::-1]])
        near, far = np.vstack([S, triplets[:, [0, 1]]]), np.vstack([D, triplets[:, [0, 2]]])
        sampler = MarkSampler(near, far, self.batch_size)
        if not len(sampler.anchors) or (not len(far) and len(np.unique(near[:, 1])) < 2):
            raise TooFewMarks(
                "Contrastive needs both similar and dissimilar pairs that share a point, or "
                "similar pairs alone that lead from queries to at least two documents."
            )
        return sampler

    def stored_values(self, n_values: int) -> int:
        return n_values // 40  # a step touches only its batch

    @property
    def components_(self) -> Floats:
        """The map L."""
        check_is_fitted(self, "metric_")
        return getattr(self.metric_, "warp", self.metric_).L

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        return explanations.sentence(step, previous)

    def formula(self, step: Step) -> str:
        return explanations.formula(step)

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, Contrast)
        return explanations.exhibits(step, *self.draw(step.problem, step.facts["seed"]))


HINGED = ("loss", "triplet", "pair")
LOSS = Knob(
    "Loss", choices=(("infonce", "InfoNCE"), ("triplet", "Triplet"), ("pair", "Pair")),
    help="InfoNCE wants each point to pick its positives (classmates) out of the whole batch. "
    "Triplet wants a positive nearer than a negative, by a margin. Pair pulls positives together, "
    "and pushes negatives a margin apart.",
)  # fmt: skip
TEMPERATURE = Knob(
    "Temperature τ", 0.01, 1, valid=(1e-3, 1e3), log=True, only_if=("loss", "infonce"),
    help="At a low temperature only the nearest negatives are pushed; at a high one, all alike.",
)  # fmt: skip
MARGIN = Knob(
    "Margin", 0.05, 2, valid=(0, 4), step=0.05, only_if=HINGED,
    help="For triplets, how much larger a negative's d² should be than the positive's. For pairs, "
    "the d that a negative should keep. Opposite points of the sphere have d = 2.",
)  # fmt: skip
MINING = Knob(
    "Mining", choices=(("random", "Random"), ("semi-hard", "Semi-hard"), ("hard", "Hard")),
    only_if=HINGED,
    help="Which negative of the batch goes with each positive. Hard takes the nearest. Semi-hard "
    "takes one that is farther than the positive, but by less than the margin in d².",
)  # fmt: skip
OUTPUTS = Knob(
    "Outputs", 2, 512, valid=(1, np.inf), log=True, only_if=("queries_only", False),
    help="How many numbers a mapped point has. With 2, the sphere is a circle. Auto keeps all, "
    f"but for seen classes at most {MOST_OUTPUTS}.",
)  # fmt: skip
AIM = Knob(
    "Meant for", advanced=True,
    choices=(("auto", "Auto"), ("seen", "These classes"), ("unseen", "Unseen classes")),
    help="Long training helps the classes that it sees, and harms others. For unseen classes, the "
    "automatic rate and steps are far smaller. Auto is unseen if whole classes are held out, and "
    "seen otherwise.",
)  # fmt: skip
QUERIES_ONLY = Knob(
    "Map the queries only", advanced=True,
    help="Leave the points that are searched as they are, so that their index can stay.",
)  # fmt: skip
RATE = Knob(
    "Learning rate", 1e-4, 1, valid=(1e-30, 1e3), log=True, advanced=True,
    help="About how far the first step moves each entry of L. Auto is 0.12 / √outputs, and "
    "a sixth of that for unseen classes.",
)  # fmt: skip
STEPS = Knob(
    "Steps", 10, 10_000, valid=(1, 1e8), log=True, advanced=True,
    help="The learning rate falls to 0 over this many steps. Auto passes over the rows about 22 "
    "times, in 150 to 3,000 steps. For unseen classes it takes about one a class, and at most 60.",
)  # fmt: skip
BATCH = Knob(
    "Batch size", 8, 512, valid=(4, 2048), log=True, advanced=True,
    help="How many rows a step looks at. Their negatives come from among them.",
)  # fmt: skip

Contrastive.about = About(
    id="contrastive",
    name="Contrastive",
    family=Family.SIMILARITY,
    line="InfoNCE or triplets, for embeddings",
    traits=Traits(
        "pairs or triplets", "spherical", "many rows and features", "no", "optional", "batch × pr"
    ),
    summary="Maps the points linearly onto a sphere, and learns from batches to give classmates "
    "the same direction. It is how embeddings are adapted to a task.",
    source="van den Oord, Li and Vinyals 2018; Khosla et al. 2020; Schroff, Kalenichenko and "
    "Philbin 2015; Hadsell, Chopra and LeCun 2006",
    risk="Mean loss for each positive",
    update=r"""A point $x$ goes to $z = Lx / \|Lx\|$ on the unit sphere, where only the cosine
$s_{ij} = z_i^\top z_j$ counts, and $d^2 = 2 - 2s$. Each step draws a **batch**. Each row of it
is an **anchor** in turn: its classmates are its **positives**, and the others its **negatives**.
The triplet and pair losses take one negative for each positive, which **mining** chooses.

With the gradient $g$ of the batch's loss, Adam moves each entry of $L$ by its running means:

$$L \leftarrow L - \eta\; \overline{g} \Big/ \sqrt{\overline{g^2}}$$

A bar is a mean over recent steps: about 10 for $g$, and 100 for $g^2$. The learning rate $\eta$
falls in a straight line, and the run ends when it reaches 0. $L$ starts as the identity, which
gives the plain cosine; with fewer outputs, it starts at the directions that hold most of the rows.

With similar pairs alone, each is a query and its document, and the batch's other documents are the
negatives.""",
    departures="The papers train whole networks, and we one matrix. The three losses and their "
    "gradients agree with pytorch-metric-learning; the papers themselves were not checked. The "
    "pair loss takes its negatives from the miner. The curves score up to four fixed batches with "
    "all their negatives, whatever is mined.",
    showcase="blobs",
    showcase_settings=NOISY_BLOBS | {"n_components": 2},
)
