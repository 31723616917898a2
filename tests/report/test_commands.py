"""Every command that a report prints is run here."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import command, fresh_process
from report.pages import QUICK, SCRIPT, contest_of, people, read, reported
from sklearn.neighbors import KNeighborsClassifier

import foldwise
from foldwise.report import advice
from foldwise.runs import fitted_models
from foldwise.training.jobs import thread_pool

OWN_CODE = """
import numpy as np

def hits(y_true, y_pred, sample_weight=None):
    return np.average(y_true == y_pred, weights=sample_weight)

hits.wants = "labels"

def squared(frame):
    return frame.assign(square=frame["day"] ** 2)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(advice, "_more_seconds", lambda seconds: 2)


def run(text, **names):
    """Returns the entry that the shell command or Python call writes."""
    if text.startswith("foldwise."):
        return eval(text, {"foldwise": foldwise} | names).entry_path.read_bytes()
    program, *words = shlex.split(text)
    assert program == "foldwise"
    if "--time-limit" in words:  # such a run may end its process, to leave a slow model behind
        fresh_process(*words)
    else:
        result = command(*words)
        assert result.exit_code == 0, result.output
    return Path(words[words.index("--out") + 1], "submission.csv").read_bytes()


def noisy(rows=160):
    noise = np.random.default_rng(1).normal(size=(rows, 50))
    return people(rows).join(pd.DataFrame(noise).add_prefix("noise "))


def curved():
    x, z, luck = np.random.default_rng(0).normal(size=(3, 1000))
    return pd.DataFrame({"x": x, "z": z, "y": x + 2 * np.abs(z) + luck > 1.5})


def leaking():
    """The giveaway is a part of a date, which is no column of the file."""
    frame = people()
    days = np.where(frame["y"] == "低", 0, 400) + np.random.default_rng(0).integers(300, size=240)
    return frame.assign(**{"it's closed": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})


def shifted():
    frame = people(300)
    return frame.assign(day=frame["day"] + 25 * (frame.index >= 260))


