"""What an assignment asks and how it marks, in a form that is compared across Pythons."""

import json
from itertools import product

from mlviz.errors import InputError
from mlviz.knobs import Knob
from mlviz.pages.elements import stops


def settings_of(knob):
    if knob.choices:
        return [key for key, _ in knob.choices]
    if knob.log:
        return [knob.parse(text) for text in stops(knob, knob.default)[::3]]
    return range(int(knob.low), int(knob.high) + 1, 1 + int(knob.high - knob.low) // 41)


def answers_to(exercise):
    """The right one, each known mistake, and a grid of whatever is tuned."""
    answers = [exercise.solution, *exercise.wrong_answers.values()]
    if all(isinstance(field, Knob) for field in exercise.fields):
        names = [field.name for field in exercise.fields]
        grid = product(*map(settings_of, exercise.fields))
        answers += [dict(zip(names, values, strict=True)) for values in grid]
    return answers


def marked(exercise, answer):
    try:
        verdict = exercise.mark(answer)
    except InputError as error:
        return str(error)
    return [bool(verdict.correct), verdict.mistake]


def verdicts(assignment, seats, ids):
    found = {}
    for id, seat in product(ids, seats):
        variant = assignment.variant(assignment.tasks[id], seat)
        marks = [marked(variant.exercise, answer) for answer in answers_to(variant.exercise)]
        found[f"{id} {seat}"] = [variant.draw, variant.exercise.question, marks]
    return json.dumps(found)
