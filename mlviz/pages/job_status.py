"""The progress of a job, and the commands that stop and resume it."""

from collections.abc import Sequence

from mlviz.export.tables import csv, row_lines
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Page, SavedFile
from mlviz.runs.spread import Row
from mlviz.serving.jobs import Job

REFRESH_SECONDS, FIRST_REFRESH_SECONDS = 0.6, 0.2
SAVE_CSV = el.button("Save as CSV", download="csv")


def watch(page: Page, job: Job) -> list[Json]:
    """Keeps the job going, and has the page drawn again while it does. Read its rows afterwards."""
    job.watch()
    if job.running:
        page.refresh_seconds = REFRESH_SECONDS if job.rows else FIRST_REFRESH_SECONDS
    share = min(job.latest.share, 1.0)

    def bar(words: str, share: float = share) -> Json:
        return {"type": "progress", "share": share, "text": words}

    if job.error:
        return [el.text(job.error, "error"), el.button("Try again", command="retry")]
    if job.finished:
        return [bar("Finished.", 1)]
    if job.stopped:
        resume = el.button("Go on", command="resume", look="primary")
        return [bar(f"Stopped at {share:.0%}. These results are partial."), resume]
    return [bar(f"{share:.0%} · {job.latest.doing}…"), el.button("Stop", command="stop")]


def obey(page: Page, tab: str, key: object, command: str) -> None:
    with page.visitor.lock:
        jobs = page.visitor.jobs[tab]
        if (job := jobs.get(key)) is None:
            return
        if command == "retry" and job.error:
            del jobs[key]
        elif command in ("stop", "resume"):
            job.stopped = command == "stop"


def csv_file(study_id: str, rows: Sequence[Row]) -> SavedFile:
    return SavedFile(f"mlviz-{study_id}.csv", "text/csv", csv(row_lines(rows)))
