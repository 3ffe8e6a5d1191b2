import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import linsep
from linsep import plot
from linsep.errors import InputError
from linsep.views.geometry import colour


@pytest.fixture(scope="module")
def frame():
    """Rows are sick at either end of the dose; a high age is bad in the north and good in the south."""
    rng = np.random.default_rng(0)
    dose, age, north = rng.integers(0, 15, 2000) * 50, rng.integers(20, 30, 2000), rng.random(2000) < 0.5
    sick = rng.logistic(size=2000) < ((dose - 350) / 200) ** 2 - 1 + (age - 24.5) * (north - 0.5)
    columns = {"dose": dose, "age": age, "$side$": np.where(north, "north", "south")}
    return pl.DataFrame({**columns, "state": np.where(sick, "sick", "fine")})


@pytest.fixture(scope="module")
def run(frame):
    return linsep.train(frame, curves=True, pairs=1, learner="logistic")


def test_a_curve_shows_its_column_s_contributions_in_the_units_of_the_data(frame, run):
    drawing = plot.curves(run.model, terms=["dose"], figure=Figure())
    doses, heights = drawing.ax.lines[1].get_data()
    explanation = run.model.explain(frame)
    contributions = explanation.contributions[:, explanation.columns.index("dose")]
    assert list(doses) == list(range(0, 750, 50))
    assert heights[frame["dose"] // 50] == pytest.approx(contributions)
    assert "Higher favours sick" in drawing.caption


def test_a_pair_has_the_colour_of_the_class_that_it_favours(run):
    ax = plot.pairs(run, terms="age*$side$", figure=Figure()).ax
    assert [label.get_text() for label in ax.get_yticklabels()] == ["north", "south"]
    (young_north, *_, old_north), (young_south, *_, old_south) = ax.collections[0].get_array()[..., :3]
    assert tuple(old_north) == tuple(young_south) == to_rgb(colour(1))
    assert tuple(young_north) == tuple(old_south) == to_rgb(colour(0))


def test_the_strongest_are_drawn_and_the_rest_are_counted(run):
    drawing = plot.curves(run, most=1, figure=Figure())
    assert drawing.ax.get_xlabel() == "dose"
    assert "1 strongest of 2 curves" in drawing.caption


def test_what_cannot_be_drawn_is_named(run):
    with pytest.raises(InputError, match="The curves are 'dose', 'age'"):
        plot.curves(run, terms=["height"], figure=Figure())
    with pytest.raises(InputError, match="Train one with --pairs 10"):
        plot.pairs(linsep.train("xor"), figure=Figure())


def test_the_report_has_both(run, tmp_path):
    run.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(f'<div role="img" aria-label="{title}"><svg' in page for title in ("Curves", "Pairs"))


def test_a_long_tail_has_the_same_scale_in_its_curve_and_its_pairs():
    rng = np.random.default_rng(0)
    pay, age = rng.lognormal(10, 1.1, 2000), rng.normal(size=2000)
    frame = pl.DataFrame({"pay": pay, "age": age, "y": age * (np.log(pay) - 10) > 0})
    run = linsep.train(frame, curves=True, pairs=1, epochs=2, holdout=0)
    assert plot.curves(run, terms=["pay"], figure=Figure()).ax.get_xscale() == "asinh"
    assert plot.pairs(run, figure=Figure()).ax.get_xscale() == "asinh"


def test_a_table_that_cannot_have_curves_is_not_told_to_ask_again():
    with pytest.raises(InputError, match="one needs a column of numbers with over two values"):
        plot.curves(linsep.train("xor", curves=True), figure=Figure())
