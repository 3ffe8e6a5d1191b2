"""Scores, cutoffs and cautions on a cluster."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

import linsep


def test_a_cluster_scores_cuts_and_cautions_like_one_machine(client, tmp_path, monkeypatch):
    monkeypatch.setattr("linsep.readers.pieces.SMALL_PIECE_BYTES", 20_000)
    generator = np.random.default_rng(0)
    y = generator.random(6000) < 0.1
    refund = pl.Series(np.where(y, generator.random(len(y)), np.nan), nan_to_null=True)
    table = pl.DataFrame({"a": generator.normal(size=len(y)) + 1.5 * y, "refund": refund, "y": y})
    table.write_csv(path := tmp_path / "t.csv")
    run = linsep.train(path, cluster=client, cutoff="recall=0.8", epochs=2, holdout=0)
    scores, found = run.model.decision_function(table), run.train_scores
    assert found.auc == pytest.approx(reference.roc_auc_score(y, scores))
    assert found.average_precision == pytest.approx(reference.average_precision_score(y, scores))
    assert found.log_loss == pytest.approx(reference.log_loss(y, run.model.predict_proba(table)))
    assert found.recall["true"] == pytest.approx(0.81, abs=0.03)
    assert run.cautions[0].startswith("Whether 'refund' is missing")
