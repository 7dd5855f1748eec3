"""The Export dialog: everything that can be taken away from the step on screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlviz.datasets.account import predicted
from mlviz.errors import InputError
from mlviz.export import Download, downloads
from mlviz.export.animation import animation
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages import export_results, long_exports
from mlviz.pages.page import SavedFile
from mlviz.pages.player_page import PlayerPage
from mlviz.player.playable import Playable
from mlviz.player.state import SceneSpec
from mlviz.runs.run import Run
from mlviz.serving.queue import WorkQueue
from mlviz.step import Step

EXPORTS = WorkQueue(max_running=1, max_waiting=50, overdue_seconds=2)
REFRESH_SECONDS = 0.05


@contextmanager
def _working_on(page: PlayerPage, spec: SceneSpec) -> Iterator[None]:
    with page.player.lock, EXPORTS.slot(), page.player.held(spec):
        yield


def _run_at(page: PlayerPage, spec: SceneSpec, wanted: int | None) -> tuple[Run, Step]:
    run = page.player.run(spec)
    assert isinstance(run, Run)
    # Only the player takes the solver further, a moment at a time.
    step = run.step(min(wanted, run.latest.iteration)) if wanted is not None else None
    return run, step or run.latest


def _offers(scene: Playable, run: Run, step: Step) -> tuple[str, list[Download]]:
    """The heading, and the step's files. Call it, and make them, while the player is held."""
    title = f"{run.learner.about.name} on {run.experiment.source().name}"
    if run.split.dataset.origin:
        title += f", predicting {predicted(run.split.dataset)}"
    movie = Download(
        "animation", "Animation",
        "The player with its frames, as one HTML file that works offline.",
        f"mlviz-{run.experiment.method}.html", "text/html",
        lambda: animation(scene, title).encode(),
    )  # fmt: skip
    place = f"at step {step.iteration:,} of {run.latest.iteration:,}" + " so far" * (not run.stop)
    return f"{title}, {place}.", [*downloads(run, step), movie]


def contents(page: PlayerPage) -> list[Json]:
    spec = page.scene_spec()
    assert spec is not None
    try:
        with _working_on(page, spec):
            run, step = _run_at(page, spec, page.link.step)
            heading, offers = _offers(page.player.scene(spec), run, step)
            results = _results(page, run, step)
    except InputError as error:
        return [el.text(f"There is no result to export yet. {error}", "info")]
    rows = []
    for offer in offers:
        save = el.button(
            offer.label, download=f"{offer.id} {step.iteration}", disabled=offer.make is None
        )
        rows += [save, el.text(offer.help, "caption")]
    images = el.text(
        "The figures as they are now. To save one plot, use PNG or SVG in its toolbar.", "caption"
    )
    files = el.box("downloads", [*rows, el.IMAGE_BUTTONS, images])
    sections = [[el.text("This step", "strong"), files], *results]
    if run.split.dataset.is_embedding:  # what their owner came for goes first
        sections = [*results, sections[0]]
    return [el.text(heading, "strong"), *(el.box("section stack", parts) for parts in sections)]


def _results(page: PlayerPage, run: Run, step: Step) -> list[list[Json]]:
    if running := [export for export in long_exports.of(run).values() if export.running]:
        running[0].advance()
        page.refresh_seconds = REFRESH_SECONDS
    return [export_results.refit_section(run, step), export_results.mistakes_section(run, step)]


def obey(page: PlayerPage, command: str) -> None:
    spec = page.scene_spec()
    assert spec is not None
    with _working_on(page, spec):
        export_results.obey(_run_at(page, spec, None)[0], command)


def download(page: PlayerPage, name: str) -> SavedFile:
    """The name holds the step that the dialog spoke of."""
    spec, (wanted, _, number) = page.scene_spec(), name.partition(" ")
    assert spec is not None
    with _working_on(page, spec):
        run, step = _run_at(page, spec, int(number) if number.isdecimal() else None)
        offers = _offers(page.player.scene(spec), run, step)[1]
        for offer in offers + export_results.files(run, step):
            if offer.id == wanted and offer.make:
                return SavedFile(offer.file_name, offer.mime, offer.make())
    raise InputError("This step has no such file.")
