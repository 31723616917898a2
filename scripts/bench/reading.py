"""Reading a contest, beside pandas reading the same files and typing their columns."""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from foldwise.contest.config import resolve_settings
from foldwise.contest.derive import write_processed
from foldwise.contest.load import load_contest

from . import generated
from .contests import CENSUS
from .timing import race, timed

PEERS = {
    "csv": {
        "pandas, C engine": lambda path: typed(pd.read_csv(path)),
        "pandas, pyarrow engine": lambda path: typed(pd.read_csv(path, engine="pyarrow")),
    },
    "parquet": {"pandas": lambda path: typed(pd.read_parquet(path))},
    "libsvm": {"scikit-learn": load_svmlight_file},
}
NOTE = "foldwise also checks ids and labels, matches test levels to training's, and hashes files"


def rows():
    with TemporaryDirectory() as scratch:
        return [compare(*contest) for contest in contests(Path(scratch))]


def compare(task, folder, form):
    ours, contest = timed(lambda: load_contest(folder, resolve_settings(folder, {})), 1.5)
    paths = [folder / name for name in contest.inputs]
    seconds = {
        peer: timed(partial(read_all, read, paths), 1.5)[0] for peer, read in PEERS[form].items()
    }
    fastest = min(seconds, key=seconds.get)
    return race(f"read {task}", ours, fastest, seconds[fastest], NOTE)


def read_all(read, paths):
    return [read(path) for path in paths]


def typed(frame):
    """Numbers as one float matrix, and text as categories."""
    numbers = frame.select_dtypes("number").to_numpy(float)
    return numbers, frame.select_dtypes(exclude="number").astype("category")


def contests(scratch):
    """Yield (task, folder, format) for each contest, once its files are written."""
    train, test = (pd.read_csv(CENSUS / f"{name}.csv.gz") for name in ("train", "test_no_label"))
    yield "a tiny CSV", generated.write(generated.frame("tiny"), scratch / "tiny", 400), "csv"
    yield "census, gzip", CENSUS, "csv"
    yield "census, processed", processed(scratch / "processed"), "csv"
    tall = [pd.concat([table] * 10, ignore_index=True) for table in (train, test)]
    tall = [table.assign(id=table.index) for table in tall]
    yield "ten times the rows", write(scratch / "tall", *tall, like_census=True), "csv"
    wide = generated.frame("wide")
    yield "5,000 columns", write(scratch / "wide", wide, wide.iloc[:2000, :-1]), "csv"
    many = many_levels()
    yield "a million levels", write(scratch / "many", many, many.iloc[:500_000, :-1]), "csv"
    yield "census, Parquet", write(scratch / "parquet", train, test, "parquet", True), "parquet"
    yield "LIBSVM", libsvm(scratch / "libsvm"), "libsvm"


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


def processed(folder):
    shutil.copytree(CENSUS, folder, ignore=shutil.ignore_patterns("[XY]_*"))
    write_processed(folder)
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
