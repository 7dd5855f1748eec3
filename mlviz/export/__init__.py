"""What can be taken away from a step: tables, a saved run, and code that repeats it."""

from mlviz.export.offers import Download, downloads

__all__ = ["Download", "downloads"]
