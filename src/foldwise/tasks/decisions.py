"""From probabilities to labels: the class with the greatest probability times its own factor.

For two classes the factors (t, 1 - t) are the threshold t. For more, factors that rise as classes
get rarer trade accuracy for balance. Either moves only if cross-validation shows a real gain.
"""

import numpy as np

from foldwise.tasks.metrics import Metric, confusion
from foldwise.tasks.uncertainty import interval, resampled_scores

THRESHOLDS = np.arange(1, 100) / 100


def decide(probabilities: np.ndarray, factors: np.ndarray) -> np.ndarray:
    if len(factors) == 2:
        return (probabilities[:, 1] > factors[0] / factors.sum()).astype(np.intp)
    return (probabilities * factors).argmax(axis=1)


def choose_factors(
    metric: Metric, probabilities: np.ndarray, y: np.ndarray, part: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the factors, and each row's label under factors chosen without that row's part."""
    n_classes = probabilities.shape[1]
    even = np.ones(n_classes)
    usual = decide(probabilities, even)
    if not metric.wants_labels:
        return even, usual
    options = _options(np.bincount(y, minlength=n_classes))
    parts = [np.flatnonzero(part == index) for index in np.unique(part)]
    counts = np.array(
        [
            [confusion(y_part, decide(predicted, option), n_classes) for option in options]
            for predicted, y_part in ((probabilities[rows], y[rows]) for rows in parts)
        ]
    )

    def best(confusions: np.ndarray) -> np.ndarray:
        return options[np.argmax(np.nan_to_num(metric.from_confusion(confusions)))]

    moved = usual.copy()
    for rows, own in zip(parts, counts, strict=True):
        moved[rows] = decide(probabilities[rows], best(counts.sum(axis=0) - own))
    after, before = resampled_scores(metric, y, [moved, usual], seed)
    return (best(counts.sum(axis=0)), moved) if interval(after - before)[0] > 0 else (even, usual)


def _options(class_counts: np.ndarray) -> np.ndarray:
    """Candidate factors, the mildest first, so that it wins a tie."""
    if len(class_counts) > 2:
        return np.maximum(class_counts, 1) ** -np.linspace(0, 1.2, 13)[:, None]
    # A very rare class needs thresholds near its own share, which may be below 0.01.
    odds = class_counts[1] / max(class_counts[0], 1) * np.geomspace(0.25, 4, 9)
    thresholds = np.concatenate([THRESHOLDS, odds / (1 + odds)])
    thresholds = thresholds[np.argsort(np.abs(thresholds - 0.5), kind="stable")]
    return np.column_stack([thresholds, 1 - thresholds])
