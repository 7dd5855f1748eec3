"""What the three top panels can show: the metric itself, or something that it is used for.

A new task is a file here with one subclass of Task, and a line among the choices of TASK in
`runs/view.py`. The file's name is the task's id.
"""

from importlib import import_module

from mlviz.figures.tasks.base import Task
from mlviz.runs.view import TASK


def _task_in(file: str) -> type[Task]:
    module = import_module(f"{__name__}.{file}")
    classes = (value for value in vars(module).values() if isinstance(value, type))
    (task,) = (c for c in classes if issubclass(c, Task) and c.__module__ == module.__name__)
    return task


TASKS = {key: _task_in(key) for key, _ in TASK.choices}
