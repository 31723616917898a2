"""The same jobs on a Dask cluster."""

import ctypes
import platform
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from foldwise.errors import InputError, RunError
from foldwise.training.jobs import Pool, seconds_to_wait

CONNECT_SECONDS = 10
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


class Cluster:
    """Dask keeps each job until its result is let go, and runs it again if its worker dies."""

    def __init__(self, client: Any, address: str) -> None:
        self.workers = sum(client.nthreads().values())
        self._client, self._address, self._order = client, address, count()

    def share(self, value: Any) -> Any:
        # As a job, not scattered: the scheduler can then restore it even if every worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(partial(_same, value))

    def submit(self, job: Callable[..., Any], *handles: Any) -> Any:
        import cloudpickle

        with self._explained():
            return self._client.submit(
                _run, cloudpickle.dumps(job), *handles, pure=False, priority=-next(self._order)
            )

    def result(self, handle: Any, deadline: float | None = None) -> Any:
        while True:
            seconds = None if handle.done() else seconds_to_wait(deadline)
            with self._explained(), suppress(TimeoutError):
                return handle.result(seconds)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except KilledWorker as error:
            raise RunError(
                f"--cluster {self._address}: one job killed several workers in turn. "
                "Give them more memory."
            ) from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise RunError(
                f"--cluster {self._address}: the scheduler stopped answering. "
                "Start it again, or run without --cluster."
            ) from error


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError(
            "--cluster needs Dask. Install foldwise with its `cluster` extra."
        ) from None
    try:
        get_address_host_port(address)  # a client that fails to parse it is slow to close
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--cluster {address}: {error}. Write tcp://HOST:PORT.") from error
    except OSError as error:
        raise RunError(
            f"--cluster {address}: no Dask scheduler answers there. Start one with "
            "`dask scheduler`, or run without --cluster."
        ) from error
    with client:
        _check_workers(client, address)
        client.run(_keep_freed_memory)
        _send_own_code_by_value()
        yield Cluster(client, address)


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, CONNECT_SECONDS)
    except TimeoutError:
        raise RunError(
            f"--cluster {address} has no workers. Start `dask worker {address}`."
        ) from None
    ours = version("foldwise")
    for worker, theirs in client.run(_version_of, "foldwise", on_error="return").items():
        if theirs != ours:
            found = f"foldwise {theirs}" if isinstance(theirs, str) else "no foldwise"
            raise RunError(
                f"--cluster {address}: the worker {worker} has {found}, and this is {ours}. "
                "Install the same version on every worker."
            )


def _keep_freed_memory() -> None:
    """Dask has glibc hand freed memory straight back, so that every temporary array is paged in
    afresh: a third of a fit's time. These are the bounds that glibc would reach by itself.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


def _send_own_code_by_value() -> None:
    """Workers cannot import a file from the working folder, so its code travels with the jobs."""
    import cloudpickle

    for module in list(sys.modules.values()):
        if Path(getattr(module, "__dict__", {}).get("__file__") or "/").parent == Path.cwd():
            cloudpickle.register_pickle_by_value(module)


_version_of = version  # the standard library's own, so that any worker can run it


def _same(value: Any) -> Any:
    return value


def _run(job: bytes, *values: Any) -> Any:
    threadpool_limits(1)
    import cloudpickle

    return cloudpickle.loads(job)(*values)
