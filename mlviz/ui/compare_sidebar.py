"""The controls of the page Compare."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mlviz.compare.comparison import SPLITS
from mlviz.compare.leaderboard import LEARNERS, suited_methods
from mlviz.compare.plan import USUAL_SPLITS
from mlviz.compare.sweep import MAX_VALUES, Axis, Sweep, read_axis, sweepable
from mlviz.datasets import DATASETS
from mlviz.errors import InputError
from mlviz.knobs import Knob, Value, spell
from mlviz.methods import METHODS
from mlviz.reading.upload import Upload
from mlviz.ui.compare_desk import DESK, CompareDesk
from mlviz.ui.widgets import bind, group, widget

NO_KNOB = "(none)"


def show(desk: CompareDesk) -> None:
    plan, experiment, change = desk.plan, desk.plan.experiment, partial(_change, desk)
    swept = {axis.name for axis in plan.axes if plan.part == Sweep.id}
    data = {**experiment.data_knobs, **experiment.setup_knobs}

    def knobs(listed: list[Knob], more: str) -> None:
        fixed = [knob for knob in listed if knob.name not in swept]
        group(fixed, experiment.__getitem__, change, more, DESK)

    with st.sidebar:
        names = {Upload.id: Upload.name} if desk.session.upload else {}
        names |= {key: source.name for key, source in DATASETS.items()}
        _menu("**Dataset**", names, experiment.data, partial(_choose_data, desk))
        # Here the shape of synthetic data is a side issue, so its knobs fold away.
        folded = {
            name: replace(data[name], advanced=True)
            for name in ("k", "seed", *experiment.data_knobs)
        }
        knobs(list((data | folded).values()), "More data settings")
        if plan.part == Sweep.id:
            names = {experiment.method: METHODS[experiment.method].about.name} | LEARNERS
            _menu("**Method**", names, experiment.method, partial(_choose_method, desk))
            for place in range(2 * bool(plan.axes)):
                _axis(desk, place)
            others = [replace(knob, advanced=True) for knob in experiment.method_knobs.values()]
            knobs(others, "The method's other knobs")
        else:
            st.multiselect(
                "**Methods**", LEARNERS, list(plan.methods), format_func=LEARNERS.__getitem__,
                help="Each runs with its default settings. Clear it for those that suit the data.",
                **bind("compare methods", list(plan.methods), partial(_choose_methods, desk)),
            )  # fmt: skip
        splits = plan.splits or USUAL_SPLITS[plan.part]
        widget(SPLITS, splits, lambda _, n: _set(desk, splits=n), DESK)


def _menu(label: str, names: dict[str, str], value: str, choose: Any) -> None:
    st.selectbox(
        label, names, list(names).index(value), format_func=names.__getitem__,
        **bind(f"compare {label}", value, choose),
    )  # fmt: skip


def _axis(desk: CompareDesk, place: int) -> None:
    axes, knobs = desk.plan.axes, sweepable(desk.plan.experiment)
    axis, taken = axes[place] if place < len(axes) else None, axes[1 - place : 2 - place]
    names = {NO_KNOB: "Nothing: draw a curve"} if place else {}
    names |= {name: knob.label for name, knob in knobs.items() if name not in dict(taken)}
    label = "**And against**" if place else "**Sweep**"
    _menu(label, names, axis.name if axis else NO_KNOB, partial(_set_axis, desk, place))
    if axis is None:
        return
    knob, key = knobs[axis.name], f"compare values {place} {axis.name}"
    label, choices = f"Values of {knob.label}", dict(knob.choices)
    if choices:
        chosen = [spell(value) for value in axis.values]
        st.multiselect(
            label, choices, chosen, format_func=choices.__getitem__,
            **bind(key, chosen, lambda keys: _set_axis(desk, place, axis.name, ",".join(keys))),
        )  # fmt: skip
    else:
        st.text_input(
            label, axis.spelled(", "), max_chars=300,
            help=f"{knob.help}\n\nUp to {MAX_VALUES[True]} values with commas between them, each "
            f"{knob.accepted(widget=True)}. Or a range: `1..9` for five, `1..9:3` for three.",
            **bind(key, axis.spelled(", "), partial(_set_axis, desk, place, axis.name)),
        )  # fmt: skip


def _set(desk: CompareDesk, **changes: Any) -> None:
    desk.change(replace(desk.plan, **changes))


def _set_axis(desk: CompareDesk, place: int, name: str, text: str = "") -> None:
    axes: list[Axis] = list(desk.plan.axes)
    try:
        # The method may have changed in the same instant, and its knobs with it.
        if name in sweepable(desk.plan.experiment):
            axes[place : place + 1] = [read_axis(desk.plan.experiment, name, text, widget=True)]
        elif name == NO_KNOB:
            del axes[1:]
        _set(desk, axes=tuple({axis.name: axis for axis in axes}.values()))
    except InputError as error:
        desk.notices = [str(error)]


def _choose_methods(desk: CompareDesk, methods: list[str]) -> None:
    _set(desk, methods=tuple(methods))


def _choose_method(desk: CompareDesk, method: str) -> None:
    desk.change(desk.plan.on(desk.plan.experiment.with_method(method)))


def _choose_data(desk: CompareDesk, data: str) -> None:
    source = desk.session.upload if data == Upload.id else data
    if source is None:
        return
    experiment = desk.plan.experiment.with_data(source)
    if desk.plan.part == Sweep.id:
        desk.change(desk.plan.on(experiment))
        return
    with suppress(InputError):  # the page says why
        experiment = experiment.with_method(suited_methods(experiment)[0])
    desk.start(experiment)


def _change(desk: CompareDesk, knob: Knob, value: Value) -> None:
    experiment = desk.plan.experiment
    # The dataset or the method may have changed in the same instant, and this knob with it.
    if knob.name in experiment.knobs and experiment.knobs[knob.name].allows(value, widget=True):
        desk.change(desk.plan.on(experiment.with_settings({knob.name: value})))
