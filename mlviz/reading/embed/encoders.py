"""Prepares a batch of texts or images as its model expects, and runs the model on it."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from mlviz.arrays import Floats
from mlviz.reading.embed.models import MODELS, package
from mlviz.reading.file import Member
from mlviz.reading.pictures import Unreadable, open_picture

MAX_TOKENS = 256  # unless the model's folder says otherwise
MAX_CHARACTERS = 50  # for each token; the rest of a long text need not be tokenised
POOLED = ("sentence_embedding", "text_embeds", "image_embeds", "pooler_output")


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _session(weights: Path) -> Any:
    runtime = package("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised too
    # Idle threads would otherwise spin, and take the cores from the app's other visitors.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return runtime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])


def _output(session: Any, preferred: Sequence[str]) -> str:
    names = [output.name for output in session.get_outputs()]
    return str(next((name for name in preferred if name in names), names[0]))


class TextEncoder:
    """The mean of the tokens' vectors, or as a sentence-transformers folder says."""

    def __init__(self, folder: Path) -> None:
        self._session = _session(MODELS["text"].weights_in(folder))
        self._output = _output(self._session, POOLED[:2])  # BERT's pooler is not for sentences
        self._first = _settings(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
        given = _settings(folder / "sentence_bert_config.json")
        self._most = int(given.get("max_seq_length") or MAX_TOKENS)
        # Set in the description, as the ways to set them differ between releases of tokenizers.
        cut = dict(direction="Right", max_length=self._most, strategy="LongestFirst", stride=0)  # noqa: C408
        described = _settings(folder / "tokenizer.json") | {"padding": None, "truncation": cut}
        tokenizer = package("tokenizers").Tokenizer.from_str(json.dumps(described))
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def __call__(self, texts: Sequence[str]) -> Floats:
        rows = [self._tokenizer.encode(text[: MAX_CHARACTERS * self._most]).ids for text in texts]
        lengths = np.array([*map(len, rows)])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, dtype=np.int64)
        ids[mask] = np.concatenate(rows)
        known = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        known["token_type_ids"] = np.zeros_like(ids)
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        (H,) = self._session.run([self._output], inputs)
        if H.ndim == 2:
            return H
        return H[:, 0] if self._first else (H * mask[..., None]).sum(axis=1) / lengths[:, None]


class ImageEncoder:
    """A transformer's class token, or the mean over a convolutional network's last map."""

    def __init__(self, folder: Path) -> None:
        self._session = _session(MODELS["image"].weights_in(folder))
        self._output = _output(self._session, (*POOLED[2:], "last_hidden_state"))
        given = _settings(folder / "preprocessor_config.json")
        size = given.get("size", 224)
        cropped = given.get("do_center_crop") and given.get("crop_size")
        self._shape = _sides(cropped or size)
        self._squashed = not cropped and isinstance(size, dict) and "height" in size
        # How much of the image's shorter side is left by resizing it, and then cropping.
        self._share = min(self._shape) / min(_sides(size)) if cropped else given.get("crop_pct", 1)
        self._resample = Image.Resampling(given.get("resample", Image.Resampling.BICUBIC))
        self._scale = given.get("rescale_factor", 1 / 255) if given.get("do_rescale", True) else 1
        normal = given.get("do_normalize", True)
        self._mean = np.array(given.get("image_mean", 0) if normal else 0)
        self._std = np.array(given.get("image_std", 1) if normal else 1)

    def _pixels(self, member: Member) -> Floats:
        try:
            picture = open_picture(member, 2 * max(self._shape))
        except Unreadable as error:
            raise Unreadable(f"{member.path} {error}.") from None
        if self._squashed:
            picture = picture.resize(self._shape, self._resample)
        else:
            bleed = max(1 - self._share, 0) / 2
            picture = ImageOps.fit(picture, self._shape, self._resample, bleed)
        return (np.asarray(picture) * self._scale - self._mean) / self._std

    def __call__(self, members: Sequence[Member]) -> Floats:
        batch = np.array([*map(self._pixels, members)], dtype=np.float32).transpose(0, 3, 1, 2)
        (H,) = self._session.run([self._output], {self._session.get_inputs()[0].name: batch})
        return H.mean(axis=(2, 3)) if H.ndim == 4 else H[:, 0] if H.ndim == 3 else H


def _sides(size: Any) -> tuple[int, int]:
    """Width and height."""
    if not isinstance(size, dict):
        return int(size), int(size)
    return (
        _sides(size["shortest_edge"]) if "height" not in size else (size["width"], size["height"])
    )


@lru_cache(2)  # one copy serves all visitors
def encoder(kind: str, folder: Path) -> Any:
    return TextEncoder(folder) if kind == "text" else ImageEncoder(folder)
