"""Runs a task's solver on a function, and keeps every iterate until it ends or goes wrong."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlviz.programming.calling import StudentFunction
from mlviz.programming.faults import Fault, Line
from mlviz.programming.solvers import DEMOS, Iterate
from mlviz.programming.task import Function, Task, agree

LARGEST = 1e9  # a run whose numbers pass this has diverged


class _Stopped(Exception):
    """Ends a solver from inside its call of the function."""


@dataclass(eq=False)
class History:
    iterates: list[Iterate] = field(default_factory=list)
    fault: Fault | None = None  # why there is no step after these
    diverged: bool = False
    first_wrong: int | None = None  # the first step for which the function gave a wrong answer


def record(task: Task, function: Function) -> History:
    demo, student, history = DEMOS[task.id], StudentFunction(task, function), History()
    returned_at: Line | None = None

    def stop_if_huge(*arrays: Any) -> None:
        if not all((np.abs(array) <= LARGEST).all() for array in arrays):
            history.diverged = True
            message = "The run diverged: the answers from this line led to numbers beyond 10⁹."
            raise _Stopped(Fault(message, returned_at))

    def guarded(*arguments: Any) -> Any:
        nonlocal returned_at
        outcome = student.call(arguments)
        if outcome.fault or outcome.answer is None:
            raise _Stopped(outcome.fault)
        answer, returned_at = outcome.answer, outcome.line
        # After a wrong answer, the arguments may no longer be fit for the reference.
        if history.first_wrong is None and not agree(answer, task.expected(arguments, answer)):
            history.first_wrong = len(history.iterates)
        stop_if_huge(*answer)
        return answer if len(answer) > 1 else answer[0]

    try:
        with np.errstate(all="ignore"):
            for iterate in demo.solver(demo.X, demo.y, guarded):
                stop_if_huge(iterate.matrix, iterate.mapped)
                history.iterates.append(iterate)
    except _Stopped as stopped:
        history.fault = stopped.args[0]
    return history
