import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from leaderboard.windows import open_in_excel

from foldwise.errors import InputError, RunError
from foldwise.runs.current_run import open_run
from foldwise.runs.history import History

RESULT = {
    "contest": "toy",
    "metric": "accuracy",
    "chosen": "trees",
    "cv_score": 0.75,
    "scores": {"trees": 0.75, "svm": float("nan")},
    "settings": {"folds": 3, "model": (object,)},
    "seconds": 1.5,
}
FILES = ("submission.csv", "report.json", "model.npz")


def finish(out, text, names=FILES):
    with open_run(out) as run:
        for name in names:
            (run.folder / name).write_text(f"{text} {name}")
        run.notes = run.publish(**RESULT)
    return run


def top(out):
    return {path.name: path.read_text().split()[0] for path in out.iterdir() if path.is_file()}


def statuses(out):
    return [record.status for record in History(out).records]


def test_each_run_keeps_its_files_and_the_latest_is_on_top(tmp_path):
    first, second = finish(tmp_path, "first"), finish(tmp_path, "second")
    history = History(tmp_path)
    assert top(tmp_path) == dict.fromkeys(FILES, "second")
    assert [record.id for record in history.records] == [first.id, second.id]
    assert history.origin(tmp_path / "submission.csv").id == second.id
    assert history.origin(first.folder / "submission.csv").id == first.id
    assert history.records[0].scores == {"trees": 0.75, "svm": None}
    assert json.loads((first.folder / "run.json").read_text())["format"] == 1


def test_an_earlier_runs_extra_files_go_and_the_users_stay(tmp_path):
    finish(tmp_path, "first", [*FILES, "submission-svm.csv", "submission-mlp.csv"])
    (tmp_path / "submission-mine.csv").write_text("mine")
    (tmp_path / "submission-mlp.csv").write_text("edited")
    finish(tmp_path, "second", ["report.json"])
    assert top(tmp_path) == {
        "report.json": "second",
        "submission-mine.csv": "mine",
        "submission-mlp.csv": "edited",
    }


def test_a_hand_made_entry_is_kept_before_it_is_replaced(tmp_path):
    (tmp_path / "submission.csv").write_text("mine")
    run = finish(tmp_path, "first")
    kept = run.folder / "replaced" / "submission.csv"
    assert kept.read_text() == "mine"
    assert str(kept) in run.notes[0]


@pytest.mark.parametrize("failure", [ValueError("bad"), KeyboardInterrupt()], ids=repr)
def test_a_failed_run_says_that_the_entry_is_the_earlier_one(tmp_path, failure):
    first = finish(tmp_path, "first")
    with pytest.raises(type(failure)) as caught, open_run(tmp_path) as run:
        assert statuses(tmp_path) == ["finished", "running"]
        raise failure
    history = History(tmp_path)
    assert f"earlier entry, from run {first.id}" in caught.value.__notes__[0]
    assert statuses(tmp_path) == ["finished", "failed"]
    assert history.superseding(history.records[0]).id == run.id
    finish(tmp_path, "first")
    history = History(tmp_path)
    assert history.superseding(history.origin(tmp_path / "submission.csv")) is None


@pytest.mark.parametrize("failing_copy", range(len(FILES)))
def test_a_full_disk_changes_nothing_on_top(tmp_path, monkeypatch, failing_copy):
    finish(tmp_path, "first", [*FILES, "oof.csv"])
    copy, calls = shutil.copyfileobj, itertools.count()

    def fill_up(source, draft):
        copy(source, draft)
        if next(calls) == failing_copy:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill_up)
    with pytest.raises(OSError, match="earlier entry"):
        finish(tmp_path, "second")
    assert top(tmp_path) == dict.fromkeys([*FILES, "oof.csv"], "first")
    assert statuses(tmp_path) == ["finished", "failed"]


def test_a_read_only_folder_is_left_as_it_was(tmp_path, monkeypatch):
    finish(tmp_path, "first")

    def refuse(path, *_):  # permission bits would not stop root
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(PermissionError, match="earlier entry"):
        finish(tmp_path, "second")
    assert top(tmp_path) == dict.fromkeys(FILES, "first")
    assert statuses(tmp_path) == ["finished"]


