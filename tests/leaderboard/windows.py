"""Windows' ways, simulated on other systems."""

import errno
import os
from pathlib import Path

# Run first in a process, it makes a wait for a thread ignore Ctrl-C until the wait ends.
DEAF_WAITS = """
import signal, threading
hearing_wait = threading.Condition.wait
def deaf_wait(condition, timeout=None):
    if threading.current_thread() is not threading.main_thread():
        return hearing_wait(condition, timeout)
    missed = []
    handler = signal.signal(signal.SIGINT, lambda *_: missed.append(True))
    try:
        return hearing_wait(condition, timeout)
    finally:
        signal.signal(signal.SIGINT, handler)
        if missed:
            raise KeyboardInterrupt
threading.Condition.wait = deaf_wait
"""


def open_in_excel(monkeypatch, path):
    """From now on, `path` can be read but not replaced, renamed or removed."""

    def refusing(action):
        def refuse(*paths, **options):
            if path.resolve() in [Path(one).resolve() for one in paths]:
                raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return action(*paths, **options)

        return refuse

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
