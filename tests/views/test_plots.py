import io
import xml.etree.ElementTree as ET

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.metrics import confusion_matrix

import linsep
from linsep import SVM, InputError, Perceptron, plot
from linsep.hyperplanes import Hyperplanes
from linsep.views.geometry import colour

IRIS = load_iris(as_frame=True)
FLOWERS, SPECIES = IRIS.data, IRIS.target_names[IRIS.target]
X, y = FLOWERS.iloc[:100, [0, 2]], SPECIES[:100]
WITH_ROWS = [
    "boundary",
    "regions",
    "snapshots",
    "updates",
    "errors",
    "loss",
    "weights",
    "strongest",
    "confusion",
]


@pytest.fixture(scope="module")
def clf():
    return Perceptron.textbook(ties="positive", learning_rate=0.1, record=True).fit(X, y)


@pytest.fixture
def ax():
    return Figure().subplots()


def line_of(weights, bias):
    return Hyperplanes(np.array([weights], float), np.array([bias], float), np.unique(y))


def marked(ax, label):
    """The points of the line or scatter with this label."""
    (artist,) = (artist for artist in [*ax.lines, *ax.collections] if artist.get_label().startswith(label))
    points = np.asarray(artist.get_xydata() if artist in ax.lines else artist.get_offsets())
    return points[~np.isnan(points[:, 0])]


def shaded_class(ax, points):
    """By the colour of the patch in which each point lies."""
    found, palette = np.full(len(points), -1), [to_rgb(colour(code)) for code in range(10)]
    for patch in ax.patches:
        found[patch.get_path().contains_points(points)] = palette.index(patch.get_facecolor()[:3])
    return found


def svg_texts(figure):
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    return [text.text.lstrip("\u200b") for text in ET.fromstring(file.getvalue()).findall(".//{*}text")]


def test_the_boundary_is_where_the_score_is_zero(clf, ax):
    drawing = plot.boundary(clf, X, y, ax=ax)
    assert marked(ax, "boundary") @ clf.coef_[0] + clf.intercept_ == pytest.approx([0, 0], abs=1e-12)
    assert (drawing.slope, drawing.intercept, drawing.wrong) == pytest.approx((0.68 / 1.82, 0.4 / 1.82, 0))
    assert (ax.get_xlabel(), ax.get_ylabel()) == tuple(X.columns)
    assert marked(ax, "setosa").tolist() == X[:50].to_numpy().tolist()


