"""What lessons and stories share: named runs, numbers that are measured on them, and claims."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, Protocol, TypeVar
from urllib.parse import parse_qsl

from msgspec import Meta

from mlviz.classroom.datafile import Record, in_field
from mlviz.classroom.expression import evaluate
from mlviz.classroom.facts import Facts
from mlviz.errors import InputError
from mlviz.runs.link import Link, read_link
from mlviz.words import number, percent

SEEDS = 5
MEAN = "mean:"
BLANK = re.compile(r"<<\s*(.*?)\s*(%?)\s*>>", re.DOTALL)


class NamedRun(Record, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*\Z")]
    link: str  # a Playground link, or its query


class Contents(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def runs(self) -> Sequence[NamedRun]: ...
    @property
    def claims(self) -> Sequence[str]: ...


Spec = TypeVar("Spec", bound=Contents)


@dataclass(frozen=True, eq=False)
class CourseFile(ABC, Generic[Spec]):
    file_name: str
    spec: Spec

    @abstractmethod
    def texts(self) -> dict[str, str]:
        """Those that may have <<blanks>>, by field."""

    @property
    def id(self) -> str:
        """The file's name, without the number that orders it."""
        return re.sub(r"^\d+[-_ ]", "", Path(self.file_name).stem)

    @property
    def title(self) -> str:
        return self.spec.title

    @cached_property
    def links(self) -> dict[str, Link]:
        queries = {run.name: run.link.rpartition("?")[2] for run in self.spec.runs}
        return {name: read_link(dict(parse_qsl(query))) for name, query in queries.items()}

    def value(self, expression: str, shift: int = 0) -> float:
        """On the seed `shift` after the pictured one, or as a mean over that and the next few."""
        shifts = range(shift, shift + (SEEDS if expression.startswith(MEAN) else 1))
        facts = {n: Facts(link.experiment, link.step, shifts) for n, link in self.links.items()}
        return _number(expression, facts)

    def filled(self, field: str, text: str) -> str:
        """The text with a computed number in each <<blank>>."""

        def fill(blank: re.Match[str]) -> str:
            value = round(self.value(blank[1]), 9) + 0
            if blank[2]:
                return percent(value)
            return f"{value:,.0f}" if value.is_integer() else number(value, 3)

        with in_field(self.file_name, field):
            return BLANK.sub(fill, text)

    def measure_ahead(self) -> None:
        """The numbers are kept, for every visitor."""
        with suppress(InputError):  # the page reports it
            for field, expression in self.expressions():
                if not field.startswith("claims"):
                    self.value(expression)

    def faults(self) -> Iterator[str]:
        """Numbers that cannot be measured, and claims that fail on one of the first seeds."""
        for field, expression in self.expressions():
            claim = field.startswith("claims")
            shifts = range(SEEDS if claim and MEAN not in expression else 1)
            try:
                with in_field(self.file_name, field):
                    values = [self.value(expression, shift) for shift in shifts]
                    if not all(map(math.isfinite, values)):
                        raise InputError(f"{expression} is not a number.")
                    if claim and (failed := values.count(0)):
                        where = f"on {failed} of {SEEDS} seeds" if values[1:] else "on average"
                        raise InputError(f"{expression} fails {where}.")
            except InputError as error:
                yield str(error)

    def expressions(self) -> Iterator[tuple[str, str]]:
        """Each one in the file, after its field."""
        for field, text in self.texts().items():
            yield from ((field, blank[1]) for blank in BLANK.finditer(text))
        yield from ((f"claims no. {i + 1}", claim) for i, claim in enumerate(self.spec.claims))

    def check_runs(self) -> None:
        """Finds the mistakes in links and expressions that show without running a solver."""
        with in_field(self.file_name, "runs"):
            if len(self.links) < len(self.spec.runs):
                raise InputError("Two runs have the same name.")
        for place, run in enumerate(self.spec.runs):
            with in_field(self.file_name, f"runs no. {place + 1}.link"):
                if (notices := self.links[run.name].notices) or "method=" not in run.link:
                    raise InputError(next(iter(notices), "It must name a method."))
        facts = {
            name: dict.fromkeys(Facts(link.experiment, None, range(0)), 1.0)
            for name, link in self.links.items()
        }
        for field, expression in self.expressions():
            with in_field(self.file_name, field):
                _number(expression, facts)


def _number(expression: str, facts: Mapping[str, Any]) -> float:
    value = evaluate(expression.removeprefix(MEAN), facts, math.inf)
    if value.size != 1:
        raise InputError(f"{expression} is not one number.")
    return float(value.item())
