"""The controls of the page Compare."""

from contextlib import suppress
from dataclasses import replace

from mlviz.classroom.course_data import served_data
from mlviz.compare.comparison import SPLITS
from mlviz.compare.leaderboard import LEARNERS, suited
from mlviz.compare.plan import TUNE, USUAL_SPLITS, Plan
from mlviz.compare.sweep import MAX_VALUES, Sweep, sweepable
from mlviz.datasets import DATASETS
from mlviz.errors import InputError
from mlviz.figures.style import Json
from mlviz.knobs import Knob, spell
from mlviz.methods import METHODS
from mlviz.pages import elements as el
from mlviz.reading.upload import Upload
from mlviz.runs.goals import idle_knobs

NO_KNOB = "(none)"


def data_menu(chosen: str, upload: Upload | None) -> Json:
    names = ({} if chosen else {"": "Choose one"}) | ({Upload.id: Upload.name} if upload else {})
    names |= {key: data.name for key, data in served_data().items()}
    names |= {key: source.name for key, source in DATASETS.items()}
    return el.menu("Dataset", names, chosen, el.action("data"), strong=True)


def controls(plan: Plan, upload: Upload | None) -> list[Json]:
    experiment = plan.experiment
    swept = {axis.name for axis in plan.axes if plan.part == Sweep.id}

    def knobs(listed: list[Knob], more: str) -> list[Json]:
        fixed = [knob for knob in listed if knob.name not in swept]
        return el.knob_controls(fixed, experiment.__getitem__, more)

    # Here the shape of synthetic data is a side issue, so its knobs fold away.
    data = {**experiment.data_knobs, **experiment.setup_knobs}
    data |= {
        name: replace(data[name], advanced=True) for name in ("k", "seed", *experiment.data_knobs)
    }
    data["new_classes"] = replace(data["new_classes"], advanced=False)
    idle = idle_knobs(experiment)
    idle |= {"k"} if "goal" in idle or experiment["goal"] != "classification" else set()
    data = {name: data[name] for name in ("goal", "new_classes", *data) if name not in idle}
    shown = [data_menu(experiment.data, upload), *knobs(list(data.values()), "More data settings")]
    if plan.part == Sweep.id:
        names = {experiment.method: METHODS[experiment.method].about.name} | LEARNERS
        shown.append(el.menu("Method", names, experiment.method, el.action("method"), strong=True))
        for place in range(2 * bool(plan.axes)):
            shown += _axis(plan, place)
        others = [replace(knob, advanced=True) for knob in experiment.method_knobs.values()]
        shown += knobs(others, "The method's other knobs")
    else:
        shown += _entrants(plan)
    splits = plan.splits or USUAL_SPLITS[plan.part]
    with suppress(InputError):  # the page says why the data cannot be loaded
        splits = plan.comparison.splits
    return [*shown, el.knob_control(SPLITS, splits)]


def _entrants(plan: Plan) -> list[Json]:
    def switch(key: str) -> Json:
        return el.control(
            "switch", LEARNERS[key], spell(key in plan.methods), el.action("entrant", key)
        )

    help = "Untick them all to get back the suggested ones."
    others = el.fold("Add a method", (switch(key) for key in LEARNERS if key not in plan.methods))
    why = []
    with suppress(InputError):  # the page says why the data cannot be loaded
        methods, reason = suited(plan.experiment)
        if set(methods) <= set(plan.methods):
            names = ", ".join(LEARNERS[key] for key in methods)
            which = "these" if methods == plan.methods else names
            which = "this" if which == "these" and len(methods) == 1 else which
            why.append(el.text(f"Why {which}? {reason}.", "caption"))
    tune = el.knob_control(TUNE, plan.tune)
    return [el.text("Methods", "strong", help), *map(switch, plan.methods), *why, others, tune]


def _axis(plan: Plan, place: int) -> list[Json]:
    axes, knobs = plan.axes, sweepable(plan.experiment)
    axis, taken = axes[place] if place < len(axes) else None, axes[1 - place : 2 - place]
    names = {NO_KNOB: "Nothing: draw a curve"} if place else {}
    names |= {name: knob.label for name, knob in knobs.items() if name not in dict(taken)}
    label, does = "Second knob" if place else "Sweep", el.action("axis", str(place))
    shown = [el.menu(label, names, axis.name if axis else NO_KNOB, does, strong=True)]
    if axis is None:
        return shown
    knob = plan.experiment.knobs[axis.name]
    if knob.choices:
        chosen = [spell(value) for value in axis.values]
        return shown + [
            el.control(
                "switch", title, spell(key in chosen), el.action("value", f"{axis.name}:{key}")
            )
            for key, title in knob.choices
        ]
    help = (
        f"{knob.help} Up to {MAX_VALUES[True]} values with commas between them, each "
        f"{knob.accepted(widget=True)}. Or a range: 1..9 for five values, 1..9:3 for three."
    )
    does = el.action("values", axis.name)
    return [
        *shown,
        el.control("text", f"Values of {knob.label}", axis.spelled(", "), does, help=help),
    ]
