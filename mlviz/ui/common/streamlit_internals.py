"""Every use of Streamlit's private API.

pyproject.toml holds Streamlit to the minor version that this was tested with. Nothing here has a
fallback, so that a later version fails the tests instead of keeping uploads.
"""

from collections.abc import Sequence

from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

__all__ = ["BrowserTab", "UploadedFile", "run_command"]


def run_command(arguments: Sequence[str]) -> None:
    """The `streamlit` command, in this process."""
    from streamlit.web.cli import main

    main(arguments, prog_name="mlviz")


def _context() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context is not None, "only a page's script has one"
    return context


class BrowserTab:
    """The Streamlit session whose script is running. It can be kept after the run."""

    def __init__(self) -> None:
        self._context = _context()
        self.id = self._context.session_id

    @property
    def connected(self) -> bool:
        return Runtime.instance().is_active_session(self.id)

    def remove_upload(self, uploaded: UploadedFile) -> None:
        files = self._context.uploaded_file_mgr
        assert isinstance(files, MemoryUploadedFileManager)
        files.remove_file(self.id, uploaded.file_id)

    def drop_callbacks(self) -> None:
        """Streamlit keeps those of every widget that it ever drew, and all that they refer to."""
        self._context.session_state._state._new_widget_state.widget_metadata.clear()

    def close(self) -> None:
        """Only for the server's event loop."""
        Runtime.instance().close_session(self.id)
        # Closing is not enough: Streamlit's loop holds the last session until another one comes.
        self._context.fragment_storage.clear()
        state = self._context.session_state._state
        type(state).__init__(state)  # its `clear` would keep the widgets' callbacks
