"""The errors that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the remedy."""


class RunError(RuntimeError):
    """Good input, but the work could not be finished."""
