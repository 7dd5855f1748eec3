"""A visitor without a browser, for when thirty are needed. It does what host.js and page.js do."""

import json
import time
from contextlib import ExitStack, suppress
from typing import Any

import msgspec
import requests
from requests.adapters import HTTPAdapter, Retry
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

PATIENCE_SECONDS, RETRY_SECONDS = 120, 1


class Tab:
    """`view` is the page's latest, and `elements` are those of Streamlit's latest run."""

    def __init__(self, address: str) -> None:
        self.address, self.path, self.query = address, "", ""
        self.view: dict[str, Any] = {}
        self.elements: list[Any] = []
        self.faults: list[str] = []  # every error that was shown
        self._session, self._host_id = "", ""
        self._host: dict[str, Any] = {}  # what Streamlit gives to host.js
        self._reported: dict[str, Any] = {}
        self._cached: dict[str, ForwardMsg] = {}  # which Streamlit then sends only by their hash
        self._open = ExitStack()
        self._web = self._open.enter_context(requests.Session())
        self._web.trust_env = False  # no proxy
        # The server may close an idle connection just as it is used again.
        self._web.mount(address, HTTPAdapter(max_retries=Retry(1, allowed_methods=None)))
        url = address.replace("http", "ws", 1) + "/_stcore/stream"
        self._socket = self._open.enter_context(
            connect(
                url,
                proxy=None,
                open_timeout=PATIENCE_SECONDS,
                max_size=None,
                max_queue=None,
                ping_interval=None,
            )
        )

    def __enter__(self) -> "Tab":
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def open(self, path: str, query: str = "", *, report: bool = True) -> "Tab":
        """A page with a player reports its address later, after the first picture."""
        self.path, self.query = path, query
        self._rerun()
        self._finish_run()
        self.refresh()
        if report:
            self.report()
        return self

    def post(self, kind: str, read_as: Any = dict, **request: Any) -> Any:
        url, headers = f"{self.address}/page/{kind}", {"X-Mlviz-Visitor": self._host["token"]}
        request |= {"path": self.path, "query": self.query}
        for _ in range(PATIENCE_SECONDS // RETRY_SECONDS):
            response = self._web.post(url, json=request, headers=headers, timeout=PATIENCE_SECONDS)
            response.raise_for_status()
            if (problem := response.headers.get("X-Mlviz-Problem")) is None:
                return msgspec.json.decode(response.content, type=read_as)
            if problem != "retry":
                raise RuntimeError(f"{problem}: {response.text}")
            time.sleep(RETRY_SECONDS)
        raise TimeoutError("The server stayed busy.")

    def refresh(self, action: dict[str, Any] | None = None) -> None:
        """Fetch the page's view, after an action that stays on this page."""
        self.view = self.post("view", action=action)
        self.query = self.view["query"]
        main = self.view["slots"]["main"]
        self.faults += [item["text"] for item in main if item.get("look") == "error"]

    def report(self, query: str | None = None, *, wait: bool = True) -> None:
        """Tell Streamlit the address, for the prose and the forms that go with it."""
        address = {"path": self.path, "query": query or self.query}
        if address == self._reported:
            return None
        self._reported = address
        if wait:
            return self.run()
        with suppress(TimeoutError):
            while True:
                self._receive(0)
        return self._rerun()

    def run(self, *changes: tuple[Any, str, Any]) -> None:
        """Each change is a Streamlit widget, the name of a WidgetState's field, and its value."""
        self._rerun(*changes)
        self._finish_run()
        if self._host["run"]:  # a form may have changed what the page shows
            self.refresh()
            self.report()

    def click(self, button: str, texts: dict[str, str] | None = None) -> None:
        typed = [
            (self.widget(label), "string_value", text) for label, text in (texts or {}).items()
        ]
        self.run(*typed, (self.widget(button), "trigger_value", True))

    def upload(self, label: str, name: str, data: bytes) -> None:
        request = BackMsg()
        request.file_urls_request.session_id = self._session
        request.file_urls_request.file_names.append(name)
        self._socket.send(request.SerializeToString())
        while not (message := self._receive()).HasField("file_urls_response"):
            pass
        (urls,) = message.file_urls_response.file_urls
        token = self._web.get(f"{self.address}/_stcore/health").cookies["_streamlit_xsrf"]
        self._web.put(
            self.address + urls.upload_url,
            files={"file": (name, data)},
            headers={"X-Xsrftoken": token},
        ).raise_for_status()
        file = {"name": name, "size": len(data), "file_id": urls.file_id, "file_urls": urls}
        self.run((self.widget(label), "file_uploader_state_value", {"uploaded_file_info": [file]}))

    def widget(self, label: str) -> Any:
        return next(e for e in self.elements if getattr(e, "label", "").startswith(label))

    @property
    def words(self) -> str:
        return "\n".join(getattr(element, "body", "") for element in self.elements)

    def _rerun(self, *changes: tuple[Any, str, Any]) -> None:
        request = BackMsg()
        state = request.rerun_script
        state.page_name = self.path
        state.cached_message_hashes.extend(self._cached)
        if self._reported:
            reported = json.dumps({"address": self._reported})
            state.widget_states.widgets.add(id=self._host_id, json_value=reported)
        for widget, field, value in changes:
            given = {"data": value} if isinstance(value, list) else value
            state.widget_states.widgets.add(id=widget.id, **{field: given})
        self._socket.send(request.SerializeToString())

    def _finish_run(self) -> None:
        while True:
            message = self._receive()
            cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if message.HasField("script_finished") and not cut_short:
                return

    def _receive(self, patience: float = PATIENCE_SECONDS) -> ForwardMsg:
        message = ForwardMsg.FromString(bytes(self._socket.recv(patience, decode=False)))
        if message.ref_hash:
            message = self._cached[message.ref_hash]
        elif message.metadata.cacheable:
            self._cached[message.hash] = message
        if message.HasField("new_session"):
            self.elements, self._session = [], message.new_session.initialize.session_id
        elif kind := message.delta.new_element.WhichOneof("type"):
            self.elements.append(element := getattr(message.delta.new_element, kind))
            if kind == "bidi_component" and element.component_name == "mlviz_host":
                self._host_id, self._host = element.id, json.loads(element.json)
            elif kind == "exception" or (kind == "alert" and element.format == element.ERROR):
                self.faults.append(str(element))
        return message
