"""Takes a course's own methods through their first steps, with only what a browser can import."""

import sys
from collections import deque
from itertools import islice

from mlviz.site import stand_ins

STEPS = 3
SHIPPED = {"mlviz", "numpy", "msgspec", "cachetools", "markdown_it", "mdit_py_plugins", "mdurl"}


class OnlyShipped:
    """A finder of modules that finds none, and refuses those that a site does not have."""

    def find_spec(self, name: str, *_: object) -> None:
        if name.partition(".")[0] not in SHIPPED | sys.stdlib_module_names:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def main() -> None:
    stand_ins.install()
    sys.meta_path.insert(0, OnlyShipped())
    from mlviz.methods import METHODS
    from mlviz.methods.own_file import MODULE
    from mlviz.runs.experiment import Experiment
    from mlviz.runs.prepared import PreparedExperiment

    for id, method in METHODS.items():
        if method.__module__ == MODULE:
            steps = PreparedExperiment(Experiment("stripes", id)).start(STEPS)[0]
            deque(islice(steps, STEPS), 0)


if __name__ == "__main__":
    main()
