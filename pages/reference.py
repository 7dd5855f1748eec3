"""The methods and datasets, from the same declarations that drive the Playground."""

import streamlit as st

from mlviz.datasets import DATASETS
from mlviz.figures.tasks import TASKS
from mlviz.manual import (
    COST_LETTERS,
    SORTED_BY,
    dataset_table,
    knob_table,
    method_text,
    overview_table,
)
from mlviz.methods import METHODS
from mlviz.runs.experiment import ENTRIES, Experiment, KernelSwitch, Setup
from mlviz.runs.view import TASK


def _watch(label: str, query: dict[str, str]) -> None:
    st.page_link(
        "pages/playground.py", label=label, icon=":material/play_arrow:", query_params=query
    )


st.title("Reference")
st.markdown(
    r"""kNN classifies a point by its nearest neighbours, so it is only as good as its idea of
*near*. **Metric learning** fits that idea to the data. Most methods learn the matrix $M$ in

$$
d^2_M(x, x') = (x - x')^\top M (x - x').
$$

Writing $M = L^\top L$ shows that this is the ordinary squared distance after the linear map $L$."""
)
overview, methods, tasks, datasets = st.tabs(["Overview", "Methods", "Tasks", "Datasets"])
with overview:
    order = st.segmented_control("Sort by", SORTED_BY, default="family", required=True)
    st.markdown(overview_table(order, links=True))
    st.caption(f"A name opens the method on its showcase. {COST_LETTERS}")
with methods:
    for key, about in ENTRIES.items():
        with (part := st.expander(f"**{about.name}**: {about.line}", key=key, on_change="rerun")):
            if part.open:
                _watch(f"Watch {about.name}", Experiment.showcase(key).spelled())
                st.markdown(method_text(about))
                st.markdown(knob_table(METHODS.get(key, KernelSwitch)))
with tasks:
    st.markdown("The menu at the right of the Playground's timeline shows what a metric is for.")
    for key, name in TASK.choices:
        if (showcase := TASKS[key].showcase) is not None:
            _watch(f"**{name}.** {TASKS[key].summary}", showcase.spelled() | {"task": key})
with datasets:
    st.markdown(dataset_table(DATASETS.values()))
    st.markdown(knob_table(Setup))
