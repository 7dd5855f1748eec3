"""A full classroom: real connections to a server on 127.0.0.1, with real solvers behind them.

Name scenarios to run only those, as in `python -m benchmarks.load playing --users 100`.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
import psutil

from benchmarks.figures import summary
from benchmarks.guests import drop_in
from benchmarks.wire_player import SPEED, WirePlayer
from mlviz.classroom.lessons import course
from tests.support.app_driver import serve
from tests.support.wire_client import Tab

TURN_SECONDS, ARRIVAL_SECONDS = 10, 2
SLOWEST_LESSONS = ("overfitting", "generalisation", "propagation")
# The largest that the widgets and the limits allow: of a study, a comparison and the Playground.
HEAVY_PAGES = {
    "a study": ("large-n", "part=sgd&runs=100&steps=5000&pca_components=100"),
    "a sweep": ("compare", "data=mnist&method=lmnn&part=sweep&splits=15"),
}
HEAVY_RUNS = {
    "long steps": "data=mnist&method=mcml&pca_components=100&tol=1e-8",
    "short steps": "data=wine&method=sgd&max_iter=100000",
}


class Size(NamedTuple):
    """What the command line chose. Each scenario has its own defaults."""

    users: int | None
    seconds: float
    lessons: list[str]


class Server(NamedTuple):
    address: str
    process: psutil.Process
    runs: Path

    @property
    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self.family) / 1e6

    def busy(self, seconds: float = 1) -> float:
        """The share of one core that it uses."""
        before = sum(sum(process.cpu_times()[:2]) for process in self.family)
        time.sleep(seconds)
        return (sum(sum(process.cpu_times()[:2]) for process in self.family) - before) / seconds


@contextmanager
def warm_server(*, for_class: bool = False) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "runs.log"
        command = [sys.executable, "-m", "benchmarks.counting_server"]
        command += ["class", "serve", "--database", f"{folder}/class.sqlite"] * for_class
        with serve(environment={"MLVIZ_RUN_LOG": str(log)}, command=command) as address:
            server = Server(address, psutil.Process().children()[-1], log)
            with Tab(address) as tab:
                WirePlayer(tab, "")
            time.sleep(5)
            while server.busy() > 0.05:
                pass
            yield server


def play(server: Server, until: float, user: int) -> tuple[list[float], float]:
    """Each wait, and the steps shown a second. Half of the class is on wine, half on stripes."""
    rng, times = random.Random(user), []
    time.sleep(rng.uniform(0, TURN_SECONDS))
    started = time.monotonic()
    with Tab(server.address) as tab:
        player = WirePlayer(tab, "data=wine&method=lmnn" * (user % 2))
        while (due := time.monotonic() + TURN_SECONDS * rng.uniform(0.8, 1.2)) < until:
            player.play(due)
            player.turn("mu", round(rng.uniform(0.1, 0.9), 6))
            times.append(time.monotonic() - due)
        assert not tab.faults, tab.faults
    return times, player.shown / (time.monotonic() - started)


def class_plays(server: Server, size: Size, words: str = "playing") -> float:
    until, peak = time.monotonic() + TURN_SECONDS + size.seconds, 0.0
    with ThreadPoolExecutor(count := size.users or 30) as pool:
        users = [pool.submit(play, server, until, user) for user in range(count)]
        while not all(user.done() for user in users):
            time.sleep(0.5)
            peak = max(peak, server.megabytes())
    times = [seconds for user in users for seconds in user.result()[0]]
    speed = np.mean([user.result()[1] for user in users])
    print(
        f"{count} users {words}: {summary(times)}; {speed:.1f} steps/s of {SPEED}; {peak:.0f} MB",
        flush=True,
    )
    return float(np.percentile(times, 95))


def lesson(server: Server, size: Size, usual: tuple[str, ...] = ()) -> None:
    """A link to a revealed lesson, which nobody has opened before."""

    def visit(query: str, user: int) -> float:
        time.sleep(random.Random(user).uniform(0, 10))
        started = time.monotonic()
        with Tab(server.address) as tab:
            player = WirePlayer(tab, query, "lessons")
            seconds = time.monotonic() - started
            player.play(started + 5)
            assert not tab.faults, tab.faults
        return seconds

    for each in map(course().__getitem__, size.lessons or usual or course()):
        server.runs.write_text("")
        query = urlencode({"lesson": each.id, "run": next(iter(each.shown))})
        with ThreadPoolExecutor(count := size.users or 100) as pool:
            times = list(pool.map(partial(visit, query), range(count)))
        counts = Counter(server.runs.read_text().splitlines())
        print(
            f"{count} users open {each.id}: {summary(times)}; runs started {[*counts.values()]}",
            flush=True,
        )


def _watch(server: Server, path: str, query: str, leave: threading.Event) -> None:
    with Tab(server.address) as tab:
        tab.open(path, query)
        while tab.view["refresh"] and not leave.wait(tab.view["refresh"]):
            tab.refresh()
        assert leave.is_set() and not tab.faults, f"It ended early: {tab.view['slots']['main'][0]}"


def _solve(server: Server, query: str, leave: threading.Event) -> None:
    while not leave.is_set():
        with Tab(server.address) as tab:
            player = WirePlayer(tab, query)
            while not (leave.is_set() or player.status["stop"]):
                player.solve()


def heavy(server: Server, size: Size) -> None:
    jobs: dict[str, Callable[[threading.Event], None]] = {
        **{name: partial(_watch, server, *link) for name, link in HEAVY_PAGES.items()},
        **{name: partial(_solve, server, query) for name, query in HEAVY_RUNS.items()},
    }
    alone = class_plays(server, size, "with no heavy job")
    for name, job in jobs.items():
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(job, leave := threading.Event())
            try:
                beside = class_plays(server, size, f"beside {name}")
            finally:
                leave.set()
            running.result()
        left = time.monotonic()
        while server.busy(0.5) > 0.1:
            pass
        idle = time.monotonic() - left - 0.5
        print(f"  {beside / alone:.2f} times as long; idle {idle:.1f} s after its user left")


def churn(server: Server, size: Size) -> None:
    """One new user after another, each with settings, a drawing or a file of their own."""
    visits, a_minute = [], 60 // ARRIVAL_SECONDS
    with ThreadPoolExecutor(2 * a_minute) as pool:
        for user in range(1, (size.users or 600) + 1):
            visits.append(pool.submit(drop_in, server.address, user))
            time.sleep(ARRIVAL_SECONDS)
            if user % a_minute == 0:
                print(f"minute {user // a_minute}: {server.megabytes():.0f} MB", flush=True)
    failures = [repr(error) for visit in visits if (error := visit.exception())]
    print(f"{len(visits)} users came and went; {len(failures)} failures {set(failures) or ''}")


SCENARIOS: dict[str, Callable[[Server, Size], object]] = {
    "playing": class_plays,
    "lesson": lesson,
    "class": partial(lesson, usual=SLOWEST_LESSONS),
    "heavy": heavy,
    "churn": churn,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--users", type=int, help="30 play, 100 open a lesson, 600 come and go")
    parser.add_argument("--seconds", type=float, default=40, help="of playing; at least 12")
    parser.add_argument("--lessons", nargs="+", default=[], choices=course(), metavar="ID")
    options = parser.parse_args()
    size = Size(options.users, options.seconds, options.lessons)
    for name in options.scenarios or SCENARIOS:
        scenario = SCENARIOS[name]
        with warm_server(for_class=name == "class") as server:
            scenario(server, size)


if __name__ == "__main__":
    main()
