"""Row sampling that favours the rows with most to teach.

A row is drawn with a chance that grows with its slope, and weighted by one over that chance, so
every sum stays right on average while well-predicted rows are mostly skipped.
"""

import numpy as np

from foldwise.models.trees.histograms import CAPACITY, pack
from foldwise.models.trees.kernel import kernel, unsigned


@kernel
def sample_rows(
    slope: np.ndarray,
    curvature: np.ndarray,
    share: float,
    draws: np.ndarray,
    width: int | None,
    packed: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Draw at most about `share` of the rows, by uniform `draws`, and fill `packed` for them.

    `slope` and `curvature` are (outputs, rows). Returns the rows, and what a packed 1 stands for.
    """
    outputs = unsigned(1 if width is None else width)
    count = unsigned(slope.shape[1])
    chance = np.zeros(count, np.float32)
    for output in range(outputs):
        for row in range(count):
            chance[row] += slope[output, row] ** 2 + curvature[output, row] ** 2
    total = 1e-30
    for row in range(count):
        chance[row] = np.sqrt(chance[row])
        total += chance[row]
    boost = np.float32(min(share * count / total, 1e30) if share < 1 else 1e30)

    rows = np.empty(count, np.uint32)
    drawn = unsigned(0)
    for row in range(count):
        rows[drawn] = row
        drawn += unsigned(draws[row] < chance[row] * boost)
    rows = rows[:drawn]

    # No weighted slope or curvature exceeds its row's weighted size.
    total = 1e-30
    for row in rows:
        total += float(max(chance[row], 1 / boost))
    unit = total / CAPACITY
    for row in rows:
        weight = 1 / (min(chance[row] * boost, 1) * unit)
        for output in range(outputs):
            packed[row * outputs + output] = pack(
                slope[output, row] * weight, curvature[output, row] * weight
            )
    return rows, unit
