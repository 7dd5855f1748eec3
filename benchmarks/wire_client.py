"""A visitor without a browser: one real Streamlit connection, for when thirty are needed."""

import math
import time
from contextlib import ExitStack
from typing import Any

import requests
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
        self.address, self.page, self.query, self.session = address, page, query, ""
        self.elements: list[tuple[str, Any]] = []
        self.fragments: dict[str, str] = {}  # by the id of a component in them
        self.refreshing = ""  # the fragment that asks to be run again and again
        self.faults: list[str] = []  # every error that was shown

    def run(
        self, *changes: tuple[Any, str, Any], fragment: str = "", until: float = math.inf
    ) -> "Connection":
        """Each change is a widget, the name of a WidgetState's field, and its value.

        At the time `until` it raises TimeoutError; a run of the whole page may then follow at once.
        """
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string, state.fragment_id = self.page, self.query, fragment
        for widget, field, value in changes:
            given = {"data": value} if isinstance(value, list) else value
            state.widget_states.widgets.add(id=widget.id, **{field: given})
        self.socket.send(request.SerializeToString())
        passed_over = [ForwardMsg.FINISHED_EARLY_FOR_RERUN]
        passed_over += [] if fragment else [ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY]
        started = False  # a second start is the whole page's, which a fragment has asked for
        while True:
            message = self._receive(until)
            kind = message.WhichOneof("type")
            if kind == "new_session":
                self.elements, self.session = [], message.new_session.initialize.session_id
                whole, started = not fragment or started, True
                self.refreshing = "" if whole else self.refreshing
            elif kind == "auto_rerun":
                self.refreshing = message.auto_rerun.fragment_id
            elif kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "delta" and (name := message.delta.new_element.WhichOneof("type")):
                self._add(name, getattr(message.delta.new_element, name), message.delta.fragment_id)
            elif kind == "script_finished" and message.script_finished not in passed_over:
                return self

    def _receive(self, until: float = math.inf) -> ForwardMsg:
        patience = min(until - time.monotonic(), PATIENCE_SECONDS)
        return ForwardMsg.FromString(bytes(self.socket.recv(patience, decode=False)))

    def _add(self, kind: str, element: Any, fragment: str) -> None:
        self.elements.append((kind, element))
        if kind == "bidi_component":
            self.fragments[element.id] = fragment
        elif kind == "exception" or (kind == "alert" and element.format == element.ERROR):
            self.faults.append(str(element))

    def component(self, name: str) -> Any:
        return next(e for _, e in self.elements if getattr(e, "component_name", "") == name)

    def upload(self, label: str, name: str, data: bytes) -> "Connection":
        """Put a file into an uploader, as a browser does."""
        request = BackMsg()
        request.file_urls_request.session_id = self.session
        request.file_urls_request.file_names.append(name)
        self.socket.send(request.SerializeToString())
        while not (message := self._receive()).HasField("file_urls_response"):
            pass
        (urls,) = message.file_urls_response.file_urls
        with requests.Session() as web:
            web.trust_env = False  # no proxy
            token = web.get(f"{self.address}/_stcore/health").cookies["_streamlit_xsrf"]
            files, headers = {"file": (name, data)}, {"X-Xsrftoken": token}
            web.put(self.address + urls.upload_url, files=files, headers=headers).raise_for_status()
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        state = {"uploaded_file_info": [file]}
        return self.run((self.widget(label), "file_uploader_state_value", state))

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
