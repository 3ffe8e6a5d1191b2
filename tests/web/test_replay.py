"""What Python tells the player, checked against the learner itself."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import sparse

from linsep import Adaline, Perceptron, Winnow
from linsep.learners.parameters import PARAMETERS
from linsep.views.player import Scene, replay, to_json
from linsep.views.player.replay import MOST_BYTES
from linsep.views.player.scene import GRID


def blobs(rows, features, classes):
    random, codes = np.random.default_rng(0), np.arange(rows) % classes
    return random.normal(size=(classes, features))[codes] + random.normal(size=(rows, features)), codes


def played(learner, X, codes):
    planes = learner.fit(X, codes).hyperplanes_
    scene = Scene.sampled(planes, X, codes, [f"x{j}" for j in range(X.shape[1])], len(codes))
    return replay(learner, getattr(learner, "record_", None), scene), scene


@pytest.mark.parametrize(("classes", "multiclass"), [(2, "joint"), (4, "joint"), (3, "ovo")])
def test_each_step_shows_the_regions_and_mistakes_of_its_own_weights(classes, multiclass):
    X, codes = blobs(24, 2, classes)
    learner = Perceptron.textbook(record=True, epochs=2, multiclass=multiclass, init="random")
    described, scene = played(learner, X, codes)
    record, pictures = learner.record_, described["pictures"]
    low, high = scene.box.corners[::2]
    for step, (_, picture) in enumerate(pictures["of"][1:-1]):
        planes = replace(
            learner.hyperplanes_, coef=record.weights_after[step], intercept=record.bias_after[step]
        )
        predicted = planes.predict_codes(X)
        assert np.unpackbits(pictures["wrong"][picture])[:24].tolist() == (predicted != codes).tolist()
        for point, code in zip((X - low) / (high - low) * GRID, predicted, strict=True):
            region = Path(pictures["regions"][picture, code].reshape(-1, 2))
            assert any(region.contains_points(point + [[0, 2], [2, 0], [0, -2], [-2, 0]]))  # noqa: RUF005


def test_a_long_run_is_thinned_to_real_steps_and_keeps_its_updates():
    X, codes = blobs(500, 2, 2)
    learner = Perceptron.textbook(record=True, epochs=10)
    described, _ = played(learner, X + 1.5 * codes[:, None] * np.sign(X[1] - X[0]), codes)
    record, kept = learner.record_, described["number"][1:-1] - 1
    assert len(kept) < record.total == kept[-1] + 1
    assert f"thinned to {len(kept):,} of its {record.total:,} steps" in described["notes"][0]
    assert np.array_equal(described["steps"]["after"][..., :-1], record.weights_after[kept])
    assert described["changed"].sum() == sum(learner.history_.updates)


def test_a_large_model_fits_its_allowance():
    described, _ = played(Adaline(record=3000, epochs=3), *blobs(1000, 30, 12))
    assert MOST_BYTES / 2 < len(to_json(described)) <= MOST_BYTES


def test_a_wide_sparse_row_shows_its_own_features():
    X = sparse.random_array((40, 50_000), density=1e-4, rng=0, format="csr")
    steps = played(Perceptron.textbook(record=True, epochs=1, init=1), X, np.arange(40) % 2)[0]["steps"]
    for row, features in zip(steps["row"], steps["features"], strict=True):
        stored = X[[row - 1]].indices
        assert len(np.intersect1d(stored, features)) == min(len(stored), len(features))


@pytest.mark.parametrize(
    ("learner", "change"),
    [
        (Perceptron.textbook(learning_rate=0.1), "step"),
        (Adaline.textbook(), "step"),
        (Adaline.textbook(l2=0.1), "difference"),
        (Perceptron(), "difference"),
        (Winnow.textbook(), "factor"),
    ],
)
def test_an_update_is_called_what_it_is(learner, change):
    assert played(learner.set_params(record=True, epochs=2), *blobs(20, 2, 2))[0]["change"] == change


def test_without_a_record_the_epochs_are_replayed():
    learner = Perceptron(epochs=3)
    described, _ = played(learner, *blobs(50, 2, 2))
    assert (described["unit"], described["steps"]) == ("epoch", None)
    assert described["loss"].tolist() == learner.history_.loss
    assert np.array_equal(described["curves"]["values"][0, :2, :-1].T, learner.history_.weights[:, 0])
    assert "average" in described["ending"]


@pytest.mark.parametrize("features", [2, 5])
def test_a_kernel_model_is_replayed_with_its_own_mistakes(features):
    X, codes = blobs(60, features, 3)
    learner = Perceptron.textbook(kernel="rbf", epochs=3)
    pictures = played(learner, X, codes)[0]["pictures"]
    for epochs in 1, 2, 3:
        wrong = learner.set_params(epochs=epochs).fit(X, codes).predict(X) != codes
        assert np.unpackbits(pictures["wrong"][pictures["of"][epochs, 1]])[:60].tolist() == wrong.tolist()


@pytest.mark.parametrize("keep", PARAMETERS["keep"].words)
def test_the_result_is_described_whichever_weights_are_kept(keep):
    X = np.random.default_rng(0).normal(size=(40, 2))
    learner = Perceptron.textbook(keep=keep, epochs=5)
    ending = played(learner, X, np.arange(40) % 2)[0]["ending"]
    assert ("These weights are" in ending) != np.array_equal(learner.coef_, learner.history_.weights[-1])
