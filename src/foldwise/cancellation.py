"""Lets a long fit be called off by Ctrl-C, or cut short by a time limit."""

import math
import time
from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)
wrap_up_at: ContextVar[float | None] = ContextVar("wrap_up_at", default=None)
"""On the clock of `time.monotonic()`."""


class Cancelled(Exception):
    """The work is no longer wanted."""


def checkpoint() -> None:
    """Called once an iteration by every loop that can run for long."""
    signal = stop_signal.get()
    if signal is not None and signal.is_set():
        raise Cancelled


def seconds_left() -> float:
    moment = wrap_up_at.get()
    return math.inf if moment is None else moment - time.monotonic()


def out_of_time() -> bool:
    """Whether a fit should stop now and return the best model that it has so far."""
    return seconds_left() < 0
