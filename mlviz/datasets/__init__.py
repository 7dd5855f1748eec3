"""The catalogue of datasets."""

from mlviz.datasets import large, real, related, shapes, topics
from mlviz.datasets.base import Source

DATASETS: dict[str, type[Source]] = {
    source.id: source
    for source in (
        shapes.Streaks,
        shapes.Stripes,
        shapes.Blobs,
        shapes.Needle,
        shapes.CrossedStripes,
        shapes.TwoBlobs,
        shapes.Rings,
        shapes.Moons,
        related.Tasks,
        related.Transfer,
        related.Domains,
        topics.Topics,
        real.Iris,
        real.Wine,
        real.Penguins,
        real.BreastCancer,
        real.BalanceScale,
        real.Ionosphere,
        real.Soybean,
        real.Digits,
        real.Mnist,
        real.Faces,
        real.UnseenFaces,
        real.Definitions,
        real.Clothes,
        real.Dexter,
        large.MnistFull,
        large.DexterFull,
        large.Dorothea,
        large.Rcv1Binary,
        large.Rcv1Four,
        large.Rcv1Small,
        large.Reuters,
        large.Newsgroups,
    )
}
