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
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
import psutil

from benchmarks.browser_student import browser_student
from benchmarks.classroom import hand_in
from benchmarks.figures import summary
from benchmarks.guests import drop_in
from benchmarks.wire_player import SPEED, WirePlayer
from mlviz.classroom.assignment import read_assignment
from mlviz.classroom.lessons import course
from tests.support.app_driver import serve
from tests.support.wire_client import Tab

TURN_SECONDS, ARRIVAL_SECONDS = 10, 2
MAX_IDLE_WAIT_SECONDS = 300
CLASS_SIZES = (30, 60, 100, 150)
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
    turn_seconds: float = TURN_SECONDS  # between one student's knobs; all arrive within as long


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

    def wait_until_idle(self, share: float = 0.05, seconds: float = 1) -> None:
        deadline = time.monotonic() + MAX_IDLE_WAIT_SECONDS
        # A process that ends takes its time with it, which makes the share negative.
        while not 0 <= self.busy(seconds) <= share:
            if time.monotonic() > deadline:
                raise TimeoutError("The server does not come to rest.")


@contextmanager
def warm_server(*, for_class: bool = False, rested: bool = True) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "runs.log"
        command = [sys.executable, "-m", "benchmarks.counting_server"]
        command += ["class", "serve", "--database", f"{folder}/class.sqlite"] * for_class
        with serve(environment={"MLVIZ_RUN_LOG": str(log)}, command=command) as address:
            server = Server(address, psutil.Process().children()[-1], log)
            with Tab(address) as tab:
                WirePlayer(tab, "")
            if rested:
                time.sleep(5)
                server.wait_until_idle()
            yield server


def play(server: Server, size: Size, until: float, user: int) -> tuple[list[float], float]:
    """Each wait, and the steps shown a second. Half of the class is on wine, half on streaks."""
    rng, times = random.Random(f"{user} {until}"), []  # no two students share a setting
    time.sleep(rng.uniform(0, size.turn_seconds))
    started = time.monotonic()
    with Tab(server.address) as tab:
        player = WirePlayer(tab, "data=wine&method=lmnn" * (user % 2))
        while (due := time.monotonic() + size.turn_seconds * rng.uniform(0.8, 1.2)) < until:
            player.play(due)
            player.turn("mu", round(rng.uniform(0.1, 0.9), 6))
            times.append(time.monotonic() - due)
        player.play(until)
        assert not tab.faults, tab.faults
    return times, player.shown / (time.monotonic() - started)


class Played(NamedTuple):
    wait: float  # the 95th percentile, for a knob's picture
    output: float  # steps a second, of all students together


def class_plays(server: Server, size: Size, words: str = "playing") -> Played:
    until, peak = time.monotonic() + size.turn_seconds + size.seconds, 0.0
    with ThreadPoolExecutor(count := size.users or 60) as pool:
        users = [pool.submit(play, server, size, until, user) for user in range(count)]
        while not all(user.done() for user in users):  # each of their waits has its limit
            time.sleep(0.5)
            peak = max(peak, server.megabytes())
    times = [seconds for user in users for seconds in user.result()[0]] or [np.nan]
    speed = float(np.mean([user.result()[1] for user in users]))
    print(
        f"{count} users {words}: {summary(times)}; {speed:.1f} steps/s of {SPEED}; {peak:.0f} MB",
        flush=True,
    )
    return Played(float(np.percentile(times, 95)), count * speed)


def playing(server: Server, size: Size) -> None:
    link = f"{server.address}/?data=wine&method=lmnn"
    with browser_student(link, size.seconds / 4, wait=size.turn_seconds, turns=True):
        class_plays(server, size)


