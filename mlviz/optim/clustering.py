"""k-means, seeded, and never asked for more clusters than there are distinct rows."""

from typing import NamedTuple

import numpy as np

from mlviz.arrays import Floats, Ints


class Clusters(NamedTuple):
    labels: Ints
    centres: Floats


def k_means(X: Floats, count: int, rng: np.random.Generator, tries: int = 1) -> Clusters:
    from sklearn.cluster import KMeans  # slow to import, and the front page can do without

    count = min(count, len(np.unique(X, axis=0)))
    found = KMeans(count, n_init=tries, random_state=int(rng.integers(2**31))).fit(X)
    return Clusters(found.labels_.astype(np.int64), found.cluster_centers_)
