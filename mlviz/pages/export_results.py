"""Two sections of the Export dialog: the refit for an index, and the tables of mistakes."""

from collections.abc import Iterator
from functools import partial
from weakref import WeakKeyDictionary

from mlviz.errors import InputError
from mlviz.export import Download
from mlviz.export.affine import why_not_affine
from mlviz.export.faiss_script import faiss_script
from mlviz.export.mistakes import RowTable, changed_votes, why_no_votes
from mlviz.export.refit import Refit, refit
from mlviz.export.relearn import Work
from mlviz.export.script import file_stem
from mlviz.export.suspects import FOLDS, Suspects, find_suspects
from mlviz.export.tables import csv
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages import long_exports
from mlviz.pages.row_table import row_table
from mlviz.runs.cost import up_to
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import check_hopeful, fit_trial
from mlviz.runs.run import Run
from mlviz.runs.trial import TIMING, Charge
from mlviz.serving.footprint import job_bytes
from mlviz.serving.jobs import Job
from mlviz.serving.worker import WORKER
from mlviz.step import Step
from mlviz.studies.base import Update
from mlviz.words import counted

REFIT, SUSPECTS = "refit", "mislabelled"
MAX_SECONDS = 600  # of a refit: by the estimate, or else by a trial
WAY_OUT = "Use mlviz refit, on the command line."
CHANGES = {
    "fixed": "kNN got wrong without learning, and gets right at this step",
    "broken": "kNN got right without learning, and gets wrong at this step",
}

_votes: WeakKeyDictionary[Run, tuple[int, dict[str, RowTable]]] = WeakKeyDictionary()


def obey(run: Run, command: str) -> None:
    """A command is an export's name, and the limit on its steps or else "stop"."""
    name, _, word = command.partition(" ")
    if word == "stop":
        long_exports.of(run).pop(name, None)
    elif word.isdecimal() and len(word) < 10:
        experiment, split, limit = run.experiment, run.split, min(int(word), run.experiment.limit)
        if name == REFIT and not _too_costly(experiment, limit):
            long_exports.start(run, name, limit, lambda: _refit_within(experiment, limit))
        elif name == SUSPECTS and not why_no_votes(run.scorer):
            long_exports.start(run, name, limit, lambda: find_suspects(experiment, split, limit))


def _as_refitted(experiment: Experiment, limit: int) -> Experiment:
    return up_to(experiment.with_settings({"max_rows": None}), limit)


def _too_costly(experiment: Experiment, limit: int) -> str:
    """Why a refit is not even worth a trial; empty if it is."""
    try:
        check_hopeful(_as_refitted(experiment, limit), MAX_SECONDS, refit=True)
    except InputError as error:
        return f"{error} {WAY_OUT}"
    return ""


def _refit_within(experiment: Experiment, limit: int) -> Work[Refit]:
    """If the estimate is too long, the worker times a trial first."""
    whole = _as_refitted(experiment, limit)
    if Charge.of(whole, refit=True).seconds > MAX_SECONDS:
        job = Job(WORKER.updates(partial(_trial, whole, MAX_SECONDS), job_bytes(whole)))
        while job.running:
            job.watch()
            yield TIMING
        if job.error:
            raise InputError(f"{job.error} {WAY_OUT}")
    return (yield from refit(experiment, limit))


def _trial(experiment: Experiment, max_seconds: float) -> Iterator[Update]:
    for _ in fit_trial(experiment, max_seconds, refit=True):
        yield Update(0, TIMING)


def _launcher(run: Run, name: str, label: str, limit: int, help: str, obstacle: str) -> list[Json]:
    """A button and its words; its progress, while it works; or nothing, once it has a result."""
    export = long_exports.of(run).get(name)
    if export and export.limit == limit:
        if export.running:
            stop = el.button("Stop", command=f"{name} stop")
            return [stop, el.text(f"{export.doing}…", "caption")]
        if not export.error:
            return []
        obstacle = export.error
    button = el.button(label, command=f"{name} {limit}", disabled=bool(obstacle))
    return [button, el.text(obstacle or help, "caption")]


