"""Offers the host a dataset's download, and shows it going on to everyone who wants that data."""

import logging
import threading

import streamlit as st

from mlviz.datasets.large import Large
from mlviz.errors import InputError
from mlviz.ui.host import is_host
from mlviz.ui.shell import as_text
from mlviz.ui.widgets import catch_up
from mlviz.words import size

_log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


class Transfer:
    def __init__(self, source: Large) -> None:
        self.done, self.total = 0, int(source.files.megabytes * 1e6)
        self.cancelled, self.error = False, ""
        self.thread = threading.Thread(target=self._fetch, args=(source,), daemon=True)
        self.thread.start()

    @property
    def going(self) -> bool:
        return self.thread.is_alive() and not self.cancelled

    def cancel(self) -> None:
        self.cancelled = True

    def _progress(self, done: int, total: int) -> None:
        if self.cancelled:
            raise _Cancelled
        self.done, self.total = done, total

    def _fetch(self, source: Large) -> None:
        try:
            source.download(self._progress)
        except _Cancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception:
            _log.exception("A download failed")
            self.error = "The download failed. Nothing was kept. The server's log has the details."


_transfers: dict[str, Transfer] = {}
_starting = threading.Lock()


def _start(source: Large) -> None:
    with _starting:
        if source.id not in _transfers or not _transfers[source.id].going:
            _transfers[source.id] = Transfer(source)


def offer(source: Large) -> None:
    """In place of a page whose dataset is missing."""
    transfer, files = _transfers.get(source.id), source.files
    st.info(as_text(f"{source.summary} This dataset is not on this machine yet."))
    if transfer and transfer.going:
        _show_progress(transfer)
        return
    if not is_host():
        how = f"They can run `mlviz download {source.id}`."
        st.markdown(f"Ask whoever runs this server to add it. {how * bool(files.addresses)}")
        st.button("Look for the files again")
        return
    if transfer and transfer.cancelled:
        st.warning("The download was cancelled. Nothing was kept.")
    elif transfer and transfer.error:
        st.error(as_text(transfer.error.removesuffix(files.by_hand())))
    with st.container(horizontal=True):
        if files.addresses:
            label = f"Download about {files.megabytes:g} MB"
            st.button(label, type="primary", on_click=_start, args=(source,))
        st.button("Look for the files again")
    if files.addresses:
        st.caption("The server fetches it once, and keeps it for everyone who uses this app.")
    st.text(files.by_hand())  # exact, so that its folder and address can be copied


@st.fragment(run_every=0.3)
def _show_progress(transfer: Transfer) -> None:
    catch_up()
    if not transfer.going:
        st.rerun()
    words = f"Downloading: {size(transfer.done)} of {size(transfer.total)}"
    st.progress(min(transfer.done / transfer.total, 1.0), words)
    if is_host():
        st.button("Cancel", on_click=transfer.cancel)
