"""One figure, for a slide or another site's page."""

from mlviz.ui.common.bridge import slot

slot("main")
