"""Reference text in Markdown, derived from the catalogues. `make docs` writes docs/knobs.md."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlencode

from mlviz.datasets import DATASETS
from mlviz.datasets.base import Source
from mlviz.knobs import AUTO, knobs_of, spell
from mlviz.methods import METHODS
from mlviz.methods.about import About
from mlviz.runs.experiment import ENTRIES, Experiment, KernelSwitch, Setup

SORTED_BY = ("family", "learns from", "form", "scales to", "convex", "lowers dimension")
COST_LETTERS = (
    "Costs are orders of growth, with n rows, p features, T pairs or triplets, and r dimensions "
    "kept. Convex means in the metric's own parameters, once the constraints are fixed."
)


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def method_text(about: About, update: str | None = None) -> str:
    """`update` is the rule of a chosen solver, in place of the default one."""
    # Markdown sets a formula apart only if its dollar signs have lines of their own.
    update = (update or about.update).replace("$$", "\n$$\n")
    return (
        f"{about.summary} ({about.source}.)\n\n{update}\n\n"
        f"**Compared with the paper.** {about.departures}"
    )


def overview_table(order: str = SORTED_BY[0], *, links: bool) -> str:
    """Every method with its traits; with `links`, its name opens its showcase."""
    rows = []
    for about in ENTRIES.values():
        address = f"./?{urlencode(Experiment.showcase(about.id).spelled())}"
        name = f"[{about.name}]({address})" if links else f"{about.name} (`{about.id}`)"
        rows.append([name, about.family, *about.traits])
    column = 1 + SORTED_BY.index(order)
    values = [row[column] for row in rows]
    rows.sort(key=lambda row: values.index(row[column]))
    return _table(["method", *SORTED_BY, "cost of a step"], rows)


def knob_table(owner: type) -> str:
    rows = []
    for name, knob in knobs_of(owner).items():
        accepted = knob.accepted(widget=True) + (f", or {AUTO}" if knob.optional else "")
        only = ""
        if knob.only_if:
            other, *values = knob.only_if
            only = f" Applies if `{other}` is {' or '.join(map(spell, values))}."
        rows.append([f"`{name}`", spell(knob.default), accepted, knob.help + only])
    return (
        _table(["knob", "default", "in the app", "meaning"], rows) if rows else "It has no knobs."
    )


def dataset_table(sources: Iterable[type[Source]]) -> str:
    rows = ([f"`{s.id}`", s.summary, s.scaling, s.credit] for s in sources)
    return _table(["id", "what it is", "default scaling", "credit"], rows)


def knobs_page() -> str:
    parts = [
        "# Datasets and knobs",
        "`make docs` generates this page from the declarations in the code. A knob has the same "
        "name in a link, after `--set` and, for methods, in Python. Links are held to the ranges "
        "below; `mlviz list --json` gives the wider ones of the command line and Python.",
    ]
    parts += ["## Overview", overview_table(links=False), COST_LETTERS]
    for method in METHODS.values():
        if knobs_of(method):
            parts += [f"## {method.about.name} (`{method.about.id}`)", knob_table(method)]
    parts += ["## Kernel trick", "Every linear method has these.", knob_table(KernelSwitch)]
    parts += ["## Scaling and scoring", "Each dataset sets its own default scaling."]
    parts += [knob_table(Setup), "## Datasets", dataset_table(DATASETS.values())]
    for source in DATASETS.values():
        if knobs_of(source):
            parts += [f"### `{source.id}`", knob_table(source)]
    parts += ["## Studies", "The tabs of [Large n and High p](studies.md), and `mlviz reproduce`."]
    for where, study in _studies():
        parts += [f"### {where}", knob_table(study)]
    parts += ["## Facts for lessons", "What a [lesson](lessons.md) can measure.", _facts_table()]
    return "\n\n".join(parts) + "\n"


def _facts_table() -> str:
    from mlviz.classroom.facts import FACTS

    return _table(["fact", "is"], ([f"`{name}`", str(f.__doc__)] for name, f in FACTS.items()))


def _studies() -> Iterator[tuple[str, type]]:
    # The Playground uses this module too, and should not wait for these imports.
    from mlviz.studies.catalogue import PAGES
    from mlviz.studies.reproduce import RECIPES

    names = {recipe.study: f"`mlviz reproduce {name}`" for name, recipe in RECIPES.items()}
    for page, studies in PAGES.items():
        for study in studies:
            also = f" and {names.pop(study)}" if study in names else ""
            yield f"`/{page}?part={study.id}`{also}", study
    yield from ((name, study) for study, name in names.items())


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(knobs_page(), encoding="utf-8")
