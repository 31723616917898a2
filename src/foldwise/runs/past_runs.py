"""Reading the predictions of past runs, or of a notebook, so that they can be blended."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class PastRun:
    """`rows` are the training rows that it scored, in the contest's order, and `fold` their folds;
    None if it does not say. `oof` and `test` hold each of its models' predictions.
    """

    folder: Path
    rows: np.ndarray
    fold: np.ndarray | None
    oof: dict[str, np.ndarray]
    test: dict[str, np.ndarray]
