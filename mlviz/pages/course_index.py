"""What the page Lessons shows if its address names no lesson."""

import logging
import threading
from collections.abc import Callable
from functools import cache

from mlviz.classroom.figures.thumbnail import thumbnail
from mlviz.classroom.lessons import Lesson, course, numbered_titles
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.pages import elements as el

STUDIES = {  # by path
    "large-n": ("Large n", "Too many pairs to look at. How few are enough, and which?"),
    "high-p": ("High p", "Too many features for a full matrix. What can still be learned?"),
}

_log = logging.getLogger(__name__)
_thumbnails: dict[str, Json] = {}
_starting = threading.Lock()


def draw_thumbnails() -> None:
    """Those that need no run come first, since a first run may have to compile its solver."""
    for lesson in sorted(course().values(), key=lambda each: each.spec.thumbnail.shows != "data"):
        try:
            _thumbnails[lesson.id] = thumbnail(lesson)
        except InputError:  # such as data that are not downloaded yet; the lesson itself says so
            continue
        except Exception:
            _log.exception("The thumbnail of %s failed", lesson.file_name)


@cache
def _drawing() -> threading.Thread:
    (thread := threading.Thread(target=draw_thumbnails, daemon=True)).start()
    return thread


def thumbnails_due() -> bool:
    """They are drawn once for each server, and nobody waits for them."""
    with _starting:
        return _drawing().is_alive()


def course_index(url_of: Callable[[str], str], record: str, *, in_app: bool = True) -> list[Json]:
    """`record` names the browser's list of the lessons that this visitor has done."""
    titles = numbered_titles()

    def card(lesson: Lesson) -> Json:
        more = {"lesson": lesson.id, "record": record, "picture": _thumbnails.get(lesson.id)}
        return _card(titles[lesson.id], lesson.teaser, url_of(lesson.id)) | more

    core = [lesson for lesson in course().values() if not lesson.spec.further]
    further = [card(lesson) for lesson in course().values() if lesson.spec.further]
    start = _card(
        "New to metric learning? Start here",
        "Two minutes, and one picture. All that you need to know is k-nearest neighbours (kNN).",
        el.url("start"),
    )
    tally = {"type": "tally", "record": record, "lessons": [lesson.id for lesson in core]}
    pages = [_card(title, words, el.url(path)) for path, (title, words) in STUDIES.items()]
    practice = el.link("Then practise with the exercises →", el.url("exercises"))
    path = [
        el.box("spread", [el.text("The course", "title"), tally]),
        el.text("Each lesson asks you to predict, and then shows what happens. Go in order."),
        el.box("lesson-cards", map(card, core)),
        *[el.box("row", [practice])] * in_app,
    ]
    beyond = [
        el.text("Going further", "title"),
        el.text("Take these in any order, after the course."),
        el.box("lesson-cards", further),
        *[el.box("study-cards", pages)] * in_app,
    ]
    parts = [el.box("start-here", [start]), *path * bool(core), *beyond * bool(further or in_app)]
    return [el.box("course", parts)]


def _card(title: str, words: str, href: str) -> Json:
    return {"type": "card", "title": title, "text": words, "href": href}
