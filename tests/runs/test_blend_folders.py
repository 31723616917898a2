"""`foldwise blend`, of past runs and of a notebook's predictions."""

import numpy as np
import pandas as pd
import pytest
from commands import refusal, succeeded
from toy_contests import GRADES, task_rows, write_task

import foldwise
from foldwise.leaderboard import upload
from foldwise.runs.history import History

TRAIN, TEST = task_rows("yes/no"), task_rows("yes/no", 40, seed=1)


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    folder = write_task(tmp_path_factory.mktemp("contest"), "yes/no")
    foldwise.submit(folder, folder / "first", model="logistic", metric="logloss")
    return folder


def notebook(folder, oof, predictions):
    folder.mkdir()
    oof.to_csv(folder / "oof.csv", index=False)
    predictions.to_csv(folder / "predictions.csv", index=False)
    return folder


def by_size(rows, name="p"):
    return pd.DataFrame({"id": rows["id"], name: 1 / (1 + np.exp(-2 * rows["size"]))})


def with_folds(oof, run):
    return oof.merge(pd.read_csv(run / "oof.csv", dtype={"id": str})[["id", "fold"]])


def test_a_run_and_a_notebook_make_a_normal_run(contest, tmp_path):
    first, out = contest / "first", tmp_path / "out"
    oof = with_folds(by_size(TRAIN, "oof").assign(target=TRAIN["label"]), first)
    oof = oof.assign(fold=7 - oof["fold"])[::-1]
    mine = notebook(tmp_path / "mine", oof, by_size(TEST, "label")[::-1])
    result = succeeded("blend", first, mine, "--contest", contest, "--out", out, "--note", "both")
    assert "Warning" not in result.stderr
    history = History(out)
    (record,) = history.records
    assert (record.metric, record.chosen) == ("logloss", "blend")
    assert set(record.scores) == {"blend", "first.logistic", "mine.oof"}
    assert record.scores["first.logistic"] == pytest.approx(History(first).records[0].cv_score)
    assert record.scores["mine.oof"] < 0.5
    assert record.settings["blend"] == [str(next(first.glob("runs/2*"))), str(mine)]
    assert "both" in succeeded("runs", "--out", out).stdout
    assert not upload._check_by_history(out / "submission.csv", record, history).errors
    own = pd.read_csv(out / "submission-mine.oof.csv")["label"]
    assert own.to_numpy() == pytest.approx(by_size(TEST)["p"].to_numpy())


@pytest.mark.parametrize(
    "options", [{"repeats": 2}, {"holdout": 0.4}, {"time": "size"}, {"group": "town"}], ids=str
)
def test_runs_of_any_kind_of_folds_keep_their_scores(options, contest, tmp_path):
    runs = [foldwise.submit(contest, tmp_path, model=m, **options) for m in ("logistic", "svm")]
    result = foldwise.blend([run.folder for run in runs], contest, tmp_path)
    assert result.report and len(result.scores) == 3
    score = result.scores["auc"][f"{runs[0].folder.name}.logistic"]
    assert score == pytest.approx(runs[0].cv_score, abs=0.03 if "repeats" in options else 1e-9)


@pytest.mark.usefixtures("no_report")
def test_many_columns_of_noise_cannot_inflate_the_score(contest, tmp_path):
    def noise(rows, seed):
        values = np.random.default_rng(seed).uniform(0.3, 0.7, (len(rows), 60))
        return pd.DataFrame(values).add_prefix("m").assign(id=rows["id"])

    oof = with_folds(noise(TRAIN, 0), contest / "first")
    result = foldwise.blend(notebook(tmp_path / "n", oof, noise(TEST, 1)), contest, tmp_path)
    assert result.cv_score < 0.56 < result.scores["auc"].max()


def test_other_folds_are_refused_and_absent_ones_are_pointed_out(contest, tmp_path):
    other = foldwise.submit(contest, tmp_path, model="logistic", metric="logloss", seed=1).folder
    words = ["--contest", contest, "--out", tmp_path]
    assert "has other folds than" in refusal("blend", contest / "first", other, *words)
    mine = notebook(tmp_path / "mine", by_size(TRAIN), by_size(TEST))
    assert "no fold column" in succeeded("blend", other, mine, *words).stderr


@pytest.mark.parametrize("metric", ["auc", "sklearn.metrics:brier_score_loss"])
def test_the_metric_is_never_guessed_nor_run_from_a_record(metric, contest, tmp_path):
    other = foldwise.submit(contest, tmp_path, model="generative", metric=metric).folder
    folders = [other] if ":" in metric else [other, contest / "first"]
    words = ["blend", *folders, "--contest", contest, "--out", tmp_path]
    assert "Give the blend its own --metric" in refusal(*words)
    succeeded(*words, "--metric", metric)


