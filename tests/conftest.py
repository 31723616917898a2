import sys

import pytest

from foldwise import publishing


@pytest.fixture
def no_report(monkeypatch):
    """Saves the time of a report where a test never looks at it."""
    monkeypatch.setattr(publishing, "write_report", lambda run, folder: {"checks": {}})


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    """own_code(text) saves mine.py in the working folder, as a user would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [one for one in sys.path if one])
    yield (tmp_path / "mine.py").write_text
    sys.modules.pop("mine", None)
