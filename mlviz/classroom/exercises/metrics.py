"""Find a metric in the plane: by its ellipse, or by choosing pairs."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import ClassVar

import numpy as np

from mlviz.arrays import Floats, Ints
from mlviz.classroom.exercises.base import Answer, Exercise, Field, Mistake, Random, Shown, Verdict
from mlviz.classroom.exercises.pictures import plane_chart
from mlviz.datasets.shapes import Blobs, turned
from mlviz.errors import InputError
from mlviz.figures import style
from mlviz.figures.geometry import contour
from mlviz.figures.report import Chart, class_dots
from mlviz.knobs import Knob
from mlviz.methods import MMC
from mlviz.metrics import Euclidean, Mahalanobis, Metric
from mlviz.runs.experiment import Experiment
from mlviz.runs.prepared import PreparedExperiment
from mlviz.runs.task_scores import clusters
from mlviz.step import final
from mlviz.words import percent

SLACK = 0.03
STRETCHES = (2, 5, 20, 50)  # of the grid whose best error sets the target
MAX_PAIRS, LEAST_ARI = 6, 0.9


class Ellipse(Exercise):
    id, kind, title, minutes, lesson = "ellipse", "tune", "Shape the ellipse", 8, "ellipse"
    controls = ("angle", "stretch")
    fields = (
        Knob("Angle of the long axis, in degrees", 0, 179, name="angle", kind=int, default=0,
             help="Anticlockwise from the horizontal."),
        Knob("Stretch", 1, 50, log=True, name="stretch", default=1.0,
             help="The long axis divided by the short one."),
    )  # fmt: skip
    hints = (
        "Everything on the ellipse is equally far from its centre. Only classmates should lie "
        "inside it.",
        "Lay the long axis along the stripes, and then make the ellipse thinner than their gap.",
    )
    mistakes: ClassVar = {
        "turned": Mistake(
            "The ellipse turned by 90°",
            "The long axis is the direction that counts least. The one that tells the classes "
            "apart needs the short axis.",
        ),
        "round": Mistake("Too round", "The ellipse still reaches into the next stripe."),
    }

    def __init__(self, rng: Random) -> None:
        self.rotation = int(rng.randint(20, 71) + 90 * rng.randint(2))
        settings = {"n": 150, "length": 50.0, "rotation": float(self.rotation)}
        seed = {"seed": int(rng.randint(2**31))}
        self.prepared = PreparedExperiment(
            Experiment("stripes", "euclidean").with_settings(settings | seed)
        )

    def experiments(self) -> list[Experiment]:
        return [self.prepared.experiment]

    @staticmethod
    def matrix(angle: float, stretch: float) -> Floats:
        L = np.diag([1 / stretch, 1.0]) @ turned(np.eye(2), angle)
        return L.T @ L

    def error(self, angle: float, stretch: float) -> float:
        metric = Mahalanobis(self.matrix(angle, stretch))
        return self.prepared.scorer.error(metric, self.prepared.split.validation)

    @cached_property
    def target(self) -> float:
        angles = range(self.rotation % 10, 180, 10)
        return SLACK + min(self.error(angle, s) for angle in angles for s in STRETCHES)

    @cached_property
    def question(self) -> str:  # type: ignore[override]
        return (
            "Set the metric by hand. Turn and stretch its ellipse until the 3-NN error on the "
            f"validation rows is **at most {percent(self.target)}**."
        )

    def flaw(self) -> str:
        if (
            max(self.error(self.rotation + off, s) for off in (-1, 0, 1) for s in (10, 20))
            > self.target
        ):
            return "the solution has no room around it"
        return "" if self.error(0, 1) > self.target + 0.15 else "the circle is nearly enough"

    @property
    def solution(self) -> Answer:
        return {"angle": self.rotation, "stretch": 20.0}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        turn = {"angle": (self.rotation + 90) % 180, "stretch": 20.0}
        return {"turned": turn, "round": {"angle": self.rotation, "stretch": 1.0}}

    @property
    def worked(self) -> str:
        return (
            f"The stripes run at {self.rotation}°, and a move along them never changes the class. "
            f"So that direction should cost little: angle **{self.rotation}** and stretch **20** "
            f"give {percent(self.error(self.rotation, 20))}, against {percent(self.error(0, 1))} "
            "for the circle."
        )

    def _mark(self, answer: Answer) -> Verdict:
        angle, stretch = answer["angle"], answer["stretch"]
        result = f"The validation error is {percent(error := self.error(angle, stretch))}."
        off = abs((angle - self.rotation + 90) % 180 - 90)
        if error <= self.target:
            return Verdict(True, result)
        if off >= 75 and stretch > 1:
            return self._mistaken("turned", result)
        if stretch == 1 or (off <= 5 and stretch < 10):
            return self._mistaken("round", result)
        return Verdict(False, f"{result} The long axis does not follow the stripes yet.")

    def charts(self, shown: Shown) -> list[Chart]:
        angle, stretch = shown.answer["angle"], shown.answer["stretch"]
        train = self.prepared.split.train
        rings = contour(self.matrix(angle, stretch), 4 / stretch, 100)[1]
        centre = train.X.mean(axis=0)
        traces = [
            class_dots(train.X - centre, train.y, size=6),
            style.lines(rings, style.ACCENT, 2),
        ]
        title = f"Validation error: {percent(self.error(angle, stretch))}"
        caption = (
            "The training rows. Everything on the ellipse is equally far from its centre. The "
            "circle, which is the Euclidean distance, has an error of "
            f"{percent(self.error(0, 1))}. With a mouse, drag to zoom."
        )
        return [plane_chart(title, caption, traces, *(np.abs(train.X - centre).max(axis=0) + 1))]


class Pairs(Exercise):
    id, kind, title, minutes, lesson = "pairs", "tune", "Teach with six pairs", 10, "pairs"
    names = "ABCDEFGHJKLM"
    fields = (
        Field("similar", "Similar pairs", "text", example="such as AB CD"),
        Field("dissimilar", "Dissimilar pairs", "text", example="such as EF"),
    )
    question = (
        "k-means splits these four blobs at the wide gap. You want the other split: the upper "
        "two (■) against the lower two (●). "
        f"Choose **at most {MAX_PAIRS} pairs** of the lettered points, so that k-means finds it "
        f"in the metric that MMC learns (an adjusted Rand index of at least {LEAST_ARI})."
    )
    hints = (
        "MMC shrinks the directions in which similar pairs differ, and keeps the others apart.",
        "To make the wide gap vanish, a similar pair has to cross it.",
    )
    mistakes: ClassVar = {
        "no-dissimilar": Mistake(
            "No dissimilar pair", "With nothing to keep apart, the best metric is M = 0."
        ),
        "no-bridge": Mistake(
            "No similar pair across the wide gap",
            "Pairs inside one blob give MMC no reason to shrink that gap.",
        ),
        "contrary": Mistake(
            "A pair against the wanted split",
            "Similar pairs should have the same marker, and dissimilar ones different markers.",
        ),
    }

    def __init__(self, rng: Random) -> None:
        data = Blobs(n=80, rotation=float(rng.randint(-30, 31))).load(int(rng.randint(2**31)))
        self.X, self.y = np.asarray(data.X), data.y
        self.blob = np.arange(len(self.y)) % 4
        # Three points far from each other in each blob, so that their letters can be read.
        rows = [
            members[(self.X[members] @ turned(np.eye(2)[:1], angle)[0]).argmax()]
            for members in (np.flatnonzero(self.blob == blob) for blob in range(4))
            for angle in (90, 210, 330)
        ]
        self.rows = dict(zip(self.names, rng.permutation(rows).tolist(), strict=True))

    def read(self, answer: Answer) -> tuple[Ints, Ints]:
        """The similar and the dissimilar pairs, as rows."""
        found = []
        for field in self.fields:
            letters = re.sub(r"[\W_]", "", answer[field.name].upper())
            pairs = {tuple(sorted(letters[at : at + 2])) for at in range(0, len(letters), 2)}
            if set(letters) - set(self.names) or any(len(set(pair)) < 2 for pair in pairs):
                raise InputError(f"{field.label}: write each as two of the letters {self.names}.")
            rows = [[self.rows[letter] for letter in pair] for pair in sorted(pairs)]
            found.append(np.array(rows, dtype=np.int64).reshape(-1, 2))
        if (count := sum(map(len, found))) > MAX_PAIRS:
            raise InputError(f"These are {count} pairs, and {MAX_PAIRS} are allowed.")
        return found[0], found[1]

    def learn(self, similar: Ints, dissimilar: Ints) -> tuple[Ints, float]:
        """The clusters, and their adjusted Rand index. MMC needs both kinds of pair."""
        from sklearn.metrics import adjusted_rand_score

        metric: Metric = Euclidean()
        if len(similar) and len(dissimilar):
            learner = MMC(max_iter=200, tol=1e-4)
            metric = final(learner.steps(self.X, similar=similar, dissimilar=dissimilar)).metric
        found = clusters(metric, self.X, self.y)
        return found, adjusted_rand_score(self.y, found)

    def _between(self, first: int, second: int) -> list[str]:
        return [
            a + b
            for a, b in combinations(self.names, 2)
            if sorted(self.blob[[self.rows[a], self.rows[b]]]) == [first, second]
        ]

    def flaw(self) -> str:
        if len(set(self.rows.values())) < len(self.names):
            return "two letters share a point"
        if self.learn(*self.read(self.solution))[1] < 1:
            return "the solution has no room around it"
        lucky = self._mark(self.wrong_answers["no-bridge"]).correct
        return "pairs inside the blobs pass by luck" if lucky else ""

    @property
    def solution(self) -> Answer:
        similar = f"{self._between(0, 2)[0]} {self._between(1, 3)[0]}"
        return {"similar": similar, "dissimilar": self._between(0, 1)[0]}

    @property
    def wrong_answers(self) -> Mapping[str, Answer]:
        inside = " ".join(self._between(0, 0))
        return {
            "no-dissimilar": {**self.solution, "dissimilar": ""},
            "no-bridge": {"similar": inside, "dissimilar": self._between(0, 3)[0]},
            "contrary": {"similar": self._between(0, 1)[0], "dissimilar": self._between(0, 2)[0]},
        }

    @property
    def worked(self) -> str:
        similar, dissimilar = self.solution.values()
        return (
            f"The similar pairs **{similar}** cross the wide gap, so MMC shrinks that direction. "
            f"The dissimilar pair **{dissimilar}** crosses the narrow one, and keeps it open."
        )

    def _mark(self, answer: Answer) -> Verdict:
        similar, dissimilar = self.read(answer)
        if not len(similar) + len(dissimilar):
            raise InputError("Choose some pairs first.")
        if not len(dissimilar):
            return self._mistaken("no-dissimilar")
        result = f"The adjusted Rand index is {(ari := self.learn(similar, dissimilar)[1]):.2f}."
        if ari >= LEAST_ARI:
            return Verdict(True, result)
        if np.diff(self.y[similar]).any() or not np.diff(self.y[dissimilar]).all():
            return self._mistaken("contrary", result)
        if not np.diff(self.blob[similar]).any():
            return self._mistaken("no-bridge", result)
        more = "MMC follows the slant of single pairs. Add more of both kinds, to even that out."
        return Verdict(False, f"{result} {more}")

    def charts(self, shown: Shown) -> list[Chart]:
        X, pairs = self.X, self.read(shown.answer)
        found, ari = self.learn(*pairs)
        lettered = X[rows := list(self.rows.values())]
        outward = lettered - [X[self.blob == blob].mean(axis=0) for blob in self.blob[rows]]
        beside = lettered + 0.45 * outward / np.linalg.norm(outward, axis=1, keepdims=True)
        traces = [
            *(style.lines(X[ends], style.PAIR_LINES[s][0], 2, style.PAIR_LINES[s][1])
              for ends, s in zip(pairs, (1, -1), strict=True)),
            class_dots(X, self.y, found, 8), style.rings(lettered, style.INK, 12),
            style.labels(beside[:, 0], beside[:, 1], self.names, size=15),
        ]  # fmt: skip
        metric = "MMC's metric" if all(map(len, pairs)) else "the Euclidean distance, for now"
        caption = (
            f"Shapes are the split that you want. Colours are what k-means finds under {metric}. "
            "Solid lines are similar pairs, and dotted ones dissimilar."
        )
        reach = np.abs(X).max(axis=0) + 0.8
        return [
            plane_chart(f"Adjusted Rand index: {round(ari, 2) + 0:.2f}", caption, traces, *reach)
        ]
