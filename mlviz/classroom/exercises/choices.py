"""Choose a penalty, a run or a stopping point, by the validation rows."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.classroom.exercises.base import Answer, Exercise, Field, Mistake, Random, Verdict, table
from mlviz.knobs import Knob, Value
from mlviz.metrics import Mahalanobis
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.step import final
from mlviz.words import counted, percent

STRENGTHS = (0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 30, 50, 100)
MAX_NONZEROS, LAST_STEP = 40, 40


class Selection(NamedTuple):
    M: Floats
    kept: list[int]
    error: float


class Penalty(Exercise):
    id, kind, title, minutes, lesson = (
        "penalty",
        "tune",
        "Keep the useful features",
        12,
        "penalties",
    )
    controls = ("penalty", "strength")
    fields = (
        Knob("Penalty", name="penalty", kind=str, default="frobenius",
             choices=(("frobenius", "Frobenius"), ("trace", "Trace"), ("l21", "L2,1")),
             help="The norm of M that is added to the loss."),
        Knob("Strength λ", 0.01, 100, log=True, name="strength", default=0.01,
             help="The weight of the penalty."),
    )  # fmt: skip
    hints = (
        "A feature is unused only if its whole row and column of M are zero.",
        "One penalty adds up the lengths of M's rows. Raise its λ until the noise is gone.",
    )
    mistakes: ClassVar = {
        "trace": Mistake(
            "The trace norm",
            "It lowers the rank, but the directions that remain still mix all the features.",
        ),
        "frobenius": Mistake("The Frobenius norm", "It shrinks every entry, and zeroes none."),
        "zero": Mistake("λ so large that M = 0", "All points now coincide. Lower λ."),
    }

    def __init__(self, rng: Random) -> None:
        self.features = int(rng.randint(8, 13))
        data = {"n": 150, "noise": 0.6, "noise_features": self.features - 2, "noise_scale": 1.5}
        method: dict[str, Value] = {
            "loss": "triplet",
            "triplets_per_point": 8,
            "tol": 1e-3,
            "max_iter": 300,
        }
        settings: dict[str, Value] = {**data, **method, "seed": int(rng.randint(2**31))}
        self.experiment = Experiment("needle", "hinge").with_settings(settings)
        self._fits: dict[tuple[str, float], Selection] = {}
        prepared = PreparedExperiment(self.experiment)
        planted = Mahalanobis(np.diag(1.0 * (np.arange(self.features) < 2)))
        self.target = prepared.scorer.error(planted, prepared.split.validation) + 0.08
        self.feature_names = prepared.split.feature_names
        self.question = (
            f"Of these {self.features} features only x₁ and x₂ tell the class. Choose a penalty "
            "and its strength so that M uses **exactly those two**, with a validation error of at "
            f"most {percent(self.target)}."
        )

    def fit(self, penalty: str, strength: float) -> Selection:
        if (found := self._fits.get((penalty, strength))) is None:
            settings: dict[str, Value] = {"penalty": penalty, "strength": float(strength)}
            prepared = PreparedExperiment(self.experiment.with_settings(settings))
            metric = final(prepared.start(prepared.experiment.limit)[0]).metric
            assert isinstance(metric, Mahalanobis)
            kept = np.flatnonzero(np.abs(metric.M).max(axis=0) > 1e-12).tolist()
            found = Selection(
                metric.M, kept, prepared.scorer.error(metric, prepared.split.validation)
            )
            if strength in STRENGTHS:
                self._fits[penalty, strength] = found
        return found

    def _passes(self, strength: float, penalty: str = "l21") -> bool:
        _, kept, error = self.fit(penalty, strength)
        return kept == [0, 1] and error <= self.target

    @cached_property
    def strength(self) -> float | None:
        """The largest that passes. Large ones are the quickest to solve."""
        return next(filter(self._passes, STRENGTHS[:7:-1]), None)

    def flaw(self) -> str:
        if self.strength is None or not self._passes(STRENGTHS[STRENGTHS.index(self.strength) - 1]):
            return "fewer than two strengths pass"
        return ""

    @property
    def solution(self) -> Answer:
        return {"penalty": "l21", "strength": self.strength}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        weak = {penalty: {"penalty": penalty, "strength": 1} for penalty in ("trace", "frobenius")}
        return {**weak, "zero": {"penalty": "l21", "strength": 100}}

    @property
    def worked(self) -> str:
        return (
            "The **L2,1 norm** is the sum of the lengths of M's rows. It has a kink where a whole "
            f"row is zero, so weak features drop out. With **λ = {self.strength}** only x₁ and x₂ "
            f"are left, and the error is {percent(self.fit(**self.solution).error)}."
        )

    def _mark(self, answer: Answer) -> Verdict:
        _, kept, error = self.fit(penalty := answer["penalty"], answer["strength"])
        result = f"M uses {counted(len(kept), 'feature')}, and the error is {percent(error)}."
        if self._passes(answer["strength"], penalty):
            return Verdict(True, result)
        if not kept:
            return self._mistaken("zero")
        if penalty in self.mistakes:
            return self._mistaken(penalty, result)
        return Verdict(False, f"{result} Try a {'larger' if len(kept) > 2 else 'smaller'} λ.")


class Errors(NamedTuple):
    training: float
    validation: float
    test: float


def _by_formula(X: Floats, y: Ints) -> dict[str, Floats]:
    """No solver has a part in these, so that an old answer is marked alike by every release."""
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    apart, within = means[1] - means[0], np.cov((X - means[y]).T)
    best = np.linalg.solve(within, apart)
    return {
        "no learning": np.eye(len(apart)),
        "whitening within the classes": np.linalg.inv(within),
        "one weight a feature": np.diag(apart**2),
        "the best mixture of all features": np.outer(best, best),
    }


class Ship(Exercise):
    id, kind, title, minutes, lesson = "ship", "judge", "Which run do you ship?", 9, "overfitting"
    names = ("Run A", "Run B", "Run C", "Run D")
    fields = (Field("run", "The run to ship", "one", names),)
    hints = (
        "Each metric has seen the training rows. Which column speaks for rows that it has not?",
        "Take the lowest validation error. A run within one standard error of it is as good.",
    )
    mistakes: ClassVar = {
        "training": Mistake(
            "The lowest training error",
            "That run fitted the noise of its own rows. Only rows that it has not seen can tell.",
        )
    }

    def __init__(self, rng: Random) -> None:
        data = {"n": 150, "noise_features": 50, "seed": int(rng.randint(2**31))}
        prepared = PreparedExperiment(Experiment("needle", "euclidean").with_settings(data))
        parts = prepared.split.train, prepared.split.validation, prepared.split.test
        fitted = _by_formula(parts[0].X, parts[0].y)
        self.methods = dict(zip(self.names, rng.permutation(list(fitted)).tolist(), strict=True))
        self.errors = {
            name: Errors(*(prepared.scorer.error(Mahalanobis(fitted[words]), p) for p in parts))
            for name, words in self.methods.items()
        }
        self.best = min(self.names, key=lambda name: self.errors[name].validation)
        self.keenest = min(self.names, key=lambda name: self.errors[name].training)
        least, self.rows = self.errors[self.best].validation, len(parts[1].y)
        self.limit = least + math.sqrt(least * (1 - least) / self.rows)
        rows = [(name, *map(percent, errors[:2])) for name, errors in self.errors.items()]
        self.question = (
            f"Four metrics were fitted to the same {len(parts[0].y)} rows, and scored on "
            f"{self.rows} others. Which do you ship? The test error is shown only afterwards."
            + table(("", "3-NN training error (leave-one-out)", "validation error"), *rows)
        )

    def flaw(self) -> str:
        training, validation, _ = np.transpose(list(self.errors.values()))
        if np.abs(validation - self.limit).min() < 0.3 / self.rows:
            return "a run is at the edge of one standard error"
        if (training == training.min()).sum() > 1 or validation[training.argmin()] <= self.limit:
            return "a mistake would not show"
        return "" if (validation <= self.limit).sum() <= 2 else "most runs would pass"

    @property
    def solution(self) -> Answer:
        return {"run": self.best}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {"training": {"run": self.keenest}}

    @property
    def worked(self) -> str:
        rows = [(name, self.methods[name], percent(self.errors[name].test)) for name in self.names]
        return (
            f"**{self.best}** has the lowest validation error $e$. Its standard error is "
            f"$\\sqrt{{e(1 - e)/{self.rows}}}$, so up to {percent(self.limit)} is as good. The "
            "test rows are as few, and may disagree by chance."
            + table(("", "was", "test error"), *rows)
        )

    def _mark(self, answer: Answer) -> Verdict:
        if self.errors[answer["run"]].validation <= self.limit:
            return Verdict(True, "It is within one standard error of the best validation error.")
        if answer["run"] == self.keenest:
            return self._mistaken("training")
        return Verdict(False, "Another run is clearly better on the validation rows.")


class Stopping(Exercise):
    id, kind, title, minutes, lesson = "stopping", "tune", "Stop in time", 10, "frank-wolfe"
    fields = (
        Knob("Stop at step", 0, LAST_STEP, name="step", kind=int, default=LAST_STEP,
             help="Each step adds at most one pair of words."),
    )  # fmt: skip
    hints = (
        "A step adds at most 4 nonzeros: two on the diagonal, and two off it.",
        f"So step 9 is sure to have at most {MAX_NONZEROS}. Go on from there while there is room.",
    )
    mistakes: ClassVar = {
        "end": Mistake(
            "Run too long",
            "Every step can add a pair of words. Stopping early is what keeps M sparse.",
        ),
        "early": Mistake("Stopped too early", "Too few words are in use yet."),
    }

    def __init__(self, rng: Random) -> None:
        settings: dict[str, Value] = {
            "vocabulary": 500,
            "search": "exact",
            "scale": 500.0,
            "triplets_per_point": 5,
        }
        seed = {"seed": int(rng.randint(2**31))}
        prepared = PreparedExperiment(
            Experiment("topics", "hdsl").with_settings({**settings, **seed})
        )
        metrics: list[Any] = [step.metric for step in prepared.start(LAST_STEP)[0]]
        self.nonzeros = np.array([metric.M.nnz for metric in metrics])
        self.errors = np.array(
            [prepared.scorer.error(m, prepared.split.validation) for m in metrics]
        )
        self.baseline = prepared.scorer.error(prepared.scorer.plain, prepared.split.validation)
        self.sparse = self.nonzeros <= MAX_NONZEROS
        self.best = int(np.where(self.sparse, self.errors, 1).argmin())
        self.target = float(self.errors[self.best]) + 2.5 / len(prepared.split.validation.y)
        self.question = (
            "Frank-Wolfe learns a similarity between documents, one pair of words at a time. Stop "
            f"it where M has **at most {MAX_NONZEROS} nonzeros**, and the validation error is "
            f"**under {percent(self.target)}**."
        )

    def flaw(self) -> str:
        if len(self.errors) <= LAST_STEP or self.sparse[-1]:
            return "running to the end would do"
        passing = np.flatnonzero(self.sparse & (self.errors < self.target))
        return "" if len(passing) >= 2 and passing[0] >= 3 else "too few or too many steps pass"

    @property
    def solution(self) -> Answer:
        return {"step": self.best}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        return {"end": {"step": LAST_STEP}, "early": {"step": 0}}

    def at(self, step: int) -> str:
        return (
            f"At step {step}, M has {self.nonzeros[step]} nonzeros, and the validation error is "
            f"{percent(self.errors[step])}."
        )

    @property
    def worked(self) -> str:
        return f"Among the steps that are sparse enough, take the best. {self.at(self.best)}"

    def _mark(self, answer: Answer) -> Verdict:
        if not self.sparse[step := answer["step"]]:
            return self._mistaken("end", self.at(step))
        if self.errors[step] < self.target:
            return Verdict(True, self.at(step))
        if step < self.best:
            return self._mistaken("early", self.at(step))
        return Verdict(False, f"{self.at(step)} The error need not fall at every step.")
