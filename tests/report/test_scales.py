import pytest

from foldwise.report.scales import points, scale


def test_ticks_are_round_and_hold_the_values():
    axis = scale([0.231, None, 0.68], 100, 0)
    assert axis.ticks == [0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert (axis(0.2), axis(0.7)) == (100, 0)


def test_a_log_scale_ticks_at_powers_of_ten():
    axis = scale([1e-3, 1], 0, 300, log=True)
    assert axis.ticks == [0.001, 0.01, 0.1, 1]
    assert axis(0.01) == 100


def test_zero_stands_apart_on_a_log_scale():
    axis = scale([0, 1e-3, 1], 0, 100, log=True)
    assert axis.ticks == [0, 0.001, 0.01, 0.1, 1]
    assert axis(0) == 0 < axis(1e-3) < axis(0.01) < axis(1) == 100


def test_counts_get_whole_ticks():
    assert scale([1, 2, 3], 0, 100).ticks == [1, 2, 3]


@pytest.mark.parametrize("values", [[0, 0], [1, 1], [0.5], [-2, -2], [0, 0.9], [1e-9, 3e40]])
@pytest.mark.parametrize("log", [False, True])
def test_awkward_values_stay_on_the_chart(values, log):
    axis = scale(values, 0, 100, log)
    assert all(0 <= axis(value) <= 100 for value in values)


def test_undefined_points_are_left_out():
    axis = scale([0, 1], 0, 10)
    assert points([0, 0.5, 1], [1, None, 0], axis, axis) == [(0, 10), (10, 0)]
