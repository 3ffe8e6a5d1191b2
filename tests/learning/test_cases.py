"""Small inputs on which linear classifiers are known to fail."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris, load_wine

from linsep import Adaline, DivergenceError, InputError, Neuron, PassiveAggressive, Perceptron, Winnow
from linsep.estimators import estimator_class
from linsep.learners import LEARNERS, learner_class
from linsep.training.examples import Batch

IRIS = load_iris(return_X_y=True)
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]

every_learner = pytest.mark.parametrize(
    "learner", [estimator_class(learner_class(name)) for name in LEARNERS]
)


def assert_same_model(one, other, tolerance=1e-6):
    scale = abs(one.coef_).max()
    assert_allclose(one.coef_, other.coef_, atol=tolerance * scale)
    assert_allclose(one.intercept_, other.intercept_, rtol=tolerance, atol=10 * tolerance * scale)


@pytest.mark.parametrize("inputs", [2, 3])
@pytest.mark.parametrize("gate", [all, any, lambda bits: not all(bits)], ids=["and", "or", "nand"])
def test_gates_separate_with_any_seed(gate, inputs):
    X = list(product([0, 1], repeat=inputs))
    y = [gate(bits) for bits in X]
    for seed in range(50):
        clf = Perceptron(random_state=seed).fit(X, y)
        assert (clf.stopped_, clf.predict(X).tolist()) == ("separated", y)


def test_xor_is_given_up_on():
    clf = Perceptron().fit(*XOR)
    assert clf.stopped_ == "no_progress"
    assert clf.n_iter_ < 50


@every_learner
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1000], [2000], [3000], [4000]], [0, 0, 1, 1]),
        ([[100, 0], [100, 0.1], [200, 0], [200, 0.1]], [0, 1, 0, 1]),
        ([[100], [200]], [0, 1]),
        ([[7, 1], [7, 2], [7, 3], [7, 4]], [0, 0, 1, 1]),
        ([[1e12 + 1], [1e12 + 2], [1e12 + 3], [1e12 + 4]], [0, 0, 1, 1]),
        ([[-1e-30], [-2e-30], [3e-30], [4e-30]], [0, 0, 1, 1]),
    ],
)
def test_units_do_not_matter(learner, X, y):
    assert learner().fit(X, y).predict(X).tolist() == y


def test_small_separable_tables_are_not_given_up_on():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(40, 3))
        distance = X @ [0.6, 0.8, 0] - 0.5
        X, y = X[abs(distance) > 0.03], distance[abs(distance) > 0.03] > 0
        clf = Perceptron().fit(X, y)
        assert (clf.stopped_, clf.score(X, y)) == ("separated", 1)


def test_a_big_noisy_table_stops_after_a_few_epochs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 10))
    truth = X.sum(axis=1) > 0
    clf = Perceptron().fit(X, truth ^ (rng.random(len(X)) < 0.05))
    assert (clf.stopped_, clf.n_iter_ <= 6) == ("no_progress", True)
    assert clf.score(X, truth) > 0.99


def test_one_epoch_on_sorted_classes_predicts_them_all():
    assert set(Perceptron(epochs=1).fit(*IRIS).predict(IRIS[0])) == {0, 1, 2}


@every_learner
@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (False, True), ("ham", "spam"), (-1.0, 1e9)])
def test_labels_come_back_as_given(learner, labels):
    X, codes = IRIS[0][50:], IRIS[1][50:] - 1
    plain, clf = learner().fit(X, codes), learner().fit(X, [labels[code] for code in codes])
    assert_array_equal(clf.coef_, plain.coef_)
    assert clf.predict(X).tolist() == [labels[code] for code in plain.predict(X)]
    assert type(clf.predict_one(X[0])) is type(labels[0])


def forms(X, folder):
    wide = sparse.csr_array(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    half = sparse.coo_array(X / 2)
    twice = sparse.coo_array((np.tile(half.data, 2), np.tile(half.coords, 2)), X.shape)
    stored_zeros = sparse.csr_matrix(np.ones_like(X))
    stored_zeros.data[:] = X.ravel()
    np.save(folder / "X.npy", X)
    mapped = np.load(folder / "X.npy", mmap_mode="r")
    return [
        sparse.csr_matrix(X),
        wide,
        sparse.csc_array(X),
        twice,
        stored_zeros,
        np.asfortranarray(X),
        mapped,
    ]


@pytest.mark.parametrize("learner", [Perceptron, Neuron])
@pytest.mark.parametrize("scale", ["auto", "standard", "minmax", None])
def test_storage_does_not_change_the_model(learner, scale, tmp_path):
    rng = np.random.default_rng(1)
    X = rng.normal(3, 2, (200, 6)) * (rng.random((200, 6)) < [0.1, 0.3, 0.6, 0.9, 1, 1])
    X = np.column_stack([X, rng.random(200) < 0.2, rng.random(200) < 0.8, np.zeros(200)])
    y = X[:, :4].sum(axis=1) + rng.normal(size=200) > 6
    dense = learner(scale=scale, epochs=20).fit(X, y)
    for form in forms(X, tmp_path):
        assert_same_model(learner(scale=scale, epochs=20).fit(form, y), dense)
        assert_array_equal(form.toarray() if sparse.issparse(form) else form, X)


def test_float32_rows_are_learned_in_full_precision():
    X = (load_wine().data + 1000).astype(np.float32)
    narrow, wide = (Perceptron().fit(rows, load_wine().target) for rows in (X, X.astype(float)))
    assert_same_model(narrow, wide, 1e-12)
    assert_allclose(narrow.decision_function(X), wide.decision_function(X.astype(float)), atol=1e-6)


@pytest.mark.parametrize("learner", [Perceptron, Neuron])
def test_weights_scale_the_step(learner):
    X, y = IRIS[0][50:], IRIS[1][50:]
    doubled = learner.textbook(learning_rate=0.02, init=1, epochs=3).fit(X, y)
    halved = learner.textbook(learning_rate=0.01, init=1, epochs=3)
    assert_same_model(halved.fit(X, y, np.full(100, 2)), doubled, 1e-12)
    assert_same_model(halved.set_params(class_weight={1: 2, 2: 2}).fit(X, y), doubled, 1e-12)
    balanced = learner(class_weight="balanced", epochs=3).fit(X[:75], y[:75])
    assert_same_model(balanced, learner(class_weight={1: 0.75, 2: 1.5}, epochs=3).fit(X[:75], y[:75]))


@every_learner
def test_a_row_of_weight_zero_has_no_influence(learner):
    X, y = np.vstack([[1e9, np.nan, 0, 0], IRIS[0]]), np.append(7, IRIS[1])
    assert_same_model(learner().fit(X, y, np.append(0, np.ones(150))), learner().fit(*IRIS), 1e-3)


@pytest.mark.parametrize("epochs", [1, 10, 1000])
def test_divergence_says_what_to_change(epochs):
    with pytest.raises(DivergenceError, match=r"diverged.*Lower learning_rate from 0\.1"):
        Adaline.textbook(learning_rate=0.1, epochs=epochs).fit([[100], [200]], [0, 1])


@pytest.mark.parametrize("options", [{}, {"scale": None}, {"momentum": 0.95}, {"batch_size": 8}, {"l2": 1e6}])
def test_the_automatic_rate_survives_wild_rows(options):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((5000, 3)) ** 3
    clf = Adaline(**options).fit(X, X[:, 0] > 0)
    assert np.mean((np.sign(X[:, 0]) - np.clip(clf.decision_function(X), -3, 3)) ** 2) < 1.2


@every_learner
@pytest.mark.parametrize("scale", ["auto", None])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e308, "overflow")])
def test_bad_values_are_named(learner, scale, layout, value, word):
    X, y = IRIS[0][50:].copy(), IRIS[1][50:]
    X[[57, 7], 2] = value
    with pytest.raises(InputError, match=word) as raised:
        learner(scale=scale).fit(layout(X), y)
    assert "row 7, column 2" in str(raised.value)


def test_bad_values_are_named_at_prediction():
    X, y = load_wine(return_X_y=True)
    clf = Perceptron().fit(X, y)
    X[5, 9] = np.nan
    with pytest.raises(InputError, match="NaN at row 5, column 9"):
        clf.predict(X)
    with pytest.raises(InputError, match="NaN at row 0, column 9"):
        clf.predict_one(X[5])


@every_learner
def test_nothing_to_learn(learner):
    with pytest.raises(InputError, match="one class, 'a'"):
        learner().fit([[1], [2]], ["a", "a"])
    with pytest.raises(ValueError, match="0 sample"):
        learner().fit(np.empty((0, 2)), [])


def test_winnow_on_values_of_zero_and_below():
    X = pd.DataFrame({"height": [1, 2, 3, 4], "balance": [3, 0.5, 0, -3]})
    assert Winnow().fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]
    with pytest.raises(InputError, match="column 'balance' goes down to -3"):
        Winnow.textbook(update="product").fit(X, [0, 0, 1, 1])


@pytest.mark.parametrize("options", [{}, {"update": "product"}, {"balanced": True}])
def test_winnow_stays_in_range_on_long_runs(options):
    rng = np.random.default_rng(0)
    clf = Winnow.textbook(epochs=300, **options).fit(rng.uniform(0.1, 2000, (200, 3)), rng.random(200) < 0.5)
    assert clf.n_iter_ == 300
    assert np.isfinite(clf.coef_).all()
    assert clf.coef_.all()


def test_only_the_logistic_loss_has_probabilities():
    real = [name for name in LEARNERS if hasattr(learner_class(name)(), "predict_proba")]
    assert real == ["neuron", "logistic"]
    assert not hasattr(Neuron(loss="hinge"), "predict_proba")
    clf = Neuron().fit(IRIS[0][50:], IRIS[1][50:])
    assert_allclose(clf.predict_proba(IRIS[0])[:, 1], 1 / (1 + np.exp(-clf.decision_function(IRIS[0]))))


@pytest.mark.parametrize(
    ("clf", "message"),
    [
        (Perceptron(ties="zero"), "ties must be 'auto', 'negative', 'positive' or 'mistake', not 'zero'"),
        (Perceptron(learning_rate=-1), "learning_rate must be a number above 0"),
        (Perceptron(epochs=2.5), "epochs must be a whole number"),
        (Perceptron(init=[1, 2]), r"init must be one number, or have the shape \(3, 4\)"),
        (Perceptron(class_weight={"rose": 2}), "class_weight names"),
        (Neuron(nesterov=True), "nesterov needs a momentum"),
        (Winnow.textbook(init=0), "must be above 0"),
    ],
)
def test_bad_parameters(clf, message):
    with pytest.raises(InputError, match=message):
        clf.fit(*IRIS)


@pytest.mark.parametrize("ties", ["negative", "positive", "mistake"])
def test_a_draw_between_classes_is_always_a_mistake(ties):
    assert_same_model(
        Perceptron.textbook(ties=ties, epochs=5).fit(*IRIS), Perceptron.textbook(epochs=5).fit(*IRIS)
    )
    assert Perceptron.textbook(ties=ties, epochs=1).fit(*IRIS).coef_.any()


@every_learner
def test_rounding_error_is_not_stretched_into_a_feature(learner):
    X = np.column_stack([IRIS[0], np.where(np.arange(150) % 7, 0.3, 0.1 + 0.2)])
    assert abs(learner().fit(X, IRIS[1]).coef_[:, -1]).max() < 1e-6


@pytest.mark.parametrize("index", [3, -1, 400_000_000])
def test_a_sparse_index_out_of_range_is_refused(index):
    X = sparse.csr_matrix((np.ones(4), [0, 1, 2, index], range(5)), shape=(4, 3))
    with pytest.raises(InputError, match=f"3 columns, counted from 0, but an index {index}"):
        Perceptron().fit(X, [0, 1, 0, 1])


@pytest.mark.parametrize("variant", ["pa", "pa-i", "pa-ii"])
def test_heavy_rows_do_not_blow_passive_aggressive_up(variant):
    clf = PassiveAggressive(variant=variant, epochs=50, patience=None).fit(*IRIS, np.full(150, 50))
    assert abs(clf.coef_).max() < 1000


def test_odd_label_containers():
    X = [[0], [1], [2], [3]]
    for y in (pd.Series([4, 4, 7, 7], dtype="Int64"), np.array([4, 4, 7, 7], object)):
        assert repr(Perceptron().fit(X, y).predict(X).tolist()) == "[4, 4, 7, 7]"
    for y in (["a", "a", "b", np.nan], [1, 1, "b", "b"]):
        with pytest.raises(InputError, match="only text or only numbers"):
            Perceptron().fit(X, y)


@every_learner
def test_prescaled_features_are_left_as_they_are(learner):
    X, y = IRIS[0][50:], IRIS[1][50:] - 1
    mask = np.array([True, False, False, True])
    marked = learner().fit_examples(Batch(X, y, prescaled=mask), np.arange(2))
    Z = np.where(mask, X, (X - X.mean(axis=0)) / X.std(axis=0))
    assert_allclose(
        marked.decision_function(X), learner(scale=None).fit(Z, y).decision_function(Z), atol=1e-5
    )
