"""Fixtures for the tests of reading/, columns/ and contest/."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pytest

from foldwise.contest.config import resolve_settings
from foldwise.contest.load import Contest, load_contest


@pytest.fixture
def write(tmp_path: Path) -> Callable[..., Path]:
    """write(train="...", X_test="...") saves train.csv and X_test.csv, and returns the folder."""

    def write_files(**files: str | bytes) -> Path:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / f"{name}.csv").write_bytes(data)
        return tmp_path

    return write_files


@pytest.fixture(scope="session")
def load() -> Callable[..., Contest]:
    def load_with(source, frames=None, **options) -> Contest:
        return load_contest(source, resolve_settings(source, options), frames)

    return load_with


@pytest.fixture(scope="session")
def one_column(load) -> Callable[..., Contest]:
    """Load a contest whose feature `c` has the given training and test cells."""

    def load_cells(cells, test=None, **options) -> Contest:
        train = pd.DataFrame({"y": [row % 2 for row in range(len(cells))], "c": cells})
        frames = None if test is None else {"test": pd.DataFrame({"c": test})}
        return load(train, frames, **options)

    return load_cells
