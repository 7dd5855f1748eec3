"""A story is a TOML file of scenes, each a few words beside a picture. See docs/lessons.md."""

import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from mlviz.classroom.course_data import LESSONS, course_of, read_data
from mlviz.classroom.course_file import CourseFile, NamedRun
from mlviz.classroom.datafile import Faults, Record, read_toml
from mlviz.classroom.latex import LITERAL, MATH
from mlviz.classroom.lessons import toml_files
from mlviz.errors import InputError
from mlviz.figures.story import Element
from mlviz.paths import DATA
from mlviz.player.scene import possible_view
from mlviz.player.story_scene import Elements
from mlviz.runs.run import Run

VERSION, FOLDER, START = 1, "stories", "start"


class StoryScene(Record, frozen=True):
    title: str
    text: str
    run: str
    show: tuple[Element, ...]
    button: str = "Next"
    solution: str = ""  # a run that "Show me" opens


class StoryFile(Record, frozen=True):
    version: int
    title: str
    scenes: Annotated[tuple[StoryScene, ...], Meta(min_length=1)]
    runs: Annotated[tuple[NamedRun, ...], Meta(min_length=1)]
    claims: tuple[str, ...] = ()


class Story(CourseFile[StoryFile]):
    def texts(self) -> dict[str, str]:
        return {f"scenes no. {at}.text": s.text for at, s in enumerate(self.spec.scenes, 1)}

    def text(self, place: int) -> str:
        return self.filled(*list(self.texts().items())[place])

    def checks(self) -> Iterator[tuple[str, Callable[[], object]]]:
        yield from super().checks()
        for at, scene in enumerate(self.spec.scenes, 1):
            yield f"scenes no. {at}.text", partial(_check_plain, scene.text)
            yield f"scenes no. {at}.show", partial(self._check_elements, scene)

    def _check_elements(self, scene: StoryScene) -> None:
        run = Run((link := self.links[scene.run]).experiment)
        Elements(frozenset(scene.show))(run, possible_view(run, link.view)[0])


def _check_plain(text: str) -> None:
    if MATH.search(LITERAL.sub(" ", text)):
        raise InputError(r"A scene typesets no LaTeX. Use *italics*, or \$ for a dollar sign.")


def read_story(path: Path) -> Story:
    story = Story(
        path.name, read_toml(path, StoryFile, VERSION), read_data(course_of(path.parent.parent))
    )
    story.check_runs()
    faults = Faults()
    for at, scene in enumerate(story.spec.scenes, 1):
        for field, name in (("run", scene.run), ("solution", scene.solution or scene.run)):
            with faults.noting(path.name, f"scenes no. {at}.{field}"):
                if name not in story.links:
                    raise InputError(f"There is no run {name!r}.")
                own, other = (story.links[run].experiment for run in (scene.run, name))
                if (own.data, own.method) != (other.data, other.method):
                    raise InputError("It must have the data and the method of the scene's run.")
    faults.raise_any()
    return story


def read_stories(lessons: Path) -> dict[str, Story]:
    """Those of a folder of lessons, which need have none."""
    found = map(read_story, toml_files(lessons / FOLDER))
    return {story.id: story for story in found}


@cache
def stories() -> dict[str, Story]:
    """The built-in ones, unless the course has its own of the same name."""
    own = os.environ.get(LESSONS)
    return read_stories(DATA / "lessons") | (read_stories(Path(own)) if own else {})
