"""Figures as the text that the player decodes."""

import base64
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from mlviz.figures.style import Json


def with_frames(reply: Json, frames: Iterable[str]) -> str:
    """`frames` are encoded already, since their size decides how many are sent."""
    return encode(reply)[:-1] + f',"frames":[{",".join(frames)}]}}'


def encode(value: Json) -> str:
    return json.dumps(value, default=_pack, allow_nan=False, separators=(",", ":"))


def _pack(value: Any) -> Any:
    """Arrays travel in Plotly's own binary form."""
    if not isinstance(value, np.ndarray):
        return value.item()
    dtype = "u1" if value.dtype == np.uint8 else "f4"
    data = base64.b64encode(value.astype(f"<{dtype}").tobytes()).decode()
    return {"dtype": dtype, "bdata": data, "shape": ",".join(map(str, value.shape))}
