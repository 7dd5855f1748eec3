"""When LMNN's solver scans for impostors, when it smooths the hinge less, and when it stops.

Steps minimise a smoothed hinge on a working set of triplets. Both are approximations: a scan of all
triplets renews the working set, and the smoothing is narrowed whenever the descent stalls. The
constants are empirical. They trade speed against accuracy, and do not change the objective.
"""

import math
from collections import deque

from mlviz.methods.lmnn.loss import WORKING_SET_WIDENING, FullScan, MarginLoss
from mlviz.optim.impostors import HingeSmoothing
from mlviz.optim.proximal import GROWTH, Descent
from mlviz.step import Stop

FIRST_GROWTH = 1.5  # of the step size at each step, until one overshoots
ROUNDOFF = 1e-12  # this share of the first objective counts as zero

# When to scan.
FIRST_INTERVAL, MAX_INTERVAL = 4, 16  # steps between two scans
MAX_MISSED = 0.02  # if the working set misses this share of the objective, every step scans
HARMLESS_MISS = 0.1  # missing less than this share of the smoothing error needs no earlier scan
MAX_SHRINK = 1.5  # between two scans, the pull term may fall by at most this factor
PULL_SLACK = 1000  # and by this many roundoffs, so that it can reach 0

# When the descent has stalled.
FIRST_WINDOW = 4  # steps over which progress is measured
STEPS_PER_WINDOW_STEP = 20  # the window grows by one for this many steps: late progress is slower
STALL = 0.03  # a step that gains under this share of √(allowed error × smoothing error) is slow
MIN_SMOOTHING_ERROR = 0.1  # in that product, as a share of the allowed error

# What to do then.
WIDTH_FACTOR = 5  # by which the smoothing is narrowed or widened
STEP_FACTOR = 3  # by which steps are shortened, since a narrower smoothing curves more
USUAL_GAP, GAP_PER_ERROR = 0.1, 3  # the bound lags by up to these × (objective, smoothing error)
MAX_STUCK_STEPS = 16  # stalled with a larger gap than that, after which the smoothing is widened
MAX_ERROR_TO_WIDEN = 0.05  # but only if the smoothing error is under this share of the objective

# When to try the exact solver, once. The objective is small if few triplets count.
LARGE_GAP = 0.01  # as a share of the objective
FAR_APART = 1.0  # the objective below which a run may not settle with such a gap
SLOW_STEPS, FEW_TRIPLETS = 1000, 100.0  # nor go on beyond these steps, with a bound below this


