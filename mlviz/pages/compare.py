"""The page Compare: a leaderboard and a sweep, filling in as they are measured."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mlviz.classroom.course_data import served_data
from mlviz.compare.comparison import SPLITS, Comparison, for_file, public
from mlviz.compare.figures import leaderboard, sweep
from mlviz.compare.leaderboard import LEARNERS, Leaderboard, suited_methods
from mlviz.compare.plan import KEYS, MAX_SECONDS, TUNE, USUAL_SPLITS, Plan
from mlviz.compare.recommendation import Recommendation, recommend
from mlviz.compare.standings import Standings
from mlviz.compare.sweep import Sweep, read_axis, sweepable
from mlviz.datasets import DATASETS
from mlviz.datasets.drawing import Drawing
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.knobs import spell
from mlviz.methods import METHODS
from mlviz.pages import compare_sidebar, job_status
from mlviz.pages import elements as el
from mlviz.pages.page import Outcome, Page, Query, SavedFile, predicting, setting
from mlviz.pages.visitor import COMPARE, PLAYGROUND, Visitor
from mlviz.player.reports import report_element
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.limits import is_playable
from mlviz.runs.link import UPLOAD_GONE, not_followed, read_experiment, read_link
from mlviz.serving.footprint import job_bytes
from mlviz.serving.jobs import Job
from mlviz.serving.worker import WORKER

FALLBACK = Experiment("wine", "lmnn")
TITLES = {Leaderboard.id: "Leaderboard: which method?", Sweep.id: "Sweep: which settings?"}
DRAW: dict[str, Any] = {Leaderboard.id: leaderboard.draw, Sweep.id: sweep.draw}
ONE_SPLIT = (
    "Comparing needs many random splits, but a drawing has only one, so this shows Wine. To "
    "compare two runs on your drawing, use Pin in the Playground."
)


def quick_leaderboard(experiment: Experiment) -> Outcome:
    """The address of one that is soon done."""
    plan, notices = Plan(experiment), list[str]()
    with suppress(InputError):  # the page says why
        plan, notices = plan.made_quick() if not isinstance(experiment.own, Drawing) else (plan, [])
    return Outcome(plan.query(), notices, COMPARE)


class Compare(Page):
    path = COMPARE

    def __init__(self, query: Mapping[str, str], visitor: Visitor) -> None:
        super().__init__(query, visitor)
        if not query and (shown := visitor.last.get(PLAYGROUND)):
            link = read_link(shown, visitor.upload, served_data())
            query, notices, *_ = quick_leaderboard(link.experiment)
            self.notices += notices
        faults: list[str] = []
        settings = {k: text for k, text in query.items() if k not in (*KEYS, "reveal")}
        if "data" not in settings and "method" not in settings:
            settings["data"] = FALLBACK.data
        experiment = read_experiment(settings, faults, visitor.upload, served_data())
        self._without_upload = dict(query) if UPLOAD_GONE in faults else None
        if isinstance(experiment.own, Drawing):
            experiment, self.notices = FALLBACK, [ONE_SPLIT]
        self.plan, self.reveal = (
            _spelled_out(Plan.read(experiment, query, faults)),
            query.get("reveal") == "true",
        )
        self.notices += [] if self._without_upload else not_followed(faults)

    def query(self) -> Query:
        return self._without_upload or self.plan.query() | (
            {"reveal": "true"} if self.reveal else {}
        )

    def remember(self) -> None:
        if not self._without_upload:
            super().remember()

    def slots(self, dialog: str) -> dict[str, list[Json]]:
        if self._without_upload:
            return {"sidebar": [compare_sidebar.data_menu("", self.visitor.upload)]}
        help = (
            "Choose by the validation rows first, then look once. Choosing by the test rows makes "
            "their score too optimistic."
        )
        reveal = el.control(
            "switch", "Reveal test error", spell(self.reveal), el.action("reveal"), help=help
        )
        top = el.box("spread", [el.tabs("Comparison", TITLES, self.plan.part, "part"), reveal])
        sidebar = compare_sidebar.controls(self.plan, self.visitor.upload)
        return {"sidebar": sidebar, "top": [top, *predicting(self.plan.experiment)]}

    def main(self) -> list[Json]:
        if self._without_upload:
            gone = el.text(f"This link cannot be shown. {UPLOAD_GONE}", "warning")
            return [gone, el.link("Upload the file", el.url("upload"))]
        self.plan.experiment.source().check_present()
        comparison = self.plan.comparison
        job = self._job(comparison)
        status, rows = job_status.watch(self, job), job.rows
        if job.error and not rows and comparison.split_seconds * comparison.splits > MAX_SECONDS:
            # Its trial has refused it, so there is nothing to draw.
            return [el.box("status", status), el.box("row", self.ways_out())]
        standings = Standings(comparison, rows)
        advice = recommend(standings) if isinstance(comparison, Leaderboard) else None
        if rows and not self.refresh_seconds:
            status.append(job_status.SAVE_CSV)
            if best := standings.best_learned:
                status.append(el.button(
                    f"Watch {LEARNERS.get(best.entry.experiment.method, best.entry.name)} learn",
                    look="primary" * (job.finished and not advice),
                    action=el.action("pick", value=leaderboard.action(leaderboard.OPEN, best)),
                    help="Opens it in the Playground, where Export gives the code.",
                ))  # fmt: skip
        report = DRAW[comparison.id](comparison, rows, self.reveal)
        if advice:  # its box may be off the screen, as it must not push the table away
            report = replace(report, finding=f"{report.finding} Recommendation: {advice.advice}")
        shown = [el.box("status", status), report_element(report, repr(comparison))]
        return [*shown, _advice(advice)] if advice else shown

    def _job(self, comparison: Comparison) -> Job:
        """Raises InputError if it cannot be afforded. No fit is made twice."""
        visitor = self.visitor
        with visitor.lock:
            jobs = visitor.jobs[comparison.id]
            if comparison not in jobs:
                comparison.check_hopeful(MAX_SECONDS)  # a trial is left to the worker
                self._keep_measured()
                if comparison.experiment.own:
                    self._drop_unfinished()
                known = {k: visitor.measured[k] for k in comparison.keys if k in visitor.measured}
                n_bytes = job_bytes(comparison.experiment)
                run = partial(comparison.run_within, MAX_SECONDS, known)
                jobs[comparison] = Job(WORKER.updates(run, n_bytes))
            return jobs[comparison]

    def _keep_measured(self) -> None:
        with self.visitor.lock:
            for part in TITLES:
                for earlier, job in self.visitor.jobs[part].items():
                    assert isinstance(earlier, Comparison)
                    self.visitor.measured.update(earlier.measured(job.rows))

    def _drop_unfinished(self) -> None:
        """Each holds a copy of the upload in the worker, and a share of the memory budget."""
        for jobs in (self.visitor.jobs[part] for part in TITLES):
            for earlier in [earlier for earlier, job in jobs.items() if not job.finished]:
                jobs.pop(earlier).stopped = True

    def ways_out(self) -> list[Json]:
        return [
            el.button(words, action=el.action("way_out", words)) for words in self.plan.ways_out()
        ]

    def command(self, name: str) -> None:
        self._keep_measured()
        job_status.obey(self, self.plan.part, self.plan.comparison, name)

    def download(self, name: str) -> SavedFile:
        if not (rows := self._job(self.plan.comparison).rows):
            return super().download(name)
        return job_status.csv_file(
            self.plan.part, for_file(public(rows, self.reveal), self.plan.comparison.goal)
        )

    # Each of these hides the test errors again, as they were those of other results.

    def on_part(self, _: str, part: Any) -> Outcome:
        return Outcome((self.plan.opened(part) if part in TITLES else self.plan).query())

    def on_set(self, name: str, value: Any) -> Outcome:
        if name == SPLITS.name:
            return Outcome(self.plan.query() | {name: spell(SPLITS.parse(str(value), widget=True))})
        if name == TUNE.name:
            return Outcome(replace(self.plan, tune=bool(TUNE.parse(str(value)))).query())
        experiment = self.plan.experiment
        return Outcome(
            self.plan.on(experiment.with_settings(setting(experiment.knobs, name, value))).query()
        )

    def on_data(self, _: str, data: Any) -> Outcome:
        own = {**served_data(), Upload.id: self.visitor.upload}
        source = data if data in DATASETS else own.get(data)
        if source is None:
            return Outcome(self.query())
        experiment = self.plan.experiment.with_data(source)
        if self.plan.part == Sweep.id:
            return Outcome(self.plan.on(experiment).query())
        with suppress(InputError):  # the page says why
            experiment = experiment.with_method(suited_methods(experiment)[0])
        return quick_leaderboard(experiment)._replace(path=None)

    def on_method(self, _: str, method: Any) -> Outcome:
        experiment = self.plan.experiment
        return Outcome(
            self.plan.on(
                experiment.with_method(method) if method in METHODS else experiment
            ).query()
        )

    def on_entrant(self, method: str, entered: Any) -> Outcome:
        others = tuple(key for key in self.plan.methods if key != method)
        added = (method,) * (entered == "true" and method in LEARNERS)
        return Outcome(replace(self.plan, methods=others + added).query())

    def on_axis(self, place: str, name: Any) -> Outcome:
        return self._with_axis(place == "1", name, "")

    def on_values(self, name: str, text: Any) -> Outcome:
        names = [axis.name for axis in self.plan.axes]
        return (
            self._with_axis(names.index(name), name, str(text))
            if name in names
            else Outcome(self.query())
        )

    def on_value(self, choice: str, included: Any) -> Outcome:
        """One of a swept knob's choices, as "knob:choice"."""
        name, _, value = choice.partition(":")
        others = [spell(v) for v in dict(self.plan.axes).get(name, ()) if spell(v) != value]
        return self.on_values(name, ",".join(others + [value] * (included == "true")))

    def _with_axis(self, place: int, name: str, text: str) -> Outcome:
        axes, experiment = list(self.plan.axes), self.plan.experiment
        if name in sweepable(experiment):
            axes[place : place + 1] = [read_axis(experiment, name, text, widget=True)]
        elif name == compare_sidebar.NO_KNOB:
            del axes[1:]
        return Outcome(replace(self.plan, axes=tuple({a.name: a for a in axes}.values())).query())

    def on_way_out(self, words: str, _: Any) -> Outcome:
        return Outcome(self.plan.ways_out().get(words, self.plan).query())

    def on_reveal(self, _: str, revealed: Any) -> Outcome:
        return Outcome(self.plan.query() | ({"reveal": "true"} if revealed == "true" else {}))

    def on_pick(self, _: str, pick: Any) -> Outcome:
        """A click on an entry of the table or the chart."""
        comparison, (verb, _, label) = self.plan.comparison, str(pick).partition(" ")
        with self.visitor.lock:
            job = self.visitor.jobs[comparison.id].get(comparison)
        standings = Standings(comparison, job.rows if job else [])
        if (standing := standings.all.get(label)) is None or standing.entry.model:
            return Outcome(self.query())
        if verb == leaderboard.SWEEP:
            return Outcome(replace(self.plan.on(standing.entry.experiment), part=Sweep.id).query())
        link, notice = standings.first_split(standing)
        return Outcome(link, [notice] * bool(notice), PLAYGROUND)


def _advice(found: Recommendation) -> Json:
    opens = leaderboard.action(leaderboard.OPEN, found.standing)
    button = el.button(
        "Open it in the Playground", look="primary", action=el.action("pick", value=opens)
    )
    return el.box("advice", [
        el.text(f"Recommendation: {found.advice}", "strong"),
        el.text(found.reason),
        el.text("On the command line:" if opens else "In scikit-learn:", "caption"),
        el.text(found.code, "code"),
        *[button] * (bool(opens) and is_playable(found.standing.run()[0])),
    ])  # fmt: skip


def _spelled_out(plan: Plan) -> Plan:
    """With the methods or the axes that it would default to, so that the address has them."""
    with suppress(InputError):  # the page says why
        if isinstance(comparison := plan.comparison, Leaderboard) and not plan.methods:
            plan = replace(plan, methods=comparison.methods, tune=True)
        if comparison.splits != USUAL_SPLITS[plan.part]:  # fewer, for large data
            plan = replace(plan, splits=comparison.splits)
        if isinstance(comparison, Sweep) and not plan.axes:
            return replace(plan, axes=comparison.axes)
    return plan
