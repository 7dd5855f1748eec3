"""The methods, tasks, datasets and terms."""

import streamlit as st

from mlviz.pages.reference import Reference
from mlviz.pages.reference_words import INTRODUCTION, paragraphs
from mlviz.ui.common.bridge import shown_page, slot

st.title("Reference")
st.markdown(INTRODUCTION)
slot("main")
if isinstance(page := shown_page(), Reference):
    for paragraph in paragraphs(page.chosen):
        st.markdown(paragraph)
