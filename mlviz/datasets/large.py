"""Real datasets that are too large to bundle. They are read from the cache folder."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from mlviz.arrays import Floats, Rows
from mlviz.datasets import formats, real
from mlviz.datasets.base import Dataset, Source
from mlviz.datasets.downloads import Files, Progress, data_home
from mlviz.errors import InputError
from mlviz.words import listed

MNIST = "https://ossci-datasets.s3.amazonaws.com/mnist/"
UCI = "https://archive.ics.uci.edu/static/public/"
LIBSVM = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary/"
CAI = "http://www.cad.zju.edu.cn/home/dengcai/Data/TextData.html"
RCV1_CREDIT = "Lewis, Yang, Rose and Li; Reuters."
RCV1_FEATURES = 47_236
MIN_ROWS = 8


class NotDownloaded(InputError):
    """The files of `source` are not in the cache folder."""

    def __init__(self, source: "Large") -> None:
        files, self.source = source.files, source
        how = f"`mlviz download {source.id}` fetches about {files.megabytes:g} MB. "
        super().__init__(
            f"{source.id} is not on this machine. {how if files.addresses else ''}{files.by_hand()}"
        )


@dataclass(frozen=True)
class Large(Source):
    """Nothing is fetched unless `download` is called."""

    files: ClassVar[Files]
    n_rows: ClassVar[int | None] = None  # to check a file that has no checksum
    scaling = "maximum"

    @abstractmethod
    def read(self, paths: list[Path]) -> Dataset: ...

    def read_checked(self, paths: list[Path]) -> Dataset:
        """With a note if the files are known not to be the published ones."""
        dataset, notes = self.read(paths), []
        n, first_test = len(dataset.y), dataset.first_test_row
        if (first_test or n) < MIN_ROWS or len(np.unique(dataset.y[:first_test])) < 2:
            raise InputError(f"{paths[0]} has too few rows or classes. Is it cut short?")
        if len(paths) == len(self.files.checksums) and (altered := self.files.altered(paths)):
            notes.append(f"Not the published file, by its checksum: {listed(altered)}.")
        elif self.n_rows not in (None, n):
            notes.append(
                f"Not the published file: {paths[0].name} has {n:,} rows, not {self.n_rows:,}."
            )
        return replace(dataset, notes=tuple(notes))

    def find(self) -> list[Path] | None:
        return self.files.find(data_home())

    def check_present(self) -> None:
        if self.find() is None:
            raise NotDownloaded(self)

    def fault(self) -> str:
        """Why the files are missing, unreadable or not the published ones; empty if all is well."""
        try:
            return " ".join(self.load(0).notes)
        except InputError as error:
            return str(error)

    def download(self, progress: Progress) -> None:
        self.files.fetch(progress, self.read_checked)

    def load(self, seed: int) -> Dataset:
        if (paths := self.find()) is None:
            raise NotDownloaded(self)
        return _read_once(self, tuple((path, path.stat().st_mtime_ns) for path in paths))


@lru_cache(maxsize=4)
def _read_once(source: Large, stamps: tuple[tuple[Path, int], ...]) -> Dataset:
    try:
        return source.read_checked([path for path, _ in stamps])
    except InputError as error:
        again = f" `mlviz download {source.id}` fetches it again." * bool(source.files.addresses)
        raise InputError(f"{error}{again}") from None


def _sparse(parts: Sequence[tuple[Rows, Floats]], noun: str = "word") -> Dataset:
    """One part; or the publisher's training part, and then the held-out one."""
    X = sparse.vstack([X for X, _ in parts], format="csr")
    classes, y = np.unique(np.concatenate([labels for _, labels in parts]), return_inverse=True)
    return Dataset(
        X,
        y,
        [f"{noun} {a + 1}" for a in range(X.shape[1])],
        [f"class {label:g}" for label in classes],
        first_test_row=len(parts[0][1]) if len(parts) > 1 else None,
    )


def _challenge(paths: list[Path], n_features: int, noun: str) -> Dataset:
    parts = [formats.read_nips(paths[at], paths[at + 1], n_features) for at in (0, 2)]
    return _sparse([(X, y.astype(float)) for X, y in parts], noun)


def _challenge_files(name: str, *checksums: str) -> dict[str, str | None]:
    ends = ("train.data", "train.labels", "valid.data", "valid.labels")
    return {f"{name}/{name}_{end}": value for end, value in zip(ends, checksums, strict=True)}


class MnistFull(Large):
    id, name = "mnist-full", "MNIST, all (download)"
    summary = "60,000 training and 10,000 test images of handwritten digits."
    credit, scaling = real.Mnist.credit, "pca"
    _CHECKSUMS: ClassVar = {
        "train-images-idx3": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        "train-labels-idx1": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        "t10k-images-idx3": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        "t10k-labels-idx1": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    }
    files = Files(
        {f"mnist/{stem}-ubyte.gz": checksum for stem, checksum in _CHECKSUMS.items()},
        megabytes=11.6,
        addresses={f"{stem}-ubyte.gz": f"{MNIST}{stem}-ubyte.gz" for stem in _CHECKSUMS},
    )

    def read(self, paths: list[Path]) -> Dataset:
        images, labels = (
            [formats.read_idx(p, d) for p in paths[at::2]] for at, d in ((0, 3), (1, 1))
        )
        for path, X, y in zip(paths[::2], images, labels, strict=True):
            if X.shape != (len(y), 28, 28) or not len(y):
                raise InputError(f"{path} must hold {len(y):,} images of 28 × 28, one a label.")
        y = np.concatenate(labels).astype(np.int64)
        dataset = real.pictures(np.vstack(images).reshape(len(y), -1), y, (28, 28))
        return replace(dataset, first_test_row=len(labels[0]))