def refit_section(run: Run, step: Step) -> list[Json]:
    width = run.split.dataset.X.shape[1]
    unfit = why_not_affine(step.metric, run.experiment["scaling"], width)
    obstacle = unfit or _too_costly(run.experiment, run.experiment.limit)
    help = (
        "Learns again to the solver's end, from the validation and test rows too, and gives one "
        "W and b for your raw vectors."
    )
    parts = _launcher(run, REFIT, "Refit on all rows", run.experiment.limit, help, obstacle)
    early = 0 if step.stop or unfit else step.iteration
    if (export := long_exports.of(run).get(REFIT)) and export.running:
        early = export.limit  # its Stop stays, even if the timeline moves
    if 0 < early < run.experiment.limit:
        help = "The same, but it stops early, as on screen."
        label, obstacle = f"Refit for {counted(early, 'step')}", _too_costly(run.experiment, early)
        parts += _launcher(run, REFIT, label, early, help, obstacle)
    for offer in _refit_files(run):
        parts += [el.button(offer.label, download=offer.id), el.text(offer.help, "caption")]
    return [el.text("For a vector index", "strong"), el.box("downloads", parts)]


def _refit_files(run: Run) -> list[Download]:
    export = long_exports.of(run).get(REFIT)
    if not (export and isinstance(result := export.result, Refit)):
        return []
    stem = f"mlviz-{run.experiment.method}-{run.experiment.data}-refit"
    return [
        Download(
            REFIT, "W and b", " ".join([result.summary(), result.map.rule(), *result.notes]),
            f"{stem}.npz", "application/octet-stream", result.npz,
        ),
        Download(
            "faiss", "FAISS script", "Builds an index with W and b, and searches it.",
            f"{stem}.py", "text/x-python", lambda: faiss_script(result.map, f"{stem}.npz"),
        ),
    ]  # fmt: skip


def mistakes_section(run: Run, step: Step) -> list[Json]:
    heading = el.text("Mistakes", "strong")
    if obstacle := why_no_votes(run.scorer):
        return [heading, el.text(obstacle, "caption")]
    parts = [heading]
    for kind, table in _changed_votes(run, step).items():
        words = f"{counted(len(table.rows), 'validation row')} that {CHANGES[kind]}."
        parts += _table(table, f"{kind} {step.iteration}", f"{kind.capitalize()} rows", words)
    help = f"Learns {FOLDS} more metrics, so that each row is judged by one that never saw it."
    launcher = _launcher(run, SUSPECTS, "Find mislabelled rows", run.experiment.limit, help, "")
    parts += [el.box("downloads", launcher)] * bool(launcher)
    if found := _suspects(run):
        words = (
            f"{len(found.table.rows):,} of {found.judged:,} training and validation rows, the "
            "likeliest first. No neighbour shares their label, and most agree on another. Some "
            "are only hard, so read them before you relabel."
        )
        parts += _table(found.table, SUSPECTS, "Probably mislabelled rows", words)
    return parts


def _changed_votes(run: Run, step: Step) -> dict[str, RowTable]:
    """Kept, since the dialog is drawn again and again while a long export works."""
    if (known := _votes.get(run)) is None or known[0] != step.iteration:
        known = _votes[run] = step.iteration, changed_votes(run.scorer, step.metric)
    return known[1]


def _suspects(run: Run) -> Suspects | None:
    export = long_exports.of(run).get(SUSPECTS)
    return export.result if export else None


def _table(table: RowTable, download: str, label: str, words: str) -> list[Json]:
    save = el.box("downloads", [el.button(label, download=download), el.text(words, "caption")])
    fold = el.fold(f"Read the {label.lower()}", [row_table(table, label)])
    return [save, *[fold] * bool(len(table.rows))]


def files(run: Run, step: Step) -> list[Download]:
    def table(id: str, rows: RowTable, stem: str) -> Download:
        return Download(id, "", "", f"{stem}-{id}.csv", "text/csv", lambda: csv(rows.lines()))

    offers, stem = _refit_files(run), file_stem(run.experiment, step)
    if not why_no_votes(run.scorer):
        offers += [table(kind, rows, stem) for kind, rows in _changed_votes(run, step).items()]
    if found := _suspects(run):
        offers.append(table(SUSPECTS, found.table, stem.rpartition("-")[0]))
    return offers
