"""Streams that are closed, shared or narrow, and runs that are cut short."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from linsep.model.writing import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def shell(line, **environment):
    command = line.replace("linsep ", f"'{sys.executable}' -m linsep ", 1)
    return subprocess.run(command, shell=True, capture_output=True, env=os.environ | environment)


def test_writing_to_standard_output_by_name_appends(shop):
    Path("log").write_text("earlier\n")
    shell("linsep predict shop.linsep shop.csv -o /dev/stdout >> log")
    assert Path("log").read_text().startswith("earlier\nprediction\nno\n")


@pytest.mark.parametrize("ending", ["- <&-", "shop.csv >&-"])
def test_a_closed_stream_is_one_line(shop, ending):
    result = shell(f"linsep predict shop.linsep {ending}")
    assert (result.returncode, result.stderr.count(b"\n"), b"closed" in result.stderr) == (2, 1, True)


def test_bars_are_legible_in_windows_1252(shop):
    page = shell("linsep show shop.linsep", PYTHONIOENCODING="cp1252").stdout
    assert b"###" in page
    assert b"\\u" not in page


def test_ctrl_c_among_the_first_imports_is_one_line():
    script = """
import sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == "click":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
from linsep.cli import main
main(["--help"])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")


def test_the_next_run_removes_the_draft_of_a_killed_one_but_not_of_a_live_one(tmp_path):
    script = "import os, linsep.model.writing as w\nwith w.replacing('out'): os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    (abandoned,) = tmp_path.iterdir()
    with replacing(tmp_path / "out") as live:
        assert not abandoned.exists()
        with replacing(tmp_path / "out"):
            live.write(b"last")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", b"last")]
