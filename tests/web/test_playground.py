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
    learners = (
        Perceptron.textbook(learning_rate=0.3, init=1, exact=True),
        Adaline.textbook(learning_rate=0.003),
    )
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


def own_table(serve, **columns):
    return serve(datasets.own("marks.csv", load(open_source(pl.DataFrame(columns)))))


def test_a_row_with_a_missing_value_is_left_out_and_named(play, serve, tmp_path):
    (tmp_path / "exam.csv").write_text(
        "hours,score,result\n1,40,fail\n2,45,fail\n,46,fail\n3,45,pass\n9,47,pass\n"
    )
    page = play(at=serve(datasets.own("exam.csv", load(open_source(tmp_path / "exam.csv")))))
    expect(page.locator("#lesson")).to_contain_text("Left out: 1 row with hours missing (line 4).")
    expect(page.locator("#verdict .badge")).to_have_text("Separable")
    expect(page.locator(".lane").first.locator(".point")).to_have_count(4)
    page.get_by_label("Shuffle").uncheck()
    expect(page.locator(".counter")).to_contain_text("Result")
    page.get_by_role("slider").fill("3")
    expect(page.locator(".arithmetic h3")).to_have_text("Step 3 · epoch 1 · line 5")


def test_coincident_points_are_counted_by_class(play):
    page = play("data=and&points=0_0_0*0_0_0*0_0_0*1_1_0*1_1_1*1_1_1*0_1_1")
    expect(page.locator(".lane").first.locator(".pile text")).to_have_text(["×3", "×1", "×2"])


def test_back_and_undo_restore_edits(play):
    page = play("data=and")
    points = page.locator(".lane").first.locator(".point")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.mouse.click(*place(page, 0.5, 0.5))
    page.mouse.down()
    page.mouse.move(*place(page, 1.3, 0.5), steps=8)
    page.mouse.up()
    for undo in page.go_back, lambda: press(page, "Undo"):
        press(page, "Ring")
        expect(points).to_have_count(32)
        undo()
        page.wait_for_url(re.compile(r"\*1\.3_0\.5_0$"))
        expect(points).to_have_count(5)
    page.keyboard.press("Control+z")
    page.wait_for_url(re.compile(r"\*0\.5_0\.5_0$"))
    page.keyboard.press("Control+z")
    expect(points).to_have_count(4)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_link_to_a_table_that_is_not_there_names_it(play, serve):
    link = "data=file&table=exam.csv&x=hours&y=score&points=1_40_0*2_45_1"
    other = own_table(serve, hours=[1.5, 2], score=[3.5, 1], y=["a", "b"])
    for page in play(link), play(link, at=other):
        expect(page.locator("#absent")).to_contain_text("the table exam.csv, with hours and score")
        assert "1_40_0" in page.url
    expect(page.locator(".legend .tag")).to_have_text(["a", "b"])
    expect(play(link).locator(".tally").first).to_contain_text("of 30 wrong")


def test_long_names_stay_apart_and_survive_a_reload(play, serve):
    names = [
        f"How satisfied are you with the {what} on this course, from 1 to 10" for what in ("talks", "labs")
    ]
    columns = {names[0]: [1.5, 2, 3, 4], names[1]: [5.5, 5, 9, 8], "hours": [0.25, 7, 1, 3]}
    page = play(at=own_table(serve, **columns, y=list("aabb")))
    for name in names:
        page.get_by_label("Across", exact=True).select_option(label=name)
        page.reload()
        expect(page.locator(".x-name").first).to_have_text(name)
    page.get_by_label("Up", exact=True).select_option(label=names[0])
    expect(page.locator(".arithmetic tbody th")).to_have_text(
        [re.compile("labs"), re.compile("talks"), "bias"]
    )


EVERY_STOP = """() => {
  const slider = document.querySelector("[type=range]");
  return Array.from({ length: slider.max - 1 }, (_, i) => {
    slider.value = i + 1;
    slider.dispatchEvent(new Event("input"));
    return [...document.querySelectorAll(".arithmetic h3")].map((title) => title.textContent);
  });
}"""


@pytest.mark.parametrize("epochs", [5, 100])
def test_a_race_shows_the_same_step_in_both_lanes_and_who_settled(play, epochs):
    page = play(f"data=outlier&learner=perceptron&learner=adaline&epochs={epochs}")
    stops = page.evaluate(EVERY_STOP)
    assert len(stops) >= 150
    assert all(one == other for one, other in stops)
    press(page, "Go to the result")
    expect(page.locator(".arithmetic .badge")).to_have_text(["Never settled", "Settled"])
    outlier = next(points for points in datasets.built_in() if points["key"] == "outlier")
    X = np.array([column["values"] for column in outlier["columns"]]).T
    errors = Perceptron.textbook(learning_rate=0.1, epochs=epochs).fit(X, outlier["labels"]).history_.errors
    expect(page.locator(".mistakes svg").first).to_have_attribute("aria-label", ", ".join(map(str, errors)))


