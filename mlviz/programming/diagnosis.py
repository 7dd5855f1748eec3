"""Names the mistake behind a function's wrong answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlviz.programming.calling import Outcome
from mlviz.programming.task import RANDOM, Answer, Case, Mistake, Task, agree, as_answer, close
from mlviz.words import number

MOST = 0.8  # the share of cases that a mistake must explain; ties and kinks spoil a few


class Trial(NamedTuple):
    case: Case
    outcome: Outcome
    expected: Answer

    @property
    def usable(self) -> Answer | None:
        return None if self.outcome.fault else self.outcome.answer

    @property
    def passed(self) -> bool:
        return self.usable is not None and agree(self.usable, self.expected)


def diagnose(task: Task, passed: Sequence[Trial], failed: Sequence[Trial]) -> str:
    """A hint, or nothing. `failed` starts with the case that is shown."""
    with np.errstate(all="ignore"):
        fits = [_fit(mistake, passed, failed) for mistake in task.mistakes]
        if max(fits) >= MOST:
            return task.mistakes[fits.index(max(fits))].hint
        if simple := _simple_slip(task, failed):
            return simple
    return "" if any(trial.case.name == RANDOM for trial in failed) else failed[0].case.hint


def _fit(mistake: Mistake, passed: Sequence[Trial], failed: Sequence[Trial]) -> float:
    """The share of cases on which the mistake does what the student's function did."""
    explained, missed = list[Trial](), 0
    for trial in failed:
        if _same(mistake, trial):
            explained.append(trial)
        elif (missed := missed + 1) > (1 - MOST) * len(failed):
            return 0.0
    if not any(trial.usable for trial in explained):  # any two functions can both raise
        return 0.0
    alike = len(explained) + sum(_same(mistake, trial) for trial in passed)
    return alike / (len(passed) + len(failed))


def _same(mistake: Mistake, trial: Trial) -> bool:
    """Whether it gives the student's answer, or like the student's function gives none."""
    try:
        answer = as_answer(mistake.function(*trial.case.arguments))
    except (ValueError, ArithmeticError):
        return trial.usable is None
    parts = zip(answer, trial.expected, strict=True)
    if not all(a.shape == b.shape and np.isfinite(a).all() for a, b in parts):
        return trial.usable is None
    return trial.usable is not None and agree(trial.usable, answer)


def _simple_slip(task: Task, failed: Sequence[Trial]) -> str:
    """A sign, a constant factor or a transpose, in each thing that is returned."""
    answered = [(trial.usable, trial.expected) for trial in failed if trial.usable]
    hints = []
    for place, name in enumerate(task.returns):
        pairs = [(given[place], expected[place]) for given, expected in answered]
        pairs = [pair for pair in pairs if not close(*pair)]
        if len(pairs) < 3:  # too few to tell a pattern from chance
            continue
        ratios = sorted(float(np.vdot(a, b) / np.vdot(b, b)) for a, b in pairs if b.any())
        factor = ratios[len(ratios) // 2] if ratios else 0.0
        if sum(close(a, -b) for a, b in pairs) >= MOST * len(pairs):
            hints.append(f"The sign of your {name} is wrong.")
        elif factor and sum(close(a / factor, b) for a, b in pairs) >= MOST * len(pairs):
            hints.append(f"Look for a lost factor: your {name} ÷ the right one = {number(factor)}.")
        elif sum(close(a.T, b) for a, b in pairs) >= MOST * len(pairs):
            hints.append(f"Transpose your {name}.")
    return " ".join(hints)
