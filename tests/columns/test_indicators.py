"""The processed form: deriving it, and recovering categories from it."""

import gzip
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldwise.columns.table import UNSEEN
from foldwise.contest.derive import write_processed
from foldwise.errors import InputError

CENSUS = Path(__file__).parents[2] / "data" / "census"
ROWS = np.arange(40)


def assert_same_tables(one, other):
    assert one.train.columns == other.train.columns
    for a, b in ((one.train, other.train), (one.test, other.test)):
        np.testing.assert_array_equal(a.numbers, b.numbers)
        np.testing.assert_array_equal(a.codes, b.codes)
    np.testing.assert_array_equal(one.y, other.y)
    np.testing.assert_array_equal(one.test_ids, other.test_ids)
    assert one.shape == other.shape


def test_the_census_is_one_table_in_both_forms(tmp_path, load):
    for name in ("train.csv.gz", "test_no_label.csv.gz", "contest.toml", "absent_levels.toml"):
        shutil.copy(CENSUS / name, tmp_path)
    write_processed(tmp_path)
    with (tmp_path / "X_train").open() as stream:
        assert len(stream.readline().split(",")) == 1 + 510
    raw = load(tmp_path)
    assert "train.csv.gz" in raw.inputs
    assert (raw.train.numbers.shape, raw.train.codes.shape) == ((54256, 7), (54256, 33))
    assert (raw.shape.header, raw.shape.labels, raw.y.sum()) == (["id", "label"], ["0", "1"], 11151)
    assert_same_tables(raw, load(tmp_path, form="processed"))


def test_the_courses_files_need_no_configuration(tmp_path, load):
    for name in ("train.csv", "test_no_label.csv"):
        with gzip.open(CENSUS / f"{name}.gz") as stream:
            (tmp_path / name).write_bytes(b"".join(islice(stream, 400)))
    shutil.copy(CENSUS / "contest.toml", tmp_path)
    configured = load(tmp_path)
    write_processed(tmp_path)
    (tmp_path / "contest.toml").unlink()
    assert_same_tables(configured, load(tmp_path))
    assert_same_tables(configured, load(tmp_path, form="processed"))


def soils():
    blocks = {f"Soil_Type{kind}": (kind == ROWS % 3 + 1) * 1 for kind in (1, 2, 3, 4)}
    return pd.DataFrame({"y": ROWS % 2, "wet": (ROWS % 5 == 0) * 1, **blocks})


def test_a_block_is_named_by_its_prefix_and_a_flag_beside_it_stays(load):
    test = pd.DataFrame([[1, 0, 1, 0, 0], [0, 0, 0, 0, 1]], columns=soils().columns[1:])
    contest = load(soils(), {"test": test})
    columns = contest.train.columns
    assert (columns.numbers, columns.categories) == (["wet"], ["Soil_Type"])
    assert columns.levels == [["1", "2", "3"]]
    assert contest.test.codes[:, 0].tolist() == [1, UNSEEN]


def test_two_ones_in_a_test_row_are_refused(load):
    test = pd.DataFrame([[0, 1, 1, 0, 0]], columns=soils().columns[1:])
    with pytest.raises(InputError, match="row 1, column 'Soil_Type2'"):
        load(soils(), {"test": test})


@pytest.mark.parametrize("density", [0.02, 0.5, 0.98])
def test_independent_flags_are_never_merged(load, density):
    flags = np.random.default_rng(0).random((300, 200)) < density
    frame = pd.DataFrame(flags * 1).add_prefix("pixel").assign(y=np.arange(300) % 2)
    assert load(frame).train.columns.categories == []


def test_repeated_names_in_another_order_are_refused(write, load):
    folder = write(train="a,b,a,y\n1,2,3,0\n4,5,6,1\n", test="b,a,a\n2,1,3\n")
    with pytest.raises(InputError, match="several columns are called 'a'"):
        load(folder)


def test_a_block_with_no_prefix_is_named_by_its_commonest_own_level(load):
    kind = np.minimum(ROWS % 5, 2)
    blocks = [kind == 0, kind == 1, kind == 2, ROWS < 30, ROWS >= 30, ROWS < 9, ROWS >= 9]
    names = ["State", "Federal", "Private", "None", "Union", "None", "12"]
    frame = pd.DataFrame(np.column_stack(blocks) * 1, columns=names).assign(y=ROWS % 2)
    assert load(frame).train.columns.categories == ["Private etc.", "Union etc.", "columns 6-7"]
