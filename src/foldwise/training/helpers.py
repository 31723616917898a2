"""A pool whose threads hand their jobs to helper processes.

On a small table a fit is mostly Python's own work between short calls of numpy, and the GIL lets
only one thread do that. A helper has a GIL of its own, but needs a second to import its libraries.
So the threads start at once, and each helper joins in when it is ready.

The standard library's process pool will not do: it runs the user's script again in each process.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, cast

from foldwise.cancellation import checkpoint
from foldwise.training.jobs import Threads, cores

_MOST_HELPERS = 7  # each takes a few hundred megabytes
_ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "OMP_NUM_THREADS"], "1"
)
_GONE = (OSError, ValueError, EOFError, pickle.UnpicklingError)  # from a dead helper's pipes


class Helper:
    """A process that runs `serve`. Ctrl-C does not reach it, and it ends when its input does."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )

    def ask(self, message: Any) -> Any:
        _send(message, cast(IO[bytes], self._process.stdin))
        return pickle.load(cast(IO[bytes], self._process.stdout))

    def stop(self) -> None:
        with suppress(*_GONE), self._process:  # leaving it closes the pipes, and waits
            self._process.kill()


class HelpedThreads(Threads):
    """One thread works in this process, and each other has a helper. One value may be shared."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._helpers: list[Helper] = []
        with suppress(OSError):  # where no process may start, the threads do the work
            for _ in range(min(workers - 1, max(cores() - 1, 1), _MOST_HELPERS)):
                self._helpers.append(Helper())
        self._idle: SimpleQueue[Helper] = SimpleQueue()

    def share(self, value: Any) -> Future[Any]:
        self._shared = value
        pickled = pickle.dumps(value) if self._helpers else b""  # before a job caches things in it
        for helper in self._helpers:
            Thread(target=self._enlist, args=(helper, pickled), daemon=True).start()
        return super().share(value)

    def run(self, job: Callable[..., Any], values: list[Any]) -> Any:
        """If a helper dies, of an error too, its job is run here, where the error can be shown."""
        with suppress(Empty, *_GONE):
            helper = self._idle.get_nowait()
            result = helper.ask((job, [... if one is self._shared else one for one in values]))
            self._idle.put(helper)
            return result
        checkpoint()
        return super().run(job, values)

    def close(self) -> None:
        super().close()
        for helper in self._helpers:
            helper.stop()

    def _enlist(self, helper: Helper, pickled: bytes) -> None:
        with suppress(*_GONE):
            helper.ask(pickled)
            self._idle.put(helper)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The first request is the shared value, for which `...` stands in the jobs that follow."""
    shared = pickle.loads(pickle.load(requests))
    _send("ready", replies)
    while True:
        job, values = pickle.load(requests)
        _send(job(*(shared if one is ... else one for one in values)), replies)


def _send(message: Any, stream: IO[bytes]) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as the command does
    serve(sys.stdin.buffer, sys.stdout.buffer)
