"""The scripts, styles and Python that a site is made of, each as bytes by its name."""

import gzip
import io
import json
import re
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

from sklearn import datasets

from mlviz.paths import DATA, PACKAGE, PLAYER
from mlviz.site import runtime
from mlviz.site.live import DATA_FILES, SKLEARN_DATA

Files: TypeAlias = dict[str, bytes]

STATIC = (PLAYER, PACKAGE / "pages" / "static", PACKAGE / "site" / "static")
NOT_IN_A_BROWSER = ("_site", "cli", "compare", "notebook", "studies", "ui")
NEVER_IMPORTED = re.compile(r"/(tests|f2py|include|_examples)/|\.(pyi|pxd|a)$|\.dist-info/")
EDITOR_SCRIPTS = (
    "ace",
    "mode-python",
    "ext-searchbox",
    "theme-cloud_editor",
    "theme-cloud_editor_dark",
)
NOTICES = """This site includes the following work of others.

Pyodide {version}, unchanged, is under the Mozilla Public License 2.0
(https://mozilla.org/MPL/2.0/). Its source is at https://github.com/pyodide/pyodide. It contains
Python, Copyright (c) 2001 Python Software Foundation, under the PSF License and those of the
libraries within it (https://docs.python.org/3.14/license.html), and the runtime of Emscripten,
under the MIT License (https://github.com/emscripten-core/emscripten/blob/main/LICENSE).

The Python packages come without their tests, headers and type stubs."""


def packed(data: bytes) -> bytes:
    """Compressed here, since not every host does it."""
    return gzip.compress(data, 6, mtime=0)


def _zipped(files: Files) -> bytes:
    """With no dates, so that the same files give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def python_runtime(folder: Path) -> Files:
    """Scripts end in .js, since some hosts give .mjs a type that browsers refuse."""
    pyodide = runtime.PYODIDE.contents(folder)
    wheels = {n: data for wheel in runtime.WHEELS for n, data in wheel.contents(folder).items()}
    used = {name: data for name, data in wheels.items() if not NEVER_IMPORTED.search(name)}
    lock = json.loads(pyodide["pyodide-lock.json"]) | {"packages": {}}
    return {
        "pyodide.js": pyodide["pyodide.mjs"],
        "pyodide.asm.js": pyodide["pyodide.asm.mjs"],
        "pyodide-lock.json": json.dumps(lock).encode(),
        "wasm.bin": packed(pyodide["pyodide.asm.wasm"]),
        "stdlib.bin": packed(pyodide["python_stdlib.zip"]),
        "packages.bin": packed(_zipped(used)),
    }


def own_python(course: Files, values: Mapping[str, object]) -> bytes:
    """mlviz as a wheel would install it, with its small data, and what `worker.py` reads."""
    sources = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))
    files = {
        f"mlviz/{path.as_posix()}": (PACKAGE / path).read_bytes()
        for path in sources
        if path.parts[0] not in NOT_IN_A_BROWSER
    }
    own = {f"data/{name}": (DATA / name).read_bytes() for name in DATA_FILES}
    texts = (path for name in ("lessons", "exercises") for path in (DATA / name).rglob("*.toml"))
    own |= {f"data/{path.relative_to(DATA).as_posix()}": path.read_bytes() for path in texts}
    own |= {f"prepared/{name}": data for name, data in course.items()}
    # An answer file names the release that wrote it.
    release = f"Metadata-Version: 2.1\nName: mlviz\nVersion: {version('mlviz')}\n"
    files[f"mlviz-{version('mlviz')}.dist-info/METADATA"] = release.encode()
    fields = ("data", "target", "feature_names", "target_names")
    bunches = {name: getattr(datasets, name)() for name in SKLEARN_DATA}
    tables = {name: {f: bunch[f] for f in fields} for name, bunch in bunches.items()}
    own["prepared/datasets.json"] = json.dumps(tables, default=lambda a: a.tolist()).encode()
    own["prepared/values.json"] = json.dumps(values).encode()
    return packed(_zipped(files | {f"mlviz/_site/{name}": data for name, data in own.items()}))


def scripts_and_styles(folder: Path) -> Files:
    files = {
        path.relative_to(PACKAGE).as_posix(): path.read_bytes()
        for static in STATIC
        for path in sorted(static.glob("*.js"))
    }
    styles = (path for static in STATIC for path in sorted(static.glob("*.css")))
    font, katex = runtime.FONT.contents(folder), runtime.KATEX.contents(folder)
    faces = (font["wght.css"] + font["wght-italic.css"]).replace(b"Sans 3 Variable", b"Sans")
    files["style.css"] = b"\n".join([faces, *(path.read_bytes() for path in styles)])
    files |= {name: data for name, data in font.items() if name.endswith(".woff2")}
    files["player/static/plotly.min.js"] = runtime.PLOTLY.contents(folder)[
        "plotly-cartesian.min.js"
    ]
    ace = runtime.ACE.contents(folder)
    files |= {f"ace/{name}.js": ace[f"src-min-noconflict/{name}.js"] for name in EDITOR_SCRIPTS}
    for name, data in katex.items():
        if re.fullmatch(r"dist/(katex\.min\.(js|css)|fonts/.*\.woff2)", name):
            files[name.replace("dist", "katex", 1)] = data
    return files


def notices(folder: Path) -> bytes:
    parts = [NOTICES.format(version=runtime.PYODIDE.version)]
    for package in runtime.PACKAGES:
        for name, data in package.contents(folder).items():
            if re.search(r"^LICENSE$|\.dist-info/(licenses/|LICENSE)", name):
                title = f"{package.name} {package.version}: {name.rpartition('.dist-info/')[2]}"
                parts.append(f"{title}\n\n{data.decode(errors='replace').strip()}")
    parts += [(DATA / name).read_text("utf-8") for name in ("README.md", "NOTICES.txt")]
    return f"\n\n{'=' * 100}\n\n".join(parts).encode("utf-8-sig")  # hosts rarely name the encoding
