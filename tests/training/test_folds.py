import numpy as np
import pytest

from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.training.folds import make_deck, make_splits

Y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [70, 27, 3]))
KEY = np.random.default_rng(1).integers(25, size=100) * 3


def splits(key=None, **options):
    settings = Settings(**options)
    return make_splits(make_deck(Y, settings, key), settings, key)


def scored(some):
    return [split.validation.tolist() for split in some]


def assert_partition(some):
    assert sorted(np.concatenate(scored(some))) == list(range(len(Y)))
    for split in some:
        assert sorted([*split.training, *split.validation]) == list(range(len(Y)))


@pytest.mark.parametrize("folds", [2, 5, 7])
def test_stratified_folds_share_out_every_class(folds):
    drawn = splits(folds=folds)
    assert_partition(drawn)
    counts = np.array([np.bincount(Y[rows], minlength=3) for rows in scored(drawn)])
    assert len(counts) == folds
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@pytest.mark.parametrize("options", [{}, {"holdout": 0.3}, {"group": "g", "key": KEY}])
def test_the_seed_decides_the_draw(options):
    assert scored(splits(seed=1, **options)) == scored(splits(seed=1, **options))
    assert scored(splits(seed=1, **options)) != scored(splits(seed=2, **options))


def test_repeats_are_fresh_partitions():
    drawn = splits(folds=3, repeats=2)
    assert [split.repeat for split in drawn] == [0, 0, 0, 1, 1, 1]
    assert_partition(drawn[3:])
    assert scored(drawn[:3]) == scored(splits(folds=3)) != scored(drawn[3:])


def test_a_holdout_takes_its_share_of_every_class():
    (split,) = splits(holdout=0.3)
    assert np.bincount(Y[split.validation]) == pytest.approx(0.3 * np.bincount(Y), abs=1)
    assert sorted([*split.training, *split.validation]) == list(range(len(Y)))


@pytest.mark.parametrize("holdout", [None, 0.2])
def test_groups_are_never_parted(holdout):
    drawn = splits(KEY, group="g", holdout=holdout)
    assert len(drawn) == (1 if holdout else 5)
    for split in drawn:
        assert not set(KEY[split.training]) & set(KEY[split.validation])
        assert 8 <= len(split.validation) == 100 - len(split.training) <= 32


@pytest.mark.parametrize("moment", [KEY, np.maximum(np.arange(100), 94)], ids=["even", "crowded"])
@pytest.mark.parametrize("holdout", [None, 0.2])
def test_time_ordered_folds_train_on_all_of_the_past_and_nothing_else(holdout, moment):
    drawn = splits(moment, time="t", holdout=holdout)
    assert len(drawn) == (1 if holdout else 5)
    for split in drawn:
        past = np.flatnonzero(moment < moment[split.validation].min())
        assert split.training.tolist() == past.tolist() != []
    assert len(drawn[-1].training) + len(drawn[-1].validation) == len(Y)


def test_a_fold_column_is_followed():
    given = splits(np.arange(100) % 3 * 10, fold_column="f")
    assert_partition(given)
    assert scored(given) == [list(range(first, 100, 3)) for first in range(3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 101}, "100 training rows cannot fill 101 folds"),
        ({"group": "g", "key": KEY % 2}, "2 training groups"),
        ({"time": "t", "key": KEY % 2}, "2 different values"),
        ({"fold_column": "f", "key": KEY * 0}, "1 different values"),
        ({"holdout": 0.001}, "Raise it"),
        ({"time": "t", "key": KEY, "repeats": 2}, "--repeats"),
        ({"fold_column": "f", "key": KEY, "holdout": 0.2}, "--holdout"),
    ],
)
def test_impossible_folds_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        splits(**options)
