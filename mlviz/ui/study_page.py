"""A page of studies: a row of tabs, the open study's knobs, and its results as they come."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from mlviz.datasets.large import NotDownloaded
from mlviz.errors import InputError
from mlviz.export.tables import csv, row_lines
from mlviz.figures import style
from mlviz.figures.report import Report
from mlviz.player.wire import encode
from mlviz.runs.spread import Row
from mlviz.serving.jobs import Job
from mlviz.studies.base import Study
from mlviz.studies.catalogue import PAGES
from mlviz.ui import transfers, widgets
from mlviz.ui.desk import Desk, current_desk
from mlviz.ui.shell import as_text, component, show_notices

REFRESH_SECONDS = 0.6

Draw = Callable[[Any, Sequence[Row]], Report]


@dataclass(frozen=True)
class Part:
    """A tab. Its words are Markdown: `lead` goes above the results and `text` below."""

    title: str
    study: type[Study]
    show: Callable[[Desk], None]
    lead: str
    text: str


def show(page: str, parts: Sequence[Part]) -> None:
    desk = current_desk(page, PAGES[page])
    desk.rest()
    titles = {part.study.id: f"{place} · {part.title}" for place, part in enumerate(parts, 1)}
    with st.container(key="parts"):
        st.segmented_control(
            "Experiment", titles, format_func=titles.__getitem__, required=True, default=desk.part,
            label_visibility="collapsed", **widgets.bind(f"{page} part", desk.part, desk.open),
        )  # fmt: skip
    with st.sidebar:
        widgets.group(desk.knobs.values(), desk.value, desk.change, "More settings", page)
    show_notices(desk.notices)
    part = next(part for part in parts if part.study.id == desk.part)
    with st.container(key=f"part-{desk.part}"):
        if part.lead:
            st.markdown(part.lead)
        try:
            if source := desk.study().source():
                source.check_present()
            part.show(desk)
        except NotDownloaded as missing:
            transfers.offer(missing.source)
        except InputError as error:
            st.error(as_text(str(error)))
    with st.container(key="reading"):
        st.markdown(part.text.replace("$$", "\n$$\n"))


def results(draw: Draw) -> Callable[[Desk], None]:
    """Shows the open study by `draw`, again and again while it runs."""

    def show_results(desk: Desk) -> None:
        study = desk.study()
        if study.instant:
            show_report(draw(study, []), study)
            return
        job = desk.job(study)

        def show() -> None:
            with st.container(key="status", horizontal=True, vertical_alignment="center"):
                show_progress(job, partial(desk.forget, study))
                if job.rows and not job.running and getattr(study, "reveal", True):
                    offer_csv(job.rows, study)
            show_report(draw(study, job.rows), study)

        show_live(job, show)

    return show_results


def show_live(job: Job, show: Callable[[], None]) -> None:
    """Keeps the job going, and calls `show` again and again while it does."""
    job.watch(0.1)
    running = job.running

    @st.fragment(run_every=REFRESH_SECONDS if running else None)
    def progress() -> None:
        widgets.catch_up()
        if job.running != running:
            st.rerun()  # to start or to end the refreshing
        job.watch()
        show()

    progress()


def show_progress(job: Job, forget: Callable[[], None]) -> None:
    share = min(job.latest.share, 1.0)
    if job.error:
        st.error(as_text(job.error))
        st.button("Try again", on_click=forget)
    elif job.finished:
        st.progress(1.0, "Finished.")
    elif job.stopped:
        st.progress(share, f"Stopped at {share:.0%}. These results are partial.")
        st.button("Go on", on_click=job.resume, type="primary")
    else:
        st.progress(share, as_text(f"{share:.0%} · {job.latest.doing}…"))
        st.button("Stop", on_click=job.stop)


def offer_csv(rows: Sequence[Row], study: Study) -> None:
    table, name = csv(row_lines(rows)), f"mlviz-{study.id}.csv"
    st.download_button("Save as CSV", table, name, "text/csv", on_click="ignore")


def show_report(report: Report, study: Study, on_pick: Callable[[str], None] | None = None) -> None:
    mount_report(report, f"report-{study.id}", repr(study), on_pick)


def mount_report(
    report: Report, key: str, subject: str = "", on_pick: Callable[[str], None] | None = None
) -> None:
    """A new `subject` resets the zoom. `on_pick` gets what a clicked button or point sends."""
    charts = [vars(chart.or_waiting()) | {"legend": chart.keys} for chart in report.charts]
    data = vars(report) | {
        "charts": [chart | {"key": zlib.crc32(encode(chart).encode())} for chart in charts],
        "tables": [vars(table) for table in report.tables],
        "study": subject,
        "dark": style.DARK,
    }
    mount = component("mlviz_report", "module.mount(component);", "report.js")

    def picked() -> None:
        if on_pick and (action := st.session_state.get(key, {}).get("pick")):
            on_pick(str(action))

    mount(key=key, data=encode(data).encode(), on_pick_change=picked)
