"""`mlviz.show`: the player in a notebook."""

from typing import TYPE_CHECKING, Any

from mlviz.errors import InputError

if TYPE_CHECKING:
    from mlviz.notebook.widget import PlayerWidget


def show(what: Any, X: Any = None, y: Any = None, **settings: Any) -> "PlayerWidget":
    """Play an estimator on some data, or a saved run, with a control for each of its knobs.

    X is an array, a sparse matrix, a DataFrame, a dataset's id or a file. The rows are split and
    scaled as by `load_data`, whose `settings` this takes, and also `k` and the keys of a link that
    choose the view, such as `step` and `why`. The estimator itself is left as it is.
    """
    from mlviz.notebook.arguments import link_of

    try:
        from mlviz.notebook.widget import PlayerWidget
    except ModuleNotFoundError as error:
        if error.name not in ("anywidget", "traitlets"):
            raise
        raise InputError('mlviz.show needs anywidget: pip install -e ".[notebook]"') from None
    return PlayerWidget(link_of(what, X, y, settings))