FREE = {"features": None, "penalty": None, "epochs": None}
SCENARIOS = {
    "penalty": (noisy, {"penalty": [1e-5]}, {"try-penalty", "try-models", "again", "full"}),
    "milder": (curved, {"penalty": [10, 0.5]}, {"try-penalty"}),
    "cost": (noisy, {"model": ["svm"], "cost": [1000], "penalty": None, "epochs": 40}, {"try-C"}),
    "shrinkage": (noisy, {"model": ["generative"], "shrinkage": [0]}, {"try-shrinkage"}),
    "depth": (
        noisy,
        FREE | {"model": ["trees"], "trials": 1, "set": {"trees.bags": 1}},
        {"try-depth", "try-trials"},
    ),
    "budget": (people, FREE | {"model": ["mlp"], "epochs": 2}, {"try-budget"}),
    "rich": (curved, {"penalty": None}, {"try-rich"}),
    "rate": (curved, {"solver": "adagrad", "learning_rate": 0.2}, {"try-rich"}),
    "time": (people, FREE | {"model": None, "time_limit": 0.01}, {"try-time"}),
    "giveaway": (leaking, {"categorical": ["day"]}, {"try-drop"}),
    "shift": (shifted, {"full_report": True, "numeric": ["day"]}, {"try-drop"}),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_printed_command_runs_and_leaves_the_entry_alone(tmp_path, scenario):
    rows, options, expected = SCENARIOS[scenario]
    contest = contest_of(tmp_path / "it's $HOME", rows())
    _, page = reported(tmp_path, contest, folds=2, **options)
    before = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.*")}
    printed = {Path(shlex.split(text)[-1]).name: text for text in page.commands}
    assert set(printed) <= set().union(*(kinds for *_, kinds in SCENARIOS.values()))
    for kind in expected:  # each kind is run where it is expected, which keeps the test quick
        run(printed[kind])
    assert before == {path: path.read_bytes() for path in (tmp_path / "out").glob("*.*")}


def test_advice_shows_todays_value_and_cures_what_it_names(tmp_path):
    contest = contest_of(tmp_path / "contest", noisy())
    report, _ = reported(tmp_path, contest, penalty=[1e-5], metric="logloss")
    step = report["next_steps"][0]
    assert "penalty is 1e-05 today" in step["text"]
    assert "--penalty" not in step["command"]
    run(step["command"])
    after = json.loads(Path("out/try-penalty/report.json").read_bytes())
    assert after["cv_score"] < report["cv_score"] / 2


def test_dropping_names_the_files_own_column(tmp_path):
    report, _ = reported(tmp_path, contest_of(tmp_path / "contest", leaking()))
    check = report["checks"]["giveaway"]
    assert "it's closed" not in check["columns"]
    words = shlex.split(check["command"])
    assert [words[at + 1] for at, word in enumerate(words) if word == "--drop"] == ["it's closed"]


def test_every_option_is_in_the_command_and_it_makes_the_same_entry(tmp_path):
    Path("report_helpers.py").write_text(OWN_CODE)
    frame = people(280).assign(z=lambda rows: np.where(rows["day"] > 9, "低", "<b>高</b>"))
    frame["heft"] = frame.index % 3 + 1
    contest = contest_of(tmp_path / "contest", frame[:240], targets=("y", "z"))
    frame[240:].to_csv("more.csv", index=False)
    (contest / "contest.toml").write_text("folds = 3\n")
    options = {
        "target": ["y", "z"],
        "extra": "more.csv",
        "weight": "heft",
        "transform": "report_helpers:squared",
        "metric": "report_helpers:hits",
        "model": ["logistic", "mlp", "tree=sklearn.tree:DecisionTreeClassifier"],
        "set": {"tree.max_depth": 2, "tree.criterion": "entropy", "mlp.layers": (8, 4)},
        "side_tables": False,
        "note": "-it's $new",
        "trials": 1,
        "drop": [SCRIPT],
        "folds": 5,
        "seed": 4,
    }
    report, _ = reported(tmp_path, contest, **options)
    words = shlex.split(report["reproduce"]["command"])
    flags = {word.removeprefix("--").removeprefix("no-") for word in words if word[:2] == "--"}
    assert flags == {name.replace("_", "-") for name in QUICK | options}
    assert run(report["commands"]["again"]) == Path("out/submission.csv").read_bytes()
    again = json.loads(Path("out/again/report.json").read_bytes())
    assert (again["entries"], again["reproduce"]) == (report["entries"], report["reproduce"])
    assert "sklearn" in report["reproduce"]["versions"]


def test_advice_leaves_to_contest_toml_what_it_says_but_keeps_what_overruled_it(tmp_path):
    contest = contest_of(tmp_path / "contest", people())
    (contest / "contest.toml").write_text("holdout = 0.3\nseed = 7\n")
    report, _ = reported(tmp_path, contest, folds=5)
    again, step = report["commands"]["again"], report["next_steps"][0]["command"]
    assert "--seed 7" in again and "--seed" not in step
    assert "--folds 5" in again and "--folds 5" in step


def test_a_budget_and_a_cluster_are_in_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr(fitted_models, "cluster_pool", lambda address: thread_pool(1))
    contest = contest_of(tmp_path / "contest", people())
    report, page = reported(tmp_path, contest, budget=0.5, cluster="tcp://127.0.0.1:1")
    assert report["reproduce"]["command"].endswith("--budget 0.5 --cluster tcp://127.0.0.1:1")
    assert "went by the clock" in page.texts["reproduce"]


def test_objects_and_frames_give_a_python_call_that_makes_the_same_entry(tmp_path):
    def error(y_true, y_pred):
        return np.mean(y_true != y_pred)

    error.wants = "labels"
    frame = people(280)
    given = {
        "test": frame[200:240].drop(columns="y"),
        "extra": frame[240:],
        "transform": lambda rows: rows.assign(square=rows["day"] ** 2),
    }
    models = ["logistic", ("near", KNeighborsClassifier(9))]
    report, page = reported(tmp_path, frame[:200], metric=error, model=models, **given)
    assert "('near', KNeighborsClassifier(n_neighbors=9))" in report["reproduce"]["command"]
    names = {"train": frame[:200], "error": error, "KNeighborsClassifier": KNeighborsClassifier}
    assert report["commands"]["again"] in page.commands
    entry = run(report["commands"]["again"], **names, **given)
    assert entry == Path("out/submission.csv").read_bytes()


def test_a_blend_has_only_the_sections_that_apply_and_its_own_command(tmp_path):
    contest = contest_of(tmp_path / "contest", people())
    for name in ("logistic", "generative"):
        options = {"model": name, "features": "plain", "metric": "auc", "group": "day"}
        foldwise.submit(contest, name, quiet=True, **options)
    report, page = read(foldwise.blend(["logistic", "generative"], contest, "out", quiet=True))
    assert list(page.texts)[2:] == ["models", "mistakes", "checks", "reproduce"]
    assert report["fit"] is report["course"] is None
    (text,) = page.commands
    assert re.match(r"foldwise blend logistic/runs/\S+ generative/runs/\S+ --contest ", text)
    assert run(text) == Path("out/submission.csv").read_bytes()
