"""`mlviz reproduce`: the published experiments, without a browser."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from mlviz.datasets import DATASETS
from mlviz.errors import InputError
from mlviz.export.reports import as_html
from mlviz.export.tables import csv, row_lines
from mlviz.figures.report import Report
from mlviz.knobs import Value, knobs_of, spell
from mlviz.runs.spread import Row
from mlviz.studies.base import Study, Update
from mlviz.studies.figures import errors, large_n
from mlviz.studies.large_n import Descents, OneDraw
from mlviz.studies.sparse_table import SparseTable
from mlviz.studies.uci import UCI_NOTES, UCI_SETS, Uci


class Recipe(NamedTuple):
    study: type[Study]
    draw: Callable[[Any, Sequence[Row]], Report]
    datasets: Sequence[str]
    settings: Mapping[str, Value]  # where they differ from the page's
    notes: Sequence[str] = ()


STAND_INS = {"mnist-full": "mnist", "dexter-full": "dexter"}  # bundled parts of downloads
RECIPES = {
    "mnist-erm": Recipe(
        OneDraw, large_n.one_draw, ["mnist-full"], {"most_terms": 110_000, "draws": 10}
    ),
    "mnist-sgd": Recipe(Descents, large_n.descents, ["mnist-full"], {"runs": 50}),
    "sparse-table": Recipe(
        SparseTable, errors.comparison, ["dexter-full", "dorothea", "rcv1-2", "rcv1-4"],
        {"n_seeds": 5, "n_folds": 5, "reveal": True},
    ),
    "itml-uci": Recipe(Uci, errors.uci, UCI_SETS, {}, UCI_NOTES),
}  # fmt: skip


class Plan(NamedTuple):
    name: str
    studies: list[Any]
    notes: list[str]


def plan(name: str, datasets: Sequence[str], settings: Mapping[str, str]) -> Plan:
    """Missing datasets are left out with a note, unless they were asked for by name."""
    if name not in RECIPES:
        raise InputError(f"There is no study {name[:40]!r}. Choose {', '.join(RECIPES)}.")
    recipe = RECIPES[name]
    notes = list(recipe.notes)
    knobs, values = knobs_of(recipe.study), dict(recipe.settings)
    for key, text in settings.items():
        if key not in knobs or key == "data":
            known = ", ".join(knob for knob in knobs if knob != "data")
            raise InputError(f"{name} has no setting {key[:40]!r}. Its settings are {known}.")
        values[key] = knobs[key].parse(text)

    chosen = [str(knobs["data"].parse(text)) for text in datasets]
    for data in chosen:
        notes += DATASETS[data]().load(0).notes
    for data in () if chosen else recipe.datasets:
        try:
            notes += DATASETS[data]().load(0).notes
            chosen.append(data)
        except InputError as problem:
            stand_in = STAND_INS.get(data)
            instead = f"Ran on {stand_in}, the bundled part" if stand_in else f"Not run on {data}"
            notes.append(f"{instead}: {problem}")
            chosen += [stand_in] if stand_in else []
    studies = [recipe.study(**values, data=data) for data in dict.fromkeys(chosen)]  # type: ignore[call-arg]
    return Plan(name, studies, notes)


def run(
    plan: Plan, folder: Path, report: Callable[[float, Update], object]
) -> tuple[list[Report], list[Path]]:
    """The files are written after each dataset, so an interruption keeps those that are done."""
    paths = [folder / f"{plan.name}.{kind}" for kind in ("csv", "html")]
    _write(folder, dict.fromkeys(paths))
    table, reports = list[Row](), list[Report]()
    for place, study in enumerate(plan.studies):
        rows = list[Row]()
        with threadpool_limits(1):  # times are those of one thread
            for update in study.run():
                rows += update.rows
                report((place + update.share) / len(plan.studies), update)
        hidden = () if getattr(study, "reveal", True) else ("test_error",)
        table += [{"data": study.data} | {k: r[k] for k in r if k not in hidden} for r in rows]
        reports.append(RECIPES[plan.name].draw(study, rows))
        settings = dataclasses.asdict(study)
        settings["data"] = " ".join(done.data for done in plan.studies[: place + 1])
        words = ", ".join(f"{name} = {spell(value)}" for name, value in settings.items())
        page = as_html(
            f"mlviz reproduce {plan.name}", [f"Settings: {words}.", *plan.notes], reports
        )
        _write(folder, dict(zip(paths, (csv(row_lines(table)), page.encode()), strict=True)))
    return reports, paths


def _write(folder: Path, files: Mapping[Path, bytes | None]) -> None:
    """None only checks that the file could be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            if data is not None:
                path.write_bytes(data)
            elif path.exists():
                path.open("a").close()
            else:
                path.touch()
                path.unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {error.filename or folder}: {error.strerror}.") from None
