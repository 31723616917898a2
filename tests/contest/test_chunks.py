import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from foldwise.contest.chunks import read_test_chunks
from foldwise.errors import InputError


def table(rows, seed):
    random = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 99, rows), "D")
    return pd.DataFrame(
        {
            "id": [f"{row:04}" for row in range(rows)],
            "size": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "town": random.choice(["007", "Oslo", "", f"only {seed}"], rows),
            "day": days.strftime("%d/%m/%Y"),
            "seat": [f"{'AB'[row % 2]}/{row // 2}" for row in range(rows)],
            "y": np.arange(rows) % 2,
        }
    )


def dense(numbers):
    return numbers.toarray() if sparse.issparse(numbers) else numbers


@pytest.mark.parametrize("form", ["csv", "csv.gz", "parquet", "svm"])
@pytest.mark.parametrize("rows", [7, 25, 500])
def test_chunks_are_the_whole_file_in_pieces(tmp_path, load, form, rows):
    for name, frame in (("train", table(80, 0)), ("test", table(50, 1).drop(columns="y"))):
        path = tmp_path / f"{name}.{form}"
        if form == "svm":
            path.write_text("".join(f"{n % 2} {n // 9 + 1}:{n}\n" for n in range(len(frame))))
        else:
            (frame.to_parquet if form == "parquet" else frame.to_csv)(path, index=False)
    contest = load(tmp_path)
    ids, tables = zip(*read_test_chunks(path, contest.schema, rows), strict=True)
    assert [len(part) for part in tables] == [min(rows, 50 - row) for row in range(0, 50, rows)]
    np.testing.assert_array_equal(np.concatenate(ids), contest.test_ids)
    np.testing.assert_array_equal(np.vstack([part.codes for part in tables]), contest.test.codes)
    numbers = np.vstack([dense(part.numbers) for part in tables])
    np.testing.assert_array_equal(numbers, dense(contest.test.numbers))


def test_the_first_chunk_comes_before_the_file_is_read(write, load):
    folder = write(train="a,y\n1,0\n2,1\n", new="a\n" + "1\n" * 500 + "x\n")
    chunks = read_test_chunks(folder / "new.csv", load(folder).schema, 10)
    assert len(next(chunks)[1]) == 10
    with pytest.raises(InputError, match="line 502"):
        list(chunks)


@pytest.mark.parametrize("column", ["id", "town"])
def test_a_missing_column_is_named(load, column):
    schema = load(table(80, 0), {"test": table(5, 1)}).schema
    with pytest.raises(InputError, match=f"lacks.*'{column}'"):
        list(read_test_chunks(table(5, 1).drop(columns=column), schema, 10))


def test_a_schema_is_plain_data(load):
    plain = dataclasses.asdict(load(table(80, 0)).schema)
    assert json.loads(json.dumps(plain)) == plain


@pytest.mark.parametrize("largest", [10**6, 10**18])
def test_integer_codes_of_any_length_find_their_training_levels(write, load, largest):
    codes = np.repeat(np.sort(np.random.default_rng(0).integers(largest, size=40)), [2, 30] * 20)
    rows = [f"{row},{code}" for row, code in enumerate(codes)]
    labelled = [f"{row},{number % 2}" for number, row in enumerate(rows)]
    folder = write(train="\n".join(["id,c,y", *labelled]), test="\n".join(["id,c", *rows]))
    contest = load(folder)
    ((_, later),) = read_test_chunks(folder / "test.csv", contest.schema, 1000)
    assert contest.train.columns.categories == ["c"]
    for table in (contest.test, later):
        np.testing.assert_array_equal(table.codes, contest.train.codes)


def ids_in_chunks(folder, contest, name="test.csv"):
    return [one for ids, _ in read_test_chunks(folder / name, contest.schema, 2) for one in ids]


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ({"test": "a,b\n1,2\n,\n,\n\n3,4\n,\n,\n"}, ["0", "1", "2", "3"]),
        ({"test": "a\n1\n\n3\n\n"}, ["0", "1", "2"]),
        ({"test": "id,a,b\n7,1,2\n,,\n8,,\n"}, ["7", "8"]),
        ({"test": "a,b\n1,2\n,\n3,4\n", "sample": "id,y\n5,0\n6,1\n"}, ["5", "6"]),
    ],
)
def test_an_empty_test_row_counts_where_only_its_place_gives_it_an_id(write, load, files, ids):
    folder = write(train="a,b,y\n1,2,0\n,,\n3,5,1\n", **files)
    contest = load(folder)
    assert (len(contest.y), len(contest.test)) == (2, len(ids))
    assert contest.test_ids.tolist() == ids_in_chunks(folder, contest) == ids


def test_ids_that_the_sample_builds_of_columns_follow_the_test_rows(write, load):
    folder = write(
        train="shop,aisle,day,y\n1,2,2024-01-01,0\n2,1,2024-01-02,1\n",
        test="aisle,shop,day\n2,1,2024-01-01\n1,2,2024-01-03\n1,1,2024-01-03\n",
        sample="Id,y\n1_1_2024-01-03,0\n1_2_2024-01-01,0\n2_1_2024-01-03,1\n",
        new="shop,aisle,day\n7,8,2025-05-05\n",
    )
    contest = load(folder)
    assert contest.test_ids.tolist() == ["1_2_2024-01-01", "2_1_2024-01-03", "1_1_2024-01-03"]
    assert ids_in_chunks(folder, contest, "new.csv") == ["7_8_2025-05-05"]
