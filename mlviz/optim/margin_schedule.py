"""When LMNN's solver scans for impostors, when it sharpens the hinge's kink, and when it stops."""

import math
from collections import deque

from mlviz.optim.impostors import Kink
from mlviz.optim.margin_loss import REACH, MarginLoss, Review
from mlviz.optim.proximal import GROWTH, Descent
from mlviz.step import Stop

FIRST_WAIT, LONGEST_WAIT = 4, 16  # steps between two scans
FIRST_GROWTH = 1.5  # of the step size, until a step overshoots
WINDOW = 4  # values over which progress is measured, at first
SHARPER = 5  # the factor by which the kink's width changes
LOOSEST_GAP = 0.1  # a relative gap above this is more than the certificate's usual lag
JAM = 16  # steps that stall with such a gap, after which the kink is widened


class Schedule:
    """Sharpens the kink whenever the descent stalls, until that can gain no more."""

    def __init__(self, loss: MarginLoss, descent: Descent, tol: float) -> None:
        self.loss, self.descent, self.tol = loss, descent, tol
        first, descent.growth = loss.review(descent.z), FIRST_GROWTH
        self.bound = first.bound
        self._objective, self._negligible = first.objective, 1e-12 * first.objective
        self._recent, self._progress = deque([first.smooth], maxlen=WINDOW), 0.0
        self._steps = self._waited = self._jammed = 0
        self._wait = FIRST_WAIT
        self._trust()

    def after_step(self) -> Stop | None:
        self._steps, self._waited = self._steps + 1, self._waited + 1
        if self.descent.resisted:
            self.descent.growth = GROWTH
        stalled = self._stalled()
        if not (stalled or self._waited >= self._wait or self.loss.latest_pull < self._scan_below):
            return None

        review = self._review()
        if self.bound is not None and review.objective - self.bound <= self._allowed:
            return Stop.CONVERGED
        self.loss.wary = review.missed > 0.02 * review.objective
        if self.loss.wary:  # the steps have outrun the working set
            self.descent.restart()
            self._wait = 1
        elif review.missed > max(self._progress, 0.1 * self.loss.blur, self._negligible):
            self._wait = max(self._wait // 2, 1)
        else:
            self._wait = min(2 * self._wait, LONGEST_WAIT)
            return self._move_on() if stalled else None
        if stalled or self.loss.wary:
            self._recent.clear()
        return None

    @property
    def _allowed(self) -> float:
        """The error that the tolerance allows."""
        return self.tol * min(self.descent.value, self._objective) + self._negligible

    def _stalled(self) -> bool:
        """A sharper kink means shorter steps, so sharpening too early would jam the descent."""
        recent, before, allowed = self._recent, self._progress, self._allowed
        recent.append(self.descent.value)
        self._progress = (max(recent) - min(recent)) / len(recent)
        # While the step size has yet to meet any resistance, slow progress says nothing.
        speeding_up = not self.descent.resisted and self._progress > before
        slow = self._progress <= 0.03 * math.sqrt(allowed * max(self.loss.blur, 0.1 * allowed))
        return slow and len(recent) == recent.maxlen and not speeding_up

    def _review(self) -> Review:
        review, self._waited = self.loss.review(self.descent.z), 0
        self._trust()
        self._recent[-1], self._objective = review.smooth, review.objective
        if self.bound is not None and review.bound is not None:
            self.bound = max(self.bound, review.bound)
        return review

    def _trust(self) -> None:
        """A shrinking space brings new impostors: scan early, and never shrink far unseen."""
        self._scan_below = -math.inf
        if self.loss.problem.listed is None and self.loss.problem.mu > 0:
            pull = self.loss.latest_pull - 1000 * self._negligible
            self._scan_below, self.loss.least_pull = min(pull, pull / REACH), min(pull, pull / 1.5)

    def _move_on(self) -> Stop | None:
        """Progress has stalled at this width of the kink."""
        loss, (width, lead) = self.loss, self.loss.kink
        gap = 0.0 if self.bound is None else self._objective - self.bound
        far = gap > LOOSEST_GAP * self._objective + 3 * loss.blur
        if loss.blur <= self._allowed and not far:
            return Stop.SETTLED
        self._jammed = self._jammed + len(self._recent) if far else 0
        if lead and loss.latest.exact < loss.latest.blur:
            loss.kink = Kink(width)  # with hardly any impostor, a lead only widens the margin
        elif not far:
            loss.kink = Kink(width / SHARPER, lead / SHARPER)
            self.descent.shorten(3)
        elif self._jammed >= JAM and 0 < loss.blur < 0.05 * self._objective:
            loss.kink, self._jammed = Kink(width * SHARPER), 0  # as between far-off classes
        self.descent.resisted = False
        # A run that has needed many steps also needs more of them to show its progress.
        self._recent = deque(maxlen=WINDOW + self._steps // 20)
        return None
