"""A lesson's words as Markdown with LaTeX, for the app and the static site to typeset."""

from mlviz.classroom.course_file import BLANK, MEAN, SEEDS
from mlviz.classroom.datafile import in_field
from mlviz.classroom.figures import lesson as figures
from mlviz.classroom.lessons import Lesson
from mlviz.figures.report import Report
from mlviz.pages.lessons import Lessons
from mlviz.runs.view import View
from mlviz.words import as_text, percent

CHANGED = "You have changed a setting. This text keeps the numbers of its own settings."
MEANS = f"Averages are over {SEEDS} random samples or splits. The picture shows the first."


def choices(lesson: Lesson) -> list[str]:
    return [lesson.filled("choices", choice) for choice in lesson.spec.choices]


def answer(lesson: Lesson, run: str, guess: int | None) -> str:
    """`guess` is a place among the choices, from 0."""
    verdict = "The answer:"
    if run != next(iter(lesson.shown)):  # by itself, the answer would seem to be about this picture
        verdict = as_text(lesson.teaser)
    elif guess is not None:
        right = guess + 1 == lesson.spec.answer
        verdict = "You were right:" if right else "Not as you predicted. The answer:"
    return f"{verdict} **{choices(lesson)[lesson.spec.answer - 1]}.**"


def needs_score(page: Lessons, run: str) -> bool:
    """A still picture has no sentence that would give its error."""
    return not page.lesson.runs[run].timeline and page.link.view.task == View.task


def score(page: Lessons, run: str) -> tuple[str, str] | None:
    """Its container's key, and its words."""
    if not needs_score(page, run) or (error := page.final_error()) is None:
        return None
    return (
        "changed-score" if page.changed else "score",
        f"Validation error now: **{percent(error)}**",
    )


def picture_text(lesson: Lesson, run: str) -> str:
    return lesson.filled(lesson.text_field(run), lesson.runs[run].text)


def chart(lesson: Lesson) -> Report | None:
    with in_field(lesson.file_name, "chart"):
        return figures.bars(lesson, lesson.spec.chart) if lesson.spec.chart else None


def quotes_means(lesson: Lesson, run: str) -> bool:
    spec = lesson.spec
    expressions = [blank[1] for blank in BLANK.finditer(spec.explanation + lesson.runs[run].text)]
    expressions += [bar.value for bar in spec.chart.bars] if spec.chart else []
    return any(expression.startswith(MEAN) for expression in expressions)
