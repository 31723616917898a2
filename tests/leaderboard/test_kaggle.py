"""The real client, in a process of its own, against a stand-in on loopback."""

import io
import json
import signal
import subprocess
import sys
import threading
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest
from click.testing import CliRunner
from leaderboard.kaggle_stand_in import HANG_UP, KEY, StandIn
from leaderboard.windows import DEAF_WAITS, open_in_excel

from foldwise.cli import main
from foldwise.contest.shape import EntryShape
from foldwise.errors import InputError, RunError
from foldwise.leaderboard import kaggle_client, upload
from foldwise.leaderboard.kaggle_metrics import own_name
from foldwise.runs.current_run import open_run
from foldwise.runs.history import History

ENTRY = b"id,label\n0,1\n1,0\n"
OUT = Path("submission")
FOLDWISE = f"{DEAF_WAITS}from foldwise.cli import main; main()"


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return finish_run()


def finish_run(entry=ENTRY):
    with open_run(OUT) as run:
        (run.folder / "submission.csv").write_bytes(entry)
        (run.folder / "submission-svm.csv").write_bytes(b"id,label\n0,0\n1,1\n")
        run.publish(
            contest="toy",
            metric="accuracy",
            chosen="trees",
            cv_score=0.875,
            scores={"trees": 0.875, "svm": 0.75},
            settings={"folds": 3, "seed": 0},
            seconds=1,
            shape=asdict(EntryShape("id", ["label"], ["0", "1"], "label")),
            class_shares=[0.5, 0.5],
        )
    return run


@pytest.fixture
def kaggle():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


def start(kaggle, command, *options, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", FOLDWISE, command, "--competition", "toy", *options],
        env={k: v for k, v in (kaggle.environment(Path.cwd()) | environment).items() if v},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under `&`
    )


def finish(process):
    text = process.communicate(timeout=60)[0]
    records = "".join(path.read_text() for path in OUT.rglob("*.json"))
    assert not any(
        word in text + records for word in (KEY, "Authorization", "=signed", "Traceback")
    )
    return process.returncode, text


def call(*arguments, **environment):
    return finish(start(*arguments, **environment))


@pytest.fixture
def refusal(monkeypatch):
    """The message of an upload that must stop before it reaches for the client."""
    monkeypatch.setattr(upload, "Kaggle", lambda *_: pytest.fail("reached for the client"))

    def message(*options):
        result = CliRunner().invoke(main, ["upload", "--competition", "toy", *options])
        assert result.exit_code == 2
        return result.stderr

    return message


def test_an_upload_waits_for_its_score_and_records_it(kaggle, run, refusal):
    kaggle.replies["GetSubmission"][:0] = [(404, {}), (429, {}), (200, {"status": "PENDING"})]
    status, text = call(kaggle, "upload", VERBOSE="1", KAGGLE_API_TOKEN=KEY)
    assert status == 0 and "Public score: 0.81234" in text and run.id in text
    assert kaggle.bodies("Put") == [ENTRY]
    (sent,) = map(json.loads, kaggle.bodies("CreateSubmission"))
    assert sent["submissionDescription"] == f"trees, cross-validated accuracy 0.87500, run {run.id}"
    listing = CliRunner().invoke(main, ["runs"]).stdout
    assert "0.87500   0.81234" in listing and "folds=3\n" in listing
    assert "--again" in refusal()
    finish_run()
    assert f"of run {run.id} (scored 0.81234)" in refusal("--competition", "Toy")
    assert call(kaggle, "upload", "--competition", "another")[0] == 0


def test_a_file_that_no_run_wrote_is_sent_once_under_any_name(kaggle, refusal):
    for name in ("mine.csv", "copy.csv"):
        Path(name).write_bytes(ENTRY.replace(b"\n", b"\r\n"))
    assert call(kaggle, "upload", "mine.csv")[0] == 0
    assert "already sent to toy, as mine.csv" in refusal("copy.csv")


def test_an_entry_that_excel_kept_from_being_replaced_is_left_over(run, refusal, monkeypatch):
    open_in_excel(monkeypatch, OUT / "submission.csv")
    with pytest.raises(RunError):
        finish_run(b"id,label\n0,1\n1,1\n")
    assert f"left over from run {run.id}" in refusal()


def test_another_models_entry_carries_its_own_score_or_the_users_words(kaggle):
    words = "-m $(date) 中文"
    assert call(kaggle, "upload", "submission/submission-svm.csv")[0] == 0
    assert (
        call(kaggle, "upload", "submission/submission-svm.csv", "--again", "--message", words)[0]
        == 0
    )
    first, second = (
        json.loads(b)["submissionDescription"] for b in kaggle.bodies("CreateSubmission")
    )
    assert first.startswith("svm, cross-validated accuracy 0.75000") and second == words


def test_a_left_over_entry_goes_only_when_named(kaggle, run, refusal):
    with pytest.raises(InputError), open_run(OUT):
        raise InputError("bad")
    assert f"left over from run {run.id}" in refusal()
    assert call(kaggle, "upload", "submission/submission.csv")[0] == 0


def test_an_edited_or_invalid_entry_is_never_sent(refusal):
    (OUT / "submission.csv").write_text("id,label\n1,1\n2,0\n")
    assert "name it" in refusal()
    assert "shifted" in refusal("submission/submission.csv")
    assert "is not there" in refusal("--out", "elsewhere")


