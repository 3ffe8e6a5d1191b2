"""The playground in headless Chromium, on the same cores as its server. An edit is timed from the key that
moves a point until the frame that shows the new run and verdict is drawn: the median of 20 edits, with the
slowest beside it. An edit should take under 100 ms. The report is timed as a whole `Run.save_report`."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from harness import FILES, Line, Timing, time_call
from playwright.sync_api import sync_playwright

import linsep

EDITS = """async () => {
  const canvas = document.querySelector(".canvas"), times = [];
  const press = (key) => canvas.dispatchEvent(new KeyboardEvent("keydown", { key, cancelable: true }));
  press("]");
  for (let edit = 0; edit < 22; edit++) {
    const answered = new Promise((done) =>
      new MutationObserver(done).observe(document.getElementById("verdict"), { childList: true }));
    const start = performance.now();
    press(edit % 2 ? "ArrowLeft" : "ArrowRight");
    await answered;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push((performance.now() - start) / 1000);
  }
  return times.slice(2);
}"""
RACE = "learner=perceptron&learner=adaline"


def edits() -> Iterator[Line]:
    crowd = np.random.default_rng(0).uniform(-4, 4, (200, 2)).round(1)
    points = "*".join(f"{x}_{y}_{row % 3}" for row, (x, y) in enumerate(crowd))
    setups = {
        "narrow gap, perceptron": "data=narrow",
        "overlap, Adaline": "data=overlap&learner=adaline",
        "overlap, SVM against logistic": "data=overlap&learner=svm&learner=logistic",
        "3 classes, perceptron against Adaline": f"data=three&{RACE}",
        "the same race on 200 random points, 200 epochs": f"epochs=200&{RACE}&points={points}",
    }
    command = [sys.executable, "-m", "linsep", "play", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                for name, setup in setups.items():
                    with browser.new_page(viewport={"width": 1366, "height": 800}) as page:
                        page.goto(f"{address}#{setup}")
                        page.wait_for_selector("#verdict .badge")
                        times = page.evaluate(EDITS)
                    slowest = f"slowest {1000 * max(times):.0f} ms"
                    yield Line(f"Edit: {name}", Timing(statistics.median(times), quality=slowest), {})
        finally:
            server.terminate()


def reports() -> Iterator[Line]:
    FILES.mkdir(parents=True, exist_ok=True)
    path = FILES / "report.html"
    for data in "breast-cancer", "digits":
        run = linsep.train(data)
        timing = time_call(
            lambda run=run: run.save_report(path), lambda _: f"{path.stat().st_size / 1e6:.1f} MB", repeats=1
        )
        yield Line(f"Report: {data}", timing, {})


TITLE = "Playground and report"
CASES = [edits, reports]
