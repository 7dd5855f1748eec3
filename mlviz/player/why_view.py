"""What a Scene shows when it is asked why: the forces, the formula, and one example."""

import numpy as np

from mlviz.figures.overlays import Key
from mlviz.figures.spaces import Spaces
from mlviz.figures.style import Json
from mlviz.figures.tasks.base import Moment
from mlviz.figures.why import formula
from mlviz.figures.why.exhibit import spaces_with_forces
from mlviz.figures.why.loss import LossPanel
from mlviz.metrics import Mahalanobis
from mlviz.runs.reasons import Reasons
from mlviz.step import Step


class WhyView:
    def __init__(self, reasons: Reasons, spaces: Spaces) -> None:
        self.reasons, self.run = reasons, spaces.cloud.run
        self.loss = LossPanel(reasons, spaces.cloud, spaces.view.example)

    def symbols(self) -> list[Json]:
        step = self.run.latest
        return formula.symbols(self.reasons, step, rule=isinstance(step.metric, Mahalanobis))

    def picture(self, moment: Moment, following: Step | None) -> tuple[Json, Json, list[Key]]:
        """The words, the two spaces and their legend. All are about the step that comes next."""
        step, reasons = moment.step, self.reasons
        weights, rows = reasons.weights(step), self.loss.chosen(step)
        example = {}
        if isinstance(rows, np.ndarray):
            example = dict(zip(self.loss.letters, rows.tolist(), strict=True))
        original, learned, keys = spaces_with_forces(moment, following, weights, example)
        cause = reasons.cause(weights, step, following) if following else None
        words = {
            "values": formula.values(step, following, cause),
            "sentence": following and reasons.sentence(weights, step, following, ahead=True),
        }
        return words, {"original": original, "learned": learned}, keys
