"""One triplet, pair or atom on a plot of its loss."""

import numpy as np

from mlviz.arrays import Floats, Ints, evenly
from mlviz.figures import style
from mlviz.figures.cloud import Cloud
from mlviz.figures.style import Json
from mlviz.metrics import SparseBilinear
from mlviz.metrics.atoms import Atom
from mlviz.runs.reasons import Reasons
from mlviz.step import Pair, Step
from mlviz.why.atoms import atom_example
from mlviz.why.base import MAX_EXAMPLES, Example, short
from mlviz.words import shortened

MAX_DOTS = 150


class LossPanel:
    """Its menu is fixed at the start of the run, so that one example can be followed through it."""

    def __init__(self, reasons: Reasons, cloud: Cloud, choice: int) -> None:
        self.reasons, self.cloud, run = reasons, cloud, cloud.run
        first, second = run.step(0), run.step(1)
        explanation = reasons.explanation(first) if first else None
        assert first is not None and explanation is not None
        self.noun, self.letters = explanation.noun, explanation.letters
        self.choices: list[Ints | Atom | None]  # None follows the solver
        if isinstance(first.metric, SparseBilinear):
            steps = filter(None, map(run.step, range(MAX_EXAMPLES)))
            atoms = dict.fromkeys(step.focus for step in steps if isinstance(step.focus, Atom))
            self.noun, self.choices = "atom", [None, *atoms]
        else:
            self.choices = [*explanation.examples(reasons.table(first.metric), cloud.chosen)]
            if cloud.chosen is None and second is not None and isinstance(second.focus, Pair):
                self.choices.insert(0, None)
        self.place = max(min(choice, len(self.choices) - 1), 0)

    def panel(self) -> Json:
        hidden = {"visible": False, "fixedrange": True}
        x, y = (hidden | {"range": ends} for ends in ([-0.13, 1.06], [-0.36, 1.2]))
        return {"title": f"One {self.noun}", "layout": style.layout((2, 2, 2, 2), xaxis=x, yaxis=y)}

    def controls(self) -> list[Json]:
        options = [
            {"label": self._label(choice), "change": {"example": place}}
            for place, choice in enumerate(self.choices)
        ]
        menu = {"place": "loss", "label": f"Which {self.noun}", "chosen": self.place}
        return [menu | {"options": options}] * bool(options)

    def _label(self, choice: Ints | Atom | None) -> str:
        if choice is None:
            return "this step's"
        if isinstance(choice, Atom):
            a, b = (shortened(self.cloud.run.split.feature_names[at], 12) for at in choice[:2])
            return f"{a} {'+' if choice.sign > 0 else '−'} {b}"
        return "rows " + ", ".join(map(str, self.cloud.rows[choice]))

    def chosen(self, step: Step) -> Ints | Atom | None:
        if not self.choices:
            return None
        if (choice := self.choices[self.place]) is not None:
            return choice
        if isinstance(step.focus, Pair):
            return np.array(step.focus[:2])
        return step.focus if isinstance(step.focus, Atom) else self.choices[1]

    def frame(self, step: Step, previous: Step | None) -> Json:
        chosen, explanation = self.chosen(step), self.reasons.explanation(step)
        if chosen is None or explanation is None:
            return {"traces": [], "caption": f"This point is in no {self.noun}. Choose another."}
        hollow = ""
        if isinstance(chosen, Atom):
            example, earlier = atom_example(step, chosen, self.cloud.run.split.feature_names)
        else:
            example, earlier = explanation.example(self.reasons.table(step.metric), chosen), None
            if previous is not None:
                earlier = explanation.example(self.reasons.table(previous.metric), chosen).at
                hollow = " Hollow: a step earlier."
        return {"traces": _plot(example, earlier), "caption": example.words + hollow}


def _plot(example: Example, earlier: Floats | None) -> list[Json]:
    """Distances can grow a hundredfold in a run, so each frame brings its own labelled axes."""
    loss, some = example.loss, evenly(len(example.at), MAX_DOTS)
    at, earlier = example.at[some], example.at[:0] if earlier is None else earlier[some]
    if not (
        single := len(at) == 1
    ):  # those far beyond the corner cost nothing, and would squeeze the others
        at, earlier = (x[x < 5 * (loss.corner or np.inf)] for x in (at, earlier))
    marked = np.r_[at, earlier, 1.5 * (loss.corner or 0)]
    high = _rounded_up(float(marked.max()))
    low = -_rounded_up(max(-float(marked.min()), high / 4)) if marked.min() < 0 else 0.0
    x = np.sort(np.r_[np.linspace(low, high, 61)[low == 0 :], marked.clip(low, high)])
    y = loss.value(x)
    bottom, top = min(0.0, float(y.min())), float(y.max())
    top = top if top > bottom else 1

    def placed(x: Floats, y: Floats) -> Floats:
        return np.column_stack([(x - low) / (high - low), (y - bottom) / (top - bottom)])

    ticks = np.array([low, high, *filter(None, [loss.corner])])
    across = placed(ticks, ticks)[:, 0]
    apart = np.r_[True, True, np.abs(across[2:] - 0.5) < 0.4]
    dots, size = placed(at, loss.value(at)), 11 if single else 5
    guides = [np.array([[u, 0], [u, v], [0, v]]) for u, v in dots[:single]]
    texts = [*map(short, ticks[apart]), example.axis, short(bottom), short(top), example.height]
    x_text = np.r_[across[apart], 0.5, -0.07, -0.07, 0.03]
    y_text = np.r_[np.full(apart.sum(), -0.12), -0.28, 0.02, 0.98, 1.12]
    return [
        style.lines([np.array([[0, 1], [0, 0], [1, 0]])], style.GRID, 1),
        style.lines(guides, style.MUTED, 1, "dot"),
        style.lines([placed(x, y)], style.INK, 2),
        style.rings(placed(earlier, loss.value(earlier)), style.MUTED, size, 1.2),
        style.dots(dots, style.WARNING, size),
        style.labels(x_text, y_text, texts, style.MUTED, 11),
    ]


def _rounded_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten, so that an axis seldom changes."""
    if not value > 0:
        return 1.0
    power = 10 ** np.floor(np.log10(value))
    return float(min(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= value))
