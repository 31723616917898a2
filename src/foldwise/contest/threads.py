"""Sharing work among `--jobs` threads: the caller's, and helpers.

Arrow, numpy, unpacking and hashing free the GIL while they work.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cached_property, partial
from itertools import chain, islice
from threading import Event, Lock
from typing import TypeVar

import pyarrow as pa

from foldwise.cancellation import checkpoint, stop_signal

Result = TypeVar("Result")

_ROWS_WORTH_SHARING = 100_000
_SLICE = 1 << 16
_helpers: ContextVar[ThreadPoolExecutor | None] = ContextVar("helpers", default=None)


class unlocked_property(cached_property[Result]):
    """Python 3.11's `cached_property` makes all instances queue for one lock."""

    lock = property(lambda _: nullcontext(), lambda *_: None)


@contextmanager
def limited_to(jobs: int | None) -> Iterator[None]:
    """Outside this, there are no helpers. Leaving it calls off what they have not finished."""
    before, ended = pa.cpu_count(), Event()
    jobs = jobs or before
    pool = ThreadPoolExecutor(jobs - 1) if jobs > 1 else None
    tokens = _helpers.set(pool), stop_signal.set(ended)
    pa.set_cpu_count(jobs)
    try:
        yield
    finally:
        ended.set()
        pa.set_cpu_count(before)
        _helpers.reset(tokens[0])
        stop_signal.reset(tokens[1])
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)


def started(work: Callable[[], Result]) -> Callable[[], Result]:
    """Offer `work` to a helper. Call what this returns, once, for its result or its error."""
    if (pool := _helpers.get()) is None:
        return work
    future = pool.submit(copy_context().run, work)
    return lambda: work() if future.cancel() else future.result()


def run_all(tasks: Iterable[Callable[[], Result]]) -> list[Result]:
    """As a plain loop, in results and in the error raised, but each free thread takes a task."""
    drawn = _without_raising(tasks)
    if len(opening := list(islice(drawn, 2))) < 2:
        return [task() for task in opening]
    waiting, lock, stop = enumerate(chain(iter(opening), drawn)), Lock(), Event()
    del opening  # or its tasks' data would stay in memory
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        while not stop.is_set():
            with lock:
                turn, task = next(waiting, (0, None))
            if task is None:
                return
            try:
                checkpoint()
                results[turn] = task()
            except Exception as error:
                errors[turn] = error
                stop.set()

    helpers = [started(work) for _ in range(pa.cpu_count() - 1)]
    try:
        work()
    finally:
        stop.set()
    for finish in helpers:
        finish()
    if errors:
        raise errors[min(errors)]
    return [results.pop(turn) for turn in sorted(results)]


def _without_raising(tasks: Iterable[Callable[[], Result]]) -> Iterator[Callable[[], Result]]:
    """An error in making a task becomes a task that raises it, so that it waits for its turn."""
    try:
        yield from tasks
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed.result


def for_columns(tasks: Iterable[Callable[[], Result]], rows: int) -> list[Result]:
    """Run a task for each column. With few rows the time goes to Python, and threads only queue."""
    return run_all(tasks) if rows >= _ROWS_WORTH_SHARING else [task() for task in tasks]


def in_slices(function: Callable[[pa.Array], pa.Array], values: pa.Array) -> pa.Array:
    """`function(values)`, for one that takes each value by itself."""
    if len(values) <= _SLICE:
        return function(values)
    starts = range(0, len(values), _SLICE)
    return pa.concat_arrays(run_all(partial(function, values[at : at + _SLICE]) for at in starts))
