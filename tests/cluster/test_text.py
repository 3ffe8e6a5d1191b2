"""Free text on a cluster."""

import numpy as np
import polars as pl

import linsep


def test_workers_find_the_features_that_one_process_does(client, tmp_path, monkeypatch):
    monkeypatch.setattr("linsep.readers.pieces.SMALL_PIECE_BYTES", 1000)
    generator = np.random.default_rng(0)
    fillers = generator.choice(["so", "the", "it", "was", "très", "好", "and", "we"], (4000, 9))
    tones = generator.choice(["awful", "lovely"], 4000)
    texts = [" ".join([*words, tone]) for words, tone in zip(fillers, tones, strict=True)]
    pl.DataFrame({"review": texts, "liked": tones == "lovely"}).write_csv(path := tmp_path / "reviews.csv")
    spread, alone = linsep.train(path, cluster=client), linsep.train(path)
    assert spread.model.plan.terms == alone.model.plan.terms
    assert spread.test_accuracy == 1
    assert spread.model.strongest_words(1) == {"false": ["awful"], "true": ["lovely"]}
    assert (spread.estimate.excerpt.table.lines == alone.estimate.excerpt.table.lines).all()
