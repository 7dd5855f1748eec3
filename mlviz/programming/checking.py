"""`mlviz.check`: a student's function against the reference."""

import sys

import numpy as np

from mlviz.programming.calling import StudentFunction
from mlviz.programming.diagnosis import Trial, diagnose
from mlviz.programming.faults import Fault
from mlviz.programming.result import Failure, Result
from mlviz.programming.task import Function, Task, close
from mlviz.programming.tasks import find_task


def check(task: str | Task, function: Function, *, seed: int = 0, quiet: bool = False) -> Result:
    """Test a function on a task's edge cases, and on random ones that `seed` draws.

    The result is true only if all pass. The report is printed unless `quiet` is set, so that it is
    seen in a script and under `assert` too.
    """
    task = find_task(task)
    student = StudentFunction(task, function)
    passed, failed = list[Trial](), list[Trial]()
    for case in sorted(task.cases(np.random.default_rng(seed)), key=lambda case: case.size):
        outcome = student.call(case.arguments)
        given = None if outcome.fault else outcome.answer
        trial = Trial(case, outcome, task.expected(case.arguments, given))
        (passed if trial.passed else failed).append(trial)
    failure = _failure(task, failed[0], diagnose(task, passed, failed)) if failed else None
    result = Result(task, len(passed) + len(failed), len(failed), failure)
    if not quiet:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # not every one has α and ✓
        print(str(result).encode(encoding, "replace").decode(encoding))
    return result


def _failure(task: Task, trial: Trial, hint: str) -> Failure:
    case, outcome, expected = trial
    fault = outcome.fault
    if fault is None:
        assert outcome.answer is not None
        parts = zip(task.returns, outcome.answer, expected, strict=True)
        wrong = [name for name, given, right in parts if not close(given, right)]
        fault = Fault(f"Your function returned the wrong {', '.join(wrong)}.")
    return Failure(case, expected, outcome.answer, fault, hint, outcome.printed)
