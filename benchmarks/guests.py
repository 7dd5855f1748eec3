"""Users who come and go. Each brings something of their own, and checks that they see it."""

import json
import random
import re
import time
from contextlib import closing
from urllib.parse import urlencode

import numpy as np

from benchmarks.wire_client import Connection
from benchmarks.wire_player import WirePlayer
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import copied
from mlviz.figures.canvas import pen
from mlviz.player.wire import encode

KNOB = "Push weight μ"


def drop_in(address: str, user: int) -> None:
    (_play, _draw, _upload, _study)[user % 4](address, user, random.Random(user))


def _play(address: str, user: int, rng: random.Random, drawing: Drawing | None = None) -> None:
    data = {"data": rng.choice(["wine", "digits"])}
    data = {"data": Drawing.id, Drawing.id: drawing.key} if drawing else data
    query = urlencode({**data, "method": "lmnn", "seed": user})
    with closing(WirePlayer(address, query)) as player:
        for _ in range(rng.randint(1, 3)):
            player.play(time.monotonic() + rng.uniform(5, 15))
            player.turn(KNOB, mu := round(rng.uniform(0.1, 0.9), 6))
            assert {f"seed={user}", f"mu={mu}"} <= set(player.has["run"].split("&"))
            if drawing:
                assert player.stage["pen"] == json.loads(encode(pen(drawing))), "Not my points."
        assert not player.connection.faults, player.connection.faults


def _draw(address: str, user: int, rng: random.Random) -> None:
    rows = np.arange(20 + user % 200)
    X = np.random.default_rng(user).normal(size=(len(rows), 2))
    _play(address, user, rng, Drawing.from_key(copied(X, rows % 2, rows % 5 == 0).key))


def _upload(address: str, user: int, rng: random.Random) -> None:
    """A file whose columns carry the user's number, on every page that shows it."""
    header = ",".join(f"user{user}x{column}" for column in range(10))
    X = np.random.default_rng(user).normal(size=(500, 10)) + np.arange(500)[:, None] % 2
    lines = [f"{','.join(map(str, row))},{'ab'[i % 2]}" for i, row in enumerate(X.round(3))]
    with closing(Connection(address, "upload").run()) as connection:

        def owners() -> set[str]:
            sent = b"".join(element.SerializeToString() for _, element in connection.elements)
            return set(re.findall(r"user(\d+)x", sent.decode("latin-1")))

        connection.upload("A table", "own.csv", "\n".join([f"{header},label", *lines]).encode())
        assert owners() == {str(user)}, "Not my columns."
        connection.page, connection.query = "", "data=upload&method=lmnn"
        assert connection.run() and owners() == {str(user)}, "Not my columns."
        connection.page, connection.query = "compare", ""
        _look_on(connection.run(), rng)
        assert owners() <= {str(user)}, "Not my columns."


def _study(address: str, user: int, rng: random.Random) -> None:
    page, query = rng.choice([("large-n", "part=sgd"), ("compare", ""), ("exercises", "")])
    with closing(Connection(address, page, query).run()) as connection:
        _look_on(connection, rng)


def _look_on(connection: Connection, rng: random.Random) -> None:
    for _ in range(rng.randrange(20)):
        time.sleep(0.6)
        connection.run(fragment=connection.refreshing)
    assert not connection.faults, connection.faults
