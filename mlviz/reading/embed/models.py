"""Where a model's files are: in a folder that the user chose, or in the model hub's cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mlviz.errors import InputError

PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
INSTALL = 'Embedding needs the embed extra. In your copy of mlviz, run: pip install ".[embed]"'
WEIGHTS = ("model.onnx", "onnx/model.onnx")


def is_installed() -> bool:
    return all(map(find_spec, PACKAGES))


def package(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(INSTALL) from None


@dataclass(frozen=True)
class Model:
    """The default for a kind of row."""

    kind: str
    repository: str
    revision: str
    companion: str  # the file that says how its input is prepared
    megabytes: int

    @property
    def id(self) -> str:
        return f"{self.kind}-model"

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def files(self) -> Sequence[str]:
        return self.companion, WEIGHTS[-1]

    def find(self) -> Path | None:
        """Its folder, if it is on this machine. No connection is made."""
        look = package("huggingface_hub").try_to_load_from_cache
        paths = [look(self.repository, file, revision=self.revision) for file in self.files]
        return Path(paths[0]).parent if all(isinstance(path, str) for path in paths) else None

    def fetch(self) -> Path:
        if folder := self.find():
            return folder
        download = package("huggingface_hub").hf_hub_download
        try:
            paths = [download(self.repository, file, revision=self.revision) for file in self.files]
        except Exception as error:  # never its words, which may hold a proxy's password
            reason = getattr(error, "strerror", None) or "the hub does not answer, or refuses"
            raise InputError(
                f"Cannot fetch {self.repository} from Hugging Face: {reason}. Try again, or put "
                f"its files {' and '.join(self.files)} in a folder, and name that with "
                f"--embed-model, or for the app in {self.variable}."
            ) from None
        return Path(paths[0]).parent

    @property
    def variable(self) -> str:
        """In which the app's host may name a folder with another model."""
        return f"MLVIZ_{self.kind.upper()}_MODEL"

    def weights_in(self, folder: Path) -> Path:
        found = [folder / name for name in WEIGHTS if (folder / name).is_file()]
        if not (found and (folder / self.companion).is_file()):
            raise InputError(
                f"{folder.name!r} is not a folder with a model for {self.kind}s. It must hold "
                f"{self.companion}, and {' or '.join(WEIGHTS)}."
            )
        return found[0]


MODELS = {
    "text": Model(
        "text", "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9",
        "tokenizer.json", 91,
    ),
    "image": Model(
        "image", "Xenova/dinov2-small", "c2bb04a51fab207c420665f1946016107bffc701",
        "preprocessor_config.json", 90,
    ),
}  # fmt: skip
