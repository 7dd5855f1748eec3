"""A proxy on 127.0.0.1 that delays whatever passes, so that races show on a quiet machine."""

import random
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress


class SlowNetwork(socketserver.ThreadingTCPServer):
    """Each piece waits a random time, so messages on two connections overtake each other."""

    daemon_threads, block_on_close = True, False

    def __init__(self, port, seed):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target, self.random, self.sockets = port, random.Random(seed), set()
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        self.max_delay = 0.0

    def cut(self):
        """Break every connection."""
        for each in list(self.sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as far:
            self.server.sockets.add(self.request)
            back = threading.Thread(target=self.relay, args=(far, self.request), daemon=True)
            back.start()
            self.relay(self.request, far)
            back.join()
        self.server.sockets.discard(self.request)

    def relay(self, source, sink):
        with suppress(OSError):
            while piece := source.recv(1 << 22):
                time.sleep(self.server.max_delay * self.server.random.random() ** 2)
                sink.sendall(piece)
        for each in (source, sink):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextmanager
def slow_network(address, seed=0):
    with SlowNetwork(int(address.rpartition(":")[2]), seed) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.cut()
            proxy.shutdown()
