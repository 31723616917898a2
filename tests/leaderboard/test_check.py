import gzip

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import foldwise
from foldwise.cli import main
from foldwise.contest.shape import EntryShape
from foldwise.leaderboard.check import Rules, check_entry
from foldwise.tasks.metrics import find_metric

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
IDS = np.array(["0", "1", "2"], object)
LABEL = EntryShape("id", ["label"], ["0", "1"], "label")
PROBABILITY = EntryShape("id", ["label"], ["0", "1"], "probability")
PER_CLASS = EntryShape("id", ["c", "a", "b"], ["a", "b", "c"], "per-class", [2, 0, 1])
AMOUNT = EntryShape("id", ["y"], [], "amount")
GRADE = EntryShape("id", ["y"], ["3", "4", "5"], "label")
RANKING = EntryShape("id", ["y"], ["a", "b", "c"], "ranking", top=2)
SEVERAL = EntryShape("id", ["p", "q"], ["0", "1"], "probability", id_last=True)
ACCURACY, LOG_LOSS = find_metric("accuracy"), find_metric("logloss")


@pytest.fixture
def verdict(tmp_path):
    """Rows are parted by slashes."""

    def of(text, shape=LABEL, metric="accuracy", encoding="utf-8"):
        path = tmp_path / "entry.csv"
        path.write_bytes(text.replace("/", "\n").encode(encoding))
        return check_entry(path, shape, IDS, find_metric(metric))

    return of


@pytest.mark.parametrize(
    "text",
    [
        "id,label/0,1/1,0/2,1/",
        "id,label/2,1/0,0/1,1",
        "\ufeffid,label\r/0,1\r/1,0\r/2,1\r/\r/",
        '"id","label"/"0","1"/"1","0"/"2","1"/',
    ],
)
def test_valid_entries_pass_silently(verdict, text):
    assert (verdict(text).errors, verdict(text).warnings) == ([], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,label/", "no rows"),
        ("id,y/0,1/1,0/2,1", "The header must be 'id,label'"),
        ("0,1/1,0/2,1", "the header is '0,1'"),
        (",id,label/0,0,1/1,1,0/2,2,1", "stray index"),
        ("id,label,note/0,1,a/1,0,b/2,1,c", "extra columns: 'note'"),
        ("id,label/0,1/1,0", "1 of the 3 ids are missing: '2'"),
        ("id,label/0,1/1,0/2,1/7,1", "line 5, column 'id': '7' is an extra id"),
        ("id,label/0,1/1,0/2,1/1,1", "line 5, column 'id': '1' is a repeated id"),
        ("id,label/0,1/,0/2,1", "line 3, column 'id': '' is a blank id"),
        ("id,label/1,1/2,0/3,1", "shifted by +1"),
        ("id,label/0.0,1/1.0,0/2.0,1", "ids such as '0.0'"),
        ("id,label/0,1/1,/2,1", "line 3, column 'label': '' is blank"),
        ("id,label/0,1/1,2/2,1/", "'2' is an unknown label"),
        ("id,label/0,1/1,0/3,1/", "'3' is an extra id"),
        ("id,label/0,1/1,inf/2,1", "is infinite"),
        ("id,label/0,1/1,[0]/2,[1]", "line 3, column 'label': '[0]' is an unknown label"),
        ("id,label/0,0.9/1,0.2/2,1", "'0.9' is a probability, but labels are wanted"),
        ("id,label/0,1/1,0,1/2,1", "line 3"),
        ("id;label/0;1/1;0/2;1", "comma-separated"),
        ("ID,Label/0,1/1,0/2,1", "starts with 'ID,Label'"),
        ("My entry/id,label/0,1/1,0/2,1", "starts with 'My entry'"),
        ("id,label/0,1/1,0/2,1/,/", "empty rows"),
    ],
)
def test_what_kaggle_would_refuse(verdict, text, message):
    errors = verdict(text).errors
    assert message in errors[0]
    assert all("entry.csv" in error for error in errors)


