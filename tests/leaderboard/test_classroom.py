"""A folder of entrants, and the page made of it."""

import json
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import command

import foldwise

ROWS = 200
Y = np.arange(ROWS) % 2
USAGE = np.repeat(["Public", "Private"], ROWS // 2)


@pytest.fixture(autouse=True)
def solution(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_solution(Y)


def save_solution(labels, usage=USAGE):
    columns = {"id": range(ROWS), "label": labels} | ({} if usage is None else {"Usage": usage})
    pd.DataFrame(columns).to_csv("solution.csv", index=False)


def answers(public_errors=0, private_errors=0):
    labels = Y.copy()
    labels[:public_errors] ^= 1
    labels[ROWS - private_errors :] ^= 1
    return pd.DataFrame({"id": range(ROWS), "label": labels}).to_csv(index=False)


def hand_in(files):
    """The earlier in `files`, the older."""
    for time, (name, text) in enumerate(files.items(), 1000):
        path = Path("class", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (time, time))


def by_entrant(**options):
    return {one.entrant: one for one in foldwise.score("class", "solution.csv", **options)}


def score(*options):
    return command("score", "class", "--solution", "solution.csv", *options)


def test_everyone_gets_one_row_or_a_reason():
    hand_in(
        {
            "deep/hw/out/submission.csv": answers(0, 1),
            "deep/hw/out/runs/1/submission.csv": answers(),
            "run/submission.csv": answers(0, 2),
            "run/submission-trees.csv": answers(),
            "run/oof.csv": "id,fold\n0,1",
            "bare": answers(0, 3),
            "with-data/mine.csv": answers(0, 5),
            "with-data/train.csv": "x,label\n1,0",
            "only-sample/sample_submission.csv": answers(),
            "notes-only/notes.md": "Sorry",
            "broken.zip": "not a zip",
            "notebook.ipynb": "{}",
            ".hidden/submission.csv": answers(),
        }
    )
    Path("class/empty").mkdir()
    with zipfile.ZipFile("class/team.zip", "w") as archive:
        archive.writestr("hw/entry.csv", answers(0, 4))
        archive.writestr("hw/train.py", "")
        archive.writestr("__MACOSX/hw/._entry.csv", "")
    board = foldwise.score("class", "solution.csv")
    assert [(one.entrant, one.private) for one in board.ranked] == [
        ("deep", 0.99),
        ("run", 0.98),
        ("bare", 0.97),
        ("team.zip", 0.96),
        ("with-data", 0.95),
    ]
    reasons = {one.entrant: one.errors[0] for one in board if one.errors}
    assert "cannot be read" in reasons.pop("broken.zip")
    assert set(reasons) == {"only-sample", "notes-only", "empty"}
    assert all("holds no entry" in reason for reason in reasons.values())
    assert "notebook.ipynb: left out" in board.notes[-1]


def test_which_of_several_entries_counts_never_depends_on_private():
    hand_in({"a/1.csv": answers(5, 0), "a/2.csv": answers(1, 40), "a/3.csv": answers(9, 9)})
    standing = by_entrant()["a"]
    assert (standing.private, standing.chosen_by) == (0.6, "best on Public of 3")
    save_solution(Y, usage=None)
    standing = by_entrant()["a"]
    assert (Path(standing.entry).name, standing.chosen_by) == ("3.csv", "newest of 3")


def test_a_runs_own_folder_ranks_its_models():
    names = ["submission.csv", "submission-svm.csv", "runs/1/submission.csv"]
    others = ["runs/1/run.json", "oof.csv", "predictions.csv", "weights.csv"]
    hand_in(dict.fromkeys(names, answers()) | dict.fromkeys(others, "x"))
    assert list(by_entrant()) == names[:2]


def test_ties_and_identical_answers_are_marked_and_explained():
    header, *rows = answers(3, 5).splitlines()
    disguised = "\r\n".join([header, *reversed(rows)])
    hand_in({"z.csv": answers(3, 5), "copy.csv": disguised, "tie.csv": answers(4, 5)})
    hand_in({"other.csv": answers(3, 6)})
    marks = {name: (one.tied_with, one.identical_to) for name, one in by_entrant().items()}
    assert list(marks.items()) == [
        ("z.csv", (["copy.csv", "tie.csv"], ["copy.csv"])),
        ("copy.csv", (["z.csv", "tie.csv"], ["z.csv"])),
        ("tie.csv", (["z.csv", "copy.csv"], [])),
        ("other.csv", ([], [])),
    ]
    text = score().stdout
    assert "(identical to z.csv; tie with tie.csv)" in text
    assert all(f"\n{term}: " in text for term in ("Change", "noise", "real", "tie", "identical"))


def test_public_only_is_the_same_whatever_private_holds():
    hand_in({"a/1.csv": answers(5, 0), "a/2.csv": answers(1, 40), "b.csv": answers(3, 9)})
    hand_in({"c.csv": answers(3, 1), "bad.csv": "id,label\n0,7"})

    def everything_shown():
        forms = (["--html", "board.html"], ["--json"], ["--csv"])
        outputs = [score("--public-only", *form).output for form in forms]
        return [*outputs, Path("board.html").read_text("utf-8")]

    before = everything_shown()
    save_solution(np.where(USAGE == "Private", 0, Y))
    assert everything_shown() == before
    assert "Private" not in before[0] + before[-1]
    first = json.loads(score("--public-only", "--json").stdout)[0]
    assert (first["public"], first["private"], first["change"]) == (0.99, None, None)
    save_solution(Y, usage=None)
    assert "marks no rows as Public" in score("--public-only").stderr


def test_the_page_stands_alone_and_names_stay_text():
    hand_in({"<img src=x>.csv": answers(0, 30), "b.csv": answers(20, 2)})
    hand_in({"bad.csv": "id,<script>\n0,1"})
    Path("contest.toml").write_text('[baselines]\n"<u>simple" = 0.8')
    assert score("--html", "class/board.html").exit_code == 2
    page = Path("class/board.html").read_text("utf-8")
    assert not re.search(r"<(img|script|u|link)\b|https?:|url\(", page)
    rows = page[page.index("<tbody>") :]
    order = ["+1", "b.csv", "0.80000", "0.98000", "&lt;u&gt;simple", "&lt;img", "id,&lt;script"]
    assert sorted(order, key=rows.index) == order


def test_a_page_is_written_when_nobody_is_ranked_and_never_over_a_table():
    hand_in({"bad.csv": "id,label\n0,1"})
    score("--html", "board.html")
    assert "ids are missing" in Path("board.html").read_text("utf-8")
    assert "ends in .html" in score("--html", "solution.csv").stderr
