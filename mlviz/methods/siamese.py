"""A siamese network with the contrastive loss, in plain NumPy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_PAIRS, Embedder
from mlviz.metrics import Warped
from mlviz.objectives.pairwise import PairProblem
from mlviz.optim.pairs import laplacian_product
from mlviz.step import Measure, Step
from mlviz.step.exhibits import Exhibit, Histograms
from mlviz.training import Training
from mlviz.words import change, latex, number

MARGIN = 1.0


@dataclass(eq=False, repr=False)
class Siamese(Embedder):
    """A network p → h → h → r, trained by Adam on pairs. A step costs O(batch × weights)."""

    hidden: Annotated[int, HIDDEN] = 32
    n_components: Annotated[int, OUTPUTS] = 2
    learning_rate: Annotated[float, RATE] = 0.01
    batch_size: Annotated[int, BATCH] = 32
    n_pairs: Annotated[int, FIXED_PAIRS] = 2000
    max_iter: Annotated[int, MAX_ITER] = 500
    random_state: Any = None

    effort = Effort(steps=500, cube=0.0, square=2.0, value=0.0)

    def iterate(self, problem: Contrastive, rng: np.random.Generator) -> Iterator[Step]:
        network = Network.random(problem.X, [self.hidden, self.hidden, self.n_components], rng)
        means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
        for t in count(1):
            yield Step(problem, Warped(network))
            S, D = (P[rng.integers(len(P), size=self.batch_size)] for P in (problem.S, problem.D))
            layers = []
            for c, g in enumerate(problem.gradient(network, S, D)):
                means[c] = 0.9 * means[c] + 0.1 * g
                squares[c] = 0.999 * squares[c] + 0.001 * g**2
                move = means[c] / (1 - 0.9**t) / (np.sqrt(squares[c] / (1 - 0.999**t)) + 1e-8)
                layers.append(network.layers[c] - self.learning_rate * move)
            network = replace(network, layers=tuple(layers))

    def pose(self, training: Training) -> Contrastive:
        return Contrastive(
            training.X, training.y, *training.both_pairs(self.n_pairs, "The network")
        )

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        assert isinstance(step.problem, Contrastive)
        inside = f"{step.measure.violated:,} of {len(step.problem.D):,} dissimilar pairs"
        if previous is None:
            return f"Random weights: {inside} are nearer than the margin, {number(MARGIN)}."
        moved = change(previous.objective, step.objective)
        return f"{inside} are inside the margin; the loss {moved}."

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        assert isinstance(step.problem, Contrastive) and isinstance(step.metric, Warped)
        near, far = step.problem.distances(step.metric)
        groups, marks = {"similar": near, "dissimilar": far}, {"margin": MARGIN}
        caption = "Similar pairs should gather at 0, and dissimilar pairs beyond the margin."
        return [Histograms("Pair distances", caption, "d, not squared", groups, marks, (0, 2.5))]

    def formula(self, step: Step) -> str:
        return (
            r"\begin{gathered} F(\theta) = \operatorname*{mean}_{(i,j)} \begin{cases} \tfrac12 d^2 "
            r"& \text{if similar} \\ \tfrac12 [1 - d]_+^2 & \text{if dissimilar} \end{cases} = "
            rf"{latex(step.objective)}, \qquad d = \|\varphi_\theta(x_i) - \varphi_\theta(x_j)\|"
            r"\end{gathered}"
        )


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of tanh, and a linear last one. The last row of each layer holds its biases."""

    centre: Floats
    size: float  # inputs are centred and divided by this, so that tanh is in its working range
    layers: tuple[Floats, ...]

    @classmethod
    def random(cls, X: Floats, widths: Sequence[int], rng: np.random.Generator) -> Network:
        shapes = pairwise([X.shape[1], *widths])
        layers = [np.vstack([rng.normal(0, a**-0.5, (a, b)), np.zeros(b)]) for a, b in shapes]
        return cls(X.mean(axis=0), float(np.sqrt(X.var(axis=0).mean())), tuple(layers))

    @property
    def n_features(self) -> int:
        return len(self.centre)

    @property
    def nbytes(self) -> int:
        return sum(layer.nbytes for layer in self.layers)

    def activations(self, X: Rows) -> list[Floats]:
        values: list[Floats] = [(dense(X) - self.centre) / self.size]
        for layer in self.layers:
            total = values[-1] @ layer[:-1] + layer[-1]
            values.append(total if layer is self.layers[-1] else np.tanh(total))
        return values

    def __call__(self, X: Rows) -> Floats:
        return self.activations(X)[-1]

    def backward(self, activations: list[Floats], slopes: Floats) -> list[Floats]:
        """The gradient in each layer, from the gradient `slopes` in the outputs."""
        gradients = []
        for layer, inputs in zip(self.layers[::-1], activations[-2::-1], strict=True):
            gradients.append(np.vstack([inputs.T @ slopes, slopes.sum(axis=0)]))
            slopes = slopes @ layer[:-1].T * (1 - inputs**2)
        return gradients[::-1]


