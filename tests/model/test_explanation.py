import numpy as np
import polars as pl
import pytest
from scipy import sparse

import linsep
from linsep import Perceptron
from linsep.learners.saving import model_of


def shop(rows=300, towns=4, classes=2):
    generator = np.random.default_rng(0)
    grams, euros, town = (
        generator.normal(5000, 1000, rows),
        generator.normal(3, 1, rows),
        generator.integers(towns, size=rows),
    )
    score = 3 * (grams - 5000) / 1000 - (euros - 3) + (town == 0)
    kind = np.digitize(score, np.quantile(score, np.linspace(0, 1, classes + 1)[1:-1]))
    towns = [f"town{number}" for number in town]
    return pl.DataFrame({"grams": grams, "euros": euros, "town": towns, "kind": np.array(list("abcd"))[kind]})


def test_features_rank_by_effect_not_by_weight():
    frame = shop()
    model = linsep.train(frame, learner="logistic", holdout=0).model
    grams, euros = model.strongest(2)
    assert [(grams.feature, grams.favours), (euros.feature, euros.favours)] == [
        ("grams", "b"),
        ("euros", "a"),
    ]
    assert abs(grams.weight) < abs(euros.weight)
    assert grams.effect == pytest.approx(model.coef_[0, 0] * frame["grams"].std(ddof=0))


@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_with_many_classes_a_feature_favours_the_class_at_its_high_end(multiclass):
    first = linsep.train(shop(classes=4), multiclass=multiclass, holdout=0).model.strongest(1)[0]
    assert (first.feature, first.favours) == ("grams", "d")


@pytest.mark.parametrize("towns", [4, 40], ids=["dense", "sparse"])
@pytest.mark.parametrize(("classes", "multiclass"), [(2, "joint"), (3, "joint"), (3, "ovr"), (3, "ovo")])
def test_contributions_and_base_add_up_to_the_score(classes, multiclass, towns):
    frame = shop(towns=towns, classes=classes)
    model = linsep.train(frame, multiclass=multiclass, holdout=0, epochs=5).model
    explanation, scores = model.explain(frame), model.scores(frame)
    if multiclass == "ovo":
        scores = scores @ np.array([[-1, 1, 0], [-1, 0, 1], [0, -1, 1]])
    own = np.searchsorted(model.classes_, model.predict(frame)) * (classes > 2)
    assert list(explanation.columns) == ["grams", "euros", "town"]
    np.testing.assert_array_equal(explanation.prediction, model.predict(frame))
    for total in explanation.score, explanation.base + explanation.contributions.sum(axis=1):
        np.testing.assert_allclose(total, scores[np.arange(len(frame)), own], atol=1e-9)


def test_a_contribution_is_measured_from_the_mean_row():
    model = linsep.train("and", textbook=True, targets="binary").model  # 2·x1 + 1·x2 - 2
    explanation = model.explain([[1, 0], [0.5, 3]])
    assert explanation.base.tolist() == [-0.5, -0.5]
    assert explanation.largest(2) == [[("x1", 1.0), ("x2", -0.5)], [("x2", 2.5)]]


def test_wide_sparse_rows_are_explained_by_the_values_they_have():
    X = sparse.random_array((50, 5000), density=0.002, format="csr", rng=0)
    model = model_of(Perceptron().fit(X, np.arange(50) % 2))
    explanation = model.explain(X)
    products = X.toarray() * model.coef_
    assert explanation.contributions.nnz == X.nnz
    np.testing.assert_allclose(explanation.score, model.scores(X)[:, 0])
    for row, largest in zip(products, explanation.largest(2), strict=True):
        assert [abs(amount) for _, amount in largest] == pytest.approx(np.sort(abs(row))[:-3:-1])
        assert all(row[int(name[1:]) - 1] == pytest.approx(amount) for name, amount in largest)


def test_a_learner_saved_from_python_knows_its_spreads():
    X = shop()[["grams", "euros"]]
    np.testing.assert_allclose(model_of(Perceptron().fit(X, shop()["kind"])).std, X.to_numpy().std(axis=0))
