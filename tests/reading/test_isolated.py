"""Workbooks and MATLAB files are opened in a process with limits, on every system."""

import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import psutil
import pytest
from openpyxl import Workbook

from mlviz import InputError
from mlviz.reading import File, SheetError, limited_process, limits, native_readers, parse
from mlviz.reading.limited_process import ProcessError, iterate
from tests.reading.samples import saved


def workbook(n_rows=4, far=None):
    book = Workbook()
    for row in [["a", "b", "label"], *([i, i / 2, "xy"[i % 2]] for i in range(n_rows))]:
        book.active.append(row)
    if far:
        book.active[far] = "stray"
    return saved(book.save)


def hoard_without_system_limit():
    """As on Windows and macOS, where nothing refuses the memory."""
    held = b"x" * 400_000_000
    threading.Event().wait()
    yield held


def pid_and_then_nothing():
    yield os.getpid()
    threading.Event().wait()


def crash():
    yield "before"
    os._exit(11)


def test_the_memory_limit_holds_without_the_systems_help(monkeypatch):
    """The process is given a limit that it never reaches, and is watched with a lower one."""
    wait = limited_process._wait
    monkeypatch.setattr(
        limited_process, "_wait", lambda pipe, pid, _, left: wait(pipe, pid, 350_000_000, left)
    )
    with pytest.raises(MemoryError):
        next(iterate(hoard_without_system_limit, 10**11, 600))


def test_the_process_ends_with_its_iterator_or_its_time():
    items = iterate(pid_and_then_nothing, 10**10, 600)
    assert psutil.pid_exists(pid := next(items))
    items.close()
    assert not psutil.pid_exists(pid)
    with pytest.raises(TimeoutError):
        list(iterate(pid_and_then_nothing, 10**10, 0.1))


def test_a_crash_is_not_taken_for_lack_of_memory():
    items = iterate(crash, 10**10, 600)
    assert next(items) == "before"
    with pytest.raises(ProcessError, match="crashed"):
        next(items)


def test_running_out_of_memory_is_called_that(monkeypatch, capfd):
    monkeypatch.setattr(limits, "MAX_MEMORY", 700_000_000)
    with pytest.raises(SheetError, match=r"ran out of memory.*stray cell") as caught:
        parse(File("far.xlsx", workbook(far="AN1000000")))
    assert "damaged" not in str(caught.value) and caught.value.sheets == ("Sheet",)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("form", ["xlsx", "xls", "ods"])
def test_a_password_is_named(form):
    with pytest.raises(InputError, match=f"password.{form} is protected by a password"):
        parse(File.at(Path(__file__).parent / "encrypted" / f"password.{form}"))


@pytest.mark.filterwarnings("error")
def test_rows_come_whole_and_in_order_across_batches(monkeypatch):
    monkeypatch.setattr(native_readers, "BATCH_CELLS", 7)
    read = partial(native_readers.workbook, workbook(10), None, 100)
    sheets, extent, *batches = read()
    assert (sheets, extent, len(batches)) == (["Sheet"], ("Sheet", 11, 3), 4)
    assert [number for batch in batches for number, _ in batch] == list(range(1, 12))


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook())
    (tmp_path / "script.py").write_text(
        "from mlviz.reading import File, parse\n"
        "print('started')\n"
        "print(parse(File.at('book.xlsx')).n_rows)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.stdout.split(), done.stderr) == ([b"started", b"4"], b"")