def test_an_entry_open_in_excel_stays_and_the_new_one_is_named(tmp_path, monkeypatch):
    first = finish(tmp_path, "first")
    open_in_excel(monkeypatch, tmp_path / "submission.csv")
    with pytest.raises(RunError, match="Excel") as caught:
        finish(tmp_path, "second")
    history = History(tmp_path)
    new = history.folder(history.records[1]) / "submission.csv"
    assert str(caught.value).endswith(str(new)) and new.read_text().startswith("second")
    assert top(tmp_path) == dict.fromkeys(FILES, "first")
    assert statuses(tmp_path) == ["finished", "finished"]
    assert history.superseding(first.record) == history.records[1]


@pytest.mark.parametrize("names", [FILES, FILES[:1]])
def test_another_file_open_in_excel_does_not_withhold_the_entry(tmp_path, monkeypatch, names):
    finish(tmp_path, "first")
    open_in_excel(monkeypatch, tmp_path / "report.json")
    (note,) = finish(tmp_path, "second", names).notes
    assert top(tmp_path) == dict.fromkeys(names, "second") | {"report.json": "first"}
    assert note.startswith(f"Warning: {tmp_path / 'report.json'}")


def test_an_entry_is_published_without_a_report(tmp_path):
    finish(tmp_path, "first")
    finish(tmp_path, "second", ["submission.csv"])
    assert top(tmp_path) == {"submission.csv": "second"}


def test_a_run_is_found_by_its_id_or_its_folder(tmp_path):
    first, _ = finish(tmp_path, "first"), finish(tmp_path, "second")
    history = History(tmp_path)
    assert {history.find(n).id for n in (first.id, first.id[9:], f"{first.folder}/")} == {first.id}
    with pytest.raises(InputError, match="is no run"):
        history.find("third")


DIE_AT_RENAME = """
import itertools, os, pathlib, sys
from foldwise.runs.current_run import open_run
renames = itertools.count()
def die(event, paths):
    if event == "os.rename" and paths[0] != paths[1] and next(renames) == {step}:
        os._exit(9)
sys.addaudithook(die)
with open_run(pathlib.Path(sys.argv[1])) as run:
    for name in {files}:
        (run.folder / name).write_text("second " + name)
    run.publish(contest="", metric="", chosen="", cv_score=0, scores={{}}, settings={{}}, seconds=0)
"""


@pytest.mark.parametrize("step", range(1, len(FILES) + 3))
def test_a_kill_at_any_step_leaves_a_whole_entry_with_a_known_origin(tmp_path, step):
    first = finish(tmp_path, "first")
    script = DIE_AT_RENAME.format(step=step, files=FILES)
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    history, entry = History(tmp_path), tmp_path / "submission.csv"
    origin = history.origin(entry)
    assert statuses(tmp_path) == ["finished", "killed"]
    assert entry.read_text() == (history.folder(origin) / entry.name).read_text()
    assert (origin.id == first.id) == (step < len(FILES) + 2)
    assert history.superseding(origin).status == "killed"
    assert finish(tmp_path, "third").notes == []
    assert top(tmp_path) == dict.fromkeys(FILES, "third")


def test_runs_at_the_same_time_do_not_mix(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda n: finish(tmp_path, n, [*FILES, f"{n}.csv"]), range(6)))
    assert len({run.id for run in runs}) == 6
    assert statuses(tmp_path) == ["finished"] * 6
    assert len(set(top(tmp_path).values())) == 1


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 2}', "Upgrade"), ('{"form', "damaged"), ("[]", "damaged")]
)
def test_an_unreadable_record_is_named_and_stops_nothing(tmp_path, content, message):
    (finish(tmp_path, "first").folder / "run.json").write_text(content)
    finish(tmp_path, "second")
    assert message in History(tmp_path).unreadable[0]
    assert statuses(tmp_path) == ["finished"]
