"""The front page's first picture, made at launch without numba, which would compile for seconds."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mlviz.jit import COMPILED, TWINS
from mlviz.pages import protocol, served_frames
from mlviz.pages.playground import FRONT_PAGE
from mlviz.pages.visitor import Visitor
from mlviz.player.reply import Request
from mlviz.player.shared_runs import shared_run


def prepare() -> None:
    """All visitors share the run and the reply. No other thread may compute meanwhile."""
    with _twins_for_kernels():
        shared_run(FRONT_PAGE).advance(math.inf)
        first_picture(Visitor())


def first_picture(visitor: Visitor) -> bytes:
    """Ask as a browser does."""
    shown = json.loads(protocol.view(visitor, protocol.Request("")))
    scene, frames = shown["player"]["scene"], Request(first=0, count=4)
    request = protocol.Request("", shown["query"], scene=scene, frames=frames)
    return served_frames.frames(visitor, request)


@contextmanager
def _twins_for_kernels() -> Iterator[None]:
    twins = dict(TWINS) if COMPILED else {}
    try:
        for kernel, twin in twins.items():
            setattr(sys.modules[kernel.__module__], kernel.__name__, twin)
        yield
    finally:
        for kernel in twins:
            setattr(sys.modules[kernel.__module__], kernel.__name__, kernel)
