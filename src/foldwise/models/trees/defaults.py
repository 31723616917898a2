"""The settings that a run gives the trees and the forest. Reading them does not load numba.

They were chosen by cross-validation on public tables of 700 to 90,000 rows, with 1 to 100 outputs.
"""

from typing import Any

import numpy as np

from foldwise.models.losses import Absolute, Loss, Softmax

# From here on, a fit is cheapened so that its time grows no faster than its rows.
_LARGE = 50_000
# Below this, or with fewer rows than columns, deep leaves mostly fit noise.
_SMALL = 3000
# Beyond this, a round's time goes on the probabilities more than on the tree.
_MANY_OUTPUTS = 8
# From here on, those are so dear that half the rounds are worth a quarter of a percent of the loss.
_MANY_SCORES = 200_000
# Beyond this, a round's time goes on reading histograms, so they get fewer bins.
_WIDE = 200


def suited_settings(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """For Boosting."""
    many, growth = outputs > _MANY_OUTPUTS, max(rows / _LARGE, 1)
    two_classes, is_small = outputs == 1 and not loss.fits_amounts, rows < max(_SMALL, columns)
    # Small data gets several boosters, to steady the stopping round. On more, the average of the
    # folds' models does as much for the test rows.
    work = rows * max(outputs, 2) * max(columns / 30, 1)
    bags = int(np.clip(30_000 / work, 1, 5))
    rate = 0.05 if not many else 0.1 if rows * outputs < _MANY_SCORES else 0.18
    # The absolute loss's Hessian is an upper bound, which makes its steps about 3 times too short.
    rate = min(rate * growth**0.3, 0.2) * (3 if isinstance(loss, Absolute) else 1)
    return {
        "bags": bags,
        "parts": 5 if bags > 2 else 10,
        "learning_rate": rate,
        # A limit on the time of a fit that never stops improving.
        "rounds": int(np.clip(240_000_000 // (rows * max(outputs / 10, 1)), 300, 3000)),
        "depth": 4 if is_small else 6 if two_classes or rows / outputs < 1000 else 7,
        "row_share": (0.5 if two_classes or many or is_small else 0.8) / growth**0.2,
        "column_share": min((4.5 if many else 3) / columns**0.5, 0.45),
        "max_bins": 32 if columns > _WIDE else 64 if many else 256,
        # The more classes, the smaller each one's Hessian.
        "l2": 10.0 if outputs == 1 else min(5.0, 30 / outputs),
    }


def suited_forest_settings(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """For Forest. Its time and size stay bounded, as large data gets fewer and coarser trees."""
    bag = min(0.8 * rows, 4 * _LARGE)
    return {
        "trees": int(np.clip(30_000_000 / (bag * (columns + 10)), 30, 120)),
        "column_share": min(0.4, 2.5 / columns**0.5),
        "row_share": bag / rows,
        "min_split": max(3 if isinstance(loss, Softmax) else 5, int(bag / 8000)),
    }
