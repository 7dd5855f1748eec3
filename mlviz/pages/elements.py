"""The controls and words of a page, as the JSON that `static/elements.js` draws."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from markdown_it import MarkdownIt

from mlviz.figures.style import Json
from mlviz.knobs import AUTO, Knob, Value, in_effect, spell

LONGEST_SLIDER = 1000  # a wider linear range is typed in

PLAYER, IMAGE_BUTTONS = {"type": "player"}, {"type": "images"}


def action(kind: str, name: str = "", value: Any = None) -> Json:
    """It calls the page's `on_KIND`. A control puts its own value into it."""
    return {"kind": kind, "name": name, "value": value}


def url(path: str, query: Mapping[str, str] = {}) -> str:
    """Relative to the app's front page."""
    return f"./{path}" + f"?{urlencode(query)}" * bool(query)


def text(words: str, look: str = "", help: str = "") -> Json:
    """Only the look "lead", which is for our own words, reads **bold**."""
    return {"type": "text", "text": words, "look": look, "help": help}


def prose(markdown: str) -> Json:
    """A teacher's words. HTML in them stays text, and they can load no image."""
    html = MarkdownIt("commonmark", {"html": False}).disable("image").render(markdown)
    return {"type": "prose", "html": html}


def box(look: str, children: Iterable[Json]) -> Json:
    return {"type": "box", "look": look, "children": list(children)}


def fold(label: str, children: Iterable[Json]) -> Json:
    return {"type": "fold", "label": label, "children": list(children)}


def dialog(label: str, title: str, children: Iterable[Json], **more: Any) -> Json:
    """A button with that label opens it."""
    return {"type": "dialog", "label": label, "title": title, "children": list(children), **more}


def button(label: str, **more: Any) -> Json:
    """With an `action`, a `command` or a `download`; perhaps `look`, `help` or a `shortcut`."""
    return {"type": "button", "label": label, **more}


def link(label: str, href: str, look: str = "") -> Json:
    return {"type": "link", "label": label, "href": href, "look": look}


def control(form: str, label: str, value: Any, does: Json, **more: Any) -> Json:
    return {"type": "control", "form": form, "label": label, "value": value, "action": does, **more}


def menu(label: str, options: Mapping[str, str], value: str, does: Json, **more: Any) -> Json:
    return control("menu", label, value, does, options=list(options.items()), **more)


def tabs(label: str, options: Mapping[str, str], value: str, kind: str) -> Json:
    buttons = (
        button(title, action=action(kind, value=key), pressed=key == value)
        for key, title in options.items()
    )
    return box("tabs", buttons) | {"label": label}


def knob_control(knob: Knob, value: Value) -> Json:
    """Its values travel as a link spells them."""
    does, spelled = action("set", knob.name), spell(value)
    if knob.choices:
        return menu(knob.label, dict(knob.choices), spelled, does, help=knob.help)
    if knob.kind is bool:
        return control("switch", knob.label, spelled, does, help=knob.help)
    if knob.log or knob.optional:
        return control(
            "slider", knob.label, spelled, does, help=knob.help, stops=stops(knob, value)
        )
    form = "number" if knob.high - knob.low > LONGEST_SLIDER else "slider"
    ends = {"min": knob.low, "max": knob.high, "step": knob.step or 1}
    return control(form, knob.label, spelled, does, help=knob.help, **ends)


def knob_controls(
    knobs: Collection[Knob], value_of: Callable[[str], Value], more: str
) -> list[Json]:
    """The knobs that have an effect, with the advanced ones folded under `more`."""
    active = in_effect(knobs, value_of)
    plain, advanced = (
        [knob_control(knob, value_of(knob.name)) for knob in active if knob.advanced == folded]
        for folded in (False, True)
    )
    return plain + [fold(more, advanced)] * bool(advanced)


def stops(knob: Knob, current: Any) -> list[str]:
    """1, 2, 3, 5, 10, 20 and so on through the knob's range, with its current value."""
    powers = range(math.floor(math.log10(knob.low)), math.ceil(math.log10(knob.high)) + 1)
    round_values = {float(f"{digit}e{power}") for power in powers for digit in (1, 2, 3, 5)}
    values = {v for v in round_values if knob.low <= v <= knob.high}
    values |= {float(v) for v in (knob.low, knob.high, knob.default, current) if v is not None}
    return [AUTO] * knob.optional + [spell(knob.kind(v)) for v in sorted(values)]
