"""A server on 127.0.0.1 that stands in for a dataset's publisher, and files for it to serve."""

import bz2
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mlviz.datasets.topics import Topics


@contextmanager
def publisher(tls=None):
    """Serves `files` by name. It breaks off those in `cut`, and stalls until `go` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            server.asked.append(name)
            if name not in server.files:
                return self.send_error(server.refusal)
            body = server.files[name]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2])
            server.go.wait(60)
            return None if name in server.cut else self.wfile.write(body[len(body) // 2 :])

        def do_CONNECT(self):
            self.send_error(server.refusal)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.cut, server.asked, server.go = {}, set(), [], threading.Event()
    server.refusal = 404  # the status for anything else
    server.address = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.handle_error = lambda *arguments: None  # a client that cancels breaks the pipe
    server.go.set()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.go.set()
        server.shutdown()
        server.server_close()


def svmlight_archive():
    """Generated documents, packed like rcv1's file."""
    data = Topics(n=60, vocabulary=200).load(0)
    lines = [
        f"{1 if label else -1} " + " ".join(f"{a + 1}:{row[a]:g}" for a in row.nonzero()[0])
        for row, label in zip(data.X.toarray(), data.y, strict=True)
    ]
    return bz2.compress("\n".join(lines).encode())
