"""Loading a contest as a run does."""

from pathlib import Path

from foldwise.contest.config import resolve_settings
from foldwise.contest.load import load_contest

CENSUS = Path("data/census")


def load(source, frames=None, **options):
    if isinstance(source, Path) and source.name == "mnist-5k":
        options = {"header": False} | options
    return load_contest(source, resolve_settings(source, options), frames)
