"""Independent jobs on a pool of threads, with a deadline.

numpy, scipy and the tree kernels free the GIL while they work. BLAS is held to one thread, so the
pool alone decides how many cores are busy, and results are the same for any number of them.
"""

import os
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from typing import TypeVar

from threadpoolctl import threadpool_limits

from foldwise.cancellation import stop_signal

Result = TypeVar("Result")


def run_jobs(
    jobs: Sequence[Callable[[], Result]], threads: int | None, deadline: float | None = None
) -> Generator[tuple[int, Result]]:
    """Yield (index, result) as jobs finish, until all have or `time.monotonic()` is `deadline`."""
    stop = Event()
    pool = ThreadPoolExecutor(threads or _cores(), initializer=stop_signal.set, initargs=(stop,))
    with threadpool_limits(1):
        try:
            waiting = {pool.submit(job): index for index, job in enumerate(jobs)}
            timeout = None if deadline is None else deadline - time.monotonic()
            for future in as_completed(waiting, timeout):
                yield waiting.pop(future), future.result()
        except TimeoutError:
            if deadline is None:
                raise
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