def test_another_encoding_is_refused(verdict):
    assert "Save it as UTF-8" in verdict("id,label/0,1/1,0/2,1", encoding="utf-16").errors[0]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("", "is blank"),
        ("nan", "is blank"),
        ("-inf", "is infinite"),
        ("yes", "is not a number"),
        ("1.5", "is not a probability"),
        ('"0,5"', "Write it like 0.25"),
        ("50%", "Write it like 0.25"),
    ],
)
def test_bad_probabilities_are_refused_by_line(verdict, cell, message):
    (error,) = verdict(f"id,label/0,0.125/1,{cell}/2,0.7", PROBABILITY, "logloss").errors
    assert "line 3" in error and message in error


@pytest.mark.parametrize(
    ("text", "shape", "metric", "message"),
    [
        ("id,y/0,5/1,-0.5/2,7", AMOUNT, "rmsle", "'-0.5' is negative"),
        ("id,y/0,5/1,/2,7", AMOUNT, "rmse", "is blank. Give a number"),
        ("id,y/0,5/1,$6/2,7", AMOUNT, "mae", "Kaggle would refuse"),
        ("id;y/0;5/1;1,234/2;7", AMOUNT, "mae", "about one or a thousand"),
        ("id,y/0,3/1,4.4/2,5", GRADE, "kappa", "'4.4' is not a grade"),
        ("id,y/0,a b/1,a d/2,c", RANKING, "map@2", "'a d' has an unknown label"),
        ("id,y/0,a b/1,/2,c", RANKING, "map@2", "is blank"),
        ("p,q,id/.1,.2,0/.3,1.2,1/.5,.5,2", SEVERAL, "logloss", "column 'q': '1.2' is not a"),
    ],
)
def test_each_kind_of_answer_has_its_domain(verdict, text, shape, metric, message):
    error = verdict(text, shape, metric).errors[0]
    assert "line 3" in error and message in error


def test_a_negative_amount_is_fine_without_logarithms(verdict):
    found = verdict("id,y/0,5/1,-0.5/2,7", AMOUNT, "rmse")
    assert (found.errors, found.warnings) == ([], [])


def test_a_workbook_is_not_what_kaggle_takes(tmp_path):
    pd.DataFrame({"id": IDS, "label": [0, 1, 1]}).to_excel(tmp_path / "mine.xlsx", index=False)
    assert "is a workbook" in check_entry(tmp_path / "mine.xlsx", LABEL, IDS, ACCURACY).errors[0]


def test_a_row_of_zeros_has_no_log_loss(verdict):
    text = "id,c,a,b/0,1,2,1/1,0,0,0/2,0,1,0"
    assert "line 3" in verdict(text, PER_CLASS, "logloss").errors[0]


@pytest.mark.parametrize(
    ("text", "shape", "metric", "message"),
    [
        ("id, label/0, 1/1, 0/2, 1", LABEL, "accuracy", "Kaggle may refuse"),
        ("id,label/0,1/1,1/2,1", LABEL, "accuracy", "every row has the label '1'"),
        ("id,label/0,1.0/1,0.0/2,1.0", LABEL, "accuracy", "spells '1.0', '0.0'"),
        ("id,label/0,1/1,0/2,1", PROBABILITY, "auc", "hard labels"),
        ("id,label/0,.5/1,.5/2,.5", PROBABILITY, "auc", "the same prediction"),
        ("id,label/0,-2/1,.5/2,.7", PROBABILITY, "auc", "is not a probability"),
        ("id,y/0,a b c/1,a/2,c b", RANKING, "map@2", "has over 2 labels"),
        ("id,y/0,5/1,5/2,5", AMOUNT, "rmse", "the same prediction"),
        ("id,y/0,3/1,04/2,5", GRADE, "kappa", "spells '04'"),
    ],
)
def test_what_is_accepted_but_doubtful(verdict, text, shape, metric, message):
    found = verdict(text, shape, metric)
    assert found.ok and message in found.warnings[0]


