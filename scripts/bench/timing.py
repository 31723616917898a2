"""Clocks for calls and for whole commands."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile

from threadpoolctl import threadpool_limits

FOLDWISE = Path(sys.executable).with_name("foldwise")
CORES = 2
LONG = 8.0  # seconds; such a call is timed once

# A small parent, because a child starts out with its parent's peak memory.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(work, budget=2.0, most=5):
    """The least seconds of up to `most` calls, as many as start within `budget`, and the result.

    A first call also pays for fresh memory, so only a long one stands alone.
    """
    times = []
    while len(times) < most and sum(times) < (budget if len(times) > 1 else max(budget, LONG)):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def side_by_side(work, items):
    """One thread an item and as many at once as there are cores: the quickest way to run folds."""
    with threadpool_limits(1), ThreadPoolExecutor(CORES, initializer=_one_openmp_thread) as pool:
        return list(pool.map(work, items))


def command(*words, repeats=1, **environment):
    """The least seconds and the greatest memory, in MB, of a command."""
    runs = []
    for _ in range(repeats):
        with TemporaryFile("w+") as log:
            call = [sys.executable, "-c", _MEASURE, *map(str, words)]
            done = subprocess.run(
                call, stdout=subprocess.PIPE, stderr=log, env=os.environ | environment
            )
            if done.returncode:
                log.seek(0)
                raise RuntimeError(log.read())
        runs.append([float(word) for word in done.stdout.split()])
    seconds, peaks = zip(*runs, strict=True)
    return min(seconds), round(max(peaks) / (2**20 if sys.platform == "darwin" else 2**10))


def python_call(function, *paths, options=""):
    """The words of a command that calls foldwise from Python."""
    arguments = ", ".join(repr(str(path)) for path in paths)
    return sys.executable, "-c", f"import foldwise; foldwise.{function}({arguments}{options})"


def race(task, ours, peer, theirs, note=""):
    return {"task": task, "ours_seconds": ours, "peer": peer, "peer_seconds": theirs, "note": note}


def _one_openmp_thread():
    threadpool_limits(1, "openmp")
