"""Metrics that are set rather than learned: the baselines, and one to turn by hand."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from mlviz.arrays import Floats
from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.methods.about import About, Family, Traits
from mlviz.methods.base import MapLearner
from mlviz.metrics import Identity, Mahalanobis, Metric
from mlviz.objectives.pairwise import PairRatio
from mlviz.step import Step, Stop
from mlviz.training import Training
from mlviz.words import change, counted, latex, number

N_PAIRS = 2000  # of each kind, for the ratio that describes the metric
MAX_DENSE_IDENTITY = 200  # features; the pictures draw no larger matrix
RISK = "Mean d² of similar pairs ÷ that of dissimilar pairs"


class Fixed(MapLearner):
    """Step 0 is the Euclidean distance and step 1 the metric. Labels only score it."""

    max_iter = 1
    needs_supervision, uses_unlabeled = False, True

    @abstractmethod
    def matrix(self, training: Training) -> Floats: ...

    def iterate(
        self, problem: tuple[PairRatio, Metric, Metric], rng: np.random.Generator
    ) -> Iterator[Step]:
        ratio, start, result = problem
        yield Step(ratio, start)
        yield Step(ratio, result, stop=Stop.FIXED)

    def start_and_result(self, training: Training) -> tuple[Metric, Metric]:
        M = self.matrix(training)
        return Mahalanobis(np.eye(len(M))), Mahalanobis(M)

    def pose(self, training: Training) -> tuple[PairRatio, Metric, Metric]:
        known = replace(training.only(training.labeled), notes=[])
        return PairRatio(known.X, known.y, *known.pairs(N_PAIRS)), *self.start_and_result(training)

    def explain(self, step: Step, previous: Step | None, names: Sequence[str]) -> str:
        ratio = "the ratio of similar to dissimilar pairs' mean d²"
        if previous is None:
            return f"The Euclidean distance: {ratio} is {number(step.objective, 3)}."
        moved = change(previous.objective, step.objective)
        return f"Nothing is learned. With this M, {ratio} {moved}."

    def formula(self, step: Step) -> str:
        return (
            r"\frac{\operatorname{mean}_S d^2_M}{\operatorname{mean}_D d^2_M} = "
            rf"{latex(step.objective)} \qquad \text{{(a description: nothing is minimised)}}"
        )


@dataclass(eq=False, repr=False)
class Euclidean(Fixed):
    """M = I, which is sparse for wide data."""

    random_state: Any = None

    full_matrix = False

    def matrix(self, training: Training) -> Floats:
        return np.eye(training.X.shape[1])

    def start_and_result(self, training: Training) -> tuple[Metric, Metric]:
        if (p := training.X.shape[1]) > MAX_DENSE_IDENTITY:
            return Identity(p), Identity(p)
        return super().start_and_result(training)


@dataclass(eq=False, repr=False)
class Whitening(Fixed):
    """M = the inverse covariance, with no weight on directions that do not vary."""

    random_state: Any = None

    def matrix(self, training: Training) -> Floats:
        X = training.X
        varies = np.ptp(X, axis=0) > 0
        inverse_units = np.divide(1, X.std(axis=0), out=np.zeros(X.shape[1]), where=varies)
        Z = (X - X.mean(axis=0)) * inverse_units
        precision = np.linalg.pinv(Z.T @ Z / len(Z), rtol=1e-10, hermitian=True)
        return precision * np.outer(inverse_units, inverse_units)


@dataclass(eq=False, repr=False)
class HandSet(Fixed):
    """M is set on two features, and may be indefinite. `weights` gives a whole diagonal instead."""

    form: Annotated[str, FORM] = "ellipse"
    angle: Annotated[float, ANGLE] = 0.0
    eigenvalue_1: Annotated[float, EIGENVALUE] = 1.0
    eigenvalue_2: Annotated[float, replace(EIGENVALUE, label="Second eigenvalue")] = 0.25
    weight_1: Annotated[float, WEIGHT] = 1.0
    weight_2: Annotated[float, replace(WEIGHT, label="Weight of the second feature")] = 0.25
    feature_1: Annotated[int, FEATURE] = 0
    feature_2: Annotated[int, replace(FEATURE, label="Second feature")] = 1
    other_weights: Annotated[float, REST] = 1.0
    weights: Any = None
    random_state: Any = None

    def matrix(self, training: Training) -> Floats:
        p = training.X.shape[1]
        M = self._on_two_features(p) if self.weights is None else self._weighted(p)
        if Mahalanobis(M).spectrum[-1] < 0:
            training.notes.append(
                "M has a negative eigenvalue, so it is not a distance: d² can be below 0, and no "
                "map L has M = LᵀL. Only its positive part can be drawn or applied."
            )
        return M

    def _on_two_features(self, p: int) -> Floats:
        if self.feature_1 == self.feature_2 or max(self.plane) >= p:
            raise InputError(
                f"feature_1 and feature_2 must be two different features, but are {self.feature_1} "
                f"and {self.feature_2}, and the data have {p} feature(s), numbered from 0."
            )
        block = np.diag([self.weight_1, self.weight_2])
        if self.form == "ellipse":
            c, s = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
            axes = np.array([[c, -s], [s, c]])
            block = axes * [self.eigenvalue_1, self.eigenvalue_2] @ axes.T
        M = float(self.other_weights) * np.eye(p)
        M[np.ix_(self.plane, self.plane)] = block
        return M

    def _weighted(self, p: int) -> Floats:
        weights = np.asarray(self.weights)
        if (
            weights.shape != (p,)
            or weights.dtype.kind not in "iuf"
            or not np.isfinite(weights).all()
        ):
            raise InputError(f"weights must hold one number for each of {counted(p, 'feature')}.")
        return np.diag(weights.astype(np.float64))

    @property
    def plane(self) -> tuple[int, int]:
        return self.feature_1, self.feature_2


FORM = Knob(
    "Set", choices=(("ellipse", "Angle and eigenvalues"), ("weights", "Feature weights")),
    help="Weights stretch along the features. An angle lets the ellipse turn as well.",
)  # fmt: skip
ANGLE = Knob(
    "Angle", 0, 180, valid=(-360, 360), step=1, only_if=("form", "ellipse"),
    help="The direction of the first eigenvalue, in degrees from the first feature's axis.",
)  # fmt: skip
EIGENVALUE = Knob(
    "First eigenvalue", -1, 1, valid=(-1e30, 1e30), step=0.01, only_if=("form", "ellipse"),
    help="How much its direction counts. At 0 the ellipse becomes a band; below 0, a hyperbola, "
    "and M is not a distance.",
)  # fmt: skip
WEIGHT = Knob(
    "Weight of the first feature", -1, 1, valid=(-1e30, 1e30), step=0.01,
    only_if=("form", "weights"),
    help="How much the feature counts. Below 0, M is not a distance.",
)  # fmt: skip
FEATURE = Knob(
    "First feature", 0, 199, valid=(0, np.inf), advanced=True,
    help="The number, from 0, of one of the two features that you set.",
)  # fmt: skip
REST = Knob(
    "Weight of all other features", 0, 1, valid=(-1e30, 1e30), step=0.01, advanced=True,
    help="For data with more than two features.",
)  # fmt: skip

Euclidean.about = About(
    id="euclidean",
    name="Euclidean",
    family=Family.FIXED,
    line="the distance that kNN starts with",
    traits=Traits("none", "diagonal", "many rows", "no objective", "no", "nothing"),
    summary="Counts every feature alike, in whatever unit it comes. That is a choice too: "
    "change the scaling and watch the neighbours change.",
    source="The baseline of every method",
    risk=RISK,
    update=r"""There are no steps:

