"""Turns source text into a function. Nothing else in mlviz executes a student's text.

It is for the student's own browser. An import contract keeps it from the server and the grader.
"""

import builtins
import linecache
from itertools import count
from traceback import walk_tb
from typing import Any

from mlviz.errors import InputError
from mlviz.programming.calling import Printed
from mlviz.programming.faults import Fault, Line, described
from mlviz.programming.task import Function, Task
from mlviz.programming.tasks import find_task

MAX_CHARACTERS = 100_000
STAND_INS = {"chardet", "numba", "scipy", "sklearn"}
ONLY_NUMPY = "Here you can import NumPy and Python's own modules"
_numbers = count(1)


class SourceError(InputError):
    """The text gives no function."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(str(fault))
        self.fault = fault


def function_from_source(task: str | Task, source: str) -> Function:
    """Run the text, and take the task's function from it. Raises SourceError."""
    task = find_task(task)
    if len(source) > MAX_CHARACTERS:
        raise SourceError(Fault(f"The code is longer than {MAX_CHARACTERS:,} characters."))
    source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    file = f"<your code {next(_numbers)}>"
    # Tracebacks look here for the text of a line. With no date, the entry never goes stale.
    linecache.cache[file] = (len(source), None, [f"{line}\n" for line in source.split("\n")], file)
    names: dict[str, Any] = {"__name__": "student"}
    names["__builtins__"] = vars(builtins) | {"__import__": _import}
    try:
        with Printed().catching():
            exec(compile(source, file, "exec", dont_inherit=True), names)
    except (Exception, SystemExit) as error:
        raise SourceError(_fault(error, file)) from None
    if not callable(function := names.get(task.function_name)):
        raise SourceError(Fault(f"The code must define the function {task.call}."))
    return function


def _import(name: str, *arguments: Any, **options: Any) -> Any:
    """The browser's SciPy and scikit-learn are partial stand-ins, which fail right code."""
    if (package := name.partition(".")[0]) in STAND_INS:
        raise ModuleNotFoundError(f"{ONLY_NUMPY}, but not {package}.")
    return __import__(name, *arguments, **options)


def _fault(error: BaseException, file: str) -> Fault:
    if isinstance(error, SyntaxError) and error.filename == file and error.lineno:
        return Fault(f"{type(error).__name__}: {error.msg}", Line.at(file, error.lineno, ""))
    lines = [
        Line.at(file, number, frame.f_code.co_name)
        for frame, number in walk_tb(error.__traceback__)
        if frame.f_code.co_filename == file
    ]
    return Fault(f"Your code raised {described(error)}", lines[-1] if lines else None)
