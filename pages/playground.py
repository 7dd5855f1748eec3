"""The front page: choose data and a method, and watch the metric being learned."""

import streamlit as st

from mlviz.pages import playground_words as words
from mlviz.pages.playground import Playground
from mlviz.ui.common.bridge import shown_page, slot

with st.sidebar:
    slot("sidebar")
slot("main")
page = shown_page()
if isinstance(page, Playground) and (run := page.player.shown_run(page.experiment)):
    st.subheader(words.OBJECTIVE, anchor=False)
    st.latex(page.formula())
    left, right = st.columns([3, 2], gap="large")
    for heading, text in words.on_method(page.experiment).items():
        left.subheader(heading, anchor=False)
        left.markdown(text)
    right.subheader(words.READING, anchor=False)
    right.markdown(words.on_pictures(page.experiment, run.split))
    right.container(key="keys").markdown(words.KEYS)
