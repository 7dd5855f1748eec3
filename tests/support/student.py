"""Fills in an exercise in the browser, as a student would."""

from playwright.sync_api import Page, expect

from mlviz.classroom.exercises.base import Answer, Exercise
from mlviz.classroom.exercises.penalty import STRENGTHS
from mlviz.knobs import Knob
from tests.support.menus import choose


def answer(page: Page, exercise: Exercise, given: Answer) -> None:
    form = page.locator(".st-key-exercise")
    for field in exercise.fields:
        value = given[field.name]
        if isinstance(field, Knob):
            _turn(page, field, value)
        elif field.form == "one":
            group = form.get_by_role("radiogroup", name=field.label)
            group.get_by_text(value, exact=True).click()
        elif field.form == "some":
            for option in value:
                form.get_by_test_id("stButtonGroup").get_by_text(option, exact=True).click()
        else:
            form.get_by_label(field.label, exact=True).fill(str(value))
    form.get_by_role("button", name="Check").or_(form.get_by_role("button", name="Lock in")).click()


def _turn(page: Page, knob: Knob, value: float | str) -> None:
    if knob.choices:
        menu = page.get_by_role("combobox", name=knob.label)
        choose(page, knob.label, dict(knob.choices)[str(value)])
        expect(menu).to_have_value(dict(knob.choices)[str(value)])
        return
    stops = [stop for stop in STRENGTHS if stop >= knob.low]
    place = stops.index(float(value)) if knob.log else value
    slider = page.get_by_role("slider", name=knob.label)
    slider.fill(str(int(place) - 1 if place else 1), force=True)
    slider.press("ArrowRight" if place else "ArrowLeft")  # only a key makes it report
    page.wait_for_timeout(400)  # and only after a pause