def test_a_boundary_is_added_to_the_users_own_picture(clf, ax):
    ax.scatter(*X.to_numpy().T)
    ax.set(title="mine", xlabel="also mine")
    before = ax.axis()
    plot.boundary(clf, ax=ax, label="first", color="red")
    plot.boundary(line_of([0, 1], -2.5), ax=ax, label="second")
    assert (ax.axis(), ax.get_title(), ax.get_xlabel()) == (before, "mine", "also mine")
    assert sorted(marked(ax, "second").tolist()) == [[before[0], 2.5], [before[1], 2.5]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["first", "second"]


def test_without_any_rows_the_boundary_is_in_view(ax):
    plot.regions(line_of([1, 1], -5000), ax=ax)
    assert marked(ax, "boundary").sum(axis=1) == pytest.approx([5000, 5000])


def test_a_vertical_boundary(ax):
    assert plot.regions(line_of([2, 0], -11), X, y, ax=ax).slope == np.inf
    assert marked(ax, "boundary")[:, 0] == pytest.approx([5.5, 5.5])


@pytest.mark.parametrize(("weights", "note"), [([0, 0], "no boundary"), ([1, 1], "outside this view")])
def test_without_a_boundary_in_view_there_is_a_note_and_the_data_stays(weights, note, ax):
    drawing = plot.regions(line_of(weights, 1e6), X, y, ax=ax)
    assert note in drawing.caption
    assert note in " ".join(svg_texts(ax.figure))
    assert ax.axis() == pytest.approx((4.084, 7.216, 0.672, 5.428))
    assert set(shaded_class(ax, X.to_numpy())) == {1}


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array, sp.coo_matrix, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_with_many_features_each_row_lies_in_the_region_of_its_prediction(store, n_classes, ax):
    rows, labels = load_breast_cancer(return_X_y=True) if n_classes == 2 else (FLOWERS.to_numpy(), SPECIES)
    labels = 2 * labels - 1 if n_classes == 2 else labels
    model = Perceptron(epochs=3).fit(store(rows), labels)
    drawing = plot.regions(model, store(rows), labels, ax=ax)
    points, predicted = drawing.view.project(rows), model.predict(store(rows))
    assert (model.classes_[shaded_class(ax, points)] == predicted).all()
    assert marked(ax, "wrong") == pytest.approx(points[predicted != labels])
    assert drawing.wrong == (predicted != labels).sum() > 0
    assert f"Projection of all {rows.shape[1]} features" in drawing.caption


@pytest.mark.parametrize("multiclass", ["joint", "ovr", "ovo"])
def test_the_pixels_have_the_colour_of_the_predicted_class(multiclass, ax):
    model = Perceptron(multiclass=multiclass, epochs=5).fit(FLOWERS.to_numpy()[:, :2], SPECIES)
    plot.regions(model, FLOWERS.to_numpy()[:, :2], SPECIES, ax=ax)
    for artist in [*ax.collections, *ax.lines, ax.get_legend()]:
        artist.remove()
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    places = np.random.default_rng(0).uniform(ax.bbox.min + 5, ax.bbox.max - 5, (2000, 2)).astype(int)
    pixels = np.asarray(canvas.buffer_rgba())[::-1][places[:, 1], places[:, 0], :3] / 255
    tints = 1 - 0.17 * (1 - np.array([to_rgb(colour(code)) for code in range(3)]))
    seen = np.abs(pixels[:, None] - tints).sum(axis=2).argmin(axis=1)
    # Only a pixel on an edge may differ.
    assert (model.classes_[seen] != model.predict(ax.transData.inverted().transform(places + 0.5))).sum() < 8


def test_ten_classes_differ_in_marker_and_colour_and_the_projection_is_named(ax):
    digits, labels = load_digits(return_X_y=True)
    drawing = plot.regions(Perceptron(epochs=3), digits, labels, ax=ax)
    classes = ax.collections[:10]
    assert len({tuple(each.get_facecolor()[0]) for each in classes}) == 10
    assert len({each.get_paths()[0].vertices.tobytes() for each in classes}) == 10
    assert "Projection of 64 features" in drawing.caption


def test_a_slice_holds_the_other_features_at_their_means(ax):
    model = Perceptron().fit(FLOWERS[50:], SPECIES[50:])
    drawing = plot.regions(model, FLOWERS[50:], SPECIES[50:], features=["Petal Width (cm)", 2], ax=ax)
    ends = np.tile(FLOWERS[50:].mean().to_numpy(), (2, 1))
    ends[:, [3, 2]] = marked(ax, "boundary")
    assert model.decision_function(ends) == pytest.approx([0, 0], abs=1e-8)
    assert "other 2 features held at their means" in drawing.caption


def test_one_feature(ax):
    model = Perceptron().fit(X.iloc[:, 1:], y)
    plot.regions(model, X.iloc[:, 1:], y, ax=ax)
    assert marked(ax, "boundary")[:, 0] == pytest.approx([-model.intercept_[0] / model.coef_[0, 0]] * 2)


def test_the_margin_touches_the_nearest_row_or_is_the_svms(clf):
    for model, level in (clf, abs(clf.decision_function(X)).min()), (SVM(C=0.01).fit(X, y), 1):
        ends = marked(plot.regions(model, X, y, figure=Figure()).ax, "margin")
        assert model.decision_function(ends) == pytest.approx([-level, -level, level, level])


def test_training_and_test_share_their_axes(clf):
    left, right = plot.regions(clf, X[::2], y[::2], test=(X[1::2] * 2, y[1::2]), figure=Figure()).axes
    wrong = (clf.predict(X[1::2] * 2) != y[1::2]).sum()
    assert (left.get_title(), right.get_title()) == (
        "Training: 0 of 50 rows wrong",
        f"Test: {wrong} of 50 rows wrong",
    )
    assert left.axis() == right.axis()
    assert left.get_xlim()[1] > 2 * X.iloc[1::2, 0].max()


def test_a_hold_out_is_shown_with_the_fit_that_never_saw_it():
    run = linsep.train("breast-cancer", epochs=2)
    drawing = plot.regions(run, test=True, figure=Figure())
    assert len(marked(drawing.axes[1], "wrong")) == run.test_scores.wrong
    assert (drawing.wrong, "separate fit" in drawing.caption) == (run.train_scores.wrong, True)


def test_panels_with_different_features_do_not_share_their_axes():
    runs = (linsep.train("breast-cancer", epochs=1, seed=seed) for seed in range(20))
    panels = (plot.regions(run, test=True, figure=Figure()).axes for run in runs)
    left, right = next(pair for pair in panels if pair[0].get_xlabel() != pair[1].get_xlabel())
    assert left.get_xlim() != right.get_xlim()


def test_three_features_are_drawn_in_three_dimensions():
    rows = FLOWERS.iloc[:100, :3]
    for drawing in plot.data(rows, y, figure=Figure()), plot.boundary(Perceptron(), rows, y, figure=Figure()):
        assert (drawing.ax.name, drawing.ax.get_zlabel()) == ("3d", "petal length (cm)")
    assert "boundary" in svg_texts(drawing.figure)


def test_data_shows_the_features_in_which_the_classes_differ_most(ax):
    drawing = plot.data("iris", ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("petal_length", "petal_width")
    assert "2 of the 4 features" in drawing.caption


def test_large_data_is_sampled_but_keeps_its_rare_class_and_its_few_wrong_rows():
    rows = np.random.default_rng(0).normal(size=(200_000, 2))
    labels = np.where(rows[:, 0] > 4, "versicolor", "setosa")
    labels[:3] = "versicolor"
    drawing = plot.regions(line_of([1, 0], -4), rows, labels, figure=Figure())
    assert marked(drawing.ax, "wrong").tolist() == rows[:3].tolist()
    rare = [
        each for each in drawing.ax.collections if (each.get_facecolor()[:, :3] == to_rgb(colour(1))).all()
    ]
    assert sum(len(each.get_offsets()) for each in rare) == (labels == "versicolor").sum()
    drawn = np.vstack([each.get_offsets() for each in drawing.ax.collections[:-1]])
    assert drawn.min(axis=0).tolist() == rows.min(axis=0).tolist()
    assert f"{len(drawn):,} of the 200,000 rows" in drawing.caption
    assert len(drawn) < 10_010
    drawing.figure.savefig(file := io.BytesIO(), format="svg")
    assert len(file.getvalue()) < 400_000


def test_curves_show_the_history(clf):
    assert plot.updates(clf, figure=Figure()).ax.lines[0].get_xydata().T.tolist() == [
        [1, 2, 3, 4, 5, 6],
        [2, 2, 3, 2, 1, 0],
    ]
    model = Perceptron().fit(X, y)
    for kind in "updates", "errors", "loss":
        curve = getattr(plot, kind)(model, figure=Figure()).ax.lines[0]
        assert list(curve.get_ydata()) == getattr(model.history_, kind)


@pytest.mark.parametrize("given", ["nothing", "one ax", "three axes"])
def test_weights_have_a_panel_for_each_pair(given, ax):
    model = Perceptron(multiclass="ovo", epochs=4).fit(FLOWERS, SPECIES)
    place = {
        "nothing": {"figure": Figure()},
        "one ax": {"ax": ax},
        "three axes": {"ax": Figure().subplots(3)},
    }
    panels = plot.weights(model, **place[given]).axes
    assert [panel.get_title() for panel in panels] == model.hyperplanes_.names
    assert marked(panels[2], "petal width")[:, 1].tolist() == model.history_.weights[:, 2, 3].tolist()
    assert marked(panels[1], "(bias)")[:, 1].tolist() == model.history_.bias[:, 1].tolist()


def test_the_strongest_features_do_not_depend_on_units():
    rows = np.random.default_rng(0).normal(size=(400, 8))
    labels = rows[:, 5] - 0.5 * rows[:, 2] > 0
    rows[:, 5] *= 1e6
    model, names = Perceptron().fit(rows, labels), list("abcdefgh")
    bars = plot.strongest(model, rows, feature_names=names, figure=Figure()).ax
    assert [label.get_text() for label in bars.get_yticklabels()[:2]] == ["f", "c"]
    assert [text.get_text() for text in bars.texts[:2]] == ["→ True", "→ False"]
    paths = plot.weights(model, rows, feature_names=names, most=2, figure=Figure()).ax
    assert paths.get_legend_handles_labels()[1] == ["f", "c"]


def test_snapshots_of_one_run_equal_separate_runs():
    X = FLOWERS.iloc[:100, :2]
    clf = Perceptron.textbook(ties="positive", learning_rate=0.1).fit(X, y)
    panels = plot.snapshots(clf, X, y, epochs=[10, 50, 1000], figure=Figure()).axes
    for panel, limit in zip(panels, [10, 50, 1000], strict=True):
        short = Perceptron.textbook(ties="positive", learning_rate=0.1, epochs=limit).fit(X, y)
        assert panel.get_title() == f"Epoch {short.n_iter_}: {(short.predict(X) != y).sum()} wrong"
        assert short.decision_function(marked(panel, "boundary")) == pytest.approx([0, 0], abs=1e-12)


def test_confusion_agrees_with_scikit_learn(ax):
    model = Perceptron(epochs=1).fit(FLOWERS, SPECIES)
    plot.confusion(model, FLOWERS, SPECIES, ax=ax)
    shown = {text.get_position()[::-1]: int(text.get_text()) for text in ax.texts}
    assert shown == dict(np.ndenumerate(confusion_matrix(SPECIES, model.predict(FLOWERS))))


def test_the_animation_has_a_frame_for_each_update(clf, tmp_path):
    movie = plot.animation(clf, X, y, dpi=40)
    movie.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 1 + sum(clf.history_.updates) + 1
        assert gif.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    assert movie.moments[1].table.tolist() == [pytest.approx([-1.02, -0.28, -0.2])]
    assert movie.moments[-1].table.tolist() == [[*clf.coef_[0], *clf.intercept_]]


def test_a_long_run_is_thinned_and_keeps_its_ends():
    model = Perceptron.textbook(epochs=40).fit(FLOWERS, SPECIES)
    times = [moment.time for moment in plot.animation(model, FLOWERS, SPECIES, frames=6, dpi=30).moments]
    assert (len(times), times[0], times[-2:]) == (6, 0, [40, 40])
    assert times[:-1] == sorted(set(times))


@pytest.mark.parametrize("kind", ["data", "regions", "snapshots", "weights", "strongest", "confusion"])
def test_users_text_stays_text(kind):
    names, classes = ["$a_b$", "_</script><b>x$\\bad{$"], ["_[red]", "$=1+1$", "wrong"]
    rows, labels = pd.DataFrame(FLOWERS.to_numpy()[:, 2:], columns=names), np.array(classes)[IRIS.target]
    arguments = (rows, labels) if kind == "data" else (Perceptron(epochs=2), rows, labels)
    texts = svg_texts(getattr(plot, kind)(*arguments, figure=Figure()).figure)
    assert set({"strongest": names, "confusion": classes}.get(kind, names + classes)) <= set(texts)
    if kind == "regions":
        assert texts.count("wrong") == 2


def test_control_characters_do_not_break_an_svg(ax):
    plot.data(X, y, feature_names=["a\x00b", "\x1b[31m"], ax=ax)
    assert {"a\\x00b", "\\x1b[31m"} <= set(svg_texts(ax.figure))


@pytest.mark.parametrize("kind", WITH_ROWS)
def test_a_run_a_saved_model_and_a_learner_give_the_same_picture(kind, tmp_path):
    frame = pl.DataFrame({"size": X.iloc[:, 0].to_numpy(), "kind": ["a", "b", "b", None] * 25, "species": y})
    run = linsep.train(frame, holdout=0, epochs=3, output=tmp_path / "m.linsep")
    model, draw = linsep.load(tmp_path / "m.linsep"), getattr(plot, kind)
    forms = (
        (run,),
        (model, frame),
        (model, frame.drop("species"), y),
        (run.learner, model.plan.encode(frame).X, y),
    )
    seen = []
    for form in forms:
        panel = draw(*form, figure=Figure()).ax
        numbers = [*panel.viewLim.extents, *(n for line in panel.lines for n in line.get_xydata().ravel())]
        seen.append((panel.get_title(), panel.get_xlabel(), pytest.approx(numbers, nan_ok=True), numbers))
    assert all((title, label, numbers) == seen[0][:3] for title, label, _, numbers in seen)


def test_matplotlibs_settings_and_the_inputs_are_left_alone():
    before, rows, learner = matplotlib.rcParams.copy(), X.to_numpy().copy(), Perceptron(epochs=2)
    for kind in WITH_ROWS:
        getattr(plot, kind)(learner, rows, y, figure=Figure())
    assert dict.__eq__(matplotlib.rcParams, before)
    assert (rows == X.to_numpy()).all()
    assert not hasattr(learner, "classes_")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda clf: plot.regions(X, y), "learner, Model or Run first"),
        (lambda clf: plot.regions(clf, FLOWERS.to_numpy(), SPECIES), "4 features"),
        (lambda clf: plot.regions(clf, X.iloc[:, ::-1], y), "order differs"),
        (lambda clf: plot.regions(clf, X, IRIS.target[:100]), "the classes are 'setosa'"),
        (lambda clf: plot.regions(clf, X, y, features=["petal", 0]), "no feature 'petal'"),
        (lambda clf: plot.regions(clf, X, y, features=[0, 0]), "different features"),
        (lambda clf: plot.regions(clf, X, y, feature_names=["a"]), "2 features, but 1 names"),
        (lambda clf: plot.regions(Perceptron(epochs=1).fit(FLOWERS, SPECIES)), "give X and y"),
        (lambda clf: plot.data([[1, np.nan], [1, 2]], [0, 1]), "row 0, column 1"),
        (lambda clf: plot.snapshots(Perceptron.textbook(epochs=2), X, y, [5]), "has 2 epochs, not 5"),
        (lambda clf: plot.updates(clf.hyperplanes_), "no epochs"),
        (lambda clf: plot.updates(clf, figure=Figure()).save("a.txt"), "must end in"),
        (
            lambda clf: plot.regions(
                Perceptron(multiclass="ovo", epochs=1), X, np.arange(100) % 31, figure=Figure()
            ),
            "up to 30 classes",
        ),
    ],
)
def test_bad_input_gets_a_clear_error(clf, call, message):
    with pytest.raises(InputError, match=message):
        call(clf)
