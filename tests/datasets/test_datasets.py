from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from mlviz import InputError
from mlviz.arrays import dense
from mlviz.datasets import DATASETS
from mlviz.datasets.large import Large
from mlviz.datasets.roles import split_rows
from mlviz.datasets.scaling import SCALINGS
from mlviz.datasets.split import split_and_scale

SHAPES = {
    "stripes": (90, 2, 3), "blobs": (120, 2, 2), "needle": (60, 12, 2), "two-blobs": (200, 2, 2),
    "crossed-stripes": (60, 2, 2), "rings": (200, 2, 2), "moons": (200, 2, 2),
    "topics": (300, 2000, 3), "iris": (150, 4, 3), "wine": (178, 13, 3), "penguins": (342, 4, 3),
    "breast-cancer": (569, 30, 2), "balance-scale": (625, 4, 3), "ionosphere": (351, 34, 2),
    "soybean": (683, 99, 19), "digits": (1797, 64, 10), "mnist": (5000, 784, 10),
    "faces": (400, 2576, 40), "dexter": (300, 20_000, 2), "faces-unseen": (400, 2576, 40),
    "definitions": (1200, 384, 20), "clothes": (600, 384, 10),
    "tasks": (120, 17, 2), "transfer": (600, 17, 2), "domains": (300, 2, 3), "streaks": (90, 2, 6),
}  # fmt: skip


@pytest.mark.parametrize("name", [k for k, s in DATASETS.items() if not issubclass(s, Large)])
def test_shapes_and_names(name):
    data = DATASETS[name]().load(0)
    assert (*data.X.shape, len(set(data.y))) == SHAPES[name]
    assert (len(set(data.feature_names)), len(data.class_names)) == SHAPES[name][1:]


def test_known_contents():
    assert np.bincount(DATASETS["balance-scale"]().load(0).y).tolist() == [288, 49, 288]
    assert DATASETS["dexter"]().load(0).X[0, 9] == 105
    topics = DATASETS["topics"](vocabulary=10_000).load(0)
    film, movie = (dense(topics.X[:, [topics.feature_names.index(w)]]) for w in ("film", "movie"))
    assert len(set(topics.feature_names)) == 10_000
    assert film.any() and movie.any() and not (film * movie).any()


def test_turning_and_adding_noise_keep_the_same_points():
    plain = DATASETS["stripes"]().load(4).X
    changed = DATASETS["stripes"](rotation=90, noise_features=3).load(4).X
    np.testing.assert_allclose(pdist(changed[:, :2]), pdist(plain))
    np.testing.assert_allclose(changed[:, 1], plain[:, 0])


@given(st.lists(st.integers(0, 4), max_size=60), st.integers(0, 99))
def test_the_split_is_a_partition_that_keeps_every_class(labels, seed):
    y = np.array(labels, dtype=int)
    train, validation, test = split_rows(y, seed)
    assert sorted([*train, *validation, *test]) == list(range(len(y)))
    assert (np.bincount(y[train], minlength=5) >= np.minimum(np.bincount(y, minlength=5), 2)).all()


@pytest.mark.parametrize("scaling", dict(SCALINGS))
def test_held_out_rows_do_not_affect_the_scaling(scaling):
    data = DATASETS["wine"]().load(0)
    split = split_and_scale(data, scaling, 5, 0)
    X = data.X.copy()
    X[split.test.rows] *= 50
    X[split.validation.rows[1:]] += 9
    other = split_and_scale(replace(data, X=X), scaling, 5, 0)
    np.testing.assert_array_equal(other.train.X, split.train.X)
    np.testing.assert_allclose(other.validation.X[0], split.validation.X[0])


def test_each_scaling_does_what_it_says():
    def train(name, scaling):
        return dense(split_and_scale(DATASETS[name]().load(0), scaling, 7, 0).train.X)

    np.testing.assert_allclose(train("wine", "standardise").std(axis=0), 1)
    np.testing.assert_allclose(np.cov(train("wine", "whiten").T, bias=True), np.eye(13), atol=1e-9)
    assert train("topics", "pca").shape == (180, 7)
    assert set(train("dexter", "maximum").max(axis=0).round(12)) == {0, 1}
    assert set(train("topics", "binary").ravel()) == {0, 1}
    np.testing.assert_allclose(np.linalg.norm(train("topics", "sqrt"), axis=1), 1)
    with pytest.raises(InputError, match="fill in all its zeros"):
        train("dexter", "standardise")
    with pytest.raises(InputError, match="negative values"):
        train("moons", "sqrt")
