"""The `mlviz` command, which also writes each Run that it starts to the file MLVIZ_RUN_LOG."""

import os
from pathlib import Path
from typing import Any

from mlviz.cli import main
from mlviz.runs.recording import Recording

start = Recording.start


def counted(run: Recording[Any], *arguments: Any) -> Any:
    with Path(os.environ["MLVIZ_RUN_LOG"]).open("a") as log:
        print(run.experiment.spelled(), file=log)
    return start(run, *arguments)


if __name__ == "__main__":
    Recording.start = counted  # type: ignore[method-assign, assignment]
    main()
