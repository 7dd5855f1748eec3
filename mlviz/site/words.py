"""The words that Streamlit typesets in the app, as elements that `static/words.js` draws."""

from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from mlviz.classroom.lessons import Lesson
from mlviz.datasets.split import Split
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages import lesson_words, playground_words
from mlviz.pages.lessons import Lessons
from mlviz.player.reports import report_element
from mlviz.runs.experiment import Experiment


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return parser.disable("image").use(dollarmath_plugin, allow_labels=False, double_inline=True)


def typeset(markdown: str, look: str = "") -> Json:
    """As `elements.prose`, with tables and LaTeX."""
    return {"type": "typeset", "html": _parser().render(markdown), "look": look}


def _section(key: str, *children: Json) -> Json:
    return {"type": "section", "look": key, "children": children}


def of_playground(experiment: Experiment, split: Split) -> list[Json]:
    texts = playground_words.on_method(experiment).items()
    reading = playground_words.on_pictures(experiment, split)
    return [
        typeset(f"## {playground_words.OBJECTIVE}"),
        {"type": "objective"},
        el.box("columns", [
            typeset("\n\n".join(f"## {heading}\n\n{text}" for heading, text in texts)),
            el.box("stack", [
                typeset(f"## {playground_words.READING}\n\n{reading}"),
                _section("keys", typeset(playground_words.KEYS)),
            ]),
        ]),
    ]  # fmt: skip


def of_question(lesson: Lesson, reveal: list[Json]) -> list[Json]:
    choices = [typeset(choice) for choice in lesson_words.choices(lesson)]
    prediction = {"type": "prediction", "title": lesson.id, "choices": choices}
    return [
        _section("question", typeset(lesson.filled("question", lesson.spec.question))),
        _section("prediction", prediction, *reveal),
    ]


def of_answer(page: Lessons, run: str, onward: list[Json]) -> list[Json]:
    lesson, spec = page.lesson, page.lesson.spec
    guesses = (None, *range(len(spec.choices)))
    answers = [typeset(lesson_words.answer(lesson, run, guess)) for guess in guesses]
    sections = [_section("answer", {"type": "verdict", "title": lesson.id, "answers": answers})]
    if score := lesson_words.score(page, run):
        sections.append(_section(score[0], typeset(score[1])))
    beside = [typeset(text) for text in [lesson_words.picture_text(lesson, run)] if text]
    beside += [el.text(lesson_words.CHANGED, "caption")] * page.changed
    explanation = [typeset(lesson.filled("explanation", spec.explanation))]
    if spec.formula:
        explanation.append({"type": "formula", "latex": spec.formula})
    if chart := lesson_words.chart(lesson):
        explanation.append(report_element(chart, lesson.id))
    explanation += [el.text(lesson_words.MEANS, "caption")] * lesson_words.quotes_means(lesson, run)
    return [
        *sections,
        _section("picture-text", *beside),
        _section("explanation", *explanation, *onward),
    ]
