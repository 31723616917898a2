"""The settings that a run gives the trees and the forest. Reading them does not load numba."""

from typing import Any

import numpy as np

from foldwise.models.losses import Absolute, Loss


def suited_settings(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    """Small data gets several boosters, to steady the stopping round. Large data gets longer steps
    and smaller samples, so that the time grows no faster than the rows.
    """
    many, wide, growth = outputs > 8, columns > 200, max(rows / 50_000, 1)
    single, work = outputs == 1, rows * max(outputs, 2) * max(columns / 30, 1)
    bags = int(np.clip(30_000 / work, 2 if work < 200_000 and not single else 1, 5))
    return {
        "bags": bags,
        "parts": 5 if bags > 2 else 10,
        "learning_rate": min(
            (0.15 if isinstance(loss, Absolute) else 0.1 if many else 0.05) * growth**0.3, 0.2
        ),
        "rounds": int(np.clip(240_000_000 // rows, 300, 3000)),
        "row_share": (0.5 if single or many else 0.8) / growth**0.2,
        "column_share": min(3 / columns**0.5, 0.45 if single else 0.33),
        "max_bins": 32 if wide else 64 if many else 256,
        "l2": 10.0 if single else 5.0,
    }


def suited_forest_settings(rows: int, columns: int, outputs: int, loss: Loss) -> dict[str, Any]:
    return {"min_split": max(5 if loss.fits_amounts else 2, rows // 5000)}
