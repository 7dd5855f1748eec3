"""The layering, the docs and the installed package."""

import json
import os
import re
import subprocess
import sys

from mlviz.manual import knobs_page
from mlviz.paths import SITE


def test_one_file_holds_all_use_of_streamlits_internals():
    sources = [SITE / "app.py", *(SITE / "pages").glob("*.py"), *(SITE / "mlviz").rglob("*.py")]
    private = re.compile(r"(import|from) streamlit\.(?!components\.v\d|typing)|\bst\.(_|runtime)")
    users = [path.name for path in sources if private.search(path.read_text("utf-8"))]
    assert users == ["streamlit_internals.py"]


def test_the_page_of_knobs_is_current():
    assert (SITE / "docs" / "knobs.md").read_text("utf-8") == knobs_page(), "run `make docs`"


def test_the_python_examples_in_the_docs_run(tmp_path):
    for page in (
        SITE / "README.md",
        *(SITE / "docs" / f"{n}.md" for n in ("python", "embeddings")),
    ):
        examples = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
        assert examples
        (tmp_path / "example.py").write_text("\n".join(examples), "utf-8")
        subprocess.run([sys.executable, tmp_path / "example.py"], check=True, capture_output=True)


def test_the_wheel_works_from_any_folder(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", tmp_path / "site", SITE], check=True, capture_output=True)
    done = subprocess.run(
        [sys.executable, "-m", "mlviz", "fit", "itml", "penguins", "--json"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        check=True,
        capture_output=True,
    )
    assert json.loads(done.stdout)["n_samples"] == 342
    package = tmp_path / "site" / "mlviz"
    assert list(package.rglob("*.nbi")), "the installed copy is the one that ran"
    for name in ("_site/app.py", "_site/pages/playground.py", "_site/.streamlit/config.toml"):
        assert (package / name).exists()
    assert (package / "player" / "static" / "player.js").exists()
