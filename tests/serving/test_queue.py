import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from mlviz.serving.queue import MAX_OVERDUE, Busy, WorkQueue


def join(queue, order, name, rank=0, hold=None):
    """A thread that has either entered or been told to wait."""
    seen = threading.Event()

    def work():
        with queue.slot(rank, lambda ahead: seen.set()):
            order.append(name)
            seen.set()
            if hold:
                hold.wait(60)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    assert seen.wait(60)
    return thread


def test_the_urgent_go_first_and_a_full_queue_refuses():
    queue, order = WorkQueue(1, max_waiting=3), []
    with queue.slot():
        threads = [
            join(queue, order, name, rank) for name, rank in zip("abc", (1, 0, 1), strict=True)
        ]
        with pytest.raises(Busy, match="too much work"), queue.slot():
            pass
        assert order == []
    for thread in threads:
        thread.join()
    assert order == ["b", "a", "c"]


def test_one_who_leaves_the_queue_or_fails_frees_its_place():
    queue = WorkQueue(1, max_waiting=1)

    def give_up(ahead):
        raise TimeoutError(ahead)

    with pytest.raises(ZeroDivisionError), queue.slot():
        for _ in range(3):
            with pytest.raises(TimeoutError, match="1"), queue.slot(wait=give_up):
                pass
        raise ZeroDivisionError
    with queue.slot(wait=give_up):
        pass


def test_only_a_few_may_be_overdue():
    queue, order = WorkQueue(1, max_waiting=5, overdue_seconds=0.01), []
    with ExitStack() as overdue:
        for _ in range(1 + MAX_OVERDUE):
            overdue.enter_context(queue.slot())
        time.sleep(0.02)
        thread = join(queue, order, "next")
        assert order == []
    thread.join()
    assert order == ["next"]


def test_a_queue_is_idle_only_since_the_last_one_left(monkeypatch):
    clock, queue = [100.0], WorkQueue(1, max_waiting=1)
    monkeypatch.setattr("mlviz.serving.queue.time", SimpleNamespace(monotonic=lambda: clock[0]))
    with queue.slot():
        clock[0] += 5
        assert (queue.length, queue.idle_seconds) == (1, 0)
    clock[0] += 2
    assert (queue.length, queue.idle_seconds) == (0, 2)
