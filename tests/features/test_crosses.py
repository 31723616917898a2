import numpy as np
import pytest
from models.samples import loss_of, targets_of
from studies import table_of

from foldwise.features.crosses import screen_crosses

ROWS = 3000
RNG = np.random.default_rng(0)
TABLE = table_of(
    {name: RNG.normal(size=ROWS) for name in "xz"},
    {name: RNG.integers(6, size=ROWS) for name in "abc"},
)


def screened(y, classes):
    targets, loss = targets_of(y, classes), loss_of(classes)
    scores = np.tile(loss.best_constant(targets), (ROWS, 1))
    derivatives = loss.gradient_and_hessian(scores, targets)
    columns = [(0, True), (1, True), (0, False), (1, False), (2, False)]
    return screen_crosses(TABLE, columns, *derivatives)


@pytest.mark.parametrize(
    ("classes", "partner", "shift"),
    [(2, "z", TABLE.numbers[:, 1] > 0), (3, "c", TABLE.codes[:, 2])],
)
def test_the_pair_that_decides_the_label_comes_first_and_is_penalised_least(
    classes, partner, shift
):
    y = (TABLE.codes[:, 1] + shift) % classes
    (cross, variance), *others = screened(y, classes)
    assert {cross.first.source(TABLE.columns), cross.second.source(TABLE.columns)} == {partner, "b"}
    assert all(other < variance for _, other in others)
    ((rows, columns, _),) = cross.entries(TABLE)
    assert len(rows) > 0.95 * ROWS
    assert np.mean([np.ptp(y[rows[columns == cell]]) == 0 for cell in range(cross.width)]) > 0.8


def test_noise_earns_no_cross_a_large_variance():
    crosses = screened(np.random.default_rng(1).integers(2, size=ROWS), 2)
    assert max((variance for _, variance in crosses), default=0) < 0.05
