import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import foldwise
from foldwise.cli import main
from foldwise.contest.config import resolve_settings
from foldwise.contest.load import load_contest
from foldwise.leaderboard.split import split


@pytest.fixture
def source(tmp_path):
    """Sorted by label, with an index and ids that follow it."""
    table = pd.DataFrame(
        {
            "PetId": [f"p{n:03d}" for n in range(200)],
            "note": np.resize(["007", 'a,"b"', "NA"], 200),
            "weight": np.arange(200) + 0.5,
            "kind": np.repeat(["cat", "dog"], [150, 50]),
        }
    )
    table.to_csv(tmp_path / "pets.csv")
    return tmp_path / "pets.csv"


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def load(folder):
    return load_contest(folder, resolve_settings(folder, {}))


def test_every_row_is_kept_once_with_its_own_answer(source, tmp_path):
    split(source, tmp_path / "out", target="kind")
    train, test, solution = (read(tmp_path / f"out/{n}.csv") for n in ("train", "test", "solution"))
    assert list(test) == ["PetId", "note", "weight"]
    assert solution.groupby(["Usage", "kind"]).size().tolist() == pytest.approx(
        [22.5, 7.5] * 2, abs=1
    )
    rows = pd.concat([train, test.merge(solution)])[["note", "weight", "kind"]]
    assert sorted(rows.to_numpy().tolist()) == sorted(read(source)[list(rows)].to_numpy().tolist())


def test_neither_order_nor_ids_give_the_labels_away(source, tmp_path):
    split(source, tmp_path / "out", 0.5, target="kind")
    solution = pd.read_csv(tmp_path / "out/solution.csv")
    assert solution["PetId"].is_monotonic_increasing
    assert abs(solution["PetId"].corr(solution["kind"] == "dog")) < 0.3
    split(source, tmp_path / "kept", keep_ids=True, target="kind", drop="weight")
    assert list(read(tmp_path / "kept/test.csv")) == ["PetId", "note"]
    assert read(tmp_path / "kept/test.csv")["PetId"].str.startswith("p").all()


