import re

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from linsep import Adaline, Perceptron
from linsep.data import load, open_source
from linsep.views.playground import datasets

expect.set_options(timeout=60_000)  # a kernel may have to be compiled

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.fixture
def play(visit, address):
    def open_playground(setup="", at=address, **options):
        page = visit(f"{at}#{setup}", **options)
        page.wait_for_selector("#verdict .badge")
        return page

    return open_playground


def place(page, x, y):
    """Where a point of the AND and XOR sets' picture is on the screen."""
    box = page.locator(".canvas").first.bounding_box()
    return box["x"] + box["width"] * (x + 0.5) / 2, box["y"] + box["height"] * (1.5 - y) / 2


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def table_of(learner):
    return np.vstack([learner.coef_.T, learner.intercept_])


def test_the_verdict_follows_points_that_are_dragged_added_and_erased(play, shown_weights):
    page = play("data=xor")
    verdict = page.locator("#verdict .badge")
    expect(verdict).to_have_text("Not separable")
    page.mouse.move(*place(page, 1, 1))
    page.mouse.down()
    page.mouse.move(*place(page, 0.2, 0.2), steps=5)
    expect(verdict).to_have_text("Separable")
    page.mouse.up()
    page.wait_for_url(re.compile(r"0\.2_0\.2_0$"))
    learner = Perceptron.textbook(learning_rate=0.1).fit([*CORNERS[:3], [0.2, 0.2]], [0, 1, 1, 0])
    expect(page.locator("#verdict")).to_contain_text("0.212132")
    np.testing.assert_allclose(shown_weights(page), table_of(learner), rtol=5e-4)

    page.mouse.click(*place(page, 1.2, 1.2))
    expect(verdict).to_have_text("Not separable")
    press(page, "Erase")
    page.mouse.click(*place(page, 1.2, 1.2))
    expect(verdict).to_have_text("Separable")
    press(page, "Clear")
    expect(page.get_by_text("Add points of at least two classes.")).to_be_visible()
    press(page, "Reset")
    expect(page.locator(".tally").first).to_contain_text("of 4 wrong")


def test_points_can_be_edited_by_keyboard(play):
    page = play("data=and")
    press(page, "C")
    page.locator(".canvas").first.focus()
    for key in "]", "Delete", "Enter", "ArrowUp", "ArrowLeft":
        page.keyboard.press(key)
    page.wait_for_url(re.compile(r"points=0_1_0\*1_0_0\*1_1_1\*0\.46_0\.54_2$"))
    expect(page.locator(".legend .tag")).to_have_text(["A", "B", "C"])


def test_two_learners_race_and_the_address_brings_them_back(play, shown_weights):
    page = play("data=and")
    page.get_by_label("Rate", exact=True).select_option("0.3")
    page.get_by_label("Start", exact=True).select_option("ones")
    page.get_by_label("Epochs").select_option("10")
    press(page, "Race another learner")
    page.mouse.click(*place(page, 0, 0.5))
    page.wait_for_url(re.compile("points="))
    added = [float(value) for value in page.url.rpartition("*")[2].split("_")[:2]]
    assert added == pytest.approx([0, 0.5], abs=0.011)  # a click lands on a whole pixel
    shared = play(page.url.partition("#")[2])
    press(shared, "Go to the result")
    learners = Perceptron.textbook(learning_rate=0.3, init=1), Adaline.textbook(learning_rate=0.003)
    for lane, learner in zip(shared.locator(".lane").all(), learners, strict=True):
        learner.set_params(epochs=10).fit([*CORNERS, added], [0, 0, 0, 1, 0])
        np.testing.assert_allclose(shown_weights(lane), table_of(learner), rtol=5e-4)
    press(shared, "Go to the start")
    press(shared, "Step forward")
    expect(shared.locator(".arithmetic h3")).to_have_text(["Step 1 · epoch 1 · row 1"] * 2)
    shared.get_by_role("button", name="Remove this learner").first.click()
    expect(shared.get_by_label("Learner", exact=True)).to_have_value("adaline")


def test_every_set_plays_on_a_phone(play):
    page = play(viewport={"width": 360, "height": 700}, color_scheme="dark", has_touch=True)
    for points in reversed(datasets.built_in()):
        with page.expect_response("**/run"):
            press(page, points["title"])
        expect(page.locator(".tally").first).to_contain_text(f"of {len(points['labels'])} wrong")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".canvas").first.tap(position={"x": 8, "y": 8})
    expect(page.locator(".tally").first).to_contain_text(f"of {len(points['labels']) + 1} wrong")


def test_a_garbled_address_falls_back_to_the_defaults(play):
    page = play("data=none&learner=constructor_x_y&epochs=1e9&points=0_0_0*1_1_1*a_b_c*2_2_7*3_3")
    expect(page.get_by_label("Learner", exact=True)).to_have_value("perceptron")
    expect(page.locator(".counter")).to_have_text(re.compile("^Step 0 of"))
    expect(page.locator(".tally").first).to_contain_text("of 2 wrong")


def test_the_page_says_when_it_is_waiting(play):
    page, held = play(), []
    page.route("**/run", lambda route: held.append(route))
    press(page, "XOR")
    expect(page.locator("#waiting")).to_contain_text("Compiling")
    held[0].continue_()
    expect(page.locator("#waiting")).to_be_empty()


def test_two_columns_of_ones_own_table_can_be_chosen(play, serve, shown_weights):
    columns = {"</script><b>x": [1.5, 2, 3, 4], "$a_b$": [5.5, 5, 9, 8], "=1+1": [0.25, 7, 1, 3]}
    table = pl.DataFrame({**columns, "y": ["<i>", "<i>", "[red]", "[red]"]})
    page = play(at=serve(datasets.own("<u>.csv", load(open_source(table)))))
    expect(page.locator(".legend .tag")).to_have_text(["<i>", "[red]"])
    page.get_by_label("Up", exact=True).select_option(label="=1+1")
    expect(page.locator(".curves li")).to_have_text(["</script><b>x", "=1+1"])
    learner = Perceptron(epochs=20).fit(table[:, [0, 2]], table["y"])
    np.testing.assert_allclose(shown_weights(page), table_of(learner), rtol=5e-4)
    page.wait_for_url(re.compile("y=%3D1%2B1"))
    page.reload()
    expect(page.locator(".y-name").first).to_have_text("=1+1")


def test_of_two_close_points_the_nearer_is_taken(play):
    page = play("data=and&points=0_0_0*0.03_0_1*1_1_1")
    page.mouse.click(*place(page, 0, 0), button="right")
    page.wait_for_url(re.compile(r"points=0\.03_0_1\*1_1_1$"))
