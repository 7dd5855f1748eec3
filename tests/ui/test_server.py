import asyncio
import queue
import subprocess
import sys

from mlviz import warmup
from mlviz.ui.common import server


def test_a_server_that_stops_ends_the_process_that_compiles(monkeypatch):
    waited_for = queue.Queue()

    class Compiling(subprocess.Popen):
        def wait(self, timeout=None):
            waited_for.put(self)
            return super().wait(timeout)

    command = [sys.executable, "-c", "import time; time.sleep(120)"]
    monkeypatch.setattr(warmup, "start_module", lambda name: Compiling(command))
    monkeypatch.setattr(warmup, "warm", lambda methods: None)
    monkeypatch.setattr(server, "load_numerics", lambda: None)
    monkeypatch.setattr(server, "FIRST_PICTURE_SECONDS", 0)

    async def serve():
        async with server.lifespan(None):
            return waited_for.get(timeout=60)

    assert asyncio.run(serve()).wait(60) != 0
