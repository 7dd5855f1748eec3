"""The offer to embed a file's texts or images, and the progress of that."""

import os
import time
from typing import Any

import streamlit as st

from mlviz.errors import InputError
from mlviz.pages.visitor import Visitor
from mlviz.reading.embed.models import INSTALL, MODELS, Model, is_installed
from mlviz.ui.upload.state import UploadState
from mlviz.words import as_text

UPDATE_SECONDS = 0.3
WITHOUT = {"text": "word counts", "image": "pixels"}


def _is_host(visitor: Visitor) -> bool:
    return visitor.on_server_machine or visitor.is_teacher


def offer(state: UploadState, visitor: Visitor) -> Any:
    """Returns the place of the progress bar, if there is work to do."""
    kind = state.reading.embeddable if state.reading else None
    if state.choices.embeds:
        with st.container(key="embed"):
            bar = st.empty() if state.waiting else None
            plain = WITHOUT.get(kind or "", "the columns")
            st.button(
                "Cancel" if state.waiting else f"Use {plain} instead", on_click=state.choose,
                kwargs={"embed": False, "embed_model": None},
            )  # fmt: skip
        return bar
    if kind is not None:
        with st.container(key="embed", border=True):
            _invite(state, visitor, MODELS[kind])
    return None


def _invite(state: UploadState, visitor: Visitor, model: Model) -> None:
    words = f"**The features are {WITHOUT[model.kind]}.** A model's embedding usually does better."
    folder = os.environ.get(model.variable) or None  # never a visitor's to name
    if not is_installed():
        st.markdown(f"{words} {as_text(INSTALL)}")
        return
    missing = folder is None and model.find() is None
    if missing and not _is_host(visitor):
        st.markdown(
            f"{words} Ask whoever runs this server to add one. They can run: "
            f"`mlviz download {model.id}`"
        )
        return
    name = "The model" if folder else as_text(model.name)
    english = ", and is made for English" * (model.kind == "text" and not folder)
    st.markdown(f"{words} {name} runs on the same machine as mlviz{english}.")
    st.button(
        f"Embed the {model.kind}s" + f" (downloads about {model.megabytes} MB)" * missing,
        on_click=state.choose, kwargs={"embed": True, "embed_model": folder},
    )  # fmt: skip


def work(state: UploadState, visitor: Visitor, bar: Any) -> None:
    """Any click ends this run at the bar's next update, and the next run goes on from there."""
    if (task := state.embedding) is None:
        return
    kind, shown = task.inputs.kind, 0.0
    try:
        if not task.inputs.folder and _is_host(visitor) and not MODELS[kind].find():
            bar.progress(0.0, f"Downloading the model: about {MODELS[kind].megabytes} MB…")
            MODELS[kind].fetch()
        while state.waiting and state.embedding is task:
            if time.monotonic() > shown + UPDATE_SECONDS:
                words = f"Embedding: {task.done:,} of {task.total:,} {kind}s"
                bar.progress(task.share, words)
                shown = time.monotonic()
            state.embed_a_batch()
    except InputError as error:
        bar.error(as_text(str(error)))
        return
    st.rerun()
