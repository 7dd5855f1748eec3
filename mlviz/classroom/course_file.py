"""What lessons and stories share: named runs, numbers that are measured on them, and claims."""

import ast
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Generic, Protocol, TypeVar
from urllib.parse import parse_qsl

from msgspec import Meta

from mlviz.classroom.course_data import FOLDER, LISTING, Datasets
from mlviz.classroom.datafile import Faults, Record, in_field
from mlviz.classroom.expression import MAX_CHARACTERS, evaluate, parse
from mlviz.classroom.latex import check_formula, check_markdown
from mlviz.classroom.measuring import Facts
from mlviz.errors import InputError
from mlviz.player.scene import possible_view
from mlviz.runs.link import Link, read_link
from mlviz.runs.run import Run
from mlviz.words import number, percent

SEEDS = 5
MEAN = "mean:"
BLANK = re.compile(r"<<\s*(.*?)\s*(%?)\s*>>", re.DOTALL)
NAME_RULE = "Use a small letter, and then small letters, digits or _"
ADVICE = {  # by the key of a link that is at fault
    "data": f"List your own data in {FOLDER}/{LISTING}.",
    "method": "Name the file of your own method with --own-method.",
}


class NamedRun(Record, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*\Z", description=NAME_RULE)]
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
    data: Datasets  # its course's own

    @abstractmethod
    def texts(self) -> dict[str, str]:
        """Those that may have <<blanks>>, by field."""

    def formulas(self) -> dict[str, str]:
        """Those that are bare LaTeX, by field."""
        return {}

    @property
    def id(self) -> str:
        return id_of(self.file_name)

    @property
    def title(self) -> str:
        return self.spec.title

    @cached_property
    def links(self) -> dict[str, Link]:
        return {run.name: read_link(query_of(run.link), course=self.data) for run in self.spec.runs}

    @cached_property
    def values(self) -> dict[str, float]:
        """Those of the expressions that have been measured. The static site comes with all."""
        return {}

    def value(self, expression: str) -> float:
        if expression not in self.values:
            self.values[expression] = self.measure(expression)
        return self.values[expression]

    def measure(self, expression: str, shift: int = 0) -> float:
        """On the seed `shift` after the pictured one, or as a mean over that and the next few."""
        shifts = range(shift, shift + (SEEDS if expression.startswith(MEAN) else 1))
        facts = {n: Facts(link.experiment, link.step, shifts) for n, link in self.links.items()}
        return finite_number(expression, facts)

    def filled(self, field: str, text: str) -> str:
        with in_field(self.file_name, field):
            return fill_blanks(text, self.value)

    def measure_ahead(self) -> None:
        """The numbers are kept, for every visitor."""
        with suppress(InputError):  # the page reports it
            for field, expression in self.expressions():
                if not field.startswith("claims"):
                    self.value(expression)

    def faults(self) -> Iterator[str]:
        """The mistakes that do not keep the file from opening. It runs every solver."""
        for field, check in self.checks():
            try:
                with in_field(self.file_name, field):
                    check()
            except InputError as error:
                yield str(error)

    def checks(self) -> Iterator[tuple[str, Callable[[], object]]]:
        """Each after its field. One that finds a fault raises InputError."""
        for field, text in self.texts().items():
            yield field, partial(check_markdown, BLANK.sub("1", text))
        for field, latex in self.formulas().items():
            yield field, partial(check_formula, latex)
        for place, run in enumerate(self.spec.runs):
            yield f"runs no. {place + 1}.link", partial(_check_link, self.links[run.name])
        for field, expression in self.expressions():
            check = self._check_claim if field.startswith("claims") else self.value
            yield field, partial(check, expression)

    def _check_claim(self, claim: str) -> None:
        check_comparison(claim)
        if claim.startswith(MEAN):
            if not self.value(claim):
                raise InputError(f"{claim} fails on average: {measured(claim, self.value)}.")
        elif failed := [shift for shift in range(SEEDS) if not self.measure(claim, shift)]:
            found = measured(claim, partial(self.measure, shift=failed[0]))
            raise InputError(f"{claim} fails on {len(failed)} of {SEEDS} seeds. On one, {found}.")

    def expressions(self) -> Iterator[tuple[str, str]]:
        """Each one in the file, after its field."""
        for field, text in self.texts().items():
            yield from ((field, blank[1]) for blank in BLANK.finditer(text))
        yield from ((f"claims no. {i + 1}", claim) for i, claim in enumerate(self.spec.claims))

    def check_runs(self) -> None:
        """Finds the mistakes in links and expressions that show without running a solver."""
        faults = Faults()
        with faults.noting(self.file_name, "runs"):
            if len({run.name for run in self.spec.runs}) < len(self.spec.runs):
                raise InputError("Two runs have the same name.")
        for place, run in enumerate(self.spec.runs):
            with faults.noting(self.file_name, f"runs no. {place + 1}.link"):
                whole_link(run.link, self.data)
        faults.raise_any()  # the expressions depend on the runs
        facts = {
            name: dict.fromkeys(Facts(link.experiment, None, range(0)), 1.0)
            for name, link in self.links.items()
        }
        for field, expression in self.expressions():
            with faults.noting(self.file_name, field):
                one_number(expression, facts)
        faults.raise_any()


def id_of(file_name: str) -> str:
    """The file's name, without the number that orders it."""
    return re.sub(r"^\d+[-_ ]", "", Path(file_name).stem)


def query_of(link: str) -> dict[str, str]:
    return dict(parse_qsl(link.rpartition("?")[2]))


def whole_link(text: str, data: Datasets) -> Link:
    """Unlike a visitor's, a teacher's link must be usable in full."""
    query = query_of(text)
    link = read_link(query, course=data)
    if "method" not in query or link.notices:
        fault = next(iter(link.notices), "It must name a method.")
        raise InputError(f"{fault} {ADVICE.get(fault.partition(' ')[0], '')}".strip())
    return link


def fill_blanks(text: str, value_of: Callable[[str], float]) -> str:
    """The text with a computed number in each <<blank>>."""

    def fill(blank: re.Match[str]) -> str:
        value = round(value_of(blank[1]), 9) + 0
        if blank[2]:
            return percent(value)
        return f"{value:,.0f}" if value.is_integer() else number(value, 3)

    return BLANK.sub(fill, text)


def sides_of(comparison: str) -> list[str]:
    """Each is an expression of its own."""
    tree, mean = parse(comparison.removeprefix(MEAN)), MEAN * comparison.startswith(MEAN)
    sides = [tree.left, *tree.comparators] if isinstance(tree, ast.Compare) else [tree]
    return [mean + ast.unparse(side) for side in sides]


def measured(comparison: str, value_of: Callable[[str], float]) -> str:
    """Its sides in words, as in "run.error is 0.12"."""
    sides = sides_of(comparison)
    named = [side for side in sides if re.search(r"\b[A-Za-z_]", side.removeprefix(MEAN))] or sides
    return " and ".join(f"{s.removeprefix(MEAN)} is {number(value_of(s))}" for s in named)


def check_no_percent(expression: str) -> None:
    if found := re.search(r"(\d*\.?\d+)\s*%", expression[:MAX_CHARACTERS]):
        raise InputError(
            f"An expression takes no %. Write {found[0]} as {float(found[1]) / 100:g}."
        )


def check_comparison(claim: str) -> None:
    check_no_percent(claim)
    if not isinstance(parse(claim.removeprefix(MEAN)), ast.Compare):
        raise InputError(f"{claim} is no comparison. Write one with <, <=, >, >=, == or !=.")


def _check_link(link: Link) -> None:
    """Its point, its axes and its step must exist in its run."""
    if notices := possible_view(Run(link.experiment), link.view)[1]:
        raise InputError(notices[0])
    if link.step and (last := Facts(link.experiment, link.step, range(1))["steps"]) < link.step:
        raise InputError(f"The run ends at step {last:.0f}, before {link.step}.")


def one_number(expression: str, facts: Mapping[str, Any]) -> float:
    check_no_percent(expression)
    value = evaluate(expression.removeprefix(MEAN), facts, math.inf)
    if value.size != 1:
        raise InputError(f"{expression} is not one number.")
    return float(value.item())


def finite_number(expression: str, facts: Mapping[str, Any]) -> float:
    if not math.isfinite(value := one_number(expression, facts)):
        raise InputError(f"{expression} is not a number.")
    return value
