"""Delimited files as people save them."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.errors import InputError
from foldwise.reading import sheet as sheets
from foldwise.reading.formats import read_text_table
from foldwise.reading.limits import LIMITS

CLEAN = 'id,size,town,y\n007,1.5,"Rome, Lazio",no\nNA,,Oslo,yes\n3,-2000.25,Oslo,no\n'
SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "title": "Towns, 2024\n\n" + CLEAN,
    "padded title": "Towns,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "padding": 'id , size, town, y\n 007, 1.5 , "Rome, Lazio", no\nNA , , Oslo , yes\n'
    "3, -2000.25, Oslo, no\n",
    "tabs": "id\tsize\ttown\ty\n007\t1.5\tRome, Lazio\tno\nNA\t\tOslo\tyes\n3\t-2000.25\tOslo\tno",
    "decimal commas": "id;size;town;y\n007;1,5;Rome, Lazio;no\nNA;;Oslo;yes\n3;-2.000,25;Oslo;no",
    "thousands": CLEAN.replace("-2000.25", '"-2,000.25"'),
    "letter case": CLEAN.replace("3,-2000.25,Oslo,no", "3,-2000.25,OSLO,No"),
    "word for a blank": CLEAN.replace("NA,,", "NA,n/a,"),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(write, load, way):
    contest = load(write(train=SAVED[way]))
    assert contest.train_ids.tolist() == ["007", "NA", "3"]
    np.testing.assert_array_equal(contest.train.numbers[:, 0], [1.5, np.nan, -2000.25])
    assert contest.train.codes[:, 0].tolist() == [1, 0, 0]
    assert contest.y.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,y\n", "header but no rows"),
        ("a,y\n1,0\n\n2\n3,1\n", "line 4: 1 cells"),
        ("a,y\n1,0\n2,1,9\n3,1\n", "line 3: 3 cells"),
        ('a,y\n1,0\n2,"1\n3,1\n', 'line 3: a " is not closed'),
        ('y,a\n0,p\n1,"q\n0,r\n1,"s\n0,t\n', 'line 3: a " is not closed'),
        ("a,y\n1,0\n2,1\n\nx,0\n4,1\n", "line 5, column 'a': 'x' is not a number"),
        ("a,y\n1,0\ninf,1\n", "line 3, column 'a': the number is infinite"),
        ("5,1.5,0\n7,2.5,1\n", "--no-header"),
        ("a;y\n1,234;0\n2,500;1\n", "--decimal"),
        ("a;y\n1.234;0\n999;1\n", "--decimal"),
        ('a,b,y\n1.234,"1,2",0\n2.125,"3,4",1\n', "--decimal"),
        ("名,y\n甲,0\n乙,1\n".encode("gbk"), "--encoding"),
        ("a,y\n1,0\n2,1\n".encode("utf-16-le"), "--encoding"),
        ("a y\n1 0\n2 1\n", "only one column"),
    ],
)
def test_faults_are_named(write, load, content, message):
    with pytest.raises(InputError, match=f"train.csv.*{message}"):
        load(write(train=content))


def test_options_settle_what_a_file_cannot_show(write, load):
    gbk = write(train="名,y\n甲,0\n乙,1\n".encode("gbk"))
    assert load(gbk, encoding="gbk").train.columns.levels == [["乙", "甲"]]
    unclear = write(train="a;y\n1,234;0\n2,500;1\n")
    assert load(unclear, decimal=",").train.numbers[:, 0].tolist() == [1.234, 2.5]
    assert load(unclear, decimal=".").train.numbers[:, 0].tolist() == [1234, 2500]
    headerless = write(train="5,1.5,0\n7,2.5,1\n")
    assert load(headerless, header=False).train.numbers.tolist() == [[5, 1.5], [7, 2.5]]


def test_columns_named_by_position_are_a_header(write, load):
    contest = load(write(train="0,1,2,class\n5,6,7,a\n8,9,1,b\n"))
    assert contest.train.columns.numbers == ["0", "1", "2"]


def test_a_column_may_change_its_type_late(write, load, monkeypatch):
    monkeypatch.setattr(sheets, "CHUNK_CELLS", 24)
    rows = [f"{row % 2},1,0{row % 3}" for row in range(40)]
    rows += [f"{row % 2},300.5,k{row % 3}" for row in range(40)]
    table = load(write(train="\n".join(["y,a,b", *rows]))).train
    assert table.numbers[[0, -1], 0].tolist() == [1, 300.5]
    assert table.columns.levels == [["00", "01", "02", "k0", "k1", "k2"]]


@pytest.mark.parametrize("codes", [["0x1F00", "0x2A00"], ["0x1F", "0x2A"]])
def test_hexadecimal_codes_are_text(write, load, codes):
    table = load(write(train="y,a\n0,{}\n1,{}\n".format(*codes))).train
    assert table.columns.levels == [codes]


@pytest.mark.parametrize("code", ["0x1F", "0X1F"])
def test_a_late_hexadecimal_cell_is_not_taken_for_a_small_number(write, load, code):
    rows = "".join(f"{row % 2},{row % 3}\n" for row in range(40_000))
    with pytest.raises(InputError, match=f"line 40002.*'{code}' is not a number"):
        load(write(train=f"y,a\n{rows}0,{code}\n"))


def test_an_unclear_decimal_mark_is_refused_however_late(write, load):
    whole = "a;y\n" + "7;0\n8;1\n" * 20_000
    with pytest.raises(InputError, match=r"line 40002.*'1\.234'.*--decimal"):
        load(write(train=whole + "1.234;0\n"))
    assert load(write(train=whole + "1.234;0\n2.5;1\n")).train.numbers[-2, 0] == 1.234


def test_a_fault_in_a_later_block_is_named_by_its_line(write, load, monkeypatch):
    monkeypatch.setattr(sheets, "CHUNK_CELLS", 24)
    with pytest.raises(InputError, match="line 203: 3 cells"):
        load(write(train="Title\na,y\n" + "7,0\n8,1\n" * 100 + "1,2,3\n"))


def test_packed_and_parquet_files_read_alike(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
    pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, na_filter=False).to_parquet(
        tmp_path / "a.pq"
    )
    for file in tmp_path.iterdir():
        sheet = read_text_table(file)
        assert sheet.text(0).tolist() == ["007", "NA", "3"]
        assert sheet.text(1).tolist() == ["1.5", "", "-2000.25"]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(CLEAN.encode())[:30])
    with pytest.raises(InputError, match=f"{name}: cannot be read"):
        read_text_table(tmp_path / name)


@pytest.mark.parametrize(
    ("limit", "most"), [("rows", 2), ("columns", 3), ("classes", 1), ("bytes unpacked", 2000)]
)
def test_limits_are_kept(tmp_path, load, monkeypatch, limit, most):
    (tmp_path / "train.csv.gz").write_bytes(gzip.compress(CLEAN.encode() + b"\n" * 5000))
    monkeypatch.setitem(LIMITS, limit, most)
    with pytest.raises(InputError, match=f"over the limit of {most:,} {limit}"):
        load(tmp_path)


CELLS = st.text(st.sampled_from("ab1. ,;\t\"\n'é中"), max_size=6).map(str.strip)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([6, 1 << 20]),
)
def test_what_a_csv_writer_wrote_is_read_back(
    tmp_path_factory, rows, separator, ending, quoting, block
):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [(f"r{number}", *row) for number, row in enumerate(rows)]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator, lineterminator=ending, quoting=quoting)
        writer.writerows([("id", "a", "b"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sheets, "CHUNK_CELLS", block)
        sheet = read_text_table(path)
    assert sheet.names == ["id", "a", "b"]
    assert list(zip(*map(sheet.text, range(3)), strict=True)) == rows
    last_line = 1 + len(rows) + sum(cell.count("\n") for row in rows[:-1] for cell in row)
    assert sheet.where(len(rows) - 1).endswith(f"line {last_line}")


PIECES = [*'01a,,,;"\n\n\n -.:', "id", "y", "1e999", "NA", "2024-01-31", "1/2/2024", "\xa0", "%"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(["", "a,y\n", "id,a,y\n"]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_loads_or_is_refused_with_a_message(tmp_path_factory, load, header, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(header + "".join(pieces), encoding="utf-8")
    try:
        contest = load(path)
    except InputError as error:
        assert "any.csv" in str(error)
    else:
        assert len(contest.train) == len(contest.y) == len(contest.train_ids)


@pytest.mark.parametrize("last", [4, 30])
def test_two_stray_quotes_do_not_swallow_the_rows_between(write, load, last):
    rows = [f"{row},{row % 3},plain,{row % 2}" for row in range(40)]
    rows[3], rows[last] = '3,1,"big sale,0', f'{last},2,screen 15",1'
    with pytest.raises(InputError, match='line 5: a " is not closed'):
        load(write(train="\n".join(["id,a,b,y", *rows])))


def test_an_address_on_two_lines_is_one_cell(write, load):
    train = 'id,address,y\n1,"12 High St, Flat 4\nLeeds, UK",0\n2,Hull,1\n'
    assert load(write(train=train)).y.tolist() == [0, 1]


def test_a_short_row_is_not_hidden_by_a_long_one(write, load):
    with pytest.raises(InputError, match="line 3: 2 cells"):
        load(write(train="a,b,y\n1,2,0\n3,1\n4,5,6,1\n7,8,0\n9,9,1\n"))


def test_rs_row_names_are_the_ids(write, load):
    contest = load(
        write(train='"a","y"\n"1",5,0\n"2",6,1\n', test='"a","b"\n"101",7,1\n"102",8,1\n')
    )
    assert (contest.test_ids.tolist(), contest.y.tolist()) == (["101", "102"], [0, 1])
    assert contest.test.numbers.tolist() == [[7], [8]]
