import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.app_driver import MLVIZ, free_port, serve, wait_for
from tests.support.menus import navigate

NGINX = shutil.which("nginx", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
pytestmark = pytest.mark.skipif(NGINX is None, reason="nginx is not installed")


@pytest.fixture
def proxied(tmp_path):
    """The manual's configuration, with only its ports changed."""
    front, first, second = (free_port() for _ in range(3))
    site = (Path(__file__).parents[2] / "docs" / "nginx.conf").read_text()
    site = site.replace(":8501;", f":{first};").replace(":8502;", f":{second};")
    site = site.replace("listen 80;", f"listen 127.0.0.1:{front};")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    folders = "".join(f"{kind}_temp_path {tmp_path / kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path / 'pid'}; error_log stderr; events {{}}"
        f"http {{ access_log off; {folders} {site} }}"
    )
    command, environment = [*MLVIZ, "--base-path", "/mlviz/"], {"MLVIZ_DATA_HOME": str(tmp_path)}
    with (
        serve(first, environment, command),
        serve(second, environment, command),
        subprocess.Popen([NGINX, "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx,
    ):
        try:
            wait_for(nginx, front)
            yield f"http://127.0.0.1:{front}/mlviz"
        finally:
            nginx.terminate()


def test_two_replicas_under_a_base_path_behind_nginx(visit, proxied):
    visitor = visit("lessons?lesson=why", base=proxied, wait=False, dark=True)
    page = visitor.page
    page.get_by_role("button", name="Reveal the answer").click()
    visitor.rest().page.get_by_role("button", name="Open in the Playground").click()
    expect(page).to_have_url(re.compile(re.escape(proxied) + r"/?\?data="))
    visitor.rest().page.keyboard.press("Home")
    expect(page).to_have_url(re.compile("step=0"))

    page.get_by_role("link", name="Your data").click()
    rows = "".join(f"{i % 7},{i % 5},{'ab'[i % 2]}\n" for i in range(60))
    file = {"name": "own.csv", "mimeType": "text/csv", "buffer": f"u,v,label\n{rows}".encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("60 rows").first).to_be_visible(timeout=60_000)

    navigate(page, "Exercises")
    page.get_by_role("textbox", name="Your name").fill("Student 1")
    with page.expect_response(f"{proxied}/sign-in"):
        visitor.button("Start").click()
    expect(page.get_by_role("button", name="Lock in")).to_be_visible(timeout=60_000)
    cookies = {c["name"]: c["path"] for c in visitor.context.cookies() if "mlviz" in c["name"]}
    assert len(cookies) == 2 and set(cookies.values()) == {"/mlviz"}
    page.goto(f"{proxied}/high-p?data=rcv1-2")
    expect(page.get_by_text("Ask whoever runs this server")).to_be_visible(timeout=60_000)
    fetched = [url for url in visitor.requests if url.startswith("http")]
    assert [url for url in fetched if not url.startswith(proxied)] == []
    script = page.request.get(next(url for url in fetched if url.endswith("/plotly.min.js")))
    assert script.headers["content-encoding"] == "gzip"
