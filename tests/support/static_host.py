"""The plainest of file hosts, on 127.0.0.1: no compression, few types, and a path of its own."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PATH = "/~teacher/metric%20learning"
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


class Host(ThreadingHTTPServer):
    request_queue_size = 64
    bytes_a_second = float("inf")  # for all connections together
    sent = 0
    line = threading.Lock()

    def handle_error(self, *_: Any) -> None:
        """A browser that closes cuts its connections."""

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{PATH}"


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Host

    def translate_path(self, path: str) -> str:
        return super().translate_path(path[len(PATH) :] if path.startswith(PATH) else "/nowhere")

    def guess_type(self, path: Any) -> str:
        return TYPES.get(Path(path).suffix, "application/octet-stream")

    def copyfile(self, source: Any, target: Any) -> None:
        with suppress(ConnectionError):
            while piece := source.read(2**14):
                with self.server.line:
                    self.server.sent += len(piece)
                    if pause := len(piece) / self.server.bytes_a_second:
                        time.sleep(pause)
                target.write(piece)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def static_host(folder: Path) -> Iterator[Host]:
    with Host(("127.0.0.1", 0), partial(_Handler, directory=str(folder))) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()