def test_the_seed_decides_the_bytes(source, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        split(source, tmp_path / name, target="kind", seed=seed)
    a, b, c = ((tmp_path / name / "test.csv").read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize(
    ("metric", "expected"), [("accuracy", 0.75), ("auc", 0.5), ("logloss", 0.562)]
)
def test_the_folder_needs_no_options(source, tmp_path, metric, expected):
    out = tmp_path / "out"
    split(source, out, 0.4, target="kind", metric=metric)
    contest = load(out)
    assert (contest.metric.name, contest.task.classes, len(contest.test_ids)) == (
        metric,
        ["cat", "dog"],
        80,
    )
    assert foldwise.check(out / "sample_submission.csv", out).ok
    (standing,) = foldwise.score(out / "sample_submission.csv", out / "solution.csv")
    assert standing.private == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("metric", "targets", "expected"),
    [
        ("r2", ["price"], 0),
        ("rmsle", ["price", "grade"], 0.38),
        ("kappa", ["grade"], 0),
        ("map@2", ["grade"], 0.5),
        ("f1-micro", ["grade"], 1 / 3),
        ("balanced-logloss", ["grade"], np.log(3)),
        ("auc", ["sold", "new"], 0.5),
        ("accuracy", ["sold", "new"], 0.62),
    ],
)
def test_every_task_makes_a_contest_whose_sample_scores_as_a_guess(
    tmp_path, metric, targets, expected
):
    rng = np.random.default_rng(0)
    rows = {"x": rng.normal(size=600), "price": rng.lognormal(5, 0.6, 600).round(2)}
    rows |= {"grade": np.arange(600) % 3 + 4, "sold": np.resize(["no", "yes"], 600)}
    rows["new"] = (np.arange(600) % 4 == 0).astype(int)
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    out = tmp_path / "out"
    split(tmp_path / "rows.csv", out, 0.5, target=targets, metric=metric)
    assert (load(out).task.names, load(out).metric.name) == (targets, metric)
    assert not set(targets) & set(read(out / "test.csv"))
    assert foldwise.check(out / "sample_submission.csv", out).ok
    (standing,) = foldwise.score(out / "sample_submission.csv", out / "solution.csv")
    assert standing.private == pytest.approx(expected, abs=0.04)


def test_amounts_with_decimal_commas_keep_their_values(tmp_path):
    rows = "".join(f"{n % 7},5;{n},125\n" for n in range(1, 41))
    (tmp_path / "rows.csv").write_text(f"x;target\n{rows}")
    split(tmp_path / "rows.csv", tmp_path / "out", metric="mae")
    amounts = [*load(tmp_path / "out").y, *pd.read_csv(tmp_path / "out/solution.csv")["target"]]
    assert sorted(amounts) == [n + 0.125 for n in range(1, 41)]


def test_an_id_that_is_a_date_stays_as_a_feature(tmp_path):
    days = pd.date_range("2020-01-01", periods=60).astype(str)
    rows = pd.DataFrame({"id": days, "x": np.arange(60) % 7, "target": np.arange(60) * 1.5})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    split(tmp_path / "rows.csv", tmp_path / "out")
    assert set(read(tmp_path / "out/test.csv").iloc[:, 1]) < set(days)


def test_a_class_of_one_row_stays_in_training(tmp_path):
    rows = [f"{n % 9},{label}\n" for n, label in enumerate("ab" * 20 + "cdef")]
    (tmp_path / "rare.csv").write_text("x,target\n" + "".join(rows))
    out = tmp_path / "out"
    split(tmp_path / "rare.csv", out, 0.5, metric="logloss")
    assert load(out).task.classes == list("abcdef")
    (standing,) = foldwise.score(out / "sample_submission.csv", out / "solution.csv")
    assert standing.private == pytest.approx(-np.log(10 / 24))


@pytest.mark.parametrize(
    ("row", "options"),
    [("{x},{y}", {"header": False}), ("{y} 3:{x}", {}), ("{x};{y}", {"header": False})],
)
def test_other_formats_keep_their_numbers_and_labels(tmp_path, row, options):
    text = "".join(row.format(x=n + 0.5, y=n % 2) + "\n" for n in range(40))
    (tmp_path / "rows").write_text(text.replace(".", ",") if ";" in row else text)
    split(tmp_path / "rows", tmp_path / "out", **options)
    contest = load(tmp_path / "out")
    solution = pd.read_csv(tmp_path / "out/solution.csv", dtype={"id": str})
    assert (contest.train.numbers.sum(axis=1) % 2 == contest.y + 0.5).all()
    assert (contest.test.numbers.sum(axis=1) % 2 == solution["label"] + 0.5).all()
    assert contest.test_ids.tolist() == list(solution["id"])


def test_entries_spell_labels_as_the_solution_does(tmp_path):
    (tmp_path / "rows").write_text("".join(f"{'+-'[n % 3 > 0]}1 2:{n}\n" for n in range(30)))
    split(tmp_path / "rows", tmp_path / "out")
    assert load(tmp_path / "out").shape.labels == ["-1", "+1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--target"),
        (["--target", "kind", "--test-share", "0.001"], "--test-share"),
        (["--target", "kind", "--out", "."], "nothing is overwritten"),
    ],
)
def test_a_refusal_writes_nothing(source, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["split", source.name, "--out", "out", *options])
    assert result.exit_code == 2 and message in result.stderr
    assert list(tmp_path.iterdir()) == [source]


def test_a_bad_cell_is_named_in_the_source_and_the_remedy_is_kept(source, tmp_path):
    source.write_text(source.read_text().replace(",7.5,", ",about 7,"))
    with pytest.raises(foldwise.InputError, match=r"pets\.csv, line 9"):
        split(source, tmp_path / "out", target="kind")
    split(source, tmp_path / "out", target="kind", categorical="weight")
    assert "weight" in load(tmp_path / "out").train.columns.categories
