import pytest

from foldwise.contest.config import read_baselines, resolve_settings
from foldwise.errors import InputError


def test_options_win_over_the_file(tmp_path):
    (tmp_path / "contest.toml").write_text(
        'folds = 3\nseed = 4\nfold-column = "k"\npenalty = 1\ncategorical = ["a", "b"]\n'
        "positive = 1\n[baselines]\nsimple = 0.5\n"
    )
    settings = resolve_settings(tmp_path, {"folds": 7, "seed": None, "numeric": "a", "group": "g"})
    assert (settings.folds, settings.seed, settings.penalty, settings.positive) == (
        7,
        4,
        (1.0,),
        "1",
    )
    assert (settings.numeric, settings.categorical) == (("a",), ("b",))
    assert (settings.group, settings.fold_column) == ("g", None)
    assert read_baselines(tmp_path) == {"simple": 0.5}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fold = 3", "Did you mean 'folds'"),
        ('folds = "3"', "must be a whole number"),
        ("folds = true", "must be a whole number"),
        ("folds = 1", "must be above 1"),
        ("holdout = nan", "must be finite"),
        ('form = "cooked"', "must be one of"),
        ('encoding = "klingon"', "not an encoding"),
        ('model = "os:system"', "only be named with --model"),
        ('train = "../train.csv"', "not inside the contest"),
        ("folds = = 3", "line 1"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, line, message):
    (tmp_path / "contest.toml").write_text(line)
    with pytest.raises(InputError, match=f"contest.toml.*{message}"):
        resolve_settings(tmp_path, {})


def test_options_may_name_any_model_and_errors_name_the_option(tmp_path):
    estimator = object()
    assert resolve_settings(tmp_path, {"model": ["a:B", estimator]}).model == ("a:B", estimator)
    with pytest.raises(InputError, match="--batch-size must be above 0"):
        resolve_settings(tmp_path, {"batch_size": 0})
    with pytest.raises(InputError, match="Keep one"):
        resolve_settings(tmp_path, {"group": "a", "time": "b"})
