import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Ridge
from sklearn.metrics import RocCurveDisplay, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import linsep
from linsep import Features, InputError, TableClassifier

WEIGHTS = "A weight scales a step, and fills and wild cells are found from unweighted rows."


@pytest.fixture(scope="module")
def shop():
    rng = np.random.default_rng(0)
    price, town = rng.normal(10, 3, 300), rng.choice(["Ely", "Rye", "Wye"], 300)
    X = pd.DataFrame({"price": price, "town": town, "noise": rng.normal(size=300), "id": range(300)})
    X.loc[::20, ["price", "town"]] = None
    return X, pd.Series(
        np.where(price + 4 * (town == "Rye") + rng.normal(size=300) > 11, "9", "10"), name="size"
    )


@parametrize_with_checks(
    [TableClassifier(), Features()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": WEIGHTS,
        "check_sample_weight_equivalence_on_sparse_data": WEIGHTS,
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas])
def test_it_is_train_with_sorted_classes(shop, library):
    X, y = map(library, shop)
    clf = TableClassifier(learner="logistic", C=0.5).fit(X, y)
    model = linsep.train(shop[0].join(shop[1]), learner="logistic", C=0.5).model
    assert_array_equal(clf.model_.coef_, model.coef_)
    assert_array_equal(linsep.train(X, y, learner="logistic", C=0.5).model.coef_, model.coef_)
    assert (clf.classes_.tolist(), model.classes_.tolist()) == (["10", "9"], ["9", "10"])
    assert_array_equal(pickle.loads(pickle.dumps(clf)).predict(X), model.predict(X))
    assert_allclose(clf.predict_proba(X), model.predict_proba(X)[:, ::-1])
    assert_allclose(clf.decision_function(X), -model.decision_function(X))


def test_scikit_learns_tools(shop):
    X, y = shop
    search = GridSearchCV(TableClassifier(), {"drop": ["price", "noise"], "scale": [None, "auto"]}, cv=3).fit(
        X, y
    )
    assert search.best_params_["drop"] == "noise"
    clf = search.best_estimator_
    assert not hasattr(clf, "predict_proba")
    assert hasattr(TableClassifier(learner="logistic"), "predict_proba")
    importances = permutation_importance(clf, X, y, n_repeats=2, random_state=0).importances_mean
    assert importances[0] > importances[1] > importances[2] == importances[3] == 0
    auc = roc_auc_score(y, clf.decision_function(X))
    assert RocCurveDisplay.from_estimator(clf, X, y).roc_auc == pytest.approx(auc)
    assert cross_val_score(TableClassifier(), X, y, scoring="roc_auc").mean() == pytest.approx(auc, abs=0.02)


def test_features_are_those_of_the_plan(shop):
    X, y = shop
    plan = linsep.train(X, y).model.plan
    frame = Features().set_output(transform="pandas").fit_transform(X)
    assert (
        list(frame) == plan.feature_names == ["price", "town=Ely", "town=Rye", "town=Wye", "town=?", "noise"]
    )
    assert_array_equal(frame, plan.encode(X).X)
    many = pl.DataFrame({"code": [f"c{at % 150}" for at in range(600)]})
    assert Features().fit_transform(many).nnz == 600
    assert Features().set_output(transform="polars").fit_transform(many).shape == (600, 150)
    amounts = np.arange(600) % 150 / 7
    assert make_pipeline(Features(), Ridge(1e-9)).fit(many, amounts).score(many, amounts) == pytest.approx(1)


@pytest.mark.parametrize("form", [lambda frame: frame, pl.from_pandas, np.array])
def test_a_plain_learner_names_a_text_column(shop, form):
    with pytest.raises(InputError, match=r"in column ('town'|1).*TableClassifier"):
        linsep.Perceptron().fit(form(shop[0]), shop[1])


def test_train_takes_arrays_and_lists():
    X, y = [[0, "a"], [1, "b"], [2.5, "a"], [None, "b"]], ["no", "yes", "no", "yes"]
    assert linsep.train(X, y).model.predict(X).tolist() == y
    numbers = np.array([[0.0, 1], [1, 0], [2, 1], [3, 0]])
    assert linsep.train(numbers, [1, 2, 1, 2]).model.predict(numbers).tolist() == [1, 2, 1, 2]
    with pytest.raises(InputError, match="X has 4 rows"):
        linsep.train(X, y[:3])
