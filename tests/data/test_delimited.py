import codecs
import csv
import gzip
import io
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linsep.data import load, open_source
from linsep.errors import InputError
from linsep.readers.cells import tidy
from linsep.readers.options import ReadOptions

CLEAN = "size,town,kind\n1.5,Köln,a\n2.25,Évry,b\n-3,Köln,a\n1250.5,,b\n"
FEATURES = [[1.5, 1, 0, 0], [2.25, 0, 1, 0], [-3, 1, 0, 0], [1250.5, 0, 0, 1]]
SEMICOLONS = CLEAN.replace(",", ";")

SAVED_AS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": "  " + CLEAN.replace(",,", ",?,").replace(",", "  \t ").replace("\n", " \n  "),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "padded quotes": CLEAN.replace(",Köln", ',  "Köln"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "double spaced": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big end first": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1),
    "category in capitals": CLEAN.replace("Köln", "köln", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1250", "1.250"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1250", "1\u00a0250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "decimal commas between spaces": CLEAN.replace(",,", ",?,").replace(",", " ").replace(".", ","),
    "minus sign": CLEAN.replace("-", "−"),
    "title": "Survey, spring\n\n" + SEMICOLONS,
    "padded title": "Survey,,\nExported,today,\n,,\n" + CLEAN,
    "comment": "# made by hand, twice\n" + CLEAN,
    "numpy header": "# " + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("a\n", "a\n\n,,\n  \n") + ",,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows only": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "footer": CLEAN + "\nSource: our survey\nPrinted on Monday\n",
    "comments among rows": CLEAN.replace("b\n", "b\n# checked\n"),
    "joined files": CLEAN.replace("-3", "size,town,kind\n-3"),
    "totals": CLEAN + "Total,,\n",
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(learn, features, content):
    data = learn(content)
    assert data.plan.feature_names == ["size", "town=Köln", "town=Évry", "town=?"]
    assert features(data.plan, data.table) == FEATURES
    assert (data.labels.classes, data.y.tolist()) == (("a", "b"), [0, 1, 0, 1])


def test_rows_know_their_lines(write):
    table = open_source(write('Title\n\nx,note\n1,"two\n\nlines"\n\n2,b\n')).read()
    assert table.lines.tolist() == [4, 8]
    assert open_source(write("x y\n\n1  2\n \n\n3 4\n")).read().lines.tolist() == [3, 6]


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1,2,a\n3,4,b\n", ["column1", "column2", "column3"], 2),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", ["column1", "column2", "column3"], 4),
        ("sep=,\n1,2,a\n3,4,b\n5,6,a\n", ["column1", "column2", "column3"], 3),
        ("0,0\n" + "1,1\n" * 31, ["column1", "column2"], 32),
        ("hot,yes\ncold,no\nhot,no\n", ["column1", "column2"], 3),
        ("sky,play\nhot,yes\ncold,no\nhot,no\n", ["sky", "play"], 3),
        ("x,x,\n1,2,a\n3,4,b\n", ["x", "x_2", "column3"], 2),
        ('"x" "kind"\n"1" 2.5 "a"\n"2" 3.5 "b"\n', ["column1", "x", "kind"], 2),
        ("| junk\n1,2,a\n3,4,b\n5,6,a\n", ["column1", "column2", "column3"], 3),
        (",,a\n3,4,b\n5,6,a\n", ["column1", "column2", "column3"], 3),
        ("id,2019,2020,up\n" + "1,5,6,y\n2,7,3,n\n" * 3, ["id", "2019", "2020", "up"], 6),
    ],
)
def test_header(write, content, columns, rows):
    table = open_source(write(content)).read()
    assert (table.columns, len(table)) == (columns, rows)


@pytest.mark.parametrize("header", ["0,1,2", "2,3,4", "400,550,7"])
def test_a_header_of_numbers_never_becomes_a_class(learn, header):
    content = header + "\n" + "1.5,0.2,0\n2.5,0.7,1\n" * 10
    with pytest.raises(InputError, match=r"line 1.*--header or --no-header"):
        learn(content)
    assert learn(content, {"header": True}).labels.classes == (0, 1)


