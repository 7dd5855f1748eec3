"""What differs on Windows and macOS, with mocks in their place."""

import os
import runpy
import socket
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numba
import pooch
import psutil
import pytest
import streamlit
from packaging.requirements import Requirement

from mlviz import InputError
from mlviz.cli import main, serve
from mlviz.clock import WINDOWS_TICK_SECONDS, InterpolatedClock
from mlviz.datasets.large import Rcv1Binary
from mlviz.export.place import check_writable
from mlviz.paths import SITE


def allows(name, version, system="linux", machine="x86_64"):
    listed = tomllib.loads((SITE / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    platform = {"sys_platform": system, "platform_machine": machine}
    return all(
        version in need.specifier
        for need in map(Requirement, listed)
        if need.name == name and (need.marker is None or need.marker.evaluate(platform))
    )


def test_only_an_intel_mac_is_held_to_its_last_numba():
    assert allows("numba", "0.62.1", "darwin") and not allows("numba", "0.63.0", "darwin")
    assert allows("numba", "0.68.0", "darwin", "arm64") and allows("numba", "0.68.0")


def test_streamlit_is_held_to_the_tested_minor_version():
    major, minor = map(int, streamlit.__version__.split(".")[:2])
    allowed = [allows("streamlit", f"{major}.{minor + step}.0") for step in (-1, 0, 1)]
    assert allowed == [False, True, False]


def test_class_serve_prefers_a_real_adapter_and_prints_the_others(monkeypatch, tmp_path, capsys):
    adapters = {
        "VMware Network Adapter VMnet8": ("00-50-56-C0-00-08", "192.168.80.1"),
        "Ethernet 2": ("0A-00-27-00-00-0C", "192.168.56.1"),
        "vEthernet (WSL)": ("00-15-5D-01-02-03", "172.20.0.1"),
        "Ethernet": ("3C-52-82-01-02-03", "10.0.0.9"),  # unplugged
        "Local Area Connection* 1": ("3C-52-82-01-02-04", "169.254.3.3"),
        "Wi-Fi": ("3C-52-82-01-02-05", "192.168.1.23"),
        "Loopback Pseudo-Interface 1": ("", "127.0.0.1"),
    }
    entries = {
        name: [
            SimpleNamespace(family=family, address=address)
            for family, address in zip((psutil.AF_LINK, socket.AF_INET), addresses, strict=True)
        ]
        for name, addresses in adapters.items()
    }
    states = {name: SimpleNamespace(isup=name != "Ethernet") for name in adapters}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(serve, "choose_port", lambda host, port: 8501)
    monkeypatch.setattr(serve, "launch", lambda arguments, headless: None)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.chdir(tmp_path)
    assert main(["class", "serve", "--host", "0.0.0.0"]) == 0
    links = [word for word in capsys.readouterr().out.split() if word.startswith("http")]
    assert links[0] == "http://192.168.1.23:8501/exercises"
    assert links[2:] == [f"http://{at}.1:8501" for at in ("192.168.80", "192.168.56", "172.20.0")]


@pytest.fixture
def protect(monkeypatch):
    """Makes folders refuse new files. `tempfile` would go on trying there, on Windows."""
    protected, open_file = [], os.open

    def guarded(path, *arguments, **options):
        if any(Path(path).is_relative_to(folder) for folder in protected):
            if not Path(path).name.startswith(".mlviz-"):
                pytest.fail("tempfile probed a protected folder")
            raise PermissionError(13, "Access is denied")
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(os, "open", guarded)
    return protected.append


def test_a_protected_folder_is_refused_at_once(protect, tmp_path, monkeypatch):
    protect(tmp_path)
    with pytest.raises(InputError, match="Access is denied"):
        check_writable(str(tmp_path / "out.csv"), [])
    monkeypatch.setenv("MLVIZ_DATA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="Access is denied"):
        Rcv1Binary().download(lambda done, total: None)


@pytest.mark.parametrize(
    ("protected", "cached_in"), [([], {"site"}), (["site"], {"user"}), (["site", "user"], set())]
)
def test_kernels_are_cached_where_that_is_allowed(
    protect, tmp_path, monkeypatch, protected, cached_in
):
    (source := tmp_path / "site" / "kernels.py").parent.mkdir()
    source.write_text("from mlviz.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "user")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in protected:
        protect(tmp_path / name)
    assert runpy.run_path(str(source), run_name="builtins")["double"](2) == 4
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbi")} == cached_in
    assert numba.config.CACHE_DIR == ""


def test_a_coarse_thread_time_still_times_short_steps_and_skips_waiting(monkeypatch):
    now = SimpleNamespace(wall=0.0, busy=0.0)
    monkeypatch.setattr(time, "perf_counter", lambda: now.wall)
    monkeypatch.setattr(time, "thread_time", lambda: now.busy - now.busy % WINDOWS_TICK_SECONDS)
    clock = InterpolatedClock()

    def measured(busy, waiting=0.0):
        started = clock()
        now.busy, now.wall = now.busy + busy, now.wall + busy + waiting
        return clock() - started

    assert [measured(0.001) for _ in range(40)] == pytest.approx([0.001] * 40)
    assert measured(0.1, waiting=5) == pytest.approx(0.1, abs=WINDOWS_TICK_SECONDS)
    assert measured(0.002) == pytest.approx(0.002)
