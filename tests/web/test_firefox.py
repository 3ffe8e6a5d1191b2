"""Each page's main path in a second browser."""

import base64
import io

from pypdf import PdfReader
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import linsep


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def press(firefox, name):
    find(firefox, f"button[aria-label='{name}']").click()


def wait_for(firefox, selector, text):
    wait = WebDriverWait(firefox, 60, 0.05, [StaleElementReferenceException])
    wait.until(lambda _: text in find(firefox, selector).text, f"{selector} never said {text!r}")


def weights(firefox):
    return [cell.text for cell in firefox.find_elements("css selector", ".arithmetic .weight")]


def test_the_playground_steps_takes_a_drag_and_undoes_it(firefox, address):
    firefox.get(f"{address}#data=xor&learner=perceptron_1_zero_textbook")
    wait_for(firefox, "#verdict", "Not separable")
    press(firefox, "Next update")
    wait_for(firefox, ".arithmetic", "target 1 − output (−1) = 2")
    assert weights(firefox) == ["0", "2", "2"]
    rings = [ring.rect["width"] for ring in firefox.find_elements("css selector", ".wrong .ring")]
    assert len(rings) == 2
    assert min(rings) > 15

    canvas = find(firefox, ".canvas")
    quarter = canvas.rect["width"] // 4
    drag = ActionChains(firefox, 50).move_to_element_with_offset(canvas, quarter, -quarter).click_and_hold()
    drag.move_by_offset(-quarter, quarter).move_by_offset(-quarter // 2, quarter // 2).release().perform()
    wait_for(firefox, "#verdict", "Separable")
    ActionChains(firefox).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    wait_for(firefox, "#verdict", "Not separable")


def test_the_report_plays_and_prints_its_result(firefox, tmp_path):
    linsep.train("and", textbook=True, targets="binary").save_report(tmp_path / "and.html")
    firefox.get((tmp_path / "and.html").as_uri())
    wait_for(firefox, ".counter", "Step 0 of 24")
    printed = PdfReader(io.BytesIO(base64.b64decode(firefox.print_page())))
    assert "0 of 4 wrong" in " ".join(
        word for sheet in printed.pages for word in sheet.extract_text().split()
    )
    press(firefox, "Play")
    wait_for(firefox, ".counter", "Result after 24 steps")
    assert weights(firefox) == ["2", "1", "−2"]
    assert all(plot.rect["height"] > 100 for plot in firefox.find_elements("css selector", "figure svg"))
