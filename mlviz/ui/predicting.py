"""The line that names the label, on every page that scores an upload."""

import streamlit as st

from mlviz.datasets.account import account_of, headline
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.ui.shell import as_text


def show(experiment: Experiment) -> None:
    place = st.container(key="predicting")  # always there, so what follows keeps its place
    if isinstance(upload := experiment.own, Upload):
        held_out = f"Held out: {account_of(upload.dataset).held_out}"
        place.markdown(as_text(headline(upload.dataset, upload.file_name)), help=as_text(held_out))
