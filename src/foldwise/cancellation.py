"""Lets a long fit be called off from another thread, by Ctrl-C or a time limit."""

from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


class Cancelled(Exception):
    """The work is no longer wanted."""


def checkpoint() -> None:
    """Called once an iteration by every loop that can run for long."""
    signal = stop_signal.get()
    if signal is not None and signal.is_set():
        raise Cancelled
