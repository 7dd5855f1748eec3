"""The page Compare."""

import streamlit as st

from mlviz.runs.experiment import Experiment

HANDED_OVER = "experiment to compare"


def open_leaderboard(experiment: Experiment) -> None:
    """Leaves the current page. Not for use in a callback."""
    st.session_state[HANDED_OVER] = experiment
    st.switch_page("pages/compare.py")
