"""An Experiment is plain, hashable settings. A link and a command line spell the same one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

from mlviz.datasets import DATASETS
from mlviz.datasets.base import Dataset, Source
from mlviz.datasets.drawing import Drawing
from mlviz.datasets.scaling import SCALINGS
from mlviz.datasets.split import Split, split_and_scale
from mlviz.errors import InputError
from mlviz.knobs import Knob, Value, knobs_of, spell
from mlviz.methods import METHODS
from mlviz.methods.about import About, Family
from mlviz.methods.base import Learner
from mlviz.methods.kernel import ABOUT as KERNEL_TRICK
from mlviz.methods.kernel import COMPONENTS, KERNEL, WIDTH, Kernelized
from mlviz.reading.upload import CourseData

# What the picker and the overview list: the methods, and the switch that is no method of its own.
ENTRIES: dict[str, About] = {
    about.id: about
    for family in Family
    for about in (KERNEL_TRICK, *(method.about for method in METHODS.values()))
    if about.family is family
}

SCALING = Knob(
    "Scaling", choices=SCALINGS,
    help="Applied before learning, and fitted on the training rows alone. Standardising gives "
    "each feature variance 1; whitening also removes their correlations; PCA keeps the directions "
    "of most variance.",
)  # fmt: skip
PCA_COMPONENTS = Knob(
    "Principal components", 2, 100, valid=(1, 2000), only_if=("scaling", "pca"),
    help="How many directions PCA keeps, at most.",
)  # fmt: skip
LABELED_FRACTION = Knob(
    "Labelled fraction", 0, 1, step=0.01, advanced=True,
    help="The share of training rows that keep their label, and so can vote. Each class keeps at "
    "least two. With a target task or domain, only its labels are hidden; at 0, a target domain "
    "keeps none.",
)  # fmt: skip
MAX_ROWS = Knob(
    "Rows used", 100, 1_000_000, valid=(12, math.inf), log=True, advanced=True,
    help="Work on a random sample of about this many rows, with each class in proportion. Auto "
    "uses all of them.",
)  # fmt: skip
GOAL = Knob(
    "Goal",
    choices=(
        ("classification", "Classify: kNN error"),
        ("retrieval", "Retrieve: MAP@R"),
        ("verification", "Verify pairs: AUC"),
    ),
    help="What the metric is for: naming a row's class, finding all the rows of its class, or "
    "telling whether two rows share one. Compare and the command line score and choose by it. "
    "Embeddings start with retrieval.",
)  # fmt: skip
NEW_CLASSES = Knob(
    "New classes will appear", advanced=True,
    help="Hold out whole classes, and search among their rows. What helps the classes that were "
    "learned from can harm new ones. It takes at least 6 classes.",
)  # fmt: skip
K = Knob(
    "k of the kNN score", 1, 15, valid=(1, 100),
    help="How many neighbours vote when the error is measured. It does not affect learning.",
)  # fmt: skip
SEED = Knob(
    "Seed", 0, 2**32 - 1,
    help="Decides the synthetic points, which rows are held out, and the solver's random choices. "
    "Try several before you trust a difference.",
)  # fmt: skip


@dataclass(frozen=True)
class Setup:
    """The knobs that belong to neither the dataset nor the method."""

    scaling: Annotated[str, SCALING] = "standardise"
    pca_components: Annotated[int, PCA_COMPONENTS] = 50
    labeled_fraction: Annotated[float, LABELED_FRACTION] = 1.0
    max_rows: Annotated[int | None, MAX_ROWS] = None
    goal: Annotated[str, GOAL] = "classification"
    new_classes: Annotated[bool, NEW_CLASSES] = False
    k: Annotated[int, K] = 3
    seed: Annotated[int, SEED] = 0


@dataclass(frozen=True)
class KernelSwitch:
    """The knobs that every linear method has besides its own."""

    kernel: Annotated[bool, KERNEL] = False
    kernel_width: Annotated[float, WIDTH] = Kernelized.kernel_width
    kernel_components: Annotated[int, COMPONENTS] = Kernelized.kernel_components


@dataclass(frozen=True)
class Experiment:
    data: str  # a dataset id
    method: str
    settings: tuple[tuple[str, Value], ...] = ()  # those that differ from their defaults, sorted
    own: Source | None = None  # an upload, a drawing or a course's data: in no catalogue
    template: Learner | None = None  # from Python: its class, and its parameters that are no knobs

    @classmethod
    def on(cls, own: Source, method: str) -> "Experiment":
        return cls(own.id, method, own=own)

    @classmethod
    def showcase(cls, method: str) -> "Experiment":
        """That of an entry of ENTRIES. The kernel trick is shown on the first method."""
        about, method = ENTRIES[method], method if method in METHODS else next(iter(METHODS))
        return cls(about.showcase, method).with_settings(about.showcase_settings)

    @property
    def method_type(self) -> type[Learner]:
        return METHODS[self.method] if self.template is None else type(self.template)

    @property
    def data_knobs(self) -> Mapping[str, Knob]:
        return {} if self.own else knobs_of(DATASETS[self.data])

    @property
    def setup_knobs(self) -> Mapping[str, Knob]:
        knobs, source = dict(knobs_of(Setup)), self.own or DATASETS[self.data]
        for name in ("scaling", "labeled_fraction"):
            knobs[name] = replace(knobs[name], default=getattr(source, name))
        if source.scaling == "unit":  # embeddings, known without loading them
            knobs["goal"] = replace(knobs["goal"], default="retrieval")
        if isinstance(source, Drawing):  # it is edited in the coordinates that the solver sees
            knobs["scaling"] = replace(knobs["scaling"], choices=SCALINGS[:1])
        return knobs

    @property
    def method_knobs(self) -> Mapping[str, Knob]:
        method = self.method_type
        return {**knobs_of(method), **(knobs_of(KernelSwitch) if method.about.linear else {})}

    @property
    def kernelized(self) -> bool:
        return self.method_type.about.linear and self["kernel"]

    @property
    def limit(self) -> int:
        """The most iterations."""
        return self["max_iter"] if "max_iter" in self.knobs else self.method_type.max_iter

    @cached_property
    def knobs(self) -> Mapping[str, Knob]:
        return {**self.data_knobs, **self.setup_knobs, **self.method_knobs}

    def __getitem__(self, name: str) -> Any:
        return dict(self.settings).get(name, self.knobs[name].default)

    def with_settings(self, changes: Mapping[str, Value]) -> "Experiment":
        knobs, values = self.knobs, {**dict(self.settings), **changes}
        changed = {name: value for name, value in values.items() if value != knobs[name].default}
        return replace(self, settings=tuple(sorted(changed.items())))

    def with_text(self, name: str, text: str, *, widget: bool = False) -> "Experiment":
        """Set one knob from its spelling; for a link, only as far as its widget goes."""
        if name not in self.knobs:
            raise InputError(
                f"There is no setting {name[:40]!r} here. The settings are {', '.join(self.knobs)}."
            )
        return self.with_settings({name: self.knobs[name].parse(text, widget=widget)})

    def with_data(self, data: str | Source) -> "Experiment":
        """Another dataset, with its own defaults."""
        kept = {*self.method_knobs, "k", "seed"}
        settings = tuple(s for s in self.settings if s[0] in kept)
        if isinstance(data, Source):
            return replace(self, data=data.id, settings=settings, own=data)
        return replace(self, data=data, settings=settings, own=None)

    def with_method(self, method: str) -> "Experiment":
        """Another method, with its own defaults."""
        kept = tuple(s for s in self.settings if s[0] not in self.method_knobs)
        return replace(self, method=method, settings=kept, template=None)

    def with_entry(self, entry: str) -> "Experiment":
        """Another method; or the kernel trick, on this method if it is linear."""
        if entry in METHODS:
            return self.with_method(entry)
        linear = self if self.method_type.about.linear else self.with_method(next(iter(METHODS)))
        return linear.with_settings({"kernel": True})

    @property
    def entry(self) -> str:
        return KERNEL_TRICK.id if self.kernelized else self.method

    def spelled(self) -> dict[str, str]:
        settings = {name: spell(value) for name, value in self.settings}
        keyed = self.own and not isinstance(self.own, CourseData)
        own = {self.data: self.source().key} if keyed else {}
        return {"data": self.data, "method": self.method, **settings, **own}

    def source(self) -> Source:
        return self.own or DATASETS[self.data](**{name: self[name] for name in self.data_knobs})

    def dataset(self) -> Dataset:
        return self.source().load(self["seed"])

    def posed_dataset(self) -> Dataset:
        """The dataset, set to hold out whole classes if new ones will appear."""
        dataset = self.dataset()
        return replace(dataset, unseen_classes=True) if self["new_classes"] else dataset

    def split(self) -> Split:
        names = "scaling", "pca_components", "seed", "labeled_fraction", "max_rows"
        return split_and_scale(self.posed_dataset(), *(self[name] for name in names))

    def estimator(self) -> Learner:
        method = self.method_type
        given = {} if self.template is None else self.template.get_params(deep=False)
        knobs = {name: self[name] for name in knobs_of(method)}
        if knobs.get("aim") == "auto" and self.posed_dataset().unseen_classes:
            knobs["aim"] = "unseen"  # Contrastive's usual training would harm them
        learner = method(**given | knobs | {"random_state": self["seed"]})
        if self.kernelized:
            return Kernelized(learner, self["kernel_width"], self["kernel_components"])
        return learner