@pytest.mark.parametrize(
    ("oof", "message"),
    [
        (by_size(TRAIN)[1:], "lacks the id '0_00000'"),
        (pd.concat([by_size(TRAIN), by_size(TEST)]), "is not in"),
        (by_size(TRAIN).drop(columns="id"), "no column called id"),
        (by_size(TRAIN).assign(p=TRAIN["size"]), "is not a probability"),
        (by_size(TRAIN).assign(p=lambda oof: oof["p"].where(oof.index != 3)), "line 5"),
        (by_size(TRAIN).round(), "not labels"),
        (TRAIN[["id", "label"]], "share no column"),
        (by_size(TRAIN).assign(label=1 - TRAIN["label"]), "not this contest's"),
    ],
    ids=[
        "a row short",
        "test rows",
        "no ids",
        "scores",
        "a blank",
        "labels",
        "the truth",
        "other labels",
    ],
)
def test_a_faulty_folder_is_explained(oof, message, contest, tmp_path):
    mine = notebook(tmp_path / "mine", oof, by_size(TEST))
    assert message in refusal("blend", contest / "first", mine, "--contest", contest, "--out", mine)


@pytest.mark.usefixtures("no_report")
def test_ids_as_floats_names_in_capitals_and_a_column_of_remarks_change_nothing(tmp_path):
    train, test = TRAIN.assign(id=range(160)), TEST.assign(id=range(160, 200))
    oof, predictions = (by_size(rows).assign(q=lambda own: own["p"] ** 2) for rows in (train, test))
    untidy = oof.astype(float).rename(columns=str.upper).assign(remarks="checked")
    options = {"contest": train, "test": test.drop(columns="label"), "metric": "auc"}
    tidy, other = (
        foldwise.blend(notebook(tmp_path / name, own, predictions), out=tmp_path, **options)
        for name, own in (("tidy", oof), ("untidy", untidy))
    )
    assert other.entry.equals(tidy.entry) and len(other.scores) == 3


def test_a_notebooks_classes_are_found_by_name(tmp_path):
    contest = write_task(tmp_path / "contest", "classes")
    run = foldwise.submit(contest, tmp_path, model="logistic")
    files = [
        pd.read_csv(tmp_path / name, dtype={"id": str}).filter(regex="^id|fold|logistic")
        for name in ("oof.csv", "predictions.csv")
    ]
    files = [
        one.rename(columns=lambda n: n.replace("logistic:", "p_")).iloc[:, ::-1] for one in files
    ]
    result = foldwise.blend(notebook(tmp_path / "mine", *files), contest, tmp_path)
    pd.testing.assert_frame_equal(result.entry, run.entry)


@pytest.mark.usefixtures("no_report")
def test_a_column_a_class_is_one_model_and_two_numbered_models_are_two(contest, tmp_path):
    def scores_of(name, first):
        files = [by_size(rows, "p_1").assign(p_0=first) for rows in (TRAIN, TEST)]
        return foldwise.blend(notebook(tmp_path / name, *files), contest, tmp_path).scores["auc"]

    one = scores_of("one", lambda frame: 1 - frame["p_1"])
    two = scores_of("two", lambda frame: frame["p_1"] / 2)
    assert list(one.index) == ["one"] and set(two.index) == {"blend", "two.p_0", "two.p_1"}
    assert one["one"] == two["two.p_1"] > 0.8


def test_grades_are_on_their_own_scale_in_a_run_and_in_a_notebook(tmp_path):
    contest = write_task(tmp_path / "contest", "grades")
    run = foldwise.submit(contest, tmp_path, model="linear")
    assert pd.read_csv(tmp_path / "oof.csv")["linear"].mean() == pytest.approx(
        GRADES.mean(), abs=0.1
    )
    oof, test = (rows[["id"]].assign(p=4.5 + 0.9 * rows["size"]) for rows in (TRAIN, TEST))
    mine = notebook(tmp_path / "mine", with_folds(oof, tmp_path), test)
    assert foldwise.blend([run.folder, mine], contest, tmp_path).scores["loss"].max() < 0.5


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("metric", ["mae", "mape"])
def test_a_few_negative_amounts_do_not_cost_a_good_model_its_weight(tmp_path, metric):
    contest = write_task(tmp_path / "contest", "medians")
    train, test = (pd.read_csv(contest / f"{name}.csv") for name in ("train", "test"))
    good = train["label"].where(train.index != train["label"].idxmin(), -0.1)
    (folder := tmp_path / "notebook").mkdir()
    oof = train[["id"]].assign(fold=train.index % 4, good=1.01 * good, poor=good.median())
    oof.to_csv(folder / "oof.csv", index=False)
    test[["id"]].assign(good=4.0, poor=1.0).to_csv(folder / "predictions.csv", index=False)
    result = foldwise.blend([folder], contest, tmp_path / "out", metric=metric)
    assert result.scores[metric]["blend"] < 0.35 * result.scores[metric]["notebook.poor"]
