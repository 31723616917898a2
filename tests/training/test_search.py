import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from toy_contests import toy_rows, write_task

import foldwise

pytestmark = pytest.mark.usefixtures("no_report")

BRIEF = {"model": "mlp", "set": {"mlp.epochs": 3, "mlp.networks": 1}, "folds": 2}


@pytest.mark.parametrize("task", ["classes", "amounts"])
def test_trials_give_the_same_bytes_on_any_number_of_threads(task, tmp_path, capsys):
    contest = write_task(tmp_path / "contest", task)
    one, other = (foldwise.submit(contest, tmp_path, trials=4, jobs=n, **BRIEF) for n in (1, 3))
    assert "Trials that the search finished: 4" in capsys.readouterr().err
    assert len(one.scores) > 2 and one.scores.equals(other.scores)
    assert (one.folder / "submission.csv").read_bytes() == other.entry_path.read_bytes()
    foldwise.predict(tmp_path / "model.npz", contest / "test.csv", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == other.entry_path.read_bytes()


def test_a_search_with_nothing_to_vary_says_so(tmp_path, capsys):
    foldwise.submit(write_task(tmp_path, "yes/no"), tmp_path, model=GaussianNB, trials=2)
    assert "--trials has no effect" in capsys.readouterr().err


def test_many_trials_on_shuffled_labels_stay_at_chance(tmp_path):
    scores = []
    for seed in range(3):
        rows = toy_rows(500, seed=seed)
        rows["label"] = np.random.default_rng(seed).permutation(rows["label"])
        options = {"target": "label", "metric": "auc", "features": "plain", "trials": 12}
        result = foldwise.submit(rows, tmp_path, **options, **BRIEF)
        assert result.scores["logloss"].iloc[0] > 0.99 * np.log(2)
        scores.append(result.cv_score)
    assert np.mean(scores) < 0.53