def test_swapped_classes_show_in_the_balance():
    ids, labels = np.arange(200).astype(str).astype(object), (np.arange(200) < 30).astype(int)
    fair, swapped = (pd.DataFrame({"id": ids, "label": x}) for x in (labels, 1 - labels))
    assert check_entry(fair, LABEL, ids, ACCURACY, [0.8, 0.2]).warnings == []
    (warning,) = check_entry(swapped, LABEL, ids, ACCURACY, [0.8, 0.2]).warnings
    assert "'1' is 85% of the entry but 20%" in warning


def test_many_rare_classes_raise_no_empty_warning():
    ids = np.arange(300).astype(str).astype(object)
    shape = EntryShape("id", ["label"], list(map(str, range(1000))), "label")
    entry = pd.DataFrame({"id": ids, "label": np.arange(300) % 200})
    assert check_entry(entry, shape, ids, ACCURACY, [0.001] * 1000).warnings == []


def test_check_reads_a_contest_folder(tmp_path):
    rows = "".join(f"{n},{n % 7},{n % 2}\n" for n in range(30))
    (tmp_path / "train.csv").write_text(f"id,x,label\n{rows}")
    (tmp_path / "test.csv").write_text("id,x\n007,1\nNA,2\n")
    entry = tmp_path / "mine.csv.gz"
    command = ["check", str(entry), "--contest", str(tmp_path)]
    entry.write_bytes(gzip.compress(b"id,label\nNA,1\n007,0\n"))
    assert "is valid" in CliRunner().invoke(main, command).stdout
    assert "hard labels" in CliRunner().invoke(main, [*command, "--metric", "auc"]).stderr
    entry.write_bytes(gzip.compress(b"id,label\nNA,1\n7,0\n"))
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 2 and "'007'" in refused.stderr
    assert foldwise.check(pd.DataFrame({"id": ["007", "NA"], "label": [0, 1]}), tmp_path).ok


odd_ids = st.lists(
    st.text('01aN_,"中.-', min_size=1, max_size=5), min_size=3, max_size=12, unique=True
)


@seeded
@given(odd_ids, st.sampled_from([LABEL, PROBABILITY, PER_CLASS]), st.integers(0, 99))
def test_what_is_written_passes_and_reads_back_in_any_order(tmp_path_factory, ids, shape, seed):
    rng, ids = np.random.default_rng(seed), np.array(ids, object)
    probabilities = rng.dirichlet(np.ones(len(shape.labels)), len(ids))
    labels, order = probabilities.argmax(1), rng.permutation(len(ids))
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("wb") as stream:
        shape.write(stream, ids[order], (labels if shape is LABEL else probabilities)[order])
    rules = Rules(shape, ids, ACCURACY if shape is LABEL else LOG_LOSS)
    found, prediction = rules.read(path, "written")
    assert found.errors == []
    assert prediction == pytest.approx(labels if shape is LABEL else probabilities, abs=1e-8)


@seeded
@given(odd_ids, st.data())
def test_an_entry_is_valid_only_with_each_id_once(ids, data):
    given_ids = data.draw(st.permutations(ids))[data.draw(st.integers(0, 1)) :]
    given_ids += data.draw(st.lists(st.sampled_from([*ids, "other"]), max_size=1))
    entry = pd.DataFrame({"id": given_ids, "label": 1})
    found = check_entry(entry, LABEL, np.array(ids, object), ACCURACY)
    assert found.ok == (sorted(given_ids) == sorted(ids))


@settings(seeded, max_examples=150)
@given(st.sampled_from(["", "id,label\n"]), st.text('012,;"\n\r .e-id', max_size=30), st.booleans())
def test_any_text_gets_a_verdict(tmp_path_factory, header, body, as_labels):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(header + body)
    rules = Rules(LABEL, IDS, ACCURACY) if as_labels else Rules(PROBABILITY, IDS, LOG_LOSS)
    found, prediction = rules.read(path, "any")
    assert found.ok == (prediction is not None)
