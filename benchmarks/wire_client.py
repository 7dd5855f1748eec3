"""A visitor without a browser: one real Streamlit connection, for when thirty are needed."""

from contextlib import ExitStack
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

PATIENCE_SECONDS = 120


class Connection:
    """`elements` are those of the page's latest run, as (kind, message)."""

    def __init__(self, address: str, page: str, query: str = "") -> None:
        url = address.replace("http", "ws", 1) + "/_stcore/stream"
        self._open = ExitStack()
        self.socket = self._open.enter_context(
            connect(
                url, proxy=None, open_timeout=PATIENCE_SECONDS, max_size=None, ping_interval=None
            )
        )
        self.page, self.query = page, query
        self.elements: list[tuple[str, Any]] = []

    def run(self, *changes: tuple[Any, str, Any]) -> "Connection":
        """Each change is a widget, the name of a WidgetState's field, and its value."""
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string = self.page, self.query
        for widget, field, value in changes:
            given = {"data": value} if isinstance(value, list) else value
            state.widget_states.widgets.add(id=widget.id, **{field: given})
        self.socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(bytes(self.socket.recv(PATIENCE_SECONDS, decode=False)))
            kind = message.WhichOneof("type")
            if kind == "new_session":
                self.elements = []
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "delta" and (name := message.delta.new_element.WhichOneof("type")):
                self.elements.append((name, getattr(message.delta.new_element, name)))
            elif (
                kind == "script_finished"
                and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
            ):
                return self

    def widget(self, label: str) -> Any:
        return next(e for _, e in self.elements if getattr(e, "label", "").startswith(label))

    def click(self, button: str, texts: dict[str, str] | None = None) -> "Connection":
        typed = [
            (self.widget(label), "string_value", text) for label, text in (texts or {}).items()
        ]
        return self.run(*typed, (self.widget(button), "trigger_value", True))

    @property
    def words(self) -> str:
        return "\n".join(getattr(element, "body", "") for _, element in self.elements)

    def close(self) -> None:
        self._open.close()
