import io
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from commands import command
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from studies import fold_fit, models_for, study_of
from toy_contests import toy_rows, toy_table, write_contest

import foldwise
from foldwise.runs import outputs, saving
from foldwise.runs.prediction import SavedModel
from foldwise.training import candidates
from foldwise.training.catalogue import MODELS
from foldwise.training.member import Member

BRIEF = {"trees.rounds": 20, "forest.trees": 10, "mlp.epochs": 3}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder with both a contest and its run."""
    folder = write_contest(tmp_path_factory.mktemp("contest"))
    foldwise.submit(folder, folder, model="logistic", metric="auc", folds=2)
    return folder


def refusal(model, test, out):
    out.write_text("earlier")
    result = command("predict", model, test, "--out", out)
    assert (result.exit_code, out.read_text()) == (2, "earlier")
    return result.stderr


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize(
    ("classes", "metric", "chunk_rows"),
    [(2, "logloss", None), (2, "rmse", 40), (3, "logloss", 32), (3, "balanced-accuracy", 79)],
)
def test_predict_reproduces_the_entry(classes, metric, chunk_rows, tmp_path, monkeypatch):
    if chunk_rows:
        monkeypatch.setattr(outputs, "chunk_rows_for", lambda table: chunk_rows)
    # The blend is made to hold every kind of model, and is submitted whether it wins or not.
    monkeypatch.setattr(candidates, "_LEAST_SHARE", 0)
    monkeypatch.setattr(candidates, "is_above", lambda *scores: False)
    models = models_for(study_of(*toy_table(), metric))
    folder, again = write_contest(tmp_path, toy_rows(classes=classes)), tmp_path / "new" / "e.csv"
    run = foldwise.submit(folder, tmp_path, model=models, metric=metric, folds=2, set=BRIEF)
    assert tuple(saving.load(run.folder / "model.npz", SavedModel).models) == models
    result = command("predict", run.folder / "model.npz", folder / "test.csv", "--out", again)
    assert "80 rows" in result.stdout
    assert again.read_bytes() == run.entry_path.read_bytes()


def test_new_rows_may_come_as_a_frame_in_another_order(finished, tmp_path):
    rows = toy_rows(80, seed=1).drop(columns="label").iloc[::-3, ::-1]
    assert foldwise.predict(finished / "model.npz", rows, tmp_path / "new.csv") == len(rows)
    expected = pd.read_csv(finished / "submission.csv")[::-3].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "new.csv"), expected)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_model_is_refused(share, finished, tmp_path):
    whole, cut = (finished / "model.npz").read_bytes(), tmp_path / "cut.npz"
    cut.write_bytes(whole[: int(share * len(whole))])
    assert f"{cut} is truncated" in refusal(cut, finished / "test.csv", tmp_path / "e.csv")


def test_a_damaged_byte_is_refused_or_harmless(finished, tmp_path):
    whole, damaged = (finished / "model.npz").read_bytes(), tmp_path / "damaged.npz"
    original = asdict(saving.load(finished / "model.npz", SavedModel))
    # The archive's last bytes describe its members, and no checksum covers them.
    for place in [*range(0, len(whole), 499), *range(len(whole) - 90, len(whole))]:
        damaged.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            np.testing.assert_equal(asdict(saving.load(damaged, SavedModel)), original)
        except foldwise.InputError as error:
            assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": saving.FORMAT + 1}, "Upgrade foldwise"),
        ({"model": {"type": "Counter", "fields": {}}}, "not a foldwise model"),
    ],
)
def test_a_newer_format_or_a_foreign_type_is_refused(change, message, finished, tmp_path):
    with np.load(finished / "model.npz", allow_pickle=False) as stored:
        content = dict(stored)
    document = json.dumps(json.loads(content["document"].tobytes()) | change)
    np.savez(tmp_path / "m.npz", **content | {"document": np.frombuffer(document.encode(), "u1")})
    assert message in refusal(tmp_path / "m.npz", finished / "test.csv", tmp_path / "e.csv")


def test_a_missing_column_or_file_is_named(finished, tmp_path):
    model, test, out = finished / "model.npz", tmp_path / "test.csv", tmp_path / "e.csv"
    assert str(test) in refusal(model, test, out)
    toy_rows(5).drop(columns=["label", "colour"]).to_csv(test, index=False)
    assert "colour" in refusal(model, test, out)
    assert "no such file" in refusal(tmp_path / "absent.npz", test, out)
    assert "is an input" in refusal(model, out, out)


def round_trip(value, kind, folder):
    saving.save(stream := io.BytesIO(), value)
    (folder / "saved.npz").write_bytes(stream.getvalue())
    return saving.load(folder / "saved.npz", kind)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
ARRAYS = arrays.arrays(
    st.sampled_from(["f4", "f8", "i8", "u8", "?"]), arrays.array_shapes(min_side=0, max_side=3)
)
KEYS = st.text(max_size=3) | st.sampled_from(["array", "type", "items"])
NESTED = st.recursive(
    SCALARS | ARRAYS, lambda one: st.lists(one) | st.dictionaries(KEYS, one), max_leaves=6
)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(value=NESTED)
def test_any_nesting_of_values_survives_saving(value, tmp_path_factory):
    assert repr(round_trip([value], list, tmp_path_factory.getbasetemp())) == repr([value])


@settings(derandomize=True, database=None, deadline=None, max_examples=12)
@given(
    model=st.sampled_from(list(MODELS)),
    features=st.sampled_from(["plain", "rich"]),
    shape=st.tuples(st.integers(12, 200), st.integers(2, 4), st.integers(0, 99)),
)
def test_any_fitted_model_predicts_the_same_once_loaded(model, features, shape, tmp_path_factory):
    table, y = toy_table(*shape)
    metric = "rmse" if model == "linear" else "accuracy"
    study = study_of(table, y, metric, model=(model,), features=features, epochs=2)
    member = fold_fit(study).members[-1]
    loaded = round_trip(member, Member, tmp_path_factory.getbasetemp())
    assert (loaded.predict(table) == member.predict(table)).all()