def _distances(Z: Floats, pairs: Ints) -> Floats:
    return np.sqrt(((Z[pairs[:, 0]] - Z[pairs[:, 1]]) ** 2).sum(axis=1) + 1e-12)


class Contrastive(PairProblem):
    """The mean of d²/2 on similar pairs and of [margin − d]+²/2 on dissimilar ones."""

    def distances(self, metric: Warped) -> tuple[Floats, Floats]:
        Z = metric.embed(self.X)
        return _distances(Z, self.S), _distances(Z, self.D)

    def measure(self, metric: Warped) -> Measure:
        near, far = self.distances(metric)
        short, count = np.maximum(MARGIN - far, 0), 2 * max(len(near) + len(far), 1)
        terms = {"pull": float(near @ near) / count, "push": float(short @ short) / count}
        return Measure(terms, sum(terms.values()), int((short > 0).sum()))

    def gradient(self, network: Network, S: Ints, D: Ints) -> list[Floats]:
        """Both rows of a pair pass through the same weights, so their gradients add up."""
        rows = np.vstack([S, D])
        activations = network.activations(self.X[rows.ravel()])
        Z, pairs = activations[-1], np.arange(rows.size).reshape(-1, 2)
        far = _distances(Z, pairs[len(S) :])
        pair_weights = np.r_[np.ones(len(S)), -np.maximum(MARGIN - far, 0) / far] / len(pairs)
        return network.backward(activations, laplacian_product(Z, pairs, pair_weights))


HIDDEN = Knob(
    "Hidden units", 2, 128, valid=(1, 10_000), log=True,
    help="The size of each of the two hidden layers. More can bend space in more ways.",
)  # fmt: skip
OUTPUTS = Knob(
    "Output dimensions", 1, 32, valid=(1, 10_000), log=True,
    help="The size of the learned space. With 2, the middle picture shows all of it.",
)  # fmt: skip
RATE = Knob(
    "Learning rate", 1e-4, 1, valid=(1e-30, 1e6), log=True,
    help="About how far the solver (Adam) moves each of the network's weights in one step.",
)  # fmt: skip
BATCH = Knob(
    "Pairs of each kind a step", 1, 500, valid=(1, 1e7), log=True, advanced=True,
    help="How many similar and how many dissimilar pairs give each gradient.",
)  # fmt: skip
FIXED_PAIRS = replace(
    N_PAIRS,
    advanced=True,
    help="How many similar and dissimilar pairs are "
    "drawn at the start. Each step uses some of them.",
)

Siamese.about = About(
    id="siamese",
    name="Siamese network",
    family=Family.NONLINEAR,
    line="one neural network for both points",
    traits=Traits("pairs", "nonlinear", "many rows", "no", "yes", "batch × weights"),
    summary="Sends both points of a pair through the same small neural network, and trains it "
    "to bring similar pairs together and keep dissimilar ones a margin apart.",
    source="Chopra, Hadsell and LeCun 2005; the loss of Hadsell, Chopra and LeCun 2006",
    risk="Mean contrastive loss per pair",
    update=r"""Each step draws a small batch of pairs. A similar pair acts as a spring that
pulls, and a dissimilar pair nearer than the margin as one that pushes. Backpropagation turns these
forces into a gradient $g$ in the weights, and Adam steps by its running means:

$$\theta \leftarrow \theta - \eta\; \overline{g} \Big/ \sqrt{\overline{g^2}}$$

Here $\theta$ is one weight, $\eta$ the learning rate, and a bar a mean over recent steps: about 10
of them for $g$, which gives momentum, and about 1,000 for $g^2$.

There is no optimum to certify, and long runs can overfit: choose the step by validation error.""",
    departures="The loss agrees with third-party code. The papers use convolutional networks "
    "on images. Our two tanh layers, Adam, and "
    "the centring and common scaling of the inputs are our own. The curves score a fixed set "
    "of pairs, not the batch.",
    showcase="rings",
    showcase_settings={"n": 100, "inner_radius": 5.0},
)
