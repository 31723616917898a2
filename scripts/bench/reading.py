"""Reading a contest, beside pandas making the same arrays from the same files."""

import shutil
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from sklearn.datasets import dump_svmlight_file, load_svmlight_files

from foldwise.contest.derive import write_processed

from . import generated
from .contests import CENSUS, load
from .timing import race, timed

ENGINES = {
    "pandas, C engine": pd.read_csv,
    "pandas, pyarrow engine": partial(pd.read_csv, engine="pyarrow"),
}


def rows(scratch):
    for task, folder, form in contests(scratch):
        ours, contest = timed(partial(load, folder), 3)
        paths = [folder / name for name in contest.inputs]
        if form == "libsvm":
            theirs, (_, y, *_) = timed(partial(load_svmlight_files, paths))
            np.testing.assert_array_equal(y > 0, contest.y)
            yield race(f"read {task}", ours, "scikit-learn", theirs)
        else:
            yield race(f"read {task}", ours, *quickest_pandas(form, paths, contest))


def quickest_pandas(form, paths, contest):
    """The peer's name, its seconds, and a note of what its first steps take alone."""
    readers = ENGINES
    if form == "parquet":
        readers = {"pandas": pd.read_parquet, "pandas, read_dictionary": read_coded_parquet}
    names, target = contest.schema.names, contest.schema.target
    told = None if target is None else names[target], contest.train.columns.categories
    parsing = []

    def whole(read):
        seconds, frames = timed(partial(read_all, read, paths), most=1)
        parsing.append(seconds)
        *_, y = prepared(frames, *told)
        return y

    runs = {peer: timed(partial(whole, read), 3) for peer, read in readers.items()}
    peer = min(runs, key=lambda peer: runs[peer][0])
    seconds, y = runs[peer]
    assert len(np.unique(y * len(y) + contest.y)) == len(contest.classes)
    typing, _ = timed(lambda: [typed(readers[peer](path)) for path in paths])
    return peer, seconds, f"parsing alone {min(parsing):.3g}; with types {typing:.3g}"


def read_all(read, paths):
    return [read(path) for path in paths]


def read_coded_parquet(path):
    schema = pyarrow.parquet.read_schema(path)
    text = [field.name for field in schema if "string" in str(field.type)]
    return pd.read_parquet(path, read_dictionary=text)


def typed(frame):
    """Numbers as one float matrix, and text as categories of this file's own."""
    numbers = frame.select_dtypes("number").to_numpy(float)
    return numbers, frame.select_dtypes(exclude="number").astype("category")


def prepared(frames, target, categories):
    """Ids, numbers, codes and labels. The peer is told the id, the target and the categories."""
    train, test, *labels = frames
    ids = [frame.pop("id") for frame in (train, test)]
    assert all(own.is_unique for own in ids)
    y = labels[0].set_index("id")["label"].reindex(ids[0]) if labels else train.pop(target)
    categories = [name for name in categories if name in train]
    codes = [matched_codes(train[name], test[name]) for name in categories]
    numbers = [frame.drop(columns=categories).to_numpy(float) for frame in (train, test)]
    return ids, numbers, codes, y.factorize()[0]


def matched_codes(train, test):
    """Both columns' codes, with -1 for a level that training lacks, and the levels.

    Factorising the two as one beats `astype("category")`, `get_indexer` and dtype hints.
    """
    if isinstance(train.dtype, pd.CategoricalDtype):
        levels = train.cat.categories
        return train.cat.codes, test.cat.set_categories(levels).cat.codes, levels
    codes, levels = pd.concat([train, test], ignore_index=True).factorize()
    train, test = codes[: len(train)], codes[len(train) :]
    known = train.max() + 1
    return train, np.where(test < known, test, -1), levels[:known]


def contests(scratch):
    """Yield (task, folder, format) for each contest, once its files are written."""
    yield "a tiny CSV", generated.write(generated.frame("tiny"), scratch / "tiny", 400), "csv"
    yield "census, gzip", raw(scratch / "raw"), "csv"
    yield "census, processed", processed(scratch / "processed"), "csv"
    yield "ten times the rows", ten_times(scratch / "tall"), "csv"
    wide = generated.frame("wide")
    yield "5,000 columns", write(scratch / "wide", wide, wide.iloc[:2000, :-1]), "csv"
    many = many_levels()
    yield "a million levels", write(scratch / "many", many, many.iloc[:500_000, :-1]), "csv"
    yield "census, Parquet", write(scratch / "parquet", *census(), "parquet", True), "parquet"
    yield "LIBSVM", libsvm(scratch / "libsvm"), "libsvm"


def census():
    return [pd.read_csv(CENSUS / f"{name}.csv.gz") for name in ("train", "test_no_label")]


def tenfold(table):
    return pd.concat([table] * 10, ignore_index=True).assign(id=np.arange(10 * len(table)))


def ten_times(folder):
    return write(folder, *map(tenfold, census()), like_census=True)


def write(folder, train, test, form="csv", like_census=False):
    folder.mkdir()
    if like_census:
        shutil.copy(CENSUS / "contest.toml", folder)
    unquoted = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    for name, frame in (("train", train), ("test", test)):
        if form == "parquet":
            frame.to_parquet(folder / f"{name}.parquet")
        else:  # Arrow writes far faster than pandas
            table = pa.Table.from_pandas(frame, preserve_index=False)
            pyarrow.csv.write_csv(table, folder / f"{name}.csv", unquoted)
    return folder


def raw(folder):
    """Census without the files that `make data` may have derived."""
    return shutil.copytree(CENSUS, folder, ignore=shutil.ignore_patterns("[XY]_*"))


def processed(folder):
    write_processed(raw(folder))
    for path in [*folder.glob("*.gz"), *folder.glob("*.toml")]:
        path.unlink()
    return folder


def many_levels(rows=1_500_000):
    """About a million different users, many of whom come back."""
    rng = np.random.default_rng(0)
    users = "u" + pd.Series(rng.integers(0, 1_700_000, rows)).astype(str)
    columns = {"id": range(rows), "user": users, "amount": rng.normal(size=rows).round(3)}
    return pd.DataFrame(columns | {"label": rng.integers(0, 2, rows)})


def libsvm(folder):
    """Flags as sparse as a9a's."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    for name, rows in (("train", 60_000), ("test", 30_000)):
        flags = (rng.random((rows, 123)) < 0.11).astype(int)
        labels = rng.choice([-1, 1], rows)
        dump_svmlight_file(flags, labels, str(folder / f"{name}.libsvm"), zero_based=False)
    return folder
