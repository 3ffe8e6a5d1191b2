import csv
import io
import json
import shlex
from pathlib import Path

import pytest

from linsep.cli import main


class Shell:
    """Runs command lines, in this process and in an empty folder."""

    def __init__(self, capsys):
        self.capsys, self.err = capsys, ""

    def __call__(self, line):
        main(shlex.split(line))
        out, self.err = self.capsys.readouterr()
        return out

    def json(self, line):
        return json.loads(self(f"{line} --json"))

    def csv(self, line):
        return list(csv.DictReader(io.StringIO(self(line), newline="")))

    def error(self, line):
        with pytest.raises(SystemExit, match=r"^2$"):
            self(line)
        out, err = self.capsys.readouterr()
        assert out == ""
        return err

    @staticmethod
    def write(name, *lines):
        Path(name).write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture
def sh(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)


@pytest.fixture
def shop(sh):
    """A small mixed table, shop.csv, and its model, shop.linsep."""
    rows = [
        "10,north,no",
        "12,south,no",
        "NA,north,no",
        "31,south,yes",
        "35,north,yes",
        "40,south,yes",
        "9,north,",
    ]
    sh.write("shop.csv", "price,town,sold", *rows)
    return sh("train shop.csv -o shop.linsep")
