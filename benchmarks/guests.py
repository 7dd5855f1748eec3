"""Users who come and go. Each brings something of their own, and checks that they see it."""

import json
import random
import re
import time
from urllib.parse import urlencode

import numpy as np

from benchmarks.wire_player import WirePlayer
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import copied
from mlviz.figures.canvas import pen
from mlviz.player.wire import encode
from tests.support.wire_client import Tab


def drop_in(address: str, user: int) -> None:
    with Tab(address) as tab:
        (_play, _draw, _upload, _study)[user % 4](tab, user, random.Random(user))
        assert not tab.faults, tab.faults


def _play(tab: Tab, user: int, rng: random.Random, drawing: Drawing | None = None) -> None:
    data = {"data": rng.choice(["wine", "digits"])}
    data = {"data": Drawing.id, Drawing.id: drawing.key} if drawing else data
    player = WirePlayer(tab, urlencode({**data, "method": "lmnn", "seed": user}))
    for _ in range(rng.randint(1, 3)):
        player.play(time.monotonic() + rng.uniform(5, 15))
        player.turn("mu", mu := round(rng.uniform(0.1, 0.9), 6))
        assert {f"seed={user}", f"mu={mu}"} <= set(player.has["run"].split("&"))
        if drawing:
            assert player.stage["pen"] == json.loads(encode(pen(drawing))), "Not my points."


def _draw(tab: Tab, user: int, rng: random.Random) -> None:
    rows = np.arange(20 + user % 200)
    X = np.random.default_rng(user).normal(size=(len(rows), 2))
    _play(tab, user, rng, Drawing.from_key(copied(X, rows % 2, rows % 5 == 0).key))


def _upload(tab: Tab, user: int, rng: random.Random) -> None:
    """A file whose columns carry the user's number, on every page that shows it."""
    header = ",".join(f"user{user}x{column}" for column in range(10))
    X = np.random.default_rng(user).normal(size=(500, 10)) + np.arange(500)[:, None] % 2
    lines = [f"{','.join(map(str, row))},{'ab'[i % 2]}" for i, row in enumerate(X.round(3))]

    def owners(sent: object) -> set[int]:
        return set(map(int, re.findall(r"user(\d+)x", str(sent))))

    tab.open("upload").upload("A table", "own.csv", "\n".join([f"{header},label", *lines]).encode())
    assert owners(tab.elements) == {user}, "Not my columns."
    _look_on(tab.open("compare"), rng)
    assert owners(tab.view) <= {user}, "Not my columns."
    assert owners(WirePlayer(tab, "data=upload&method=lmnn").stage) == {user}, "Not my columns."


def _study(tab: Tab, user: int, rng: random.Random) -> None:
    path, query = rng.choice([("large-n", "part=sgd"), ("compare", ""), ("exercises", "")])
    _look_on(tab.open(path, query), rng)


def _look_on(tab: Tab, rng: random.Random) -> None:
    until = time.monotonic() + rng.uniform(0, 12)
    while tab.view["refresh"] and time.monotonic() < until:
        time.sleep(tab.view["refresh"])
        tab.refresh()