def _answer(server: Server, size: Size, leave: threading.Event) -> list[float]:
    """One student of the class hands in an answer now and then. Any number of tries count."""
    lab, times = read_assignment(), list[float]()
    exercise = lab.variant(lab.tasks["distance"], 1).exercise
    with Tab(server.address) as tab:
        tab.open("exercises").click("Join", {"Your name": "Student 1"})
        tab.open("exercises", "exercise=distance")
        leave.wait(size.turn_seconds)
        while not (times and leave.wait(1)):
            started = time.monotonic()
            hand_in(tab, exercise, next(iter(exercise.wrong_answers.values())))
            times.append(time.monotonic() - started)
            assert f"Try {len(times)} is saved" in tab.words, tab.words
    return times


def growth(server: Server, size: Size) -> None:
    """Ever more students turn knobs and play, while another one answers an exercise."""
    outputs = []
    for count in (size.users,) if size.users else CLASS_SIZES:
        with ThreadPoolExecutor(1) as pool:
            answering = pool.submit(_answer, server, size, leave := threading.Event())
            try:
                outputs.append(class_plays(server, size._replace(users=count)).output)
            finally:
                leave.set()
        share = outputs[-1] / (max(outputs) or 1)
        print(f"  {outputs[-1]:.0f} steps/s in all, {share:.0%} of the most so far")
        print(f"  an answer: {summary(answering.result())}", flush=True)


def lesson(server: Server, size: Size, usual: tuple[str, ...] = ()) -> None:
    """A link to a revealed lesson, which nobody has opened before."""

    def visit(query: str, user: int) -> tuple[float, float]:
        time.sleep(random.Random(user).uniform(0, size.turn_seconds))
        started = time.monotonic()
        with Tab(server.address) as tab:
            player = WirePlayer(tab, query, "lessons")
            opened = time.monotonic()
            player.play(opened + size.turn_seconds)
            assert not tab.faults, tab.faults
        return opened - started, player.shown / size.turn_seconds

    for each in map(course().__getitem__, size.lessons or usual or course()):
        server.runs.write_text("")
        query = urlencode({"lesson": each.id, "run": next(iter(each.shown))})
        link, half = f"{server.address}/lessons?{query}", size.turn_seconds / 2
        real = browser_student(link, half, wait=half, turns=False)
        with real if each.id == "lmnn" else nullcontext():
            with ThreadPoolExecutor(count := size.users or 100) as pool:
                times, speeds = zip(*pool.map(partial(visit, query), range(count)), strict=True)
            counts = Counter(server.runs.read_text().splitlines())
            print(
                f"{count} users open {each.id}: {summary(times)}; {np.mean(speeds):.1f} steps/s of "
                f"{SPEED}; a run is started at most {max(counts.values(), default=0)} times",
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
    size = size._replace(users=size.users or 30)
    alone = class_plays(server, size, "with no heavy job").wait
    for name, job in jobs.items():
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(job, leave := threading.Event())
            try:
                beside = class_plays(server, size, f"beside {name}").wait
            finally:
                leave.set()
            running.result()
        left = time.monotonic()
        server.wait_until_idle(0.1, 0.5)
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
    "playing": playing,
    "growth": growth,
    "lesson": lesson,
    "class": partial(lesson, usual=SLOWEST_LESSONS),
    "heavy": heavy,
    "churn": churn,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=", ".join(SCENARIOS))
    parser.add_argument("--users", type=int, help="60 play, 100 open a lesson, 600 come and go")
    parser.add_argument("--seconds", type=float, default=40, help="of playing; at least 12")
    parser.add_argument("--lessons", nargs="+", default=[], choices=course(), metavar="ID")
    parser.add_argument("--tiny", action="store_true", help="two users for a moment, as a check")
    options = parser.parse_args()
    if options.tiny:
        with warm_server(for_class=True, rested=False) as server:
            for scenario in (growth, lesson):
                scenario(server, Size(2, 2, ["lmnn"], turn_seconds=1))
        return
    size = Size(options.users, options.seconds, options.lessons)
    for name in options.scenarios or SCENARIOS:
        with warm_server(for_class=name in ("class", "growth")) as server:
            SCENARIOS[name](server, size)


if __name__ == "__main__":
    main()
