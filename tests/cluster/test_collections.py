"""Learners on Dask arrays and data frames, on a cluster of two processes."""

import os
import signal
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import WorkerPlugin
from scipy.sparse import csr_array

from linsep import SVM, Adaline, InputError, LeastSquares, Neuron, PassiveAggressive, Perceptron, Winnow


def spread(X, y, chunks=15_000):
    return da.from_array(X, (chunks, -1)), da.from_array(y, (chunks,))


@pytest.mark.parametrize("learner", [Perceptron, PassiveAggressive, Winnow, Neuron, Adaline])
def test_single_class_partitions_are_as_accurate_as_one_machine(client, rows, learner):
    X, y, *test = rows
    order = np.argsort(y)
    mixed = learner().fit(*spread(X[order], y[order], tuple(np.bincount(y))))
    assert mixed.score(*test) == pytest.approx(learner().fit(X, y).score(*test), abs=0.005)


@pytest.mark.parametrize("chunks", [(39_000, 0, 997, 3), 1000])
def test_uneven_or_tiny_partitions_are_as_accurate_as_one_machine(client, rows, chunks):
    X, y, *test = rows
    mixed = Perceptron().fit(*spread(X, y, chunks))
    assert mixed.score(*test) == pytest.approx(Perceptron().fit(X, y).score(*test), abs=0.005)


def test_a_seed_gives_one_model_whatever_the_scheduling(client, rows):
    X, y = spread(rows[0][np.argsort(rows[1])], np.sort(rows[1]), 6000)
    model = Perceptron().fit(X, y).coef_
    for scheduler in "synchronous", "threads":
        with dask.config.set(scheduler=scheduler):
            assert (Perceptron().fit(X, y).coef_ == model).all()
    assert (Perceptron(random_state=1).fit(X, y).coef_ != model).any()


def test_rows_stay_where_they_are_once_epochs_begin(client, rows):
    received = []

    def note(_):
        counts = client.run(lambda dask_worker: sum(t["total"] for t in dask_worker.transfer_incoming_log))
        received.append(sum(counts.values()))

    class Watched(Perceptron):
        def fit_examples(self, examples, classes, feature_names=None):
            return super().fit_examples(examples, classes, feature_names, note)

    Watched(epochs=6, patience=None).fit(*spread(rows[0][np.argsort(rows[1])], np.sort(rows[1])))
    assert len(received) == 6
    assert received[-1] - received[0] < rows[0].nbytes / 100


def test_textbook_order_gives_the_exact_weights(client, rows):
    learner = Perceptron.textbook(epochs=2)
    assert (learner.fit(*spread(*rows[:2])).coef_.copy() == learner.fit(*rows[:2]).coef_).all()


def test_least_squares_with_weights_reaches_the_same_optimum(client, rows):
    X, y, *_ = rows
    weights = np.r_[np.zeros(15_000), np.arange(25_000) % 3]
    learner = LeastSquares(class_weight="balanced")
    expected = learner.fit(X, y, weights).coef_
    np.testing.assert_allclose(learner.fit(da.from_array(X, (15_000, 3)), y, weights).coef_, expected, 1e-6)


def test_sparse_blocks_give_the_model_of_dense_ones(client, rows):
    X, y = spread(*rows[:2])
    sparse = Perceptron(epochs=2).fit(X.map_blocks(csr_array), y)
    np.testing.assert_allclose(sparse.coef_, Perceptron(epochs=2).fit(X, y).coef_, 1e-6)


