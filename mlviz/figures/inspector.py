"""The strip that names the classes, or shows the chosen point's neighbours before and now."""

from collections.abc import Sequence

from mlviz.arrays import Ints
from mlviz.datasets.drawing import Drawing
from mlviz.figures import rows, style
from mlviz.figures.cloud import Cloud, Neighbourhood
from mlviz.figures.overlays import Key
from mlviz.figures.style import Json
from mlviz.methods import Euclidean
from mlviz.metrics.neighbors import vote
from mlviz.step import Batch, Pair, Step
from mlviz.words import counted

MAX_CLASSES = 10


def inspect(
    cloud: Cloud, step: Step | None, near: Neighbourhood | None, keys: list[Key], coloured: bool
) -> list[Json]:
    """Groups of a label, some items (a marker, a name, perhaps a picture) and a remark.

    `step` is None if the pictures do not show what it worked on.
    """
    if near is None or cloud.chosen is None:
        return _legend(cloud, step, keys, coloured)
    groups = [
        {
            "label": f"Row {cloud.rows[cloud.chosen]} ({cloud.role(cloud.chosen)})",
            "items": [row_item(cloud, cloud.chosen)],
        }
        | _as_list(cloud, 1),
        _voters(cloud, f"Before ({cloud.run.scorer.plain_name})", near.before, style.MUTED, "dot"),
        _voters(cloud, "Now", near.now, style.INK, "solid"),
    ]
    if isinstance(cloud.run.learner, Euclidean):  # nothing has changed since "before"
        groups[1:] = [groups[2] | {"label": "Its nearest"}]
    if step is not None and near.margin is not None:
        targets, impostors = near.margin.targets, near.margin.impostors
        rings = [
            _ring(counted(len(targets), "target"), style.ACCENT),
            _ring(counted(len(impostors), "impostor"), style.WARNING),
        ]
        groups.append({"label": "", "items": rings})
    return groups


def _legend(cloud: Cloud, step: Step | None, keys: list[Key], coloured: bool) -> list[Json]:
    names = cloud.run.split.dataset.class_names
    items = [_class(label, name) for label, name in enumerate(names[:MAX_CLASSES])]
    if not coloured:
        items = [item | {"colour": style.MUTED} for item in items]
    if len(names) > MAX_CLASSES:
        items = items[:3]
    more = f"and {len(names) - len(items)} more" if len(names) > len(items) else ""
    marks = [
        {"label": "hollow: held out for validation", "colour": style.MUTED, "symbol": "square-open"}
    ]
    marks *= len(cloud.y) > cloud.n_seen
    if cloud.n_seen > cloud.n_train:
        marks.append(_class(-1, "no label"))
    keys = keys + (_step_keys(step) if step else [])
    hint = "Click a point" + (" to see its neighbours." if len(keys) < 2 else ".")
    drawn = isinstance(cloud.run.experiment.own, Drawing)  # its tools have their own words
    return [
        {"label": "Classes", "items": items, "remark": more},
        *key_groups(keys, marks),
        *[{"label": "", "items": [], "remark": hint, "hint": True}] * (not drawn and len(keys) < 3),
    ]


def key_groups(keys: Sequence[Key], marks: Sequence[Json] = ()) -> list[Json]:
    """The markers in one group, after those given, and then a group for each line."""
    more = ({"label": k.label, "colour": k.colour, "symbol": k.symbol} for k in keys if k.symbol)
    items = [*marks, *more]
    return [{"label": "", "items": items}] * bool(items) + [
        {"label": "", "items": [], "colour": key.colour, "dash": key.dash, "remark": key.label}
        for key in keys
        if key.dash
    ]


def vote_groups(cloud: Cloud, near: Neighbourhood) -> list[Json]:
    """The chosen point and its present vote, and nothing else."""
    assert cloud.chosen is not None
    voters = _voters(cloud, f"Its {len(near.now)} nearest:", near.now, "", "")
    return [{"label": "The ringed point:", "items": [row_item(cloud, cloud.chosen)]}, voters]


def _step_keys(step: Step) -> list[Key]:
    keys, focus = [], step.focus
    if isinstance(focus, Pair):
        keys.append(
            Key(
                f"this step's {'dis' * (not focus.similar)}similar pair",
                style.INK,
                "",
                "circle-open",
            )
        )
    if isinstance(focus, Batch):
        some = f" ({len(focus.pairs)} of {focus.total:,} drawn)" * (focus.total > len(focus.pairs))
        keys += [Key("dissimilar pair", *style.PAIR_LINES[-1])]
        keys += [Key(f"similar pair{some}", *style.PAIR_LINES[1])]
    return keys


def _voters(cloud: Cloud, label: str, places: Ints, colour: str, dash: str) -> Json:
    voted, own = vote(cloud.y[places][None])[0], cloud.y[cloud.chosen]
    items = [row_item(cloud, place) for place in places]
    listed = _as_list(cloud, len(places))
    if listed:  # the room goes to the texts, unless the class is another one
        for item, label_of_row in zip(items, cloud.y[places], strict=True):
            item["label"] *= bool(label_of_row != own)
    elif sum(len(item["label"]) for item in items) > 15:  # the markers have to do
        items = [item | {"label": ""} for item in items]
    unknown = own < 0 or cloud.run.split.dataset.scored_by_marks
    remark = "" if unknown else "✓ right vote" if voted == own else "✗ wrong vote"
    line = {"colour": colour, "dash": dash}
    return {"label": label, **line, "items": items, "remark": remark, **listed}


def _as_list(cloud: Cloud, room: int) -> Json:
    """Texts need a line each."""
    return {} if cloud.run.split.dataset.texts is None else {"room": room}


def row_item(cloud: Cloud, place: int, side: int = rows.MAX_SIDE) -> Json:
    dataset, label, row = cloud.run.split.dataset, int(cloud.y[place]), int(cloud.rows[place])
    item = _class(label, rows.class_name(dataset, label))
    item["title"] = f"row {row}: {item['label']}"
    if dataset.texts is not None:
        item["text"] = rows.text(dataset, row)
    if rows.picture_shape(dataset):
        item["image"] = rows.picture(dataset, row, side)
    return item


def _class(label: int, name: str) -> Json:
    return {"label": name, "colour": style.class_colour(label), "symbol": style.class_symbol(label)}


def _ring(label: str, colour: str) -> Json:
    return {"label": label, "colour": colour, "symbol": "circle-open"}
