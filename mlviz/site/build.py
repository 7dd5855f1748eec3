"""Puts a site together: its pages, its recordings, and the Python that runs behind them."""

import hashlib
import html
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlencode

from joblib import Parallel, cpu_count, delayed

from mlviz.classroom.datafile import in_field
from mlviz.classroom.lessons import course as lessons
from mlviz.classroom.story import START, stories
from mlviz.pages.course_index import draw_thumbnails
from mlviz.pages.playground import FRONT_PAGE
from mlviz.pages.visitor import PLAYGROUND
from mlviz.site import bundle
from mlviz.site.bundle import Files
from mlviz.site.course import Course
from mlviz.site.homework_page import PATH as EXERCISES
from mlviz.site.manual import manual_files
from mlviz.site.pages import PAGES
from mlviz.site.recordings import Recordings, record, showcases

MAX_PROCESSES = 4

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # is given the parts, and their number


def page_files(course: Course) -> dict[str, str]:
    """By each page's path."""
    paths = [*PAGES, EXERCISES] if course.assignment else PAGES
    return {path: f"{path}/index.html".lstrip("/") for path in paths}


def _record_part(path: str, name: str) -> tuple[Recordings, dict[str, float]]:
    """With the numbers that its text quotes. `name` is a lesson's id, a story's id or a query."""
    if path == "lessons" and name:
        file: Any = lessons()[name]
        queries = [{"lesson": name}, {"lesson": name, "present": "true"}]
        queries += [q | {"run": run} for run in file.shown for q in queries]
        subject = "lesson"
    elif path == "start":
        file, own = stories()[name], {"story": name} if name != START else {}
        queries = [own, *(own | {"scene": str(at + 1)} for at in range(len(file.spec.scenes)))]
        subject = "story"
    else:
        if path == "lessons":
            draw_thumbnails()
            return record(path, ["", "present=true"], "lesson"), {}
        return record(path, [name], ""), {}
    with in_field(file.file_name, "runs"):
        found = record(path, map(urlencode, queries), subject)
    return found, file.values


def _record_all(progress: Progress) -> tuple[Recordings, dict[str, dict[str, Any]]]:
    parts = [("lessons", id) for id in reversed(lessons())] + [("start", id) for id in stories()]
    parts += [("lessons", ""), ("reference", ""), ("figure", ""), ("code", "")]
    parts += [(PLAYGROUND, query) for query in showcases()]
    parallel = Parallel(min(cpu_count(), MAX_PROCESSES), return_as="generator")
    results = progress(parallel(delayed(_record_part)(*part) for part in parts), len(parts))
    recordings, values = Recordings(), dict[str, dict[str, Any]]()
    for (found, measured), (path, name) in zip(results, parts, strict=True):
        recordings.update(found)
        values.setdefault(path, {})[name] = measured
    return recordings, values


def _in_folder(name: str, files: Files) -> tuple[str, Files]:
    """Named after their contents, so that no cache mixes the files of two builds."""
    digest = hashlib.sha256()
    for own, data in sorted(files.items()):
        digest.update(own.encode() + hashlib.sha256(data).digest())
    name = f"{name}-{digest.hexdigest()[:12]}"
    return name, {f"{name}/{own}": data for own, data in files.items()}


def site_files(packages: Path, course: Course, progress: Progress) -> Files:
    """The pages come last, so that none is written before what it needs."""
    recordings, values = _record_all(progress)
    own = bundle.scripts_and_styles(packages)
    own |= {
        "index.bin": recordings.index(),
        "python.bin": bundle.own_python(course.files(), values),
    }
    runtime = bundle.python_runtime(packages)
    (app, app_files), (python, python_files) = _in_folder("app", own), _in_folder("python", runtime)
    files = app_files | python_files | {f"recordings/{n}": d for n, d in recordings.files.items()}
    files |= {"licences.txt": bundle.notices(packages)} | manual_files()

    sizes = {name: len(data) for name, data in files.items() if name.endswith(".bin")}
    parts = {"mlviz": f"{app}/python.bin"}
    parts |= {name: f"{python}/{name}.bin" for name in ("wasm", "stdlib", "packages")}
    settings = {
        "python": {
            "folder": python,
            "parts": parts,
            "bytes": sum(map(sizes.__getitem__, parts.values())),
        },
        "playground": urlencode(FRONT_PAGE.spelled() | {"step": "0"}),
        "assignment": course.assignment and course.assignment.id,
    }
    modules = [n for n in own if n.endswith(".js") and "/static/" in n]
    modules = [
        n for n in modules if not n.endswith(("worker.js", "types.js", ".min.js", "connection.js"))
    ]
    template = Template((Path(__file__).parent / "static" / "page.html").read_text("utf-8"))
    for path, name in page_files(course).items():
        home = "../" if path else "./"
        preloads = [f'<link rel="modulepreload" href="{home}{app}/{n}">' for n in modules]
        if path != EXERCISES:  # which has no recordings
            index = f"{home}{app}/index.bin"
            preloads.insert(0, f'<link rel="preload" as="fetch" href="{index}" crossorigin>')
        page = template.substitute(
            path=path, home=home, app=home + app, preloads="\n".join(preloads),
            settings=html.escape(json.dumps(settings)),
        )  # fmt: skip
        files[name] = page.encode()
    return files
