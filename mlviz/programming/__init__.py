"""Programming tasks: a student writes one NumPy function, checks it, and watches it run."""

from mlviz.programming.tasks import TASKS, find_task

__all__ = ["TASKS", "find_task"]
