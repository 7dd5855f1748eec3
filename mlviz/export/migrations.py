"""Brings the header of a run that an earlier release saved up to today's version."""

import re
from typing import Any

GUESSED_LABEL = re.compile(r"The label column was taken to be ['\"](.*)['\"]\.")


def migrate(header: dict[str, Any]) -> None:
    for step in STEPS[header["version"] - 1 :]:
        step(header)


def _from_version_1(header: dict[str, Any]) -> None:
    """Its uploads keep no rows together and name no test rows, so they split as they did."""
    if (upload := header.get("upload")) is None:
        return
    choices = upload["choices"]
    guessed = (found[1] for found in map(GUESSED_LABEL.fullmatch, upload["notes"]) if found)
    label = (choices and choices["label"]) or next(guessed, None)
    upload["origin"] = {"label": label, "columns": [], "group": None, "copies": 0, "test": None}
    upload["labels_file"] = None
    if choices is not None:
        choices |= {"na": "gap", "group_part": None}


def _from_version_2(header: dict[str, Any]) -> None:
    """It knew no embeddings or queries: its rows stay ordinary features, and split as they did."""
    if header["method"] == "nca":  # it had no groups: a point picked among all rows
        header["settings"].setdefault("group_size", 100_000)
    if (upload := header.get("upload")) is not None:
        upload["is_embedding"] = upload["may_have_queries"] = False


STEPS = (_from_version_1, _from_version_2)
VERSION = len(STEPS) + 1
