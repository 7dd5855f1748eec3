"""`mlviz.show` and `mlviz.watch`: the player in a notebook."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.notebook.playback import PlaybackWidget
    from mlviz.notebook.widget import PlayerWidget
    from mlviz.programming.task import Function, Task


def show(what: Any, X: Any = None, y: Any = None, **settings: Any) -> "PlayerWidget":
    """Play an estimator on some data, or a saved run, with a control for each of its knobs.

    X is an array, a sparse matrix, a DataFrame, a dataset's id or a file. The rows are split and
    scaled as by `load_data`, whose `settings` this takes, and also `k` and the keys of a link that
    choose the view, such as `step` and `why`. The estimator itself is left as it is.
    """
    from mlviz.notebook.arguments import link_of

    _require_anywidget("show")
    from mlviz.notebook.widget import PlayerWidget

    return PlayerWidget(link_of(what, X, y, settings))


def watch(task: "str | Task", function: "Function") -> "PlaybackWidget":
    """Play a solver that is built around your function for a task, beside the reference.

    The function is called now, and never again by the player.
    """
    _require_anywidget("watch")
    from mlviz.notebook.playback import PlaybackWidget
    from mlviz.programming.playback import Playback

    return PlaybackWidget(Playback(task, function))


def _require_anywidget(name: str) -> None:
    try:
        import_module("anywidget")
    except ModuleNotFoundError as error:
        if error.name not in ("anywidget", "traitlets"):
            raise
        raise InputError(f'mlviz.{name} needs anywidget: pip install -e ".[notebook]"') from None
