"""The front page: choose data and a method, and watch the metric being learned."""

import streamlit as st

from mlviz.pages.playground import Playground
from mlviz.ui.common.bridge import shown_page, slot
from mlviz.ui.playground import show_method

with st.sidebar:
    slot("sidebar")
slot("main")
if isinstance(page := shown_page(), Playground):
    show_method(page)
