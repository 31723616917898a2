"""What users stored with a release must open in every later one. Never regenerate these files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.runs import saving

STORED = sorted(Path(__file__).parents[1].glob("model-format-*"))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_model_still_gives_its_entry(folder, tmp_path):
    foldwise.predict(folder / "model.npz", folder / "test.csv", tmp_path / "entry.csv")
    entry, stored = (
        pd.read_csv(path, dtype={"id": str})
        for path in (tmp_path / "entry.csv", folder / "submission.csv")
    )
    # Another processor may round the last digits differently.
    pd.testing.assert_frame_equal(entry, stored, rtol=1e-4)


def test_the_current_format_has_a_stored_model_with_every_saved_type():
    with np.load(STORED[-1] / "model.npz") as arrays:
        document = arrays["document"].tobytes().decode()
    assert json.loads(document)["format"] == saving.FORMAT
    assert [kind for kind in saving._HOMES if f'"type": "{kind}"' not in document] == []