def test_a_frame_is_fitted_and_answered_lazily(client, rows):
    frame = pd.DataFrame(rows[0], columns=list("abcdefgh"))
    labels = pd.Series(np.array(["ant", "bee", "cicada"])[rows[1]])
    X, y = dd.from_pandas(frame, 3), dd.from_pandas(labels, 5)
    learner = Neuron(epochs=2).fit(X, y)
    assert learner.classes_.tolist() == ["ant", "bee", "cicada"]
    assert learner.feature_names_in_.tolist() == list("abcdefgh")
    for method in learner.decision_function, learner.predict_proba:
        assert isinstance(method(X), da.Array)
        np.testing.assert_allclose(method(X).compute(), method(frame), atol=1e-12)
    assert learner.predict(X[X.a > 99]).compute().tolist() == []
    assert (learner.predict(X).compute() == learner.predict(frame)).all()
    assert learner.score(X, y) == learner.score(frame, labels)
    assert learner.score(X, y, rows[1]) == learner.score(frame, labels, rows[1])
    with pytest.raises(InputError, match="feature names should match"):
        learner.predict(X[list("hgfedcba")])


def test_rows_keep_their_labels_through_a_shuffle_of_dasks_own(client, rows):
    frame = dd.from_pandas(pd.DataFrame(rows[0], columns=list("abcdefgh")).assign(y=rows[1]), 6)
    frame = frame.shuffle("a", ignore_index=True)
    learner = LeastSquares().fit(frame[list("abcdefgh")], frame.y)
    np.testing.assert_allclose(learner.coef_, LeastSquares().fit(*rows[:2]).coef_, 1e-6)


def test_faults_are_named(client, rows):
    X, y = rows[0].copy(), rows[1]
    X[31_007, 2] = np.nan
    for learner, labels, message in [
        (Perceptron(), y, "NaN at row 31007, column 2"),
        (Perceptron.textbook(), y, "NaN at row 31007, column 2"),
        (Perceptron(), y[1:], "40,000 rows, but y or sample_weight has 39,999"),
        (Perceptron(), 0 * y, "one class"),
        (Perceptron(record=True), y, "no one sequence of steps"),
        (SVM(), y, "neuron learner with the loss 'hinge'"),
    ]:
        with pytest.raises(InputError, match=message):
            learner.fit(da.from_array(X, (15_000, -1)), labels)


def test_a_worker_killed_in_mid_epoch_leaves_the_model_the_same(client, rows, tmp_path):
    class KillOnce(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "learn_shuffled" in str(key)
            if self.started == 3:
                try:
                    (tmp_path / "killed").touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    X, y = spread(rows[0][np.argsort(rows[1])], np.sort(rows[1]))
    learner = Perceptron(epochs=6, patience=None)
    unbroken, before = learner.fit(X, y).coef_, set(client.nthreads())
    client.register_plugin(KillOnce(), name="kill")
    broken = learner.fit(X, y).coef_
    client.wait_for_workers(2, timeout=60)
    client.unregister_worker_plugin("kill")
    assert len(before - set(client.nthreads())) == 1
    assert (broken == unbroken).all()


def test_dask_is_not_imported_for_other_data():
    script = (
        "import linsep, sys; linsep.train('xor').learner.score([[0, 1]], [1]); print('dask' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_fresh_process_needs_no_client():
    script = "import dask.array as da, linsep; X, y = da.eye(4, 2), [0, 1, 0, 1]\n"
    script += "print(linsep.Perceptron().fit(X, y).score(X, y))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1.0\n"


def test_a_score_needs_a_row_with_weight(rows):
    X, y = rows[0][:100], rows[1][:100]
    with pytest.raises(InputError, match="no row to score"):
        Perceptron().fit(X, y).score(da.from_array(X), y, np.zeros(100))


@pytest.mark.parametrize("learner", [Perceptron, Neuron, LeastSquares])
def test_a_rare_class_and_a_wild_cell_are_learned_as_on_one_machine(client, learner):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 5))
    y = X[:, 0] - X[:, 1] + rng.logistic(size=len(X)) > 7
    X[(~y).argmax(), 4] = 1e6
    mixed, alone = learner().fit(*spread(X, y)), learner().fit(X, y)
    assert mixed.feature_std_ == pytest.approx(alone.feature_std_)
    assert np.corrcoef(mixed.decision_function(X[1000:]), X[1000:, 0] - X[1000:, 1])[0, 1] > 0.97
    assert mixed.score(X, y) == pytest.approx(alone.score(X, y), abs=0.0002)
