import queue
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import httpx
import numpy as np
import pytest

from linsep import LeastSquares, separability
from linsep.cli import main
from linsep.cli.play import _browser_at
from linsep.data import load, open_source
from linsep.learners import LEARNERS
from linsep.views.playground import contestants, datasets, server

LANE = {"learner": "perceptron", "rate": 1, "start": "zero", "textbook": True}
SETUP = {
    "points": [[0, 0, 0], [1, 1, 2]],
    "classes": ["A", "B", "C"],
    "axes": [{"name": name, "low": -5, "high": 5} for name in "xy"],
    "lanes": [LANE],
    "epochs": 5,
    "shuffle": False,
}


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as opened:
        yield opened


def test_the_sets_are_what_their_lessons_say():
    separable = {}
    for points in datasets.built_in():
        X = np.array([column["values"] for column in points["columns"]]).T
        if points["key"] == "far":
            assert LeastSquares.textbook().fit(X, points["labels"]).score(X, points["labels"]) < 1
        separable[points["key"]] = separability(X, points["labels"]).separable
    assert [key for key, verdict in separable.items() if not verdict] == ["outlier", "overlap", "xor", "ring"]
    assert len(separable) == 9


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_runs_with_what_it_is_offered(client, learner):
    offer = contestants.menu()[learner]
    for start in dict(offer["starts"]) or ["zero"]:
        lane = {**LANE, "learner": learner, "rate": offer["rate"], "start": start}
        (run,) = client.post("run", json={**SETUP, "lanes": [lane]}).json()["lanes"]
        assert [style["name"] for style in run["classes"]] == ["A", "C"]


def test_divergence_stops_one_lane_only(client):
    lanes = [LANE, {**LANE, "learner": "adaline", "rate": 100}]
    steady, diverged = client.post("run", json={**SETUP, "lanes": lanes}).json()["lanes"]
    assert "separated" in steady["ending"]
    assert "Lower the rate" in diverged["error"]


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, header):
    assert client.get("", headers=header).status_code == 403
    assert client.post("run", json=SETUP, headers=header).status_code == 403


@pytest.mark.parametrize(
    "fault",
    [
        {"points": [[0, 0, 0]] * (datasets.MOST_POINTS + 1)},
        {"points": [[0, 0, 3]]},
        {"points": [[1e300, 0, 0]]},
        {"points": [["NaN", 0, 0]]},
        {"axes": [{"name": "x", "low": 1, "high": 1}] * 2},
        {"epochs": 10**9},
        {"lanes": [LANE] * 3},
        {"lanes": [{**LANE, "learner": "forest"}]},
        {"lanes": [{**LANE, "rate": -1}]},
    ],
)
def test_a_request_past_the_limits_is_refused(client, fault):
    assert client.post("run", json={**SETUP, **fault}).status_code == 400


def test_a_body_must_be_small_and_json(client):
    assert client.post("run", content=iter([b" " * server.MOST_BYTES, b"{}"])).status_code == 413
    assert client.post("run", content=b"\xff{").status_code == 400


@pytest.mark.parametrize("path", ["main.js", "assets/main.js", "%2e%2e/server.py", "pyproject.toml"])
def test_no_file_is_served(client, path):
    assert client.get(path).status_code == 404


def test_only_an_address_with_the_token_gets_ones_own_table(serve):
    own = datasets.own("flowers.csv", load(open_source("iris")))
    address, other = serve(own), serve(own)
    home, token = address.split("?token=")
    assert "petal_length" in httpx.get(address, trust_env=False).text
    for query in "", "?token=", f"?token={token[:-1]}", "?token=é", other[other.index("?") :]:
        page = httpx.get(home + query, trust_env=False).text
        assert "Narrow gap" in page
        assert not any(secret in page for secret in ("petal_length", "setosa", "flowers", token))


def test_the_token_stays_off_the_browsers_command_line(monkeypatch, visit, serve):
    opened, address = queue.Queue(), serve(datasets.own("flowers.csv", load(open_source("iris"))))
    monkeypatch.setattr("webbrowser.open", opened.put)
    with _browser_at(address):
        given = opened.get(timeout=10)
        redirect = Path(url2pathname(urlparse(given).path))
        assert "token" not in given
        assert redirect.parent.stat().st_mode & 0o077 == 0
        visit(given, also=address.partition("?")[0]).get_by_role("button", name="flowers.csv").wait_for()
    assert not redirect.exists()


def test_the_command_prints_its_address_and_stops_at_ctrl_c():
    command = [sys.executable, "-m", "linsep", "play", "iris", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            assert "petal_length" in httpx.get(address, timeout=60, trust_env=False).text
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "--port"), (["iris", "--features", "1"], "two features"), (["--label", "y"], "needs DATA")],
)
def test_faults_are_named(capsys, arguments, message):
    with server.listen(0) as taken, pytest.raises(SystemExit, match="2"):
        main(
            ["play", "--no-browser", "--port", "0" if arguments else str(taken.getsockname()[1]), *arguments]
        )
    assert message in capsys.readouterr().err
