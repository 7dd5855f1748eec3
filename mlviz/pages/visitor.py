"""What the server holds for one browser tab: its upload, where it has been, and cached work."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from cachetools import LRUCache

from mlviz.classroom.course_data import served_data
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.pen import starter
from mlviz.player.state import PlayerState
from mlviz.reading.upload import Upload
from mlviz.runs.experiment import Experiment
from mlviz.runs.link import read_link

if TYPE_CHECKING:
    from mlviz.classroom.store import SignIn
    from mlviz.export.saved import SavedRun
    from mlviz.runs.spread import Row
    from mlviz.serving.jobs import Job

PAGES = {  # by path; imported when first opened, so that the front page waits for no other
    "": "mlviz.pages.playground:Playground",
    "start": "mlviz.pages.start:Start",
    "figure": "mlviz.pages.figure:Figure",
    "lessons": "mlviz.pages.lessons:Lessons",
    "exercises": "mlviz.pages.exercises:Exercises",
    "upload": "mlviz.pages.upload:YourData",
    "compare": "mlviz.pages.compare:Compare",
    "large-n": "mlviz.pages.large_n:LargeN",
    "high-p": "mlviz.pages.high_p:high_p_page",
    "class": "mlviz.pages.teacher:Teacher",
    "reference": "mlviz.pages.reference:Reference",
}
PLAYGROUND, COMPARE = "", "compare"  # their paths
JOBS_A_TAB = 3  # of a page's tab, so that trying settings in one never drops another's results
MAX_MEASURED = 20_000

_visitors: WeakValueDictionary[str, "Visitor"] = WeakValueDictionary()


class Visitor:
    """It lives as long as its host holds it. Its token is the only way to reach it."""

    def __init__(self, page_types: Mapping[str, str] = PAGES) -> None:
        self.page_types = page_types
        self.token = secrets.token_urlsafe(24)
        self.lock = threading.RLock()
        self.sign_in_token = ""
        self.on_server_machine = False
        self.upload: Upload | None = None
        self.saved: SavedRun | None = None  # a saved run that was uploaded
        self.drawing: Drawing = starter()  # the latest, for when it is chosen again
        self.last: dict[str, dict[str, str]] = {}  # each page's latest address, by its path
        self._forget_results()
        _visitors[self.token] = self

    def _forget_results(self) -> None:
        self.players: defaultdict[str, PlayerState] = defaultdict(PlayerState)
        self.pages: LRUCache[Hashable, object] = LRUCache(2)  # the latest, as they were read
        self.jobs: defaultdict[str, LRUCache[Hashable, Job]] = defaultdict(
            lambda: LRUCache(JOBS_A_TAB)
        )
        self.measured: LRUCache[Hashable, Row] = LRUCache(MAX_MEASURED)  # fits, for Compare

    def signed_in(self) -> "SignIn | None":
        if not self.sign_in_token:
            return None
        from mlviz.classroom.hosting import hosted  # the front page need not wait for it

        return hosted().store.signed_in(self.sign_in_token)

    @property
    def is_teacher(self) -> bool:
        return (signed_in := self.signed_in()) is not None and signed_in.student is None

    def pause_jobs(self) -> None:
        """Until they are watched again."""
        with self.lock:
            for jobs in self.jobs.values():
                for job in jobs.values():
                    job.leave()

    def set_upload(self, upload: Upload | None) -> None:
        """Let go of every trace of the earlier one. The Playground then opens on the new one."""
        with self.lock:
            if (earlier := self.upload) is upload:
                return
            shown = read_link(self.last.pop(PLAYGROUND, {}), earlier, served_data()).experiment
            self.upload = upload
            self.last.pop(COMPARE, None)
            self.pages.clear()
            if earlier is not None:
                self.pause_jobs()
                self._forget_results()
            if upload is not None:
                # With other pairs, the method that was chosen may no longer be able to learn.
                same = earlier and shown.own is earlier and earlier.pairs_name == upload.pairs_name
                experiment = shown.with_data(upload) if same else first_experiment(upload)
                self.last[PLAYGROUND] = experiment.spelled()


def find_visitor(token: str) -> Visitor | None:
    return _visitors.get(token)


def first_experiment(upload: Upload) -> Experiment:
    """With a method that suits the kind of data."""
    from mlviz.compare.leaderboard import suited_methods  # the front page need not wait for it

    first = Experiment.on(upload, "lmnn")
    return first.with_method(suited_methods(first)[0])
