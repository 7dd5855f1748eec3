"""A page of studies: a row of tabs, the open study's knobs, and its results as they come."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from mlviz.errors import InputError
from mlviz.figures.report import Report
from mlviz.figures.style import Json
from mlviz.knobs import Value, knobs_of, spell
from mlviz.pages import elements as el
from mlviz.pages import job_status
from mlviz.pages.page import Outcome, Page, Query, SavedFile, setting
from mlviz.pages.visitor import Visitor
from mlviz.player.reports import report_element
from mlviz.runs.link import TIMELINE, not_followed
from mlviz.runs.spread import Row
from mlviz.serving.jobs import Job
from mlviz.serving.worker import WORKER
from mlviz.studies.base import Study

PLACE = ("step", "test")  # the keys of a player


@dataclass(frozen=True)
class Part:
    """A tab. `lead` goes above the results, and `text`, which is Markdown, below them."""

    title: str
    study: type[Study]
    draw: Callable[[Any, Sequence[Row]], Report] | None  # None: the page shows it in its own way
    lead: str
    text: str


class StudyPage(Page):
    """Studies that share a knob's name share its value."""

    parts: ClassVar[Sequence[Part]]

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        parts, faults = {part.study.id: part for part in self.parts}, list[str]()
        if (wanted := query.get("part", next(iter(parts))).lower()) not in parts:
            faults.append(f"part must be one of {', '.join(parts)}, not {wanted[:40]!r}.")
        self.part = parts.get(wanted, self.parts[0])
        self.knobs = knobs_of(self.part.study)
        self.values = {name: knob.default for name, knob in self.knobs.items()}
        self.place: dict[str, Any] = {}
        for name, text in query.items():
            try:
                if name in self.knobs:
                    self.values[name] = self.knobs[name].parse(text, widget=True)
                elif name in PLACE:
                    self.place[name] = TIMELINE["step"].parse(text)
                elif name != "part":
                    known = ", ".join(self.knobs)
                    faults.append(
                        f"There is no setting {name[:40]!r} here. The settings are {known}."
                    )
            except InputError as error:
                faults.append(str(error))
        study: Any = self.part.study(**self.values)
        self.study = study
        self.notices = not_followed(faults)
        # These knobs, such as "reveal", show more of the same results.
        self._showing = [field.name for field in fields(study) if not field.compare]

    def _query_with(self, values: Mapping[str, Value]) -> Query:
        changed = {name: v for name, v in values.items() if v != self.knobs[name].default}
        return {"part": self.study.id} | {name: spell(value) for name, value in changed.items()}

    def query(self) -> Query:
        return self._query_with(self.values)

    def remember(self) -> None:
        """Also the values that other tabs take up."""
        super().remember()
        chosen = self.visitor.last.setdefault(f"{self.path} knobs", {})
        for name in self.knobs:
            chosen.pop(name, None)
        chosen |= self._settings()

    def _settings(self) -> Query:
        spelled = self._query_with(self.values).items()
        return {name: text for name, text in spelled if name not in ("part", *self._showing)}

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        titles = {part.study.id: f"{at} · {part.title}" for at, part in enumerate(self.parts, 1)}
        lead = [el.text(self.part.lead, "lead")] * bool(self.part.lead)
        return {
            "sidebar": el.knob_controls(
                self.knobs.values(), self.values.__getitem__, "More settings"
            ),
            "top": [el.tabs("Experiment", titles, self.study.id, "part"), *lead],
        }

    def main(self) -> list[Json]:
        study, draw = self.study, self.part.draw
        assert draw is not None
        if source := study.source():
            source.check_present()
        if study.instant:
            return [report_element(draw(study, []), repr(study))]
        job = self._job()
        status, rows = job_status.watch(self, job), job.rows
        if rows and not self.refresh_seconds and getattr(study, "reveal", True):
            status.append(job_status.SAVE_CSV)
        return [el.box("status", status), report_element(draw(study, rows), repr(study))]

    def _job(self) -> Job:
        with self.visitor.lock:
            jobs = self.visitor.jobs[self.study.id]
            if self.study not in jobs:
                jobs[self.study] = Job(WORKER.updates(self.study.run))
            return jobs[self.study]

    def command(self, name: str) -> None:
        job_status.obey(self, self.study.id, self.study, name)

    def download(self, name: str) -> SavedFile:
        if self.study.instant or not (rows := self._job().rows):
            return super().download(name)
        return job_status.csv_file(self.study.id, rows)

    def on_set(self, name: str, value: Any) -> Outcome:
        """What was revealed of the old results is hidden again for new ones."""
        kept = {key: v for key, v in self.values.items() if key not in self._showing}
        return Outcome(self._query_with(kept | setting(self.knobs, name, value)))

    def on_part(self, _: str, wanted: Any) -> Outcome:
        """With those of the values chosen so far that its knobs can take."""
        part = next((part for part in self.parts if part.study.id == wanted), self.part)
        earlier = self.visitor.last.get(f"{self.path} knobs", {})
        chosen = {k: text for k, text in earlier.items() if k not in self.knobs} | self._settings()
        query = {name: text for name, text in chosen.items() if name in knobs_of(part.study)}
        return Outcome(type(self)({"part": part.study.id} | query, self.visitor).query())
