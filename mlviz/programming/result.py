"""The result of a check, as data, as plain text and as Markdown."""

import re
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import numpy as np

from mlviz.programming.faults import Fault
from mlviz.programming.task import Answer, Case, Task
from mlviz.words import as_text


@dataclass(frozen=True, eq=False)
class Failure:
    """The smallest case on which a function fails."""

    case: Case
    expected: Answer
    given: Answer | None  # None if it returned nothing of the right shape
    fault: Fault
    hint: str  # the likely mistake, if it is recognised
    printed: str  # by the function, on this case


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """True only if every case passed."""

    task: Task
    n_cases: int
    n_failed: int
    failure: Failure | None

    @property
    def passed(self) -> bool:
        return self.failure is None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"Result({self.task.id!r}, passed={self.passed})"

    @property
    def summary(self) -> str:
        if self.passed:
            return f"✓ {self.task.title}: all {self.n_cases} cases pass."
        return f"✗ {self.task.title}: {self.n_failed} of {self.n_cases} cases fail."

    def blocks(self) -> list[tuple[str, str]]:
        """The failing case: headings, each with text for a font of fixed width."""
        if (failure := self.failure) is None:
            return []
        case, names = failure.case, self.task.returns
        blocks = [
            (
                f"The smallest failing case ({case.name})",
                _named(self.task.parameters, case.arguments),
            ),
            ("Your answer", _named(names, failure.given) if failure.given else ""),
            ("The right answer", _named(names, failure.expected)),
            ("Your function printed", failure.printed.rstrip()),
        ]
        return [block for block in blocks if block[1]]

    def __str__(self) -> str:
        parts = [self.summary]
        if failure := self.failure:
            parts += [str(failure.fault), *[f"Hint: {failure.hint}"] * bool(failure.hint)]
        parts += [f"{heading}:\n{indent(text, '    ')}" for heading, text in self.blocks()]
        return "\n\n".join(parts)

    def markdown(self) -> str:
        """All that a student can have written is inside code fences."""
        parts = [f"**{self.summary}**"]
        if failure := self.failure:
            parts += [_fenced(str(failure.fault))]
            parts += [f"**Hint:** {as_text(failure.hint)}"] * bool(failure.hint)
        parts += [f"{heading}:\n\n{_fenced(text)}" for heading, text in self.blocks()]
        return "\n\n".join(parts)

    def as_json(self) -> dict[str, Any]:
        """Every string in it is plain text."""
        failure = self.failure
        line = failure.fault.line if failure else None
        return {
            "task": self.task.id, "passed": self.passed, "summary": self.summary,
            "cases": self.n_cases, "failed": self.n_failed,
            "message": failure.fault.message if failure else "",
            "hint": failure.hint if failure else "",
            "line": line._asdict() if line else None,
            "blocks": [{"heading": heading, "text": text} for heading, text in self.blocks()],
        }  # fmt: skip


def _named(names: Any, values: Any) -> str:
    """As assignments, which a student can paste to try the case."""
    lines = []
    for name, value in zip(names, values, strict=True):
        array = np.asarray(value)
        start = f"{name} = " + "np.array(" * bool(array.ndim)
        numbers = np.array2string(
            array, max_line_width=100, precision=6, suppress_small=True, separator=", ",
            prefix=start, threshold=1000,
        )  # fmt: skip
        lines.append(start + (f"{numbers})" if array.ndim else f"{array.item():.7g}"))
    return "\n".join(lines)


def _fenced(text: str) -> str:
    """The fence is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