def test_a_comma_that_could_be_either_needs_the_option(learn, features):
    content = 'x,price,y\n0.5,"1,234",a\n1.5,"12,500",b\n'
    with pytest.raises(InputError, match=r"line 2.*'1,234' in column 'price'.*--decimal"):
        learn(content)
    for decimal, prices in ("comma", [1.234, 12.5]), ("point", [1234, 12500]):
        data = learn(content, {"decimal": decimal})
        assert features(data.plan, data.table) == [[0.5, prices[0]], [1.5, prices[1]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("x,y\n", "no rows of data"),
        ("x\n1\n2\n", "fewer than two columns.*--delimiter"),
        ("x,y,z\n1,2,a\n3,b\n5,6,a\n", "line 3: expected 3 cells.*found 2"),
        ("x,y,z\n1,2,a\n3,4,5,b\n5,6,a\n", "line 3: expected 3 cells.*found 4"),
        ("1,a\n3,4,b\n5,6,a\n7,8,b\n", "line 1: expected 3 cells"),
        ('x,y,z\n1,"p,q",\n3,b\n5,6,a\n', "line 3: expected 3 cells"),
        ('x,y\n1,a\n2,"b\n3,a\n', "line 3: a quotation mark"),
        ("x,y\n1,a\ninf,b\n", "line 3: column 'x' is infinite"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (b"BZh91AY&SY", "bzip2"),
        (b"PK\x03\x04 not a workbook", "zip archive"),
        (b"PAR1\x15 cut short", "damaged Parquet"),
        (b"\x80\x04\x95", "not a table"),
        (b"x,y\n\x81\x8d,1\n", "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        ('[{"x": 1}]', "JSON"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(learn, content, message):
    with pytest.raises(InputError, match=message):
        learn(content)


def test_limits(learn):
    with pytest.raises(InputError, match="100,001 columns, above the limit"):
        learn(("1," * 100_000 + "1\n") * 2)
    with pytest.raises(InputError, match="line longer than the limit"):
        learn(b"1" * 2**25)


def test_options_settle_what_cannot_be_guessed(learn):
    content = "x:город\n1:да\n2:нет\n".encode("cp1251")
    assert learn(content, {"encoding": "cp1251", "delimiter": ":"}).labels.classes == ("да", "нет")
    for option in "encoding", "delimiter", "decimal":
        with pytest.raises(InputError, match=f"--{option}"):
            ReadOptions(**{option: "nonsense"})


LONG = "x,y\n" + "1.25,aaaaaaaaaaaaaaaaaaaaaaaaa\n" * 40_000


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_that_first_comes_late(learn, encoding):
    assert learn((LONG + "2,é\n").encode(encoding)).labels.classes[1] == "é"


def test_faults_that_come_late(learn):
    with pytest.raises(InputError, match="line 40,002: expected 2 cells"):
        learn(LONG + "2\n3,b\n")
    with pytest.raises(InputError, match="truncated"):
        learn(gzip.compress(LONG.encode() * 2)[:-20])


def test_lines_longer_than_the_first_bytes_read(learn):
    data = learn("".join("0.12345678901234567," * 30_000 * 2 + f"{label}\n" for label in "ab"))
    assert (len(data.table), data.plan.n_features) == (2, 60_000)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(monkeypatch, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack((LONG + "2,b\n").encode()))))
    source = open_source("-")
    assert source.memory_estimate is None
    assert len(source.read()) == 40_001
    with pytest.raises(InputError, match="only once"):
        source.read()


def test_progress_and_size(write):
    source = open_source(write(LONG))
    shares = [source.progress for _ in source.chunks(chunk_bytes=2**16)]
    assert shares == sorted(shares)
    assert shares[0] < 0.5
    assert shares[-1] == 1
    assert 0.5 < source.memory_estimate / source.read().nbytes < 2


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.text('ab1 ,;"\né', max_size=4), min_size=3, max_size=3), max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 60),
)
def test_cells_survive_in_chunks_of_any_size(tmp_path_factory, rows, delimiter, line_end, chunk_bytes):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows([["p", "q", "r"], *rows])
    source = open_source(path, ReadOptions(header=True, delimiter=delimiter))
    read = [row for table in source.chunks(cells=True, chunk_bytes=chunk_bytes) for row in table.cells.rows()]
    assert [list(map(tidy, row)) for row in read] == [list(map(tidy, r)) for r in rows if "".join(r).strip()]


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=20), st.sampled_from(".,"))
def test_numbers_are_exact(tmp_path_factory, numbers, decimal):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("x;y\n" + "".join(f"{number!r};a\n".replace(".", decimal) for number in numbers))
    assert open_source(path, ReadOptions(decimal=decimal)).read().number(0).tolist() == numbers


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*b'12.,,,;\t "\n\n\n\rab-?#\xe9\0']), max_size=40).map(bytes))
def test_any_bytes_give_finite_features_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "noise.csv"
    path.write_bytes(content)
    try:
        data = load(open_source(path))
        X = data.plan.encode(data.table).X
    except InputError:
        return
    assert X.shape == (len(data.y), data.plan.n_features)
    assert np.isfinite(X.sum())


def test_a_repeated_header_of_text_columns_is_no_class(learn):
    data = learn(("town,kind\n" + "Köln,a\nÉvry,b\nÉvry,a\n" * 5) * 2)
    assert (data.labels.column, data.labels.classes, data.findings.rows) == ("kind", ("a", "b"), 30)


@pytest.mark.parametrize("ending", ["Köln\n", "\n17\n", "\nx,y\n"])
def test_a_cut_off_row_is_no_footer(learn, ending):
    with pytest.raises(InputError, match="expected 3 cells"):
        learn(CLEAN + ending)


