"""Verification: is this the same person? A threshold on the metric decides."""

import numpy as np

from mlviz.arrays import Floats, Ints, Mask
from mlviz.figures import charts, style
from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import Moment, Task, Three, menu
from mlviz.figures.tasks.gallery import BESIDE, Describer, Pictures, bare_layout, ticks
from mlviz.metrics import Similarity
from mlviz.runs.experiment import Experiment
from mlviz.runs.task_scores import Verification
from mlviz.runs.view import THRESHOLD
from mlviz.step.exhibits import Histograms
from mlviz.words import percent

SHOWN = 4  # pairs of each kind
SHOWN_TEXTS = 3  # a text needs the panel's width, so the two kinds go one below the other
MAX_QUERIES = 120


class VerificationTask(Task):
    summary = "Two faces count as one person if they are nearer than a threshold."
    showcase = Experiment("faces-unseen", "itml").with_settings({"pca_components": 20})
    in_plane = False

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces)
        split = self.run.split
        self.asked, self.taught = (
            self.knn(p, MAX_QUERIES) for p in (split.validation, split.train)
        )
        self.start = Verification.of(self.plain, self.asked)
        self.describe = Describer(self.run.split)
        self.pictures = Pictures.of(split.dataset)
        self.stacked = split.dataset.texts is not None and not self.pictures
        shown = SHOWN_TEXTS if self.stacked else SHOWN
        queries, voters, rng = self.asked.queries, self.asked.voters, np.random.default_rng(0)
        same, others = queries.y[:, None] == voters.y, queries.rows[:, None] != voters.rows
        kinds = [rng.permutation(np.argwhere(kind))[:shown] for kind in (same & others, ~same)]
        self.pairs: Ints = np.vstack(kinds)
        self.matched = np.arange(len(self.pairs)) < len(kinds[0])
        self.lines = np.concatenate([np.arange(len(kind)) for kind in kinds])
        self.rows = np.column_stack([queries.rows[self.pairs[:, 0]], voters.rows[self.pairs[:, 1]]])

    def _histograms(self, matched: Floats, mismatched: Floats, threshold: float) -> Histograms:
        groups = {"matched": matched, "mismatched": mismatched}
        return Histograms(
            "", "", "from most alike to least", groups, {"threshold": threshold}, (-0.1, 1.1)
        )

    def panels(self) -> Three:
        pairs = (
            self.pictures.layout(4.6, 6.1)
            if self.pictures
            else bare_layout(2, 4.5 * SHOWN + 1, square=False)
        )
        spread = charts.layout(self._histograms(*self.start, 0), self.spaces)
        spread["xaxis"] |= {"showticklabels": False}
        share = {"range": [-0.02, 1.02], "tickformat": ".0%"}
        roc = style.layout(
            (46, 10, 6, 34),
            xaxis=style.axis("mismatched pairs accepted", **share),
            yaxis=style.axis("matched pairs accepted", **share),
        )
        return (
            {"title": "Same or not?", "layout": pairs, "bases": {}},
            {"title": "All pairs", "layout": spread, "bases": {}},
            {"title": "ROC curve", "layout": roc, "bases": {}},
        )

    def controls(self) -> list[Json]:
        return [menu("learned", "threshold", THRESHOLD, self.spaces.view.threshold)]

    def frames(self, moment: Moment) -> tuple[Three, list[Key]]:
        metric, asked = moment.metric.within(self.spaces.group), self.asked
        now, own = Verification.of(moment.metric, asked), self.spaces.view.threshold == "validation"
        threshold = (now if own else Verification.of(moment.metric, self.taught)).best_threshold()
        false, true = now.rates(threshold)
        shown = metric.table(asked.queries.X[self.pairs[:, 0]], asked.voters.X[self.pairs[:, 1]])
        accepted = np.diag(shown) < threshold

        low, high = np.quantile(np.concatenate(now), [0, 0.99])
        power = 1 if isinstance(self.plain, Similarity) else 0.5  # d rather than d²
        placed = [
            (np.maximum(np.asarray(s) - low, 0) / (high - low or 1)) ** power
            for s in (*now, threshold)
        ]
        curves = [
            style.lines([np.column_stack(self.start.roc())], style.MUTED, 2, "dot"),
            style.lines([np.column_stack(now.roc())], style.INK, 2),
            style.dots(np.array([[false, true]]), style.WARNING, 10),
        ]
        return (
            {
                "traces": self._picture_grid(accepted) if self.pictures else self._lists(accepted),
                "caption": "Matched pairs have one class, mismatched ones two. With each: the "
                f"metric's verdict. {self._seen()}",
            },
            {
                "traces": charts.histograms(
                    self._histograms(placed[0], placed[1], min(float(placed[2]), 1.05))
                ),
                "caption": "Pairs left of the threshold count as “same”. That rejects "
                f"{percent(1 - float(true))} of matched validation pairs and accepts "
                f"{percent(float(false))} of mismatched ones."
                + " It was tuned on them, so that is optimistic."
                * own,
            },
            {
                "traces": curves,
                "caption": "Each threshold is one point on the curve; top left is perfect. Area "
                f"under the curve: {self.start.auc():.3f} before, {now.auc():.3f} now.",
            },
        ), [
            Key(f"before ({self.plain_name})", style.MUTED, "dot"),
            Key("now", style.INK, "solid"),
            Key("the threshold", style.WARNING, symbol="circle"),
        ]

    def _seen(self) -> str:
        faces = self.run.experiment.data.startswith("faces")
        if self.run.split.dataset.unseen_classes:
            return f"None of these {'people' if faces else 'classes'} was seen in training."
        if faces:
            return "For people not seen in training, choose the dataset “Faces, unseen people”."
        return "These classes were seen in training."

    def _verdicts(self, accepted: Mask) -> tuple[list[str], list[str]]:
        signs, colours = ticks(list(accepted == self.matched))
        words = [
            f"{sign} {'same' if a else 'different'}"
            for sign, a in zip(signs, accepted, strict=True)
        ]
        return words, colours

    def _picture_grid(self, accepted: Mask) -> list[Json]:
        assert self.pictures is not None
        pictures = self.pictures
        corners = np.column_stack([0.05 + 2.5 * ~self.matched, 0.4 + 1.43 * self.lines])
        both = np.stack([corners, corners + np.array([1, 0])], axis=1).reshape(-1, 2)
        return [
            pictures.report(self.rows.ravel(), both),
            *pictures.frames(corners, list(accepted == self.matched), across=2),
            pictures.words(np.array([[0.05, 0.17], [2.55, 0.17]]), ["Matched", "Mismatched"]),
            pictures.words(corners + np.array([0, 1.19]), *self._verdicts(accepted)),
        ]

    def _lists(self, accepted: Mask) -> list[Json]:
        second = ~self.matched
        if self.stacked:  # the verdict is left of its pair
            headings = np.array([0.03, 0.03]), np.array([0.6, 10])
            x, y = np.full(len(second), 0.45), 2 + 2.7 * self.lines + 9.4 * second
            verdicts = x - 0.42, y + 0.55
        else:
            headings = np.array([0.03, 1.03]), np.full(2, 0.6)
            x, y = 0.03 + 1.0 * second, 2.2 + 4.3 * self.lines
            verdicts = x, y + 2.1
        below, rows = y + (1.1 if self.stacked else 1), self.rows.T.ravel()
        return [
            style.labels(*headings, ["Matched", "Mismatched"], size=13, **BESIDE),
            self.describe.labels(
                np.tile(x, 2), np.r_[y, below], rows, self.run.split.dataset.y[rows]
            ),
            style.labels(*verdicts, *self._verdicts(accepted), **BESIDE),
        ]
