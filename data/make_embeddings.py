"""Makes definitions.npz and clothes.npz in this folder.

It needs torch and transformers, and Debian's wordnet-base and dataset-fashion-mnist.
"""

import gzip
import re
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

HERE, SHARED = Path(__file__).parent, Path("/usr/share")
TEXT_MODEL, IMAGE_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small"
EACH, BATCH, IMAGE_SIZE = 60, 50, 112
# By the number of WordNet's lexicographer file.
CATEGORIES = {
    4: "act", 5: "animal", 6: "artefact", 7: "attribute", 8: "body", 9: "cognition",
    10: "communication", 11: "event", 12: "feeling", 13: "food", 14: "group", 15: "location",
    17: "natural object", 19: "phenomenon", 20: "plant", 21: "possession", 23: "quantity",
    25: "shape", 27: "substance", 28: "time",
}  # fmt: skip
NOT_FOR_CLASS = re.compile(r"sex|genit|penis|vagin|testi|anus|erotic|obscen|slang|offensive|racial")
GARMENTS = "T-shirt trousers pullover dress coat sandal shirt sneaker bag boot".split()  # noqa: SIM905


def sample(y: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.concatenate([rng.choice(np.flatnonzero(y == c), EACH, False) for c in np.unique(y)])


def save(name: str, vectors: list[torch.Tensor], **arrays: np.ndarray) -> None:
    X = torch.nn.functional.normalize(torch.cat(vectors)).numpy().astype(np.float16)
    np.savez_compressed(HERE / name, allow_pickle=False, X=X, **arrays)


def definitions() -> None:
    found = {}
    for line in (SHARED / "wordnet/data.noun").read_text("utf-8").splitlines():
        head, _, gloss = line.partition(" | ")
        text = gloss.partition(";")[0].strip()
        usable = gloss and ";u" not in head and not NOT_FOR_CLASS.search(line)
        if usable and 20 <= len(text) <= 80 and (number := int(head.split()[1])) in CATEGORIES:
            found[text] = list(CATEGORIES).index(number)
    rows = sample(np.array(list(found.values())))
    texts, y = np.array(list(found))[rows], np.array(list(found.values()))[rows]
    tokenizer, model = (
        AutoTokenizer.from_pretrained(TEXT_MODEL),
        AutoModel.from_pretrained(TEXT_MODEL),
    )
    vectors = []
    for part in np.array_split(texts, len(texts) // BATCH):
        tokens = tokenizer(part.tolist(), padding=True, return_tensors="pt")
        vectors.append(
            (model(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(1)
        )
    save("definitions.npz", vectors, y=y, texts=texts, class_names=np.array([*CATEGORIES.values()]))


def clothes() -> None:
    def read(kind: str, header: int) -> np.ndarray:
        packed = (SHARED / f"datasets/fashion-mnist/t10k-{kind}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    rows = sample(y := read("labels-idx1", 8))
    images, vectors = read("images-idx3", 16).reshape(-1, 28, 28)[rows], []
    model = AutoModel.from_pretrained(IMAGE_MODEL)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    for part in torch.tensor(images[:, None] / 255.0).float().split(BATCH):
        large = torch.nn.functional.interpolate(part, IMAGE_SIZE, mode="bicubic")
        vectors.append(model((large - mean) / deviation).pooler_output)
    save("clothes.npz", vectors, y=y[rows], thumbnails=images, class_names=np.array(GARMENTS))


if __name__ == "__main__":
    with torch.no_grad():
        definitions()
        clothes()
