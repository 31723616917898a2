"""Contest metrics, each as sums over rows and a formula on those sums.

Sums add up, so one pass over the rows serves a score, its bootstrap and a threshold search.
`y` holds class indices (n,). A prediction holds class indices (n,) for a label metric and
probabilities (n, K) otherwise. Of two classes, class 1 is the positive one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.errors import InputError

CLIP = 1e-15  # Kaggle's bound on a probability


@dataclass(frozen=True)
class Metric:
    """`tally(y, prediction, block)` sums the rows of each block; `formula` scores such sums."""

    name: str
    title: str
    tally: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    formula: Callable[[np.ndarray], np.ndarray]
    wants_labels: bool = True
    higher_is_better: bool = True

    def __call__(self, y: np.ndarray, prediction: np.ndarray) -> float:
        if len(y) == 0:
            return float("nan")
        one_block = np.zeros(len(y), dtype=np.intp)
        return float(self.formula(self.tally(np.asarray(y), np.asarray(prediction), one_block))[0])

    def from_confusion(self, counts: np.ndarray) -> np.ndarray:
        """Score a stack of confusion matrices (..., K, K) by a label metric."""
        if not self.wants_labels:
            raise ValueError(f"{self.name} needs probabilities, not a confusion matrix")
        hits = np.diagonal(counts, axis1=-2, axis2=-1)
        sums = np.stack([hits, counts.sum(-1), counts.sum(-2)], axis=-2)
        return self.formula(sums.astype(float))


def confusion(y: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """counts[i, j] is the number of rows of class i that were labelled j."""
    return _table(np.asarray(y), np.asarray(labels), (n_classes, n_classes))


def _table(
    row: np.ndarray, column: np.ndarray, shape: tuple[int, int], values: np.ndarray | None = None
) -> np.ndarray:
    """Count, or sum `values`, by row and column."""
    cell = row.astype(np.intp, copy=False) * shape[1] + column
    return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape)


def _ratio(top: np.ndarray, bottom: np.ndarray, undefined: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), undefined), where=bottom > 0)


def _defined_mean(by_class: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(by_class, axis=-1), (~np.isnan(by_class)).sum(-1))


def _label_sums(y: np.ndarray, labels: np.ndarray, block: np.ndarray) -> np.ndarray:
    """(blocks, 3, K): each class's hits, true rows and predicted rows."""
    shape = (int(block.max()) + 1, int(max(y.max(), labels.max(), 1)) + 1)
    hits = _table(block, y, shape, y == labels)
    return np.stack([hits, _table(block, y, shape), _table(block, labels, shape)], axis=1)


def _accuracy(sums: np.ndarray) -> np.ndarray:
    hits, actual, _ = np.moveaxis(sums, -2, 0)
    return _ratio(hits.sum(-1), actual.sum(-1))


def _balanced_accuracy(sums: np.ndarray) -> np.ndarray:
    """The mean recall of the classes that occur."""
    hits, actual, _ = np.moveaxis(sums, -2, 0)
    return _defined_mean(_ratio(hits, actual))


def _f1(sums: np.ndarray) -> np.ndarray:
    """2 TP / (2 TP + FP + FN) for class 1."""
    if sums.shape[-1] > 2:
        raise InputError("f1 scores two classes, but there are more. Use --metric f1-macro.")
    hits, actual, predicted = np.moveaxis(sums[..., 1], -1, 0)
    return _ratio(2 * hits, actual + predicted, 0.0)


def _f1_macro(sums: np.ndarray) -> np.ndarray:
    """The mean F1 of the classes that occur or are predicted."""
    hits, actual, predicted = np.moveaxis(sums, -2, 0)
    return _defined_mean(_ratio(2 * hits, actual + predicted))


def _mcc(sums: np.ndarray) -> np.ndarray:
    """The correlation of one-hot truth with one-hot labels; 0 if either is constant."""
    hits, actual, predicted = np.moveaxis(sums, -2, 0)
    n = actual.sum(-1)
    covariance = n * hits.sum(-1) - (actual * predicted).sum(-1)
    variances = (n**2 - (actual**2).sum(-1)) * (n**2 - (predicted**2).sum(-1))
    return _ratio(covariance, np.sqrt(variances), 0.0)


def _loss_sums(y: np.ndarray, probabilities: np.ndarray, block: np.ndarray) -> np.ndarray:
    """(blocks, 2): the sum of -log p(true class), and the rows. Rows are scaled to sum to 1."""
    totals = probabilities @ np.ones(probabilities.shape[1])
    truth = _ratio(probabilities[np.arange(len(y)), y], totals, 0.0)
    losses = -np.log(np.clip(truth, CLIP, 1 - CLIP))
    return np.stack([np.bincount(block, losses), np.bincount(block)], axis=1)


def _log_loss(sums: np.ndarray) -> np.ndarray:
    return _ratio(sums[..., 0], sums[..., 1])


def _rank_sums(y: np.ndarray, probabilities: np.ndarray, block: np.ndarray) -> np.ndarray:
    """(blocks, 3, classes, 2): for a class's negatives and positives, their pull on its AUC.

    A row's placement is the share of the other side that it is rightly ordered with, a tie being
    half. The AUC is the mean placement of either side, and in a resample it moves by the sum of
    the two means' moves (DeLong's first order). The sums are of the AUC, the moves and the rows.
    """
    shape = (int(block.max()) + 1, 2)
    n_classes = probabilities.shape[1]
    sums = []
    for k in [1] if n_classes == 2 else range(n_classes):
        positive = y == k
        _, level = np.unique(probabilities[:, k], return_inverse=True)
        counts = _table(positive, level, (2, int(level.max()) + 1))
        below = counts.cumsum(1) - counts / 2
        negatives, positives = np.maximum(counts.sum(1), 1)
        auc = counts[1] @ below[0] / (negatives * positives)
        placements = np.where(
            positive, below[0][level] / negatives, 1 - below[1][level] / positives
        )
        rows = _table(block, positive, shape)
        sums.append([auc * rows, _table(block, positive, shape, placements - auc), rows])
    return np.transpose(sums, (2, 1, 0, 3))


def _auc(sums: np.ndarray) -> np.ndarray:
    """With many classes, the mean of each class that occurs against the rest."""
    auc, moves, rows = np.moveaxis(sums, -3, 0)
    # Rounding keeps equal AUCs equal, as the moves of all the rows cancel only nearly.
    moved = _ratio(auc, rows)[..., 1] + _ratio(moves, rows).sum(-1).round(12)
    return _defined_mean(np.clip(moved, 0, 1))


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", _label_sums, _accuracy),
        Metric("balanced-accuracy", "balanced accuracy", _label_sums, _balanced_accuracy),
        Metric("auc", "AUC", _rank_sums, _auc, wants_labels=False),
        Metric(
            "logloss", "log loss", _loss_sums, _log_loss, wants_labels=False, higher_is_better=False
        ),
        Metric("f1", "F1", _label_sums, _f1),
        Metric("f1-macro", "macro F1", _label_sums, _f1_macro),
        Metric("mcc", "MCC", _label_sums, _mcc),
    )
}
