"""Workbooks, Parquet files, DataFrames and zips."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from foldwise.contest.chunks import read_test_chunks
from foldwise.errors import InputError
from foldwise.reading.formats import read_text_table

TRAIN = pd.DataFrame({"a": [0.5, 1.5, 2.5, 1.234], "y": [0, 1, 0, 1]})


def test_a_workbook_reads_as_its_csv_would(tmp_path, load):
    rows = TRAIN.assign(id=["007", "NA", "8", "9"], day=pd.date_range("2024-01-30", periods=4))
    with pd.ExcelWriter(tmp_path / "train.xlsx") as book:
        pd.DataFrame({"Read me": []}).to_excel(book, sheet_name="notes")
        rows.to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)
        book.sheets["rows"]["B1"] = "A title"
    rows.to_csv(tmp_path / "same.csv", index=False)
    contest, same = load(tmp_path / "train.xlsx"), load(tmp_path / "same.csv")
    assert contest.train_ids.tolist() == ["007", "NA", "8", "9"]
    assert contest.train.columns == same.train.columns
    np.testing.assert_array_equal(contest.train.numbers, same.train.numbers)
    assert read_text_table(tmp_path / "train.xlsx").where(0).endswith("sheet 'rows', line 4")


def test_a_damaged_workbook_is_named(tmp_path):
    (tmp_path / "a.xlsx").write_text("a,y\n1,2\n")
    with pytest.raises(InputError, match=r"a\.xlsx: cannot be read"):
        read_text_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", [None, "id"])
@pytest.mark.parametrize("index", [range(101, 104), [7, 3, 5], ["p", "q", "007"]])
def test_a_pandas_index_gives_the_ids(tmp_path, load, index, name):
    test = pd.DataFrame({"a": [1.0, 2.0, 3.0]}, index).rename_axis(name)
    TRAIN.to_parquet(tmp_path / "train.parquet")
    test.to_parquet(tmp_path / "test.parquet")
    for contest in (load(tmp_path), load(TRAIN, {"test": test})):
        assert contest.test_ids.tolist() == list(map(str, index))
        chunks = read_test_chunks(tmp_path / "test.parquet", contest.schema, 2)
        assert [one for ids, _ in chunks for one in ids] == list(map(str, index))


def test_a_frames_numbers_may_be_of_any_type(load):
    cells = [1, None, 3, 2]
    kinds = ["Int64", "float16", "double[pyarrow]", "Sparse[float]", "category", object]
    frame = TRAIN.assign(**{str(kind): pd.Series(cells).astype(kind) for kind in kinds})
    for numbers in load(frame).train.numbers.T[1:]:
        np.testing.assert_array_equal(numbers, [1, np.nan, 3, 2])
    assert len(load(frame).train.columns.numbers) == 1 + len(kinds)


def test_an_index_with_repeats_gives_no_ids(load):
    test = pd.DataFrame({"a": [1.0, 2.0, 3.0]}, [0, 1, 0])
    assert load(TRAIN, {"test": test}).test_ids.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize("cells", [[["a"], [], None, ["b", "c"]], [{"a": 1}] * 4, [b"\xff"] * 4])
def test_a_nested_column_is_left_out_with_a_note(tmp_path, load, cells):
    TRAIN.assign(tags=cells).to_parquet(tmp_path / "train.parquet")
    assert load(tmp_path, drop="tags").train.columns.numbers == ["a"]
    assert "Left out as lists or records (1): 'tags'" in load(tmp_path).notes


@pytest.mark.parametrize(("field", "value"), [("flag_bits", 1), ("compress_type", 9)])
def test_a_locked_or_unusual_zip_gets_a_message(tmp_path, load, field, value):
    with zipfile.ZipFile(tmp_path / "contest.zip", "w") as archive:
        archive.writestr("train.csv", TRAIN.to_csv(index=False))
        setattr(archive.getinfo("train.csv"), field, value)
    with pytest.raises(InputError, match=r"train\.csv: its zip is locked.*Unpack it"):
        load(tmp_path / "contest.zip")
