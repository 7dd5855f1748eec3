"""The page Exercises: which one is open, the list of them, and the student's answer file."""

from collections.abc import Mapping

from mlviz.classroom.answers import write_answers
from mlviz.classroom.hosting import hosted, hosted_assignment
from mlviz.classroom.progress import Work
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.exercise_words import standing
from mlviz.pages.page import Page, Query, SavedFile
from mlviz.pages.visitor import Visitor


class Exercises(Page):
    path = "exercises"

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        self.asked = (
            query["exercise"] if query.get("exercise") in hosted_assignment().tasks else None
        )

    def _work(self) -> Work | None:
        signed_in = self.visitor.signed_in()
        return hosted().store.work(signed_in.student) if signed_in and signed_in.student else None

    def query(self) -> Query:
        """Without one in the address, the exercise that the student was last at."""
        if self.asked is None and (work := self._work()):
            return {"exercise": (work.current or next(iter(work.progress.values()))).task.id}
        return {"exercise": self.asked} if self.asked else {}

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        if (work := self._work()) is None:
            return {}
        chosen = self.query()["exercise"]
        contents = (
            el.link(
                progress.task.exercise.title,
                self.url(id),
                standing(progress) + " chosen" * (id == chosen),
            )
            for id, progress in work.progress.items()
        )
        help = "Saves your answers, to hand in as homework or to continue on another computer."
        answers = el.button("Answer file", download="answers", help=help)
        return {"sidebar": [el.box("contents", contents)], "answers": [answers]}

    @classmethod
    def url(cls, exercise: str) -> str:
        return el.url(cls.path, {"exercise": exercise})

    def download(self, name: str) -> SavedFile:
        if (work := self._work()) is None:
            return super().download(name)
        assignment = hosted_assignment()
        file_name = f"mlviz-{assignment.id}-{work.student.seat}.json"
        return SavedFile(file_name, "application/json", write_answers(assignment, work))