@pytest.mark.parametrize(
    ("setup", "width", "height"),
    [
        ("data=outlier&learner=perceptron&learner=adaline", 1024, 768),
        ("data=three&learner=adaline", 360, 700),
    ],
)
def test_the_picture_the_controls_and_whole_numbers_are_in_view_together(play, in_view, setup, width, height):
    page = play(setup, viewport={"width": width, "height": height})
    for _ in range(3):
        press(page, "Next update")
    in_view(page)


def test_the_page_gives_the_targets_the_rule_and_the_margin(play):
    page = play("data=and&learner=perceptron_1_zero_textbook")
    rule, error = page.locator(".rule").first, page.locator(".arithmetic dd").last
    expect(rule).to_contain_text("The target is −1 for A, and 1 for B. Error = target − output.")
    page.get_by_label("Targets").select_option(label="0 and 1")
    expect(rule).to_contain_text("The target is 0 for A")
    page.get_by_role("slider").fill("4")
    expect(error).to_have_text("target 1 − output 0 = 1, so the step is 1")
    page.get_by_label("Textbook").uncheck()
    expect(rule).to_contain_text("The margin is 3:")
    page.get_by_role("slider").fill("1")
    expect(error).to_have_text("−1, as 0 is within the margin of 3")


def test_a_click_that_slips_moves_nothing(play):
    page = play("data=and")
    x, y = place(page, 1, 1)
    for start, slip in ((x + 5, y), 1), (place(page, 0.5, 0.5), 40):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(start[0] + slip, start[1])
        page.mouse.up()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_finger_scrolls_and_rests_without_editing_and_drags_what_it_has_tapped(play):
    page = play("data=and", viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    screen = page.context.new_cdp_session(page)

    def swipe(x, y, down, rest=0):
        screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
        page.wait_for_timeout(rest)
        for moved in np.linspace(0, down, 5)[1:] if down else ():
            screen.send(
                "Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": x, "y": y + moved}]}
            )
        page.wait_for_timeout(150)  # so that the page is not flung
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(*place(page, 1, 1), 0, rest=1100)
    for tool in "Erase", "A":
        press(page, tool)
        before = page.evaluate("scrollY")
        swipe(*place(page, 1, 1), -60)
        assert page.evaluate("scrollY") > before
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.touchscreen.tap(*place(page, 1, 1))
    swipe(*place(page, 1, 1), 60)
    page.wait_for_url(re.compile(r"\*1_0\.\d+_1$"))


def test_the_page_reconnects_to_a_server_that_had_stopped(browser, address):
    with browser.new_page() as page:
        page.route("**/run", lambda route: route.abort())
        page.goto(f"{address}#data=and")
        expect(page.locator(".message").first).to_contain_text("The playground has stopped")
        page.unroute("**/run")
        expect(page.locator("#verdict .badge")).to_have_text("Separable")


@pytest.mark.parametrize(("data", "kernel", "count"), [("xor", "(1 + x·z)²", 4), ("ring", "Gaussian", 32)])
def test_a_kernel_parts_what_no_line_can(play, data, kernel, count):
    page = play(f"data={data}&learner=perceptron_1_ones_textbook&learner=adaline")
    page.get_by_label("Kernel").select_option(label=kernel)
    expect(page.locator("#verdict .badge")).to_have_text("Separable")
    expect(page.locator(".tally").first).to_have_text(f"0 of {count} wrong")
    expect(page.locator(".message").last).to_contain_text("takes no kernel")


def test_a_tie_falls_as_on_paper(play):
    page = play("data=and&learner=perceptron_0.3_ones_textbook")
    page.get_by_role("slider").fill("4")
    expect(page.locator(".counter")).to_have_text("Step 4 of 28")
    expect(page.locator(".arithmetic dd b").first).to_have_text("0")
    expect(page.locator(".arithmetic .badge")).to_have_text("Wrong: update")


@pytest.mark.parametrize(("data", "added", "count"), [("xor", "x₁·x₂", 4), ("ring", "x₁², x₂²", 32)])
def test_added_features_part_what_no_line_can(play, data, added, count):
    page = play(f"data={data}")
    expect(page.locator("#verdict .badge")).to_have_text("Not separable")
    page.get_by_label(added).check()
    expect(page.locator("#verdict .badge")).to_have_text("Separable")
    expect(page.locator(".tally").first).to_have_text(f"0 of {count} wrong")
    assert page.locator(".boundary").first.get_attribute("d").count(" ") > 100
    page.reload()
    expect(page.get_by_label(added)).to_be_checked()
