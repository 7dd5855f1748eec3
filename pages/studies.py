"""Large n and High p. Their tabs are declared in mlviz/pages."""

import streamlit as st

from mlviz.pages.studies import StudyPage
from mlviz.ui.common.bridge import shown_page, slot

with st.sidebar:
    slot("sidebar")
slot("top")
slot("main")
if isinstance(page := shown_page(), StudyPage):
    st.container(key="reading").markdown(page.part.text.replace("$$", "\n$$\n"))