$$M = I, \qquad d^2 = \sum_a (x_a - x'_a)^2$$

A feature with large values decides the distance. Standardising is already a diagonal metric.""",
    departures="There is nothing to compare.",
    showcase="wine",
    showcase_settings={"scaling": "none"},
)

Whitening.about = About(
    id="whitening",
    name="Whitening",
    family=Family.FIXED,
    line="the inverse covariance, without labels",
    traits=Traits("none", "linear", "many rows", "no objective", "no", "np² + p³, once"),
    summary="Gives the data variance 1 in every direction. It helps when the classes differ "
    "along a thin direction, and hurts when that direction is noise.",
    source="Mahalanobis 1936",
    risk=RISK,
    update=r"""With the covariance $\Sigma$ of the training rows:

$$M = \Sigma^{-1}$$

It never sees the labels. To see it fail, take the needle with 20 noise features of size 0.1.""",
    departures="Directions in which the rows do not vary get no weight.",
    showcase="stripes",
    showcase_settings={"rotation": 35.0},
)

HandSet.about = About(
    id="hand",
    name="Set by hand",
    family=Family.FIXED,
    line="turn and stretch the ellipse yourself",
    traits=Traits("none", "linear", "many rows", "no objective", "optional", "nothing"),
    summary="You are the solver: turn and stretch the ellipse until the validation error falls.",
    source="No paper",
    risk=RISK,
    update=r"""With unit vectors $q_1$ at the angle and $q_2$ across it:

$$M = e_1\, q_1 q_1^\top + e_2\, q_2 q_2^\top$$

The ellipse's half-axes are $1/\sqrt{e}$, so the direction that counts most is its **short** one.
With a negative eigenvalue $d^2$ can be below 0, and kNN still takes the smallest.""",
    departures="There is nothing to compare.",
    showcase="stripes",
    showcase_settings={"length": 22.0, "rotation": 35.0, "angle": 125.0, "eigenvalue_2": 0.02},
)
