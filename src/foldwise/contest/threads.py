"""Overlapping the stages of reading. Arrow, unpacking and hashing free the GIL while they work."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import pyarrow as pa

Result = TypeVar("Result")


@contextmanager
def limited_to(jobs: int | None) -> Iterator[None]:
    """Arrow's count of threads also decides whether anything runs in the background."""
    before = pa.cpu_count()
    pa.set_cpu_count(jobs or before)
    try:
        yield
    finally:
        pa.set_cpu_count(before)


def started(work: Callable[[], Result]) -> Callable[[], Result]:
    """Start `work` in the background. Call what this returns, once, for its result or its error."""
    if pa.cpu_count() == 1:
        return work
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work).result
    pool.shutdown(wait=False)
    return result


def read_ahead(blocks: Iterator[str]) -> Iterator[str]:
    """The same blocks, each fetched while the one before it is in use."""
    block = next(blocks, None)
    while block is not None:
        coming = started(lambda: next(blocks, None))
        yield block
        block = coming()
