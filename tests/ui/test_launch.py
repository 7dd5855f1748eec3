"""What a browser gets before its first picture."""

import gzip
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from starlette.requests import Request

from mlviz.pages.playground import FRONT_PAGE
from mlviz.paths import PLAYER, plotly_script
from mlviz.runs.run import Run
from mlviz.ui.common import assets

LAUNCH = """
import json
from mlviz.jit import TWINS
from mlviz.metrics import neighbors
from mlviz.ui.common import front_page as front, server

server.load_numerics()
front.first_picture(front.Visitor())
compiled = [kernel.__name__ for kernel in TWINS if getattr(kernel, "signatures", None)]
M = front.shared_run(front.FRONT_PAGE).step(40).metric.M
print(json.dumps([compiled, neighbors._select_nearest in TWINS, M.tolist()]))
"""


def test_the_front_page_compiles_nothing_and_shows_the_compiled_solvers_run():
    printed = subprocess.check_output([sys.executable, "-c", LAUNCH])
    compiled, kernels_are_back, M = json.loads(printed)
    assert compiled == [] and kernels_are_back
    np.testing.assert_allclose(M, Run(FRONT_PAGE).step(40).metric.M, rtol=1e-9)


def fetch(url, client="127.0.0.1", encodings="gzip"):
    _, _, version, name = url.split("/", 3)
    scope = {
        "type": "http",
        "client": (client, 1),
        "path_params": {"version": version, "name": name},
    }
    return assets._asset(Request(scope | {"headers": [(b"accept-encoding", encodings.encode())]}))


def test_the_page_names_every_script_and_each_is_served():
    urls = re.findall(r'"(/player/[^"]+)"', assets._page_text())
    assert {path.name for path in PLAYER.glob("*.js")} <= {url.split("/")[-1] for url in urls}
    assert {fetch(url).status_code for url in urls} == {200}
    assert (PLAYER / "player.css").read_bytes() in fetch(assets.url(assets.STYLES)).body
    assert fetch(assets.url("paths.py")).status_code == 404


def test_only_another_machine_that_takes_gzip_gets_it():
    url = assets.url(assets.PLOTLY)
    plain = fetch(url).body
    assert plain.endswith(plotly_script().read_bytes())
    assert gzip.decompress(fetch(url, "192.0.2.1").body) == plain
    assert fetch(url, "192.0.2.1", "identity").body == plain


@pytest.fixture
def restart():
    def forget():
        assets._files.cache_clear()
        assets._version.cache_clear()

    yield forget
    forget()


def test_any_change_moves_every_script(tmp_path, monkeypatch, restart):
    monkeypatch.setattr(assets, "PACKAGE", tmp_path)
    monkeypatch.setattr(assets, "STATIC", [tmp_path])
    (tmp_path / "same.js").write_text("same")
    (tmp_path / "other.js").write_text("old")
    restart()
    old = assets.url("same.js")
    (tmp_path / "other.js").write_text("new")
    assert fetch(assets.url("other.js")).body == b"old"
    restart()
    assert fetch(old).status_code == 404
    assert fetch(assets.url("other.js")).body == b"new"
