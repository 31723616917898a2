import numpy as np

from foldwise.features.target_encoding import target_encoding

RNG = np.random.default_rng(0)
LEVEL = np.repeat([0, 1], [1000, 30])
TARGETS = RNG.integers(2, size=(len(LEVEL), 1)).astype(float)
PART = np.arange(len(LEVEL)) % 10


def values_of(level, part=PART, weight=None, in_time_order=False):
    """The means that a level's training rows get, and the one for new rows."""
    by_level, by_row = target_encoding(LEVEL, 2, TARGETS, weight, part, in_time_order)
    return set(by_row[level == LEVEL, 1]), by_level[level, 1]


def test_a_crowded_level_has_one_value_and_a_rare_one_is_cross_fitted():
    own, for_new_rows = values_of(0)
    assert own == {for_new_rows}
    own, for_new_rows = values_of(1)
    assert len(own) > 1 and for_new_rows not in own


def test_a_level_is_not_crowded_in_time_order_or_if_one_group_or_row_could_move_it():
    one_group = np.where(np.arange(len(LEVEL)) < 600, 0, PART)
    one_heavy_row = np.append(900.0, np.ones(len(LEVEL) - 1))
    for options in ({"in_time_order": True}, {"part": one_group}, {"weight": one_heavy_row}):
        assert len(values_of(0, **options)[0]) > 1
