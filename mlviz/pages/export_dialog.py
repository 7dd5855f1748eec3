"""The Export dialog: everything that can be taken away from the step on screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlviz.datasets.account import predicted
from mlviz.errors import InputError
from mlviz.export import Download, downloads
from mlviz.export.animation import animation
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import SavedFile
from mlviz.pages.player_page import PlayerPage
from mlviz.player.state import SceneSpec
from mlviz.runs.run import Run
from mlviz.serving.queue import WorkQueue

EXPORTS = WorkQueue(max_running=1, max_waiting=50, overdue_seconds=2)


@contextmanager
def _working_on(page: PlayerPage, spec: SceneSpec) -> Iterator[None]:
    with page.player.lock, EXPORTS.slot(), page.player.held(spec):
        yield


def _offers(page: PlayerPage, wanted: int | None) -> tuple[str, int, list[Download]]:
    """The heading, the step, and its files. Call it, and make them, while the player is held."""
    spec = page.scene_spec()
    assert spec is not None
    scene, run = page.player.scene(spec), page.player.run(spec)
    assert isinstance(run, Run)
    # Only the player takes the solver further, a moment at a time.
    step = run.step(min(wanted, run.latest.iteration)) if wanted is not None else None
    step = step or run.latest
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
    return f"{title}, {place}.", step.iteration, [*downloads(run, step), movie]


def contents(page: PlayerPage) -> list[Json]:
    spec = page.scene_spec()
    assert spec is not None
    try:
        with _working_on(page, spec):
            heading, step, offers = _offers(page, page.link.step)
    except InputError as error:
        return [el.text(f"There is no result to export yet. {error}", "info")]
    rows = []
    for offer in offers:
        save = el.button(offer.label, download=f"{offer.id} {step}", disabled=offer.make is None)
        rows += [save, el.text(offer.help, "caption")]
    images = el.text(
        "The figures as they are now. To save one plot, use PNG or SVG in its toolbar.", "caption"
    )
    return [el.text(heading, "strong"), el.box("downloads", [*rows, el.IMAGE_BUTTONS, images])]


def download(page: PlayerPage, name: str) -> SavedFile:
    """The name holds the step that the dialog spoke of."""
    spec, (wanted, _, step) = page.scene_spec(), name.partition(" ")
    assert spec is not None
    with _working_on(page, spec):
        for offer in _offers(page, int(step) if step.isdecimal() else None)[2]:
            if offer.id == wanted and offer.make:
                return SavedFile(offer.file_name, offer.mime, offer.make())
    raise InputError("This step has no such file.")