class Schedule:
    """Narrows the smoothing whenever the descent stalls, until that can gain no more."""

    def __init__(self, loss: MarginLoss, descent: Descent, tol: float) -> None:
        self.loss, self.descent, self.tol = loss, descent, tol
        first, descent.growth = loss.rescan(descent.z), FIRST_GROWTH
        self.bound = first.bound
        self._objective, self._roundoff = first.objective, ROUNDOFF * first.objective
        self._recent, self._progress = deque([first.smooth], maxlen=FIRST_WINDOW), 0.0
        self._steps = self._since_scan = self._stuck_steps = 0
        self._interval, self._tried_exact = FIRST_INTERVAL, False
        self._limit_shrinking()

    def after_step(self) -> Stop | None:
        loss = self.loss
        self._steps, self._since_scan = self._steps + 1, self._since_scan + 1
        if self.descent.backtracked:
            self.descent.growth = GROWTH
        stalled, shrunk = self._stalled(), loss.latest_pull < self._scan_below
        if not (stalled or shrunk or self._since_scan >= self._interval):
            return None
        scan = self._rescan()
        if self.bound is not None and scan.objective - self.bound <= self._allowed:
            return Stop.CONVERGED
        if scan.objective <= self._roundoff:  # no term is negative, so 0 is a bound too
            self.bound = None if self.bound is None else max(self.bound, 0.0)
            return Stop.CONVERGED
        loss.full_scan = scan.missed > MAX_MISSED * scan.objective
        if loss.full_scan:
            self.descent.restart()
            self._interval = 1
        elif scan.missed > max(
            self._progress, HARMLESS_MISS * loss.smoothing_error, self._roundoff
        ):
            self._interval = max(self._interval // 2, 1)
        else:
            self._interval = min(2 * self._interval, MAX_INTERVAL)
            return self._adjust_smoothing() if stalled else None
        if stalled or loss.full_scan:
            self._recent.clear()
        return None

    def wants_exact(self, stop: Stop | None) -> bool:
        """Whether gradient steps have failed on a problem that is small enough for Newton's."""
        if self._tried_exact or self.bound is None:
            return False
        if stop is Stop.SETTLED:
            due = self._objective < FAR_APART
        else:
            due = not stop and self._steps >= SLOW_STEPS and self.bound < FEW_TRIPLETS
        self._tried_exact = due and self._objective - self.bound > LARGE_GAP * self._objective
        return self._tried_exact

    @property
    def _allowed(self) -> float:
        """The error that the tolerance allows."""
        return self.tol * min(self.descent.value, self._objective) + self._roundoff

    def _stalled(self) -> bool:
        """Less smoothing means shorter steps, so narrowing it too early would slow the descent."""
        recent, before, allowed = self._recent, self._progress, self._allowed
        recent.append(self.descent.value)
        self._progress = (max(recent) - min(recent)) / len(recent)
        # Until a step overshoots, the step size is still growing and slow progress says nothing.
        speeding_up = not self.descent.backtracked and self._progress > before
        error = max(self.loss.smoothing_error, MIN_SMOOTHING_ERROR * allowed)
        slow = self._progress <= STALL * math.sqrt(allowed * error)
        return slow and len(recent) == recent.maxlen and not speeding_up

    def _rescan(self) -> FullScan:
        scan, self._since_scan = self.loss.rescan(self.descent.z), 0
        self._limit_shrinking()
        self._recent[-1], self._objective = scan.smooth, scan.objective
        if self.bound is not None and scan.bound is not None:
            self.bound = max(self.bound, scan.bound)
        return scan

    def _limit_shrinking(self) -> None:
        """A shrinking space brings new impostors: scan early, and never shrink far without one."""
        self._scan_below = -math.inf
        if self.loss.problem.listed is None and self.loss.problem.mu > 0:
            pull = self.loss.latest_pull - PULL_SLACK * self._roundoff
            self._scan_below = min(pull, pull / WORKING_SET_WIDENING)
            self.loss.min_pull = min(pull, pull / MAX_SHRINK)

    def _adjust_smoothing(self) -> Stop | None:
        """Progress has stalled at this width of the smoothing."""
        loss, (width, shift), error = self.loss, self.loss.smoothing, self.loss.smoothing_error
        gap = 0.0 if self.bound is None else self._objective - self.bound
        far = gap > USUAL_GAP * self._objective + GAP_PER_ERROR * error
        if error <= self._allowed and not far:
            return Stop.SETTLED
        self._stuck_steps = self._stuck_steps + len(self._recent) if far else 0
        stuck = self._stuck_steps >= MAX_STUCK_STEPS  # as between classes that lie far apart
        if shift and loss.latest.exact < loss.latest.smoothing_error:
            loss.smoothing = HingeSmoothing(width)  # with few impostors, a shift only adds margin
        elif not far:
            loss.smoothing = HingeSmoothing(width / WIDTH_FACTOR, shift / WIDTH_FACTOR)
            self.descent.shorten(STEP_FACTOR)
        elif stuck and 0 < error < MAX_ERROR_TO_WIDEN * self._objective:
            loss.smoothing, self._stuck_steps = HingeSmoothing(width * WIDTH_FACTOR), 0
        self.descent.backtracked = False
        self._recent = deque(maxlen=FIRST_WINDOW + self._steps // STEPS_PER_WINDOW_STEP)
        return None
