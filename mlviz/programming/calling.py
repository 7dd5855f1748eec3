"""Calls a student's function once, and turns whatever happens into an answer or a Fault."""

import inspect
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from mlviz.errors import InputError
from mlviz.programming.faults import Fault, Line, described
from mlviz.programming.task import Answer, Function, Task

MAX_PRINTED = 2000  # characters from one call


class Outcome(NamedTuple):
    answer: Answer | None  # None unless it has the right shapes
    fault: Fault | None  # if there is none, the answer is there, and is finite
    line: Line | None  # where the function returned
    printed: str


class Printed(io.StringIO):
    """Keeps only the start, since a loop can print without end."""

    def write(self, text: str) -> int:
        super().write(text[: max(MAX_PRINTED - self.tell(), 0)])
        return len(text)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Warnings too: nbgrader gives no marks to a cell that writes to stderr."""
        with redirect_stdout(self), redirect_stderr(self):
            yield


class StudentFunction:
    def __init__(self, task: Task, function: Function) -> None:
        if not callable(function):
            raise InputError(
                f"The second argument must be your function itself, as in {task.function_name}, "
                "with no quotes or brackets."
            )
        self.task, self.function = task, function
        inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
        inner = inner if hasattr(inner, "__code__") else type(inner).__call__
        self._code = getattr(inner, "__code__", None)
        # The student's lines are those that share these globals, in whichever cell they are.
        self._globals = getattr(inner, "__globals__", None)

    def call(self, arguments: Sequence[Any]) -> Outcome:
        """On copies, which it may change."""
        copies = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        printed, troubles = Printed(), dict[str, Line | None]()

        def note_trouble(kind: str, _: int) -> None:
            if kind not in troubles:
                troubles[kind] = self._innermost(walk_stack(sys._getframe()))

        noting = np.errstate(all="call", under="ignore", call=note_trouble)
        try:
            with printed.catching(), noting, self._own_frame() as frames:
                returned = self.function(*copies)
        except (Exception, SystemExit) as error:
            return Outcome(None, self._raised(error), None, printed.getvalue())
        line = self._innermost((frame, frame.f_lineno) for frame in frames) or self._definition()
        try:
            answer = _read(self.task, returned, self.task.shapes(*arguments))
        except InputError as error:
            return Outcome(None, Fault(str(error), line), line, printed.getvalue())
        return Outcome(answer, self._not_finite(answer, troubles, line), line, printed.getvalue())

    @contextmanager
    def _own_frame(self) -> Iterator[list[FrameType]]:
        """Catches the function's frame, which afterwards tells on which line it returned."""
        frames: list[FrameType] = []
        if sys.getprofile() is not None:  # somebody is profiling
            yield frames
            return

        def catch(frame: FrameType, *_: object) -> None:
            if frame.f_code is self._code:
                frames.append(frame)
                sys.setprofile(None)  # so that the function runs at full speed

        sys.setprofile(catch)
        try:
            yield frames
        finally:
            sys.setprofile(None)

    def _innermost(self, frames: Iterable[tuple[FrameType, int]]) -> Line | None:
        """The first that is the student's, of frames listed from the inside out."""
        for frame, number in frames:
            if frame.f_globals is self._globals:
                return Line.at(frame.f_code.co_filename, number, frame.f_code.co_name)
        return None

    def _definition(self) -> Line | None:
        code = self._code
        return Line.at(code.co_filename, code.co_firstlineno, "") if code else None

    def _raised(self, error: BaseException) -> Fault:
        frames = list(walk_tb(error.__traceback__))[1:]
        line = self._innermost(reversed(frames)) or self._definition()
        if isinstance(error, NotImplementedError):
            return Fault("Your function is not written yet: it raises NotImplementedError.", line)
        if isinstance(error, TypeError) and not frames:
            return Fault(f"It must be possible to call {self.task.call}. {described(error)}", line)
        return Fault(f"Your function raised {described(error)}", line)

    def _not_finite(
        self, answer: Answer, troubles: dict[str, Line | None], returned: Line | None
    ) -> Fault | None:
        for name, part in zip(self.task.returns, answer, strict=True):
            if np.isfinite(part).all():
                continue
            what = f"Your function returned {'NaN' if np.isnan(part).any() else 'infinity'} in "
            # An overflow is usually the cause of an invalid value, and a division by zero may be
            # harmless, as in log(0) on a masked diagonal.
            for kind in ("overflow", "invalid value", "divide by zero"):
                if line := troubles.get(kind):
                    return Fault(f"{what}its {name}. NumPy reported “{kind}” on this line.", line)
            return Fault(f"{what}its {name}.", returned)
        return None


def _read(task: Task, returned: Any, shapes: Sequence[tuple[int, ...]]) -> Answer:
    names = task.returns
    if returned is None:
        raise InputError(f"Your function returned None. It should return {', '.join(names)}.")
    parts = returned if len(names) > 1 else [returned]
    if not isinstance(parts, tuple | list) or len(parts) != len(names):
        count = len(parts) if isinstance(parts, tuple | list) else 1
        raise InputError(
            f"Your function should return {len(names)} things ({', '.join(names)}), not {count}."
        )
    return tuple(map(_array, names, parts, shapes))


def _array(name: str, part: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.array(part)
    except Exception:  # ragged lists, or an object that refuses
        array = np.array(None)
    if array.dtype.kind not in "biufc":
        raise InputError(
            f"Your {name} should be {'one array of numbers' if shape else 'a number'}, but is "
            f"of type {type(part).__name__}."
        )
    if array.shape != shape and not (shape == () and array.size == 1):
        wanted = f"have shape {shape}" if shape else "be one number"
        raise InputError(f"Your {name} should {wanted}, not shape {array.shape}.")
    if np.abs(array.imag).max() > 1e-9 * np.abs(array.real).max(initial=1):
        raise InputError(f"Your {name} should be real, not complex.")
    return array.real.astype(np.float64).reshape(shape)
