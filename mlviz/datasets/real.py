"""Real datasets that work offline. data/README.md gives their terms."""

import csv
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from mlviz.arrays import Ints
from mlviz.datasets.base import Dataset, Source
from mlviz.datasets.formats import read_nips
from mlviz.paths import DATA

DEXTER_CLASSES = ("other", "acquisition")


@dataclass(frozen=True)
class Fixed(Source):
    """A dataset without knobs, read once."""

    @abstractmethod
    def read(self) -> Dataset: ...

    def load(self, seed: int) -> Dataset:
        return _read_once(self)


@cache
def _read_once(source: Fixed) -> Dataset:
    return source.read()


def _from_sklearn(name: str) -> Dataset:
    from sklearn import datasets  # slow to import, and the front page can do without

    bunch = getattr(datasets, f"load_{name}")()
    features = [str(name).replace("_", " ") for name in bunch.feature_names]
    return Dataset(bunch.data, bunch.target, features, [str(name) for name in bunch.target_names])


def _from_npz(name: str) -> Dataset:
    with np.load(DATA / name) as file:
        X, y = file["X"], file["y"].astype(np.int64)
        if "image_shape" not in file:
            return Dataset(X, y, file["feature_names"].tolist(), file["class_names"].tolist())
        return pictures(X, y, tuple(file["image_shape"].tolist()))


def pictures(X: Ints, y: Ints, shape: tuple[int, int]) -> Dataset:
    pixels = [f"pixel {row} {column}" for row, column in np.ndindex(shape)]
    return Dataset(X, y, pixels, [str(label) for label in range(y.max() + 1)], shape)


class Iris(Fixed):
    id, name = "iris", "Iris"
    summary = "150 flowers of three species, with 4 measurements."
    credit = "Anderson; Fisher 1936. Comes with scikit-learn."

    def read(self) -> Dataset:
        return _from_sklearn("iris")


class Wine(Fixed):
    id, name = "wine", "Wine"
    summary = "178 wines of three cultivars, with 13 chemical measurements in different units."
    credit = "Forina et al., UCI repository. Comes with scikit-learn."

    def read(self) -> Dataset:
        cultivars = [f"cultivar {number}" for number in (1, 2, 3)]
        return replace(_from_sklearn("wine"), class_names=cultivars)


class BreastCancer(Fixed):
    id, name = "breast-cancer", "Breast cancer"
    summary = "569 tumours, benign or malignant, with 30 measurements of their cell nuclei."
    credit = "Wolberg, Street and Mangasarian, UCI repository. Comes with scikit-learn."

    def read(self) -> Dataset:
        return _from_sklearn("breast_cancer")


class Digits(Fixed):
    id, name = "digits", "Digits"
    summary = "1,797 handwritten digits of 8 × 8 pixels."
    credit = "Alpaydin and Kaynak, UCI repository. Comes with scikit-learn."

    def read(self) -> Dataset:
        return replace(_from_sklearn("digits"), image_shape=(8, 8))


class BalanceScale(Fixed):
    id, name = "balance-scale", "Balance scale"
    summary = "All 625 ways to put a weight on each side of a scale: which way does it tip?"
    credit = "Siegler 1976. Computed from its definition."

    def read(self) -> Dataset:
        X = np.array(list(product(range(1, 6), repeat=4)))
        y = 1 + np.sign(X[:, 2] * X[:, 3] - X[:, 0] * X[:, 1])
        names = ["left weight", "left distance", "right weight", "right distance"]
        return Dataset(X, y, names, ["left", "balanced", "right"])