@pytest.mark.parametrize(
    ("step", "reply", "message", "state"),
    [
        ("StartSubmissionUpload", (401, {"message": f"bad {KEY}"}), "credentials", None),
        ("StartSubmissionUpload", (403, {}), "toy/rules", None),
        ("StartSubmissionUpload", (429, {}), "rate limit", None),
        ("StartSubmissionUpload", (503, {}), "no entry was spent", None),
        ("StartSubmissionUpload", HANG_UP, "no entry was spent", None),
        ("Put", (500, {}), "no entry was spent", None),
        ("CreateSubmission", (400, {"error": {"message": "5 per day"}}), "daily limit", "refused"),
        (
            "CreateSubmission",
            (403, {"message": "This competition only accepts Submissions from Notebooks."}),
            "code competition",
            "refused",
        ),
        ("CreateSubmission", (503, {}), "may have received", "unconfirmed"),
        ("CreateSubmission", (200, {"message": "Hm"}), "no reference", "unconfirmed"),
        (
            "GetSubmission",
            (200, {"status": "ERROR", "errorDescription": "Row 2"}),
            "Row 2",
            "error",
        ),
    ],
)
def test_a_failure_is_explained_and_never_retried(kaggle, step, reply, message, state):
    kaggle.replies[step] = [reply]
    status, text = call(kaggle, "upload")
    assert status == 1 and message in text
    assert len(kaggle.bodies(step)) == 1
    assert [sent["status"] for sent in History(OUT).records[0].uploads] == [state] * bool(state)
    assert ("may have received" in text) == (state == "unconfirmed")


def test_a_mistyped_slug_is_told_from_rules_not_accepted(kaggle):
    kaggle.replies["StartSubmissionUpload"] = kaggle.replies["GetCompetition"] = [(403, {})]
    status, text = call(kaggle, "upload")
    assert status == 1 and "Check the spelling" in text and "rules" not in text


@pytest.mark.parametrize("name", ["upload", "download"])
def test_an_old_client_is_refused_before_it_is_imported(monkeypatch, name):
    monkeypatch.setattr(kaggle_client.metadata, "version", lambda _: "2.0.2")
    monkeypatch.setattr(kaggle_client, "import_module", lambda _: pytest.fail("imported"))
    result = CliRunner().invoke(main, [name, "--competition", "toy"])
    assert result.exit_code == 1 and "2.0.2 is too old" in result.stderr


def test_missing_credentials(kaggle):
    status, text = call(kaggle, "upload", KAGGLE_KEY=None)
    assert status == 1 and "KAGGLE_API_TOKEN" in text
    assert kaggle.requests == []


def test_after_a_lost_answer_the_entry_is_not_sent_again(kaggle, refusal):
    kaggle.replies["CreateSubmission"] = [None]
    status, text = call(kaggle, "upload", "--timeout", "3")
    assert status == 1 and "Timed out" in text and "may have received" in text
    assert "already sent" in refusal()


def test_after_ctrl_c_or_a_time_out_the_same_command_only_waits(kaggle):
    scored = kaggle.replies["GetSubmission"]
    kaggle.replies["GetSubmission"] = [None, (200, {"status": "PENDING"})]
    process = start(kaggle, "upload")
    assert kaggle.hanging.wait(60)
    process.send_signal(signal.SIGINT)
    status, text = finish(process)
    assert status == 130 and "submission 41" in text
    status, text = call(kaggle, "upload", "--timeout", "3")
    assert status == 1 and "no score" in text
    kaggle.replies["GetSubmission"] = scored
    assert "0.81234" in call(kaggle, "upload")[1]
    assert len(kaggle.bodies("CreateSubmission")) == 1


def test_download_makes_a_whole_folder_or_none_and_overwrites_nothing(kaggle):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("train.csv", "theirs")
    kaggle.replies["archive.zip"] = [(200, b"damaged"), (200, packed.getvalue())]
    assert call(kaggle, "download")[0] == 1
    assert list(Path("data").iterdir()) == []
    assert call(kaggle, "download")[0] == 0
    config, train = sorted(Path("data/toy").iterdir())
    assert config.read_text() == 'metric = "auc"\n'
    assert train.read_text() == "theirs"
    train.write_text("mine")
    assert call(kaggle, "download")[0] == 2
    assert train.read_text() == "mine"


@pytest.mark.parametrize("reply", [(500, {}), (200, {"evaluationMetric": "Dice"})])
def test_an_unknown_metric_is_left_to_the_user(kaggle, reply):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("train.csv", "theirs")
    kaggle.replies |= {"archive.zip": [(200, packed.getvalue())], "GetCompetition": [reply]}
    status, text = call(kaggle, "download")
    assert status == 0 and "--metric" in text
    assert [path.name for path in Path("data/toy").iterdir()] == ["train.csv"]


def test_kaggles_names_for_metrics():
    names = {
        "Categorization Accuracy": "accuracy",
        "Root-Mean-Squared-Error": "rmse",
        "Root Mean Squared Logarithmic Error": "rmsle",
        "QuadraticWeightedKappa": "kappa",
        "Log Loss": "logloss",
        "MAP@3": "map@3",
        "MAP@{K}": None,
        "F1 Score": None,
        "Weighted Mean Absolute Error": None,
        "": None,
    }
    assert {name: own_name(name) for name in names} == names


def test_a_slug_is_not_a_path(kaggle):
    status, text = call(kaggle, "download", "--competition", "../toy")
    assert status == 2 and "is not a slug" in text
