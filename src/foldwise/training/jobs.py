"""The seam between jobs and where they run: here, a pool of threads. In helpers.py the threads
have processes to help them, and in cluster.py the pool is Dask's.

numpy, scipy and the tree kernels free the GIL while they work. BLAS is held to one thread, so the
pool alone decides how many cores are busy, and results are the same for any number of them.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from threading import Event
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from foldwise.cancellation import stop_signal

Result = TypeVar("Result")

# On Windows, Ctrl-C cannot break into a wait.
WAKE_SECONDS = 0.25


class Pool(Protocol):
    """A handle stands for a value that may not be ready, and may be on another machine."""

    workers: int

    def share(self, value: Any) -> Any:
        """A handle for a value that many jobs need, so that it is sent only once."""

    def submit(self, job: Callable[..., Any], *handles: Any) -> Any:
        """A handle for `job(*values)`. Jobs start in the order given."""

    def result(self, handle: Any, deadline: float | None = None) -> Any:
        """Raises TimeoutError once `time.monotonic()` is past `deadline`."""


class Threads:
    def __init__(self, workers: int) -> None:
        self.workers, self._stop = workers, Event()
        self._executor = ThreadPoolExecutor(
            workers, initializer=stop_signal.set, initargs=(self._stop,)
        )

    def share(self, value: Any) -> Future[Any]:
        ready: Future[Any] = Future()
        ready.set_result(value)
        return ready

    def submit(self, job: Callable[..., Any], *handles: Future[Any]) -> Future[Any]:
        # Whatever a job waits for was submitted before it, and so is running or done.
        return self._executor.submit(lambda: self.run(job, [one.result() for one in handles]))

    def run(self, job: Callable[..., Any], values: list[Any]) -> Any:
        return job(*values)

    def result(self, handle: Future[Any], deadline: float | None = None) -> Any:
        while not handle.done():
            wait([handle], seconds_to_wait(deadline))
        return handle.result()

    def close(self) -> None:
        """Jobs that are still running are called off."""
        self._stop.set()
        self._executor.shutdown(wait=False, cancel_futures=True)


def seconds_to_wait(deadline: float | None) -> float:
    left = WAKE_SECONDS if deadline is None else deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return min(left, WAKE_SECONDS)


@contextmanager
def thread_pool(threads: int | None, kind: type[Threads] = Threads) -> Iterator[Pool]:
    with threadpool_limits(1), closing(kind(threads or cores())) as pool:
        yield pool


def run_jobs(
    jobs: Sequence[Callable[[], Result]], threads: int | None, deadline: float | None = None
) -> list[Result]:
    """The results of independent jobs, in order. Raises TimeoutError at the deadline."""
    with thread_pool(threads) as pool:
        return [pool.result(handle, deadline) for handle in [pool.submit(job) for job in jobs]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