class Penguins(Fixed):
    id, name = "penguins", "Penguins"
    summary = "342 penguins of three species, with 4 measurements (2 unmeasured birds left out)."
    credit = "Gorman and Palmer Station LTER; packaged by Horst, Hill and Gorman. CC0."

    def read(self) -> Dataset:
        columns = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
        with (DATA / "penguins.csv").open(encoding="utf-8", newline="") as file:
            birds = [row for row in csv.DictReader(file) if all(row[c] != "NA" for c in columns)]
        X = np.array([[float(bird[c]) for c in columns] for bird in birds])
        species, y = np.unique([bird["species"] for bird in birds], return_inverse=True)
        return Dataset(X, y, [c.replace("_", " ") for c in columns], species.tolist())


class Ionosphere(Fixed):
    id, name = "ionosphere", "Ionosphere"
    summary = "351 radar returns, good or bad, with 34 features."
    credit = "Sigillito et al., UCI repository. CC BY 4.0."

    def read(self) -> Dataset:
        return replace(_from_npz("ionosphere.npz"), class_names=["bad", "good"])


class Soybean(Fixed):
    id, name = "soybean", "Soybean"
    summary = "683 plants with one of 19 diseases, described by 99 yes-or-no features."
    credit = "Michalski and Chilausky, UCI repository. CC BY 4.0."
    scaling = "none"

    def read(self) -> Dataset:
        return _from_npz("soybean_large.npz")


class Mnist(Fixed):
    id, name = "mnist", "MNIST sample"
    summary = "5,000 handwritten digits of 28 × 28 pixels."
    credit = "LeCun, Cortes and Burges. CC BY-SA 3.0."
    scaling = "pca"

    def read(self) -> Dataset:
        return _from_npz("mnist_5k.npz")


class Faces(Fixed):
    id, name = "faces", "Faces"
    summary = "400 photographs of 40 people, shrunk to 56 × 46 pixels."
    credit = "AT&T Laboratories Cambridge; Samaria and Harter."
    scaling = "pca"

    def read(self) -> Dataset:
        people = [f"person {number + 1}" for number in range(40)]
        return replace(_from_npz("orl_faces.npz"), class_names=people)


class UnseenFaces(Faces):
    id, name = "faces-unseen", "Faces, unseen people"
    summary = (
        "The same photographs, split by person: 24 to learn from, 8 to validate and 8 to test. A "
        "held-out photograph is compared with the other held-out ones."
    )

    def read(self) -> Dataset:
        return replace(super().read(), unseen_classes=True)


class Embeddings(Fixed):
    """`data/make_embeddings.py` made the file."""

    scaling = "unit"

    def read(self) -> Dataset:
        with np.load(DATA / f"{self.id}.npz") as file:
            X, y = file["X"].astype(np.float64), file["y"].astype(np.int64)
            return Dataset(
                X, y, [f"dimension {a + 1}" for a in range(X.shape[1])],
                file["class_names"].tolist(), is_embedding=True, thumbnails=file.get("thumbnails"),
                texts=file["texts"].tolist() if "texts" in file else None,
            )  # fmt: skip


class Definitions(Embeddings):
    id, name = "definitions", "Definitions (text embeddings)"
    summary = "1,200 definitions of nouns in 20 categories, as 384 numbers from a language model."
    credit = "WordNet 3.0, Princeton University; embedded by all-MiniLM-L6-v2."


class Clothes(Embeddings):
    id, name = "clothes", "Clothes (image embeddings)"
    summary = "600 photographs of 10 kinds of clothing, as 384 numbers from an image model."
    credit = "Fashion-MNIST: Xiao, Rasul and Vollgraf, Zalando; embedded by DINOv2 small."


class Dexter(Fixed):
    id, name = "dexter", "Dexter (sparse text)"
    summary = "300 news stories as counts of 20,000 unnamed words: is it about a takeover?"
    credit = "Guyon, Gunn, Ben-Hur and Dror, UCI repository. CC BY 4.0."
    scaling = "maximum"

    def read(self) -> Dataset:
        X, y = read_nips(DATA / "dexter_train.data", DATA / "dexter_train.labels", 20_000)
        return Dataset(X, y, [f"word {a + 1}" for a in range(20_000)], DEXTER_CLASSES)
