"""foldwise: from a folder of contest files to a cross-validated entry."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.leaderboard.api import check, score
    from foldwise.pipeline import blend, submit
    from foldwise.runs.prediction import predict

__all__ = ["InputError", "blend", "check", "predict", "score", "submit"]

# Imported on first use, so that the command line starts without numpy or pandas.
_HOMES = {
    "check": "leaderboard.api",
    "score": "leaderboard.api",
    "submit": "pipeline",
    "blend": "pipeline",
    "predict": "runs.prediction",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    return getattr(import_module(f"foldwise.{_HOMES[name]}"), name)
