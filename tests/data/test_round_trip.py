"""What other programs write comes back the same: whole, in small chunks, and in the pieces of a cluster."""

import csv
import io
from unittest.mock import patch

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from linsep.data import open_source
from linsep.errors import InputError
from linsep.readers import pieces
from linsep.readers.options import ReadOptions
from linsep.readers.records import Dialect
from linsep.readers.stack import stack

TRICKY = ["NA", "?", "007", "1E2", "250.10", "x^2", '5"', '"', "# note", "Köln €", "a\nb", '",\n"', "1,5"]
TEXTS = st.sampled_from(TRICKY) | st.text("ab1 ,;\t|\"'\né\\", max_size=6).map(str.strip)
NUMBERS = st.none() | st.floats(-1e30, 1e30).map(lambda number: float(f"{number:.15g}"))
ROWS = st.lists(st.tuples(TEXTS, NUMBERS, TEXTS, st.sampled_from(["yes", "no"])), min_size=1, max_size=25)
HEADER = ["code", "amount", "note", "label"]


def readings(source, spelled, chunk_bytes):
    yield source.read(spelled)
    yield stack(source.chunks(spelled, chunk_bytes=chunk_bytes))
    with patch.multiple(pieces, SMALL_PIECE_BYTES=1, SCAN_BYTES=chunk_bytes):
        cut = pieces.pieces_of(source, spelled, lambda function, items: list(map(function, items)))
    yield stack(table for piece in cut for table in piece)


def texts(table, column):
    text = table.text(column)
    return [text.values[code] or "" for code in text.codes]


def assert_read_back(path, rows, chunk_bytes, **options):
    lines = []
    for table in readings(open_source(path, ReadOptions(header=True, **options)), {0, 2, 3}, chunk_bytes):
        amounts = [None if number != number else number for number in table.number(1).tolist()]
        assert list(zip(texts(table, 0), amounts, texts(table, 2), texts(table, 3), strict=True)) == rows
        lines.append(table.lines.tolist())
    assert lines[0] == lines[1] == lines[2]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round trip") / "table"


@settings(max_examples=40)
@given(
    ROWS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.integers(1, 99),
)
def test_the_csv_module(path, rows, delimiter, line_end, quoting, encoding, chunk_bytes):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows(
            [HEADER, *rows]
        )
    assert_read_back(path, rows, chunk_bytes, decimal="point")


@given(ROWS, st.sampled_from(["csv", "decimal commas", "json", "parquet"]), st.integers(1, 99))
def test_pandas(path, rows, form, chunk_bytes):
    frame = pd.DataFrame(rows, columns=HEADER).astype({"amount": float})
    if form == "json":
        # pandas writes only so many decimals, whatever the size of a number.
        frame["amount"] = [number if pd.isna(number) else repr(number) for number in frame["amount"]]
        frame.to_json(path, orient="records", lines=True)
    elif form == "parquet":
        frame.set_index(frame["label"].rename("site")).to_parquet(path, row_group_size=4)
    else:
        frame.to_csv(path, index=False, **({} if form == "csv" else {"sep": ";", "decimal": ","}))
    assert_read_back(path, rows, chunk_bytes, decimal="comma" if form == "decimal commas" else "point")


@given(ROWS, st.integers(1, 99))
def test_a_workbook(path, rows, chunk_bytes):
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER, *rows]):
            sheet.write_row(at, 0, row)
    assert_read_back(path, rows, chunk_bytes)


@settings(max_examples=1000)
@given(st.text('a", \n', max_size=30).map(lambda text: text + "\n"))
def test_records_end_where_the_csv_module_ends_them(text):
    lines = text.splitlines(keepends=True)
    reader = csv.reader([*lines, "\n"], skipinitialspace=True)
    ends = [0] + [reader.line_num for _ in reader if reader.line_num <= len(lines)]
    assert Dialect(",").last_end(text.encode()) == len("".join(lines[: ends[-1]]))


ODD_CELLS = ["a", '5"', 'a"b"c', '"b"c', '"b"c"d"', ' "p,q"', '"p,q"', '"x\ny"', '"""\n\n,"', '""', ""]


@settings(max_examples=50)
@given(
    st.lists(st.lists(st.sampled_from(ODD_CELLS), min_size=2, max_size=2), max_size=12), st.integers(10, 60)
)
def test_odd_quotes_are_read_as_the_csv_module_reads_them(path, rows, chunk_bytes):
    path.write_text(content := "p,q,r\n" + "".join(f"{p},{q},z\n" for p, q in rows), newline="")
    _, *wanted = csv.reader(io.StringIO(content, newline=""), skipinitialspace=True)
    options = ReadOptions(header=True, delimiter=",", quote="double")
    for table in readings(open_source(path, options), {0, 1, 2}, chunk_bytes):
        assert [texts(table, j) for j in range(3)] == [[row[j].strip() for row in wanted] for j in range(3)]


def test_skipped_lines_and_their_quotes_count_in_no_reading(path):
    lines = ["x,y", *(f'{row},"a\nb"' for row in range(40))]
    lines[20] = '"broken'
    path.write_text("\n".join(lines))
    for table in readings(open_source(path, ReadOptions(skip_lines=[2, 3, 40])), (), 30):
        assert table.number(0).tolist() == [row for row in range(40) if row not in (0, 19)]


def test_one_encoding_holds_in_every_reading(path):
    plain = b"x,y\n" + b"1,aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n" * 35_000
    # On its own, the last line is valid UTF-8.
    path.write_bytes(plain + "2,é\n".encode("cp1252") + plain[4:] + "3,É…\n".encode("cp1252"))
    for table in readings(open_source(path), (), 2**18):
        assert {"é", "É…"} <= set(texts(table, 1))
    for early, late, problem in ("utf-8", "cp1252", "not utf-8"), ("cp1252", "utf-8", "looks like UTF-8"):
        path.write_bytes(plain + "2,é\n".encode(early) + plain[4:] + "3,é\n".encode(late))
        source = open_source(path)
        for piece in source.chunks(), pieces.pieces_of(source, (), lambda f, items: list(map(f, items)))[-1]:
            with pytest.raises(InputError, match=rf"line 70,003: .* {problem}.*--encoding"):
                list(piece)
