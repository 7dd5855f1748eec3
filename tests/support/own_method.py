"""The manual's example of a method of one's own."""

import re
from pathlib import Path


def own_method_source():
    manual = (Path(__file__).parents[2] / "docs" / "own-method.md").read_text("utf-8")
    return re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
