"""Gradient-boosted LMNN: regression trees bend LMNN's map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints, Rows, dense
from mlviz.jit import kernel
from mlviz.knobs import Knob
from mlviz.methods.about import About, Effort, Family, Traits
from mlviz.methods.base import MAX_ITER, N_NEIGHBORS, Embedder
from mlviz.methods.explanations import pair_histograms, rankings, sum_formula
from mlviz.methods.lmnn import LMNN, MU
from mlviz.metrics import Mahalanobis, Warped
from mlviz.objectives.large_margin import LargeMargin
from mlviz.step import Step, Stop, final
from mlviz.step.exhibits import Exhibit, Partition
from mlviz.training import Training
from mlviz.words import change, counted

MAX_HALVINGS = 30


@dataclass(eq=False, repr=False)
class GBLMNN(Embedder):
    """LMNN's objective on φ(x) = Lx + Σ trees. A step costs a scan of O(n²p) and one tree."""

    depth: Annotated[int, DEPTH] = 4
    mu: Annotated[float, MU] = 0.5
    n_neighbors: Annotated[int, replace(N_NEIGHBORS, advanced=True)] = 3
    min_leaf: Annotated[int, LEAF] = 5
    max_iter: Annotated[int, N_TREES] = 100
    random_state: Any = None

    effort = Effort(cube=3.0, pair=1.5, value=500.0)

    def iterate(self, problem: LargeMargin, rng: np.random.Generator) -> Iterator[Step]:
        last = final(self._linear.iterate(problem, rng), LMNN.max_iter + 1)
        assert isinstance(last.metric, Mahalanobis)
        X, forest, eta = problem.X, Forest(last.metric.L), 0.0
        Z = forest(X)
        value, gradient = problem.value_and_gradient(Z)
        while True:
            tree = Tree.fit(X, -gradient, self.depth, self.min_leaf)
            moves = tree.shifts[tree.leaves(X)]
            size = float(np.linalg.norm(Z - Z.mean(axis=0))) or 1.0
            eta = 1.5 * eta or 0.1 * size / (float(np.linalg.norm(moves)) or 1)
            for _ in range(MAX_HALVINGS):
                reached, gradient = problem.value_and_gradient(Z + eta * moves)
                if reached < value * (1 - 1e-9):
                    break
                eta /= 2
            else:
                yield Step(problem, Warped(forest), stop=Stop.SETTLED)
            yield Step(problem, Warped(forest))
            Z, value = Z + eta * moves, reached
            forest = replace(forest, trees=(*forest.trees, tree._replace(shifts=eta * tree.shifts)))

    def pose(self, training: Training) -> LargeMargin:
        return self._linear.pose(training)

    @property
    def _linear(self) -> LMNN:
        return LMNN(mu=self.mu, n_neighbors=self.n_neighbors)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        impostors = counted(step.measure.violated, "point–impostor pair")
        if previous is None:
            return f"Before the first tree, LMNN's own result leaves {impostors}."
        boxes = int((_forest(step).trees[-1].features < 0).sum())
        return (
            f"Tree {step.iteration} shifted {boxes} box{'es' * (boxes > 1)}; {impostors} left; the "
            f"objective {change(previous.objective, step.objective)}."
        )

    def exhibits(self, step: Step, names: Sequence[str]) -> list[Exhibit]:
        problem, trees = step.problem, _forest(step).trees
        assert isinstance(problem, LargeMargin)
        leaves = trees[-1].leaves if trees else lambda X: np.zeros(len(X), dtype=np.int64)
        boxes = Partition("the new tree's boxes", leaves)
        if problem.labels is not None:
            return [boxes, rankings(step.metric, problem.X, problem.labels)]
        E, both = step.metric.embed(problem.X), (problem.pairs, problem.impostor_pairs())
        near, far = (((E[i] - E[j]) ** 2).sum(axis=1) for i, j in map(np.transpose, both))
        caption = (
            "The squared distances of the marked pairs, after the trees have moved the points."
        )
        return [boxes, pair_histograms(near, far, {"margin": 1.0}, caption)]

    def formula(self, step: Step) -> str:
        return sum_formula(
            step, r"F(\varphi)", rf"{1 - self.mu:.4g} \sum_{{i,j}} d^2_{{ij}}",
            rf"{self.mu:.4g} \sum_{{i,j,l}} \big[1 + d^2_{{ij}} - d^2_{{il}}\big]_+",
            note=r"d_{ij} = \|\varphi(x_i) - \varphi(x_j)\|, \quad \varphi(x) = Lx + "
            r"\textstyle\sum_t \eta_t h_t(x)",
        )  # fmt: skip


