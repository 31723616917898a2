"""The same search on two threads, and on two one-core Dask workers on this machine."""

from distributed import LocalCluster

from .contests import CENSUS
from .timing import CORES, FOLDWISE, command


def rows(scratch):
    words = FOLDWISE, "submit", CENSUS, "--trials=20", "--out"
    threads, _ = command(*words, scratch / "threads")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=CORES, threads_per_worker=1, **local) as cluster:
        workers, _ = command(*words, scratch / "workers", "--cluster", cluster.scheduler_address)
    entries = {(scratch / name / "submission.csv").read_bytes() for name in ("threads", "workers")}
    yield {
        "task": "census, --trials 20",
        "threads seconds": threads,
        "workers seconds": workers,
        "same entry": len(entries) == 1,
    }
