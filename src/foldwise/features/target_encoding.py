"""Target encoding: a level stands for the mean target of its rows (Micci-Barreca 2001).

A training row's own encoding comes from other rows only, or a model would read the target back out
of it. Only a crowded level's rows count themselves.
"""

import numpy as np
import pandas as pd

# A level's mean is pulled towards the overall mean by this many rows' worth.
_PRIOR_ROWS = 10.0
# A crowded level has this many rows outside its largest part, and no row can move its mean. Trees
# would take that mean's slight changes from part to part for other levels, so it has only one.
_CROWDED_ROWS = 200


def target_encoding(
    level: np.ndarray,
    levels: int,
    targets: np.ndarray,
    weight: np.ndarray | None,
    part: np.ndarray,
    in_time_order: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The count and the smoothed mean of each output: by level, and for each of these rows.

    A row's means come from the other parts or, `in_time_order`, from the earlier ones, which have
    the higher numbers.
    """
    weight = np.ones(len(level)) if weight is None else weight
    parts = int(part.max()) + 1
    cell, keys = pd.factorize(level.astype(np.int64) * parts + part, sort=True)
    level_of_cell = keys // parts

    def sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Whole 65,536ths add up exactly, so no rounding error can give a row's own target away.
        by_cell = np.bincount(cell, np.rint(values * 2**16))
        by_level = np.bincount(level_of_cell, by_cell, levels)
        if in_time_order:
            others = np.cumsum(by_level)[level_of_cell] - np.cumsum(by_cell)
        else:
            others = by_level[level_of_cell] - by_cell
        return by_level / 2**16, others[cell] / 2**16

    counts = np.bincount(level, minlength=levels)
    by_level, by_row = [counts], [counts[level] - 1]  # no new row counts itself either
    level_rows, other_rows = sums(weight)
    largest = np.zeros(levels)
    np.maximum.at(largest, level_of_cell, np.bincount(cell, weight))
    is_crowded = level_rows - largest >= np.maximum(_CROWDED_ROWS, 3 * largest)
    is_crowded &= not in_time_order
    for target in targets.T:
        prior = _PRIOR_ROWS * np.average(target, weights=weight)
        level_total, other_total = sums(target * weight)
        by_level.append((level_total + prior) / (level_rows + _PRIOR_ROWS))
        of_others = (other_total + prior) / (other_rows + _PRIOR_ROWS)
        by_row.append(np.where(is_crowded[level], by_level[-1][level], of_others))
    return np.column_stack(by_level), np.column_stack(by_row)
