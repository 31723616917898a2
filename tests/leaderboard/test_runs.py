import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from foldwise.cli import main
from foldwise.runs.current_run import open_run

# Written by the first release, with made-up scores. Never regenerate it: add a folder a format.
FORMAT_1 = Path(__file__).with_name("history-format-1")


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "out")


def call(command, out, *options):
    return CliRunner().invoke(main, [command, "--out", str(out), *options])


def test_a_record_of_format_1_is_listed(out):
    row = call("runs", out).stdout.splitlines()[1].split()
    assert row[1:8] == ["*", "finished", "toy", "logistic", "accuracy", "0.87500", "0.81234"]
    assert row[-2:] == ["folds=3", "model=logistic"]


def test_a_record_of_format_1_opens_whole(out):
    (path,) = out.glob("runs/*/run.json")
    (shown,) = json.loads(call("runs", out, "--json").stdout)
    assert shown | {"format": 1} == json.loads(path.read_text())


def test_an_upload_in_a_record_of_format_1_is_not_sent_again(out, monkeypatch):
    monkeypatch.delattr("foldwise.leaderboard.upload.Kaggle")  # nothing can be sent
    assert "already sent" in call("upload", out, "--competition", "toy").stderr


def test_a_record_of_format_1_still_checks_an_entry(out, monkeypatch):
    monkeypatch.delattr("foldwise.leaderboard.upload.Kaggle")  # nothing can be sent
    (out / "mine.csv").write_text("id,label\n0,1\n1,0\n")
    assert (
        "ids are missing: '2'"
        in call("upload", out, str(out / "mine.csv"), "--competition", "toy").stderr
    )


def test_a_failed_run_is_listed_on_one_line_with_its_cause(out):
    with pytest.raises(ValueError), open_run(out):
        raise ValueError("two\nlines")
    (row,) = (line for line in call("runs", out).stdout.splitlines() if " failed " in line)
    assert row.endswith(r"two\nlines")


def test_no_runs_is_a_note_and_creates_nothing(tmp_path):
    result = call("runs", tmp_path / "none")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "No runs" in result.stderr and not (tmp_path / "none").exists()
