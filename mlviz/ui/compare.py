"""The page Compare: a leaderboard and a sweep, filling in as they are measured."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from mlviz.compare.comparison import Comparison, public
from mlviz.compare.figures import leaderboard, sweep
from mlviz.compare.leaderboard import Leaderboard
from mlviz.compare.standings import Standings
from mlviz.compare.sweep import Sweep
from mlviz.datasets.large import NotDownloaded
from mlviz.errors import InputError
from mlviz.figures.report import Report
from mlviz.runs.experiment import Experiment
from mlviz.serving.jobs import Job
from mlviz.ui import compare_sidebar, predicting, transfers
from mlviz.ui.compare_desk import CompareDesk, current_desk, visitor_desk
from mlviz.ui.session import open_in_playground
from mlviz.ui.shell import as_text, show_notices
from mlviz.ui.study_page import offer_csv, show_live, show_progress, show_report
from mlviz.ui.widgets import UNSEEN_CHANGE, bind

TITLES = {Leaderboard.id: "Leaderboard: which method?", Sweep.id: "Sweep: which settings?"}
DRAW: dict[str, Callable[..., Report]] = {Leaderboard.id: leaderboard.draw, Sweep.id: sweep.draw}


def open_leaderboard(experiment: Experiment) -> None:
    """Leaves the current page. Not for use in a callback."""
    visitor_desk().start(experiment)
    st.switch_page("pages/compare.py")


def show(texts: Mapping[str, str]) -> None:
    """`texts` is the Markdown below each part."""
    if (desk := current_desk()).leaving_for:
        (experiment, notice), desk.leaving_for = desk.leaving_for, None
        desk.rest()
        open_in_playground(experiment, notice=notice)
    part = desk.plan.part
    with st.container(key="parts", horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            "Comparison", TITLES, format_func=TITLES.__getitem__, required=True, default=part,
            label_visibility="collapsed", **bind("compare part", part, desk.open),
        )  # fmt: skip
        st.space("stretch")
        st.toggle(
            "Reveal test error", desk.reveal, help="Look once, after you have chosen.",
            **bind("compare reveal", desk.reveal, partial(setattr, desk, "reveal")),
        )  # fmt: skip
    compare_sidebar.show(desk)
    predicting.show(desk.plan.experiment)
    show_notices(desk.notices)
    with st.container(key=f"part-{part}"):
        try:
            desk.plan.experiment.source().check_present()
            job = desk.job()
        except NotDownloaded as missing:
            desk.rest()
            transfers.offer(missing.source)
        except InputError as error:
            _show_obstacle(desk, error)
        else:
            show_live(job, partial(_show_results, desk, job, desk.plan.comparison))
    st.container(key="reading").markdown(texts[part])


def _show_obstacle(desk: CompareDesk, error: InputError) -> None:
    st.info(as_text(str(error)))
    with st.container(horizontal=True), suppress(InputError):
        for words, plan in desk.plan.ways_out().items():
            st.button(words, on_click=desk.change, args=(plan,))


def _show_results(desk: CompareDesk, job: Job, comparison: Comparison) -> None:
    rows, pick = job.rows, partial(_pick, desk, job)
    with st.container(key="status", horizontal=True, vertical_alignment="center"):
        show_progress(job, partial(desk.forget, comparison.id))
        if rows and not job.running:
            offer_csv(public(rows, desk.reveal), comparison)
            if best := Standings(comparison, rows).best_learned:
                action = leaderboard.action(leaderboard.OPEN, best)
                st.button(
                    f"Watch {best.entry.name} learn", on_click=pick, args=(action,),
                    icon=":material/play_arrow:", type="primary" if job.finished else "secondary",
                    help="Opens it in the Playground, where Export gives the code.",
                )  # fmt: skip
    show_report(DRAW[comparison.id](comparison, rows, desk.reveal), comparison, on_pick=pick)


def _pick(desk: CompareDesk, job: Job, action: str) -> None:
    st.session_state[UNSEEN_CHANGE] = True
    verb, _, label = action.partition(" ")
    for entry in desk.plan.comparison.entries:
        if entry.label == label and verb == leaderboard.SWEEP:
            desk.change(replace(desk.plan.on(entry.experiment), part=Sweep.id))
        elif entry.label == label:
            standings = Standings(desk.plan.comparison, job.rows)
            desk.leaving_for = standings.first_split(standings.all[label])
