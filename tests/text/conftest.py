import numpy as np
import polars as pl
import pytest

FILLERS = "the a we it was is very and but so today again really quite café 好 🙂".split()  # noqa: SIM905
TONES = {"bad": ["awful", "boring", "not good"], "good": ["lovely", "superb", "not bad"]}


@pytest.fixture(scope="session")
def reviews():
    """Each has a word or pair that tells its class, and a word that no other row has."""

    def make(rows=300, seed=0):
        generator = np.random.default_rng(seed)
        labels, texts = generator.choice(list(TONES), rows).tolist(), []
        for row, label in enumerate(labels):
            words = [*generator.choice(FILLERS, 7), generator.choice(TONES[label]), f"secret{seed}x{row}x"]
            texts.append(" ".join(generator.permutation(words)))
        return pl.DataFrame({"review": texts, "label": labels})

    return make
