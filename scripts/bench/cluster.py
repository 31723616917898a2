"""The same search on two threads, and on two one-core Dask workers on this machine."""

import pandas as pd
from distributed import LocalCluster

from . import generated
from .contests import CENSUS
from .timing import CORES, FOLDWISE, command


def rows(scratch):
    table = pd.read_csv(CENSUS / "train.csv.gz", dtype=str, keep_default_na=False, nrows=8000)
    words = (
        FOLDWISE,
        "submit",
        generated.write(table, scratch / "contest", 2000),
        "--trials=20",
        "--out",
    )
    threads, _ = command(*words, scratch / "threads")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=CORES, threads_per_worker=1, **local) as cluster:
        workers, _ = command(*words, scratch / "workers", "--cluster", cluster.scheduler_address)
    entries = {(scratch / name / "submission.csv").read_bytes() for name in ("threads", "workers")}
    yield {
        "task": "8,000 rows of census, --trials 20",
        "threads seconds": threads,
        "workers seconds": workers,
        "same entry": len(entries) == 1,
    }
