"""A widget for any knob. It shows the value that it is given, and reports changes."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import streamlit as st

from mlviz.knobs import AUTO, Knob, Value, in_effect, spell

UNSEEN_CHANGE = "unseen change"  # set by a widget, and cleared when the whole page runs
LONGEST_SLIDER = 1000  # a wider linear range is typed in


def bind(key: str, value: Any, change: Callable[[Any], None]) -> Mapping[str, Any]:
    """The arguments that make a widget show `value` and call `change` with another.

    Streamlit sends a set value only once, and a widget that mounts late misses it. So callers also
    give `value` as the widget's default.
    """
    if st.session_state.get(key) != value:
        st.session_state[key] = value

    def changed() -> None:
        nonlocal value
        # After a quick switch of pages, Streamlit reports every widget of the old one as changed.
        if st.session_state.get(key, value) != value:
            value, st.session_state[UNSEEN_CHANGE] = st.session_state[key], True
            change(value)

    return {"key": key, "on_change": changed}


def catch_up() -> None:
    """Every fragment that reruns by itself starts with this.

    Streamlit can deliver a widget's change with a fragment's request, and then skip the page's run.
    """
    if st.session_state.get(UNSEEN_CHANGE):
        st.rerun()


def group(
    knobs: Collection[Knob],
    value_of: Callable[[str], Value],
    change: Callable[[Knob, Value], None],
    more: str,
    page: str = "",
) -> None:
    """The knobs that have an effect, with the advanced ones folded under `more`."""
    active = in_effect(knobs, value_of)
    for knob in active:
        if not knob.advanced:
            widget(knob, value_of(knob.name), change, page)
    if folded := [knob for knob in active if knob.advanced]:
        with st.expander(more, key=more):
            for knob in folded:
                widget(knob, value_of(knob.name), change, page)


def widget(knob: Knob, value: Value, change: Callable[[Knob, Value], None], page: str = "") -> None:
    """`page` keeps apart the widgets of pages that have the same knob."""

    def changed(chosen: Any) -> None:
        change(knob, knob.parse(f"{chosen:.12g}" if isinstance(chosen, float) else spell(chosen)))

    stepped = knob.log or knob.optional
    key = f"{page} {knob.name} {knob.label} {knob.low} {knob.high} {len(knob.choices)}"
    common = {"help": knob.help, **bind(key, spell(value) if stepped else value, changed)}
    low, high, step = (knob.kind(v) for v in (knob.low, knob.high, knob.step or 1))
    if knob.choices:
        choices = dict(knob.choices)
        st.selectbox(
            knob.label,
            choices,
            list(choices).index(str(value)),
            format_func=choices.__getitem__,
            **common,
        )
    elif knob.kind is bool and knob.optional:
        answers = {AUTO: "Auto", "true": "Always", "false": "Never"}
        place = list(answers).index(spell(value))
        st.selectbox(knob.label, answers, place, format_func=answers.__getitem__, **common)
    elif knob.kind is bool:
        st.toggle(knob.label, bool(value), **common)
    elif stepped:
        st.select_slider(knob.label, stops(knob, value), spell(value), **common)
    elif high - low > LONGEST_SLIDER:
        st.number_input(knob.label, low, high, knob.kind(value), step=step, **common)
    else:
        st.slider(knob.label, low, high, knob.kind(value), step=step, format="%g", **common)


def stops(knob: Knob, current: Any) -> list[str]:
    """1, 2, 3, 5, 10, 20 and so on through the knob's range, with its current value."""
    powers = range(math.floor(math.log10(knob.low)), math.ceil(math.log10(knob.high)) + 1)
    round_values = {float(f"{digit}e{power}") for power in powers for digit in (1, 2, 3, 5)}
    values = {v for v in round_values if knob.low <= v <= knob.high}
    values |= {float(v) for v in (knob.low, knob.high, knob.default, current) if v is not None}
    return [AUTO] * knob.optional + [spell(knob.kind(v)) for v in sorted(values)]