class Tree(NamedTuple):
    """Node t sends x to `children[t, x[features[t]] > cuts[t]]`; a leaf has no feature."""

    features: Ints
    cuts: Floats
    children: Ints
    shifts: Floats  # one row a node

    @classmethod
    def fit(cls, X: Floats, residuals: Floats, depth: int, leaf: int) -> Tree:
        from sklearn.tree import DecisionTreeRegressor  # slow to import

        # scikit-learn works in single precision and with fixed tolerances, so give it sizes of 1.
        centre, units = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        model = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf, random_state=0)
        found = model.fit((X - centre) / units, residuals / (np.abs(residuals).max() or 1)).tree_
        features = found.feature.astype(np.int64)
        cuts = found.threshold * units[np.maximum(features, 0)] + centre[np.maximum(features, 0)]
        children = np.column_stack([found.children_left, found.children_right])
        return cls(features, cuts, children, found.value[:, :, 0].copy())

    def leaves(self, X: Floats) -> Ints:
        found = np.empty(len(X), dtype=np.int64)
        _find_leaves(X, self.features, self.cuts, self.children, found)
        return found


@kernel
def _find_leaves(X: Floats, features: Ints, cuts: Floats, children: Ints, found: Ints) -> None:
    for i in range(len(X)):
        node = 0
        while features[node] >= 0:
            node = children[node, 1 if X[i, features[node]] > cuts[node] else 0]
        found[i] = node


@dataclass(frozen=True, eq=False)
class Forest:
    """φ(x) = Lx + the shifts of the boxes that x lies in."""

    L: Floats
    trees: tuple[Tree, ...] = ()

    @property
    def n_features(self) -> int:
        return int(self.L.shape[1])

    @property
    def nbytes(self) -> int:
        return 8 * len(self.trees)  # the trees belong to the run

    def __call__(self, X: Rows) -> Floats:
        X = dense(X)
        Z = X @ self.L.T
        for tree in self.trees:
            Z += tree.shifts[tree.leaves(X)]
        return Z


def _forest(step: Step) -> Forest:
    assert isinstance(step.metric, Warped) and isinstance(step.metric.warp, Forest)
    return step.metric.warp


DEPTH = Knob(
    "Tree depth", 1, 8, valid=(1, 30),
    help="How many times in a row a tree may cut space in two. Depth 3 gives up to 8 boxes.",
)  # fmt: skip
LEAF = Knob(
    "Points in a box", 1, 30, valid=(1, np.inf), advanced=True,
    help="The fewest training rows that a box may hold.",
)  # fmt: skip
N_TREES = replace(MAX_ITER, high=1000, help="The most trees.")

GBLMNN.about = About(
    id="gb-lmnn",
    name="GB-LMNN",
    family=Family.NONLINEAR,
    line="LMNN, bent by decision trees",
    traits=Traits("labels", "nonlinear", "small data", "no", "no", "n²p + a tree"),
    summary="Starts from LMNN's solution, and keeps adding small decision trees. Each cuts space "
    "into boxes and shifts every box as a whole.",
    source="Kedem, Tyree, Weinberger, Sha and Lanckriet 2012",
    risk="Margin violations per target pair",
    update=r"""The gradient says where each training point would like to move. A regression
tree $h$ is fitted to those wishes from the *inputs*, so that new points can be moved too:

$$\varphi(x) \leftarrow \varphi(x) + \eta\, h(x)$$

$\eta$ is halved until the objective falls. With no trees this is LMNN. Many trees can overfit:
choose the step by validation error.""",
    departures="The objective and the trees are the paper's, and were checked against the "
    "authors' code. The rule for the step size is ours. "
    "Step 0 is the end of a whole LMNN run, which is not shown.",
    showcase="crossed-stripes",
    showcase_settings={"n": 100, "length": 16.0},
)
