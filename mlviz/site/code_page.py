"""The static site's page Code: a programming task beside its editor. It runs no student's code."""

from collections.abc import Mapping
from typing import Any

from mlviz.classroom.lessons import course
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Page, Query
from mlviz.pages.visitor import Visitor
from mlviz.programming import TASKS
from mlviz.site.words import typeset

HOW = (
    "Run tests your function, and then plays it beside the right one. You have NumPy, but not "
    "SciPy. Your code stays in this browser."
)


class Code(Page):
    path = "code"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        self.task = TASKS.get(query.get("task", "")) or next(iter(TASKS.values()))

    def query(self) -> Query:
        return {"task": self.task.id}

    def main(self) -> list[Json]:
        task, titles = self.task, {id: task.title for id, task in TASKS.items()}
        words = [el.text(task.title, "title"), typeset(task.statement), el.text(HOW, "caption")]
        if lesson := course().get(task.lesson):
            link = el.url("lessons", {"lesson": lesson.id})
            words.append(el.link(f"The lesson: {lesson.title}", link))
        editor = {"type": "editor", "title": task.id, "starter": task.starter}
        return [
            el.tabs("Task", titles, task.id, "task"),
            el.box("coding", [el.box("stack", words), editor]),
        ]

    def on_task(self, _: str, task: Any) -> Outcome:
        return Outcome({"task": str(task)})