class DexterFull(Large):
    id, name = "dexter-full", "Dexter, all (download)"
    summary = (
        "Dexter's 300 training stories, with its 300 labelled validation stories as test rows."
    )
    credit = real.Dexter.credit
    files = Files(
        _challenge_files(
            "dexter",
            "19f6a64c41bedd198f61b919f8b8bca98ee1173ca60db45f3aa980f1294d1fd0",
            "903477b77d8a81cc56828bb25626cd05a7fc95e3b67b6358faeee7cbdd85dbbc",
            "5c105202f7e870130d168f04932ed8ba7be511e73723fd9895984344f600a7f9",
            "fe7c62dbf436183511b7d745dc356e91ccea33d1855913dd0185944da2a673c5",
        ),
        megabytes=2,
        addresses={"dexter.zip": f"{UCI}168/dexter.zip"},
    )

    def read(self, paths: list[Path]) -> Dataset:
        return replace(_challenge(paths, 20_000, "word"), class_names=real.DEXTER_CLASSES)


class Dorothea(Large):
    id, name = "dorothea", "Dorothea (download)"
    summary = "800 + 350 molecules with 100,000 yes-or-no features: does it bind to thrombin?"
    credit = "DuPont Pharmaceuticals; Guyon, Gunn, Ben-Hur and Dror, UCI repository."
    files = Files(
        _challenge_files(
            "dorothea",
            "81623c6d3cbf7047332049c5400cdceafd57bb97ce0055f3bf6d502b68aed4b0",
            "bd6e76671eea59e152cf8dbce1046b8e7ec745561c1dcd02218d8740e23b7c4e",
            "dfa3bf047974f1e3a2d59aca1c2715b2ce9153806e92709f11e0288311370f02",
            "8af3b491a0b1ee57d1ca9fd5d800e22bff4b84d94020892d1919897e726b6db1",
        ),
        megabytes=5,
        addresses={"dorothea.zip": f"{UCI}169/dorothea.zip"},
    )

    def read(self, paths: list[Path]) -> Dataset:
        return replace(_challenge(paths, 100_000, "feature"), class_names=["inactive", "active"])


class Rcv1Binary(Large):
    id, name = "rcv1-2", "RCV1, 2 classes (download)"
    summary = "20,242 news stories in two classes, as weights of 47,236 unnamed words."
    credit = RCV1_CREDIT
    n_rows: ClassVar[int | None] = 20_242
    files = Files(
        {"rcv1_train.binary.bz2": None},
        megabytes=14,
        addresses={"rcv1_train.binary.bz2": f"{LIBSVM}rcv1_train.binary.bz2"},
    )

    def read(self, paths: list[Path]) -> Dataset:
        return _sparse(formats.read_svmlight(paths, RCV1_FEATURES))


class Rcv1Small(Rcv1Binary):
    id, name = "rcv1-small", "RCV1, small sample (by hand)"
    summary = "Any training and test sample of two-class RCV1, as two svmlight files."
    n_rows = None
    files = Files({"rcv1_small_train.svm.gz": None, "rcv1_small_test.svm.gz": None}, 1, {})


class Rcv1Four(Large):
    id, name = "rcv1-4", "RCV1, 4 classes (by hand)"
    summary = "9,625 news stories in four classes, with 29,992 unnamed words."
    credit, n_rows = RCV1_CREDIT + " Prepared by Deng Cai.", 9625
    files = Files({"RCV1_4Class.mat": None}, 5, {}, CAI)

    def read(self, paths: list[Path]) -> Dataset:
        return _sparse([formats.read_matlab(paths[0])])


class Reuters(Rcv1Four):
    id, name = "reuters", "Reuters-21578 (by hand)"
    summary = "8,293 news stories on 65 topics, as counts of 18,933 unnamed words."
    credit, n_rows = "Lewis; Reuters and Carnegie Group. Prepared by Deng Cai.", 8293
    files = Files(
        {"Reuters21578.mat": "2e442026efc64cfbcd3a531b4bc99b21eed6c5463276dbfa69d096f91dd5c245"},
        1,
        {},
        CAI,
    )


class Newsgroups(Large):
    id, name = "news20", "20 Newsgroups (download)"
    summary = "11,314 + 7,532 posts to 20 newsgroups, as counts of their words."
    credit = "Lang; split by date by Rennie."
    _CHECKSUM = "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610"
    files = Files(
        {"20news-bydate.tar.gz": None},
        megabytes=14.5,
        addresses={"20news-bydate.tar.gz": "https://ndownloader.figshare.com/files/5975967"},
        packed_checksums={"20news-bydate.tar.gz": _CHECKSUM},
    )
    counted = Files({"news20_train.svm.gz": None, "news20_test.svm.gz": None}, 3, {})

    def find(self) -> list[Path] | None:
        return super().find() or self.counted.find(data_home())

    def read(self, paths: list[Path]) -> Dataset:
        if len(paths) == 2:
            return _sparse(formats.read_svmlight(paths))
        from sklearn.feature_extraction.text import CountVectorizer

        posts = formats.read_posts(paths[0])
        groups, texts = zip(*posts["train"], *posts["test"], strict=True)
        n, counter = len(posts["train"]), CountVectorizer(min_df=3, stop_words="english")
        try:
            X = sparse.vstack([counter.fit_transform(texts[:n]), counter.transform(texts[n:])])
        except ValueError:
            raise InputError(f"{paths[0]} has too few posts to count their words.") from None
        classes, y = np.unique(groups, return_inverse=True)
        words = counter.get_feature_names_out().tolist()
        X = sparse.csr_array(X, dtype=np.float64)
        return Dataset(X, y, words, classes.tolist(), first_test_row=n)
