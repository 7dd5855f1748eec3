"""The class that this server holds. The command line passes it on through the environment."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.store import Store
from mlviz.datasets.downloads import data_home
from mlviz.errors import InputError

ASSIGNMENT, DATABASE, ADDRESS = "MLVIZ_ASSIGNMENT", "MLVIZ_CLASS_DATABASE", "MLVIZ_CLASS_ADDRESS"
SEATS_AHEAD = 30

_opening = threading.Lock()


class Hosted(NamedTuple):
    store: Store
    address: str  # the server's, as students reach it; empty if they work alone


def hosted() -> Hosted:
    with _opening:
        return _open()


@cache
def _open() -> Hosted:
    assignment = read_assignment(os.environ.get(ASSIGNMENT))
    if database := os.environ.get(DATABASE):
        return Hosted(Store(Path(database), assignment), os.environ.get(ADDRESS, "/"))
    try:
        data_home().mkdir(parents=True, exist_ok=True)
        return Hosted(Store(data_home() / f"practice-{assignment.id}.sqlite", assignment), "")
    except (OSError, InputError):  # the page then says that work lasts only as long as the server
        return Hosted(Store(None, assignment), "")


def deal_ahead(closing: threading.Event) -> None:
    """Find a class's variants before they are asked for, in the order of the exercises."""
    if os.environ.get(DATABASE):
        assignment = hosted().store.assignment
        for task in assignment.exercises:
            for seat in range(1, SEATS_AHEAD + 1):
                if not closing.is_set():
                    assignment.variant(task, seat)
