"""What users stored with a release must open in every later one. Never regenerate these files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.runs import saving
from foldwise.runs.prediction import SavedModel

STORED = sorted(Path(__file__).parents[1].glob("model-format-*"))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_model_still_gives_its_entry(folder, tmp_path):
    foldwise.predict(folder / "model.npz", next(folder.glob("test.*")), tmp_path / "entry.csv")
    entry, stored = (
        pd.read_csv(path, dtype={"id": str})
        for path in (tmp_path / "entry.csv", folder / "submission.csv")
    )
    # Another processor may round the last digits differently.
    pd.testing.assert_frame_equal(entry, stored, rtol=1e-4)


def test_the_current_formats_stored_models_hold_every_saved_type():
    documents = []
    for folder in STORED:
        with np.load(folder / "model.npz") as arrays:
            documents.append(arrays["document"].tobytes().decode())
    current = "".join(one for one in documents if json.loads(one)["format"] == saving.FORMAT)
    assert [tag for tag in saving.TAGS if f'"type": "{tag}"' not in current] == []


@pytest.mark.parametrize("model", ["mlp", "trees"])
def test_a_format_1_member_that_met_two_of_three_classes_gives_all_three(model):
    folder = next(one for one in STORED if one.name == f"model-format-1-two-of-three-{model}")
    members = saving.load(folder / "model.npz", SavedModel).models[model]
    assert sorted(member.fitted.tolist() for member in members) == [[0, 1, 2], [0, 2]]