def test_a_codec_that_reads_no_files_is_refused():
    with pytest.raises(InputError, match="--encoding 'idna' is unknown"):
        ReadOptions(encoding="idna")


@given(
    st.text(st.characters(min_codepoint=128, exclude_categories=["Cs", "Zs", "Zl", "Zp", "Cc"]), min_size=1)
)
def test_valid_utf8_is_utf8(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "symbols.csv").write_bytes(f"x,y\n1,a{text}\n".encode())
    assert open_source(path).read(cells=True).cells["y"].to_list() == [f"a{text}"]


def test_a_model_keeps_the_encoding_that_it_was_given(learn, write):
    plan = learn("x,y\nда,1\nнет,0\n".encode("cp1251"), {"encoding": "cp1251"}).plan
    for encoding in "cp1251", "utf-8":
        assert open_source(write("x\nда\n".encode(encoding)), plan=plan).read().text(0).values == ["да"]


STRAY_QUOTES = {
    "ditto": "shop,x,y\n" + 'North,1,a\n",2,b\n",3,a\n' * 4,
    "far apart": "note\tx\ty\n" + "p\t1\ta\n" * 4 + '"so\t2\tb\n' + "p\t1\tb\n" * 6 + 'so"\t2\ta\n',
    "text after": 'y\tnote\na\t"so\n' + "b\tp\na\tq\n" * 5 + 'b\tsaid "no" then\n',
    "never closed": 'x,note,y\n1,"so,a\n' + "2,p,b\n" * 11,
    "other column": 'x,note,y\n1,"so,a\n' + "2,p,b\n" * 10 + '3,q,b"\n',
}


@pytest.mark.parametrize("content", STRAY_QUOTES.values(), ids=STRAY_QUOTES)
def test_stray_quotes_never_swallow_rows(write, content):
    line = content[: content.index('"')].count("\n") + 1
    for chunk_bytes in 1, 10_000:
        with pytest.raises(InputError, match=f"line {line}: .*--quote none"):
            list(open_source(write(content)).chunks(chunk_bytes=chunk_bytes))
    assert len(open_source(write(content), ReadOptions(quote="none")).read()) == 12


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("text,y", '"well, then\nbye",a'),
        ("text,y", '"Dear Jo,\n\nthanks",1'),
        ("y,text", '1,"we won\n2020, at last"'),
        ("id,text", 'k{},"one\ntwo, and\nthree, and\nfour, too"'),
    ],
)
def test_prose_of_several_lines_is_one_row(write, header, row):
    assert (
        len(open_source(write("\n".join([header, *map(row.format, range(12))])), ReadOptions(True)).read())
        == 12
    )


def test_quotes_tell_a_value_from_a_missing_one(write):
    for padding in "", " ":
        table = open_source(
            write(f'p,q\n{padding}"NA",NA\nNA,"say ""NA"""\nEU,b\n'), ReadOptions(True)
        ).read()
        assert table.quoted == {0: {"NA"}}
        assert [table.text(0).values[code] for code in table.text(0).codes] == ["NA", None, "EU"]


@pytest.mark.parametrize(
    ("top", "rows", "lines"),
    [
        ('a,b,c,y\nHow?,"Why\nso?",When?,Again?\nQ1,Q2,Q3,Q4\n', "1,2,3,No\n4,5,6,Yes\n", "2,3,4"),
        ("id,a,b,y\n,Response,Response,Response\n", "1,p,q,No\n2,q,p,Yes\n", "2"),
        ("mass,length,y\nkg,cm,\n", "1,2,No\n4,5,Yes\n", "2"),
    ],
)
def test_further_header_rows_are_a_question(learn, top, rows, lines):
    with pytest.raises(InputError, match=f"--skip-lines {lines},"):
        learn(top + rows * 6)
    assert learn(top + rows * 6, {"skip_lines": lines.split(",")}).findings.class_counts == (6, 6)


def test_what_is_skipped_is_noted_and_can_be_kept(write):
    path = write("shop,y\np,a\nq,b\nshop,y\n" + "p,a\nq,b\n" * 9 + "Total,b\n")
    notes = open_source(path).read().notes
    assert [note.split(": ")[0].rpartition(", ")[2] for note in notes] == ["line 4", "line 23"]
    assert all("--skip-lines none" in note for note in notes)
    assert len(open_source(path, ReadOptions(skip_lines="none")).read()) == 22


def test_a_footer_is_found_wherever_the_chunks_are_cut(write):
    source = open_source(write(SAVED_AS["footer"]))
    assert sum(map(len, source.chunks(chunk_bytes=1))) == 4


def test_text_that_begins_like_compressed_data(write):
    assert open_source(write("f,v\nx^2,1\ny,2\n")).read().text(0).values == ["x^2", "y"]
