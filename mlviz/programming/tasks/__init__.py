"""One file a task: its statement, its reference solution, its cases and its usual mistakes."""

from mlviz.errors import InputError
from mlviz.programming.task import Task
from mlviz.programming.tasks import distance, frank_wolfe, info_nce, itml, lmnn, psd

TASKS: dict[str, Task] = {
    module.TASK.id: module.TASK for module in (distance, psd, lmnn, itml, frank_wolfe, info_nce)
}


def find_task(name: str | Task) -> Task:
    """By its id, or by the name of its function."""
    for task in TASKS.values():
        if name is task or (isinstance(name, str) and name in (task.id, task.function_name)):
            return task
    raise InputError(f"The first argument must name a task: {', '.join(map(repr, TASKS))}.")
