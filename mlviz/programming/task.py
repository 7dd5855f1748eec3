"""What a programming task is made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Function: TypeAlias = Callable[..., Any]
Answer: TypeAlias = tuple[np.ndarray, ...]  # one array for each thing that is returned

TOLERANCE = 1e-5  # of an array's largest entry, or of 1 if that is more
RANDOM = "random numbers"


class Case(NamedTuple):
    name: str
    arguments: tuple[Any, ...]
    hint: str = ""  # for a function that fails on no random case

    @property
    def size(self) -> int:
        return sum(np.size(argument) for argument in self.arguments)


class Mistake(NamedTuple):
    """A wrong solution that students often write. It is recognised by its answers."""

    hint: str
    function: Function


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    lesson: str  # the id of the lesson that it follows
    statement: str  # Markdown, with LaTeX between $ signs
    reference: Function  # uses only NumPy, since the teacher's notebook shows its source
    returns: tuple[str, ...]  # a name for each thing that is returned
    shapes: Function  # theirs, in a list, for the function's arguments
    cases: Callable[[np.random.Generator], Iterator[Case]]
    mistakes: Sequence[Mistake]
    # Where several answers are right: the nearest to a given one, which is its first argument.
    nearest_right: Function | None = None

    @property
    def function_name(self) -> str:
        return self.reference.__name__

    @property
    def parameters(self) -> list[str]:
        return list(signature(self.reference).parameters)

    @property
    def call(self) -> str:
        return f"{self.function_name}({', '.join(self.parameters)})"

    @property
    def header(self) -> str:
        return f'def {self.call}:\n    """{self.reference.__doc__}"""\n'

    @property
    def starter(self) -> str:
        body = "    # Write your code here.\n    raise NotImplementedError\n"
        return f"import numpy as np\n\n\n{self.header}{body}"

    def expected(self, arguments: Sequence[Any], given: Answer | None = None) -> Answer:
        """The right answer; of several, the nearest to the given one."""
        if given is not None and self.nearest_right is not None:
            # Clipped, so that the search among right answers cannot overflow.
            return as_answer(self.nearest_right(given[0].clip(-1e99, 1e99), *arguments))
        return as_answer(self.reference(*arguments))


def as_answer(returned: Any) -> Answer:
    parts = returned if isinstance(returned, tuple) else (returned,)
    return tuple(np.asarray(part, dtype=np.float64) for part in parts)


def close(given: np.ndarray, expected: np.ndarray) -> bool:
    """Equal but for rounding, even that of float32."""
    allowed = TOLERANCE * np.abs(expected).max(initial=1.0)
    return given.shape == expected.shape and bool((np.abs(given - expected) <= allowed).all())


def agree(given: Answer, expected: Answer) -> bool:
    return all(map(close, given, expected))


def numbers(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Short enough to work through by hand, and never 0, which would hide mistakes."""
    return rng.integers(1, 21, shape) * rng.choice([-1, 1], shape) / 10


def pick(rng: np.random.Generator, *choices: float) -> Any:
    return choices[rng.integers(len(choices))]
