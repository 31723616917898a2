import numpy as np
import pytest
from models.samples import loss_of, targets_of
from sklearn.metrics import roc_auc_score
from studies import table_of

from foldwise.columns.table import UNSEEN
from foldwise.dealing import Deck
from foldwise.features.repeats import are_jagged
from foldwise.features.sample import Sample
from foldwise.features.tree_inputs import fit_tree_inputs


def sample_of(table, y, **deck):
    classes = y.max() + 1
    return Sample(table, targets_of(y, classes), loss_of(classes), Deck(0 * y, **deck))


def summarised(levels, y, **deck):
    """The fitted inputs, and the training rows' count and rates of one category."""
    table = table_of({"x": np.zeros(len(y))}, {"code": levels})
    inputs, X = fit_tree_inputs(sample_of(table, y, **deck))
    assert X.shape[1] > 2, "the category was not summarised"
    return inputs, X[:, 1:]


@pytest.mark.parametrize("rows", [301, 1000, 2777])
@pytest.mark.parametrize("classes", [2, 3])
def test_levels_of_one_row_look_the_same_to_the_last_bit_whatever_the_label(classes, rows):
    y = np.random.default_rng(rows).integers(classes, size=rows)
    _, X = summarised(np.arange(rows), y)
    assert len(np.unique(X, axis=0)) == 1


def test_swapping_two_labels_changes_neither_rows_own_rates():
    levels, y = np.arange(1200) // 6, np.arange(1200) % 2
    swapped = y.copy()
    swapped[[0, 601]] = y[[601, 0]]
    before, after = summarised(levels, y)[1], summarised(levels, swapped)[1]
    assert (before[[0, 601]] == after[[0, 601]]).all()
    assert (before != after).any()


def test_rates_tell_nothing_about_random_labels():
    y = np.random.default_rng(0).integers(2, size=6000)
    _, X = summarised(np.arange(6000) % 1500, y)
    assert roc_auc_score(y, X[:, -1]) == pytest.approx(0.5, abs=0.03)


def test_a_rows_rates_never_come_from_its_own_group():
    group = np.arange(3000) // 6
    y = np.random.default_rng(0).integers(2, size=500)[group]
    assert roc_auc_score(y, summarised(group, y)[1][:, -1]) > 0.99
    assert roc_auc_score(y, summarised(group, y, groups=group)[1][:, -1]) == 0.5


def test_a_rows_rates_come_only_from_its_past():
    levels, moments = np.arange(3000) % 100, np.arange(3000)
    y = np.random.default_rng(0).integers(2, size=3000)
    later_shuffled = np.concatenate([y[:1500], y[:1499:-1]])
    before, after = (summarised(levels, one, moments=moments)[1] for one in (y, later_shuffled))
    assert (before[:1500] == after[:1500]).all() and (before[1500:] != after[1500:]).any()


def test_rates_carry_a_real_effect_to_new_rows_and_unseen_levels_get_the_prior():
    levels = np.arange(8000) % 2000
    y = (levels % 4 == 0).astype(int)
    inputs, X = summarised(levels, y)
    assert roc_auc_score(y, X[:, -1]) > 0.99
    new = table_of({"x": [0, 0, 0]}, {"code": [0, UNSEEN, 1]})
    high, unseen, low = inputs.transform(new)[:, -1]
    assert high > unseen > low
    assert unseen == pytest.approx(0.25)


def test_few_levels_stay_codes_and_blanks_stay_blank():
    table = table_of({"x": [1, np.nan, 3, 4]}, {"same": [0] * 4, "c": [0, 1, 2, 1]})
    inputs, X = fit_tree_inputs(sample_of(table, np.array([0, 1, 0, 1])))
    np.testing.assert_array_equal(X, [[1, 0], [np.nan, 1], [3, 2], [4, 1]])
    assert inputs.categorical == (1,)
    assert inputs.sources(table.columns) == ["x", "c"]


@pytest.mark.parametrize(
    ("rate", "jagged"),
    [(lambda x: x / 40, False), (lambda x: x > 20, False), (lambda x: 0.2 + x % 2 * 0.6, True)],
    ids=["slope", "cliff", "zigzag"],
)
def test_only_rates_that_jump_about_are_jagged(rate, jagged):
    values = np.arange(4000.0) % 40
    y = (np.random.default_rng(0).random(4000) < 0.05 + 0.9 * rate(values)).astype(int)
    assert are_jagged(np.arange(40.0), values, y[:, None]) == jagged
