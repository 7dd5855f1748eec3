"""Start here: the story of data/lessons/stories/start.toml."""

from mlviz.ui.common.bridge import slot

slot("main")
