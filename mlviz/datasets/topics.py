"""Short synthetic documents, as sparse word counts with planted pairs of synonyms."""

from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Annotated

import numpy as np
from scipy import sparse

from mlviz.datasets.base import Dataset, Source
from mlviz.datasets.shapes import SIZE
from mlviz.knobs import Knob

# A document uses one word of a pair or the other, never both.
SYNONYMS = {
    "sport": "football soccer, match game, coach trainer, team squad, referee umpire, pitch field",
    "cooking": "aubergine eggplant, stove cooker, biscuit cookie, pan skillet, chef cook, "
    "broth stock",
    "cinema": "film movie, actor star, script screenplay, trailer preview, role part, "
    "critic reviewer",
}
FILLER = """
autumn bag basket beach bell bird blanket boat book bottle box bridge brush button candle car castle
chair city clock cloud coat corner country desk door dream earth engine evening farm fence fire flag
floor flower forest friend garden gate glass grass hammer harbour hat hill horse house island jacket
key ladder lake lamp leaf letter market mirror moon morning mountain night ocean office paper park
pencil pocket rain ring river road rock roof room rope sand school shadow ship shoe sky snow spring
stone storm street summer sun table ticket tower town train tree valley village wall wind window
""".split()  # noqa: SIM905 (a list of 100 strings would take 100 lines)

VOCABULARY = Knob(
    "Words", 200, 10_000, log=True,
    help="The number of features. Only 36 words tell the topic; the others are filler.",
)  # fmt: skip
TOPIC_WORDS = Knob(
    "Topic words per document", 1, 6, advanced=True,
    help="Each topic has six pairs of synonyms. A document uses words from this many of them.",
)  # fmt: skip
FILLER_WORDS = Knob(
    "Filler words per document", 0, 100, advanced=True,
    help="How many words of each document say nothing about its topic.",
)  # fmt: skip


@dataclass(frozen=True)
class Topics(Source):
    n: Annotated[int, replace(SIZE, valid=(12, 100_000))] = 300
    vocabulary: Annotated[int, VOCABULARY] = 2000
    topic_words: Annotated[int, TOPIC_WORDS] = 3
    filler_words: Annotated[int, FILLER_WORDS] = 25

    id, name = "topics", "Topics (sparse text)"
    summary = "Documents on three topics, whose writers use different words for the same things."
    scaling = "sqrt"

    def load(self, seed: int) -> Dataset:
        rng = np.random.default_rng([seed, 0])
        planted = " ".join(SYNONYMS.values()).replace(",", "").split()
        phrases = (" ".join(pair) for pair in permutations(FILLER, 2))
        n_filler = self.vocabulary - len(planted)
        words = np.array(planted + FILLER + list(islice(phrases, n_filler - len(FILLER))))

        y = np.arange(self.n) % len(SYNONYMS)
        pairs = rng.random((self.n, 6)).argsort(axis=1)[:, : self.topic_words]
        topical = 12 * y[:, None] + 2 * pairs + rng.integers(2, size=(self.n, 1))
        frequency = 1 / (np.arange(n_filler) + 10)  # a few filler words are common, most are rare
        filler = rng.choice(n_filler, (self.n, self.filler_words), p=frequency / frequency.sum())
        used = np.hstack([topical, len(planted) + filler])

        places = rng.permutation(len(words))
        rows = np.repeat(np.arange(self.n), used.shape[1])
        counts = (np.ones(used.size), (rows, places[used.ravel()]))
        X = sparse.csr_array(counts, shape=(self.n, len(words)))
        return Dataset(X, y, words[np.argsort(places)].tolist(), list(SYNONYMS))
