"""The methods and datasets, from the same declarations that drive the Playground."""

import streamlit as st

from mlviz.datasets import DATASETS
from mlviz.figures.tasks import TASKS
from mlviz.manual import (
    COST_LETTERS,
    dataset_table,
    knob_table,
    method_text,
    overview_table,
)
from mlviz.methods import METHODS
from mlviz.pages.elements import url
from mlviz.pages.reference import Reference
from mlviz.pages.visitor import PLAYGROUND
from mlviz.runs.experiment import ENTRIES, Experiment, KernelSwitch, Setup
from mlviz.runs.view import TASK
from mlviz.ui.common.bridge import link, shown_page, slot


def _watch(label: str, query: dict[str, str]) -> None:
    link(f":material/play_arrow: {label}", url(PLAYGROUND, query))


st.title("Reference")
st.markdown(
    r"""kNN classifies a point by its nearest neighbours, so it is only as good as its idea of
*near*. **Metric learning** fits that idea to the data. Most methods learn the matrix $M$ in

$$
d^2_M(x, x') = (x - x')^\top M (x - x').
$$

Writing $M = L^\top L$ shows that this is the ordinary squared distance after the linear map $L$."""
)
slot("main")
chosen = page.chosen if isinstance(page := shown_page(), Reference) else {"tab": ""}
if chosen["tab"] == "overview":
    st.markdown(overview_table(chosen["sort"], links=True))
    st.caption(f"A name opens the method on its showcase. {COST_LETTERS}")
elif chosen["tab"] == "methods":
    about = ENTRIES[chosen["entry"]]
    _watch(f"Watch {about.name}", Experiment.showcase(about.id).spelled())
    st.markdown(method_text(about))
    st.markdown(knob_table(METHODS.get(about.id, KernelSwitch)))
elif chosen["tab"] == "tasks":
    st.markdown("The menu at the right of the Playground's timeline shows what a metric is for.")
    for key, name in TASK.choices:
        if (showcase := TASKS[key].showcase) is not None:
            _watch(f"**{name}.** {TASKS[key].summary}", showcase.spelled() | {"task": key})
elif chosen["tab"] == "datasets":
    st.markdown(dataset_table(DATASETS.values()))
    st.markdown(knob_table(Setup))
