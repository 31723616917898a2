"""Metrics of one target, each as sums over rows and a formula on those sums.

Sums add up, so one pass over the rows serves both a score and its bootstrap. A `tally` function
takes `y`, the answers and the rows' `Blocks`, and gives sums with the blocks as their first axis.
"""

from typing import NamedTuple

import numpy as np

from foldwise.errors import InputError

CLIP = 1e-15  # Kaggle's bound on a probability


class Blocks(NamedTuple):
    """Each row's block, from 0 to `size`, and its weight."""

    of_row: np.ndarray
    size: int
    weight: np.ndarray

    def sums(self, *values: np.ndarray | float) -> np.ndarray:
        """(blocks, values): the weighted sum of each."""
        return np.stack([np.bincount(self.of_row, v * self.weight, self.size) for v in values], 1)

    def sums_by(self, column: np.ndarray, width: int, values: np.ndarray | float = 1) -> np.ndarray:
        """(blocks, width): the weighted sum of `values` in each of a row's columns."""
        return table(self.of_row, column, (self.size, width), values * self.weight)


def table(
    row: np.ndarray, column: np.ndarray, shape: tuple[int, int], values: np.ndarray | None = None
) -> np.ndarray:
    """Count, or sum `values`, by row and column."""
    cell = row.astype(np.intp, copy=False) * shape[1] + column
    return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape)


def _ratio(top: np.ndarray, bottom: np.ndarray, undefined: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), undefined), where=bottom > 0)


def _defined_mean(by_class: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(by_class, axis=-1), (~np.isnan(by_class)).sum(-1))


def mean(sums: np.ndarray) -> np.ndarray:
    """Of sums that are (..., 2): a total and the rows."""
    return _ratio(sums[..., 0], sums[..., 1])


# Labels


def label_sums(y: np.ndarray, labels: np.ndarray, blocks: Blocks) -> np.ndarray:
    """(blocks, 3, K): each class's hits, true rows and predicted rows."""
    width = int(max(y.max(), labels.max(), 1)) + 1
    hits = blocks.sums_by(y, width, y == labels)
    return np.stack([hits, blocks.sums_by(y, width), blocks.sums_by(labels, width)], axis=1)


def accuracy(sums: np.ndarray) -> np.ndarray:
    hits, actual, _ = np.moveaxis(sums, -2, 0)
    return _ratio(hits.sum(-1), actual.sum(-1))


def balanced_accuracy(sums: np.ndarray) -> np.ndarray:
    """The mean recall of the classes that occur."""
    hits, actual, _ = np.moveaxis(sums, -2, 0)
    return _defined_mean(_ratio(hits, actual))


def f1(sums: np.ndarray) -> np.ndarray:
    """2 TP / (2 TP + FP + FN) for class 1."""
    if sums.shape[-1] > 2:
        raise InputError("f1 scores two classes, but there are more. Use --metric f1-macro.")
    hits, actual, predicted = np.moveaxis(sums[..., 1], -1, 0)
    return _ratio(2 * hits, actual + predicted, 0.0)


def f1_macro(sums: np.ndarray) -> np.ndarray:
    """The mean F1 of the classes that occur or are predicted."""
    hits, actual, predicted = np.moveaxis(sums, -2, 0)
    return _defined_mean(_ratio(2 * hits, actual + predicted))


def mcc(sums: np.ndarray) -> np.ndarray:
    """The correlation of one-hot truth with one-hot labels; 0 if either is constant."""
    hits, actual, predicted = np.moveaxis(sums, -2, 0)
    n = actual.sum(-1)
    covariance = n * hits.sum(-1) - (actual * predicted).sum(-1)
    variances = (n**2 - (actual**2).sum(-1)) * (n**2 - (predicted**2).sum(-1))
    return _ratio(covariance, np.sqrt(np.maximum(variances, 0)), 0.0)


def grade_sums(y: np.ndarray, grades: np.ndarray, blocks: Blocks) -> np.ndarray:
    y, grades = y.astype(float), grades.astype(float)
    return blocks.sums(1, y, grades, y**2 + grades**2, (y - grades) ** 2)


def kappa(sums: np.ndarray) -> np.ndarray:
    """Cohen's, with quadratic weights: 1 - squared error / that of shuffled grades."""
    n, actual, predicted, squares, error = np.moveaxis(sums, -1, 0)
    return 1 - _ratio(n * error, n * squares - 2 * actual * predicted)


def precision_sums(y: np.ndarray, ranked: np.ndarray, blocks: Blocks) -> np.ndarray:
    """With one right label, average precision is 1 / its first place among the `ranked`."""
    return blocks.sums(((ranked == y[:, None]) / np.arange(1, ranked.shape[1] + 1)).max(axis=1), 1)


# Probabilities


def _row_losses(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """-log p(true class). Rows are first scaled to sum to 1."""
    totals = probabilities @ np.ones(probabilities.shape[1])
    truth = _ratio(probabilities[np.arange(len(y)), y], totals, 0.0)
    return -np.log(np.clip(truth, CLIP, 1 - CLIP))


def loss_sums(y: np.ndarray, probabilities: np.ndarray, blocks: Blocks) -> np.ndarray:
    return blocks.sums(_row_losses(y, probabilities), 1)


def class_loss_sums(y: np.ndarray, probabilities: np.ndarray, blocks: Blocks) -> np.ndarray:
    """(blocks, K, 2): each class's loss and rows."""
    losses, width = _row_losses(y, probabilities), probabilities.shape[1]
    return np.stack([blocks.sums_by(y, width, losses), blocks.sums_by(y, width)], axis=-1)


def mean_of_classes(sums: np.ndarray) -> np.ndarray:
    return _defined_mean(mean(sums))


def rank_sums(y: np.ndarray, probabilities: np.ndarray, blocks: Blocks) -> np.ndarray:
    """(blocks, 3, classes, 2): for a class's negatives and positives, their pull on its AUC.

    A row's placement is the share of the other side that it is rightly ordered with, a tie being
    half. The AUC is the mean placement of either side, and in a resample it moves by the sum of
    the two means' moves (DeLong's first order). The sums are of the AUC, the moves and the rows.
    """
    n_classes = probabilities.shape[1]
    sums = []
    for k in [1] if n_classes == 2 else range(n_classes):
        positive = y == k
        _, level = np.unique(probabilities[:, k], return_inverse=True)
        counts = table(positive, level, (2, int(level.max()) + 1), blocks.weight)
        below = counts.cumsum(1) - counts / 2
        negatives, positives = np.maximum(counts.sum(1), CLIP)
        area = counts[1] @ below[0] / (negatives * positives)
        placements = np.where(
            positive, below[0][level] / negatives, 1 - below[1][level] / positives
        )
        rows = blocks.sums_by(positive, 2)
        sums.append([area * rows, blocks.sums_by(positive, 2, placements - area), rows])
    return np.transpose(sums, (2, 1, 0, 3))


def auc(sums: np.ndarray) -> np.ndarray:
    """With many classes, the mean of each class that occurs against the rest."""
    area, moves, rows = np.moveaxis(sums, -3, 0)
    # Rounding keeps equal AUCs equal, as the moves of all the rows cancel only nearly.
    moved = _ratio(area, rows)[..., 1] + _ratio(moves, rows).sum(-1).round(12)
    return _defined_mean(np.clip(moved, 0, 1))


# Amounts


def squared_sums(y: np.ndarray, amounts: np.ndarray, blocks: Blocks) -> np.ndarray:
    """The squared error and the rows, then y's first two moments, centred against rounding."""
    centred = y - y.mean()
    return blocks.sums((amounts - y) ** 2, 1, centred, centred**2)


def squared_log_sums(y: np.ndarray, amounts: np.ndarray, blocks: Blocks) -> np.ndarray:
    return squared_sums(np.log1p(y), np.log1p(amounts), blocks)


def root_mean(sums: np.ndarray) -> np.ndarray:
    return np.sqrt(mean(sums))


def r2(sums: np.ndarray) -> np.ndarray:
    error, n, total, squares = np.moveaxis(sums, -1, 0)
    return 1 - _ratio(n * error, n * squares - total**2)


def absolute_sums(y: np.ndarray, amounts: np.ndarray, blocks: Blocks) -> np.ndarray:
    return blocks.sums(np.abs(amounts - y), 1)


def percentage_sums(y: np.ndarray, amounts: np.ndarray, blocks: Blocks) -> np.ndarray:
    """As a fraction, not times 100. A true 0 counts as the least float, as in scikit-learn."""
    return blocks.sums(np.abs(amounts - y) / np.maximum(np.abs(y), np.finfo(float).eps), 1)


def symmetric_percentage_sums(y: np.ndarray, amounts: np.ndarray, blocks: Blocks) -> np.ndarray:
    """From 0 to 200, as on Kaggle. A row where both are 0 has no error."""
    return blocks.sums(_ratio(200.0 * np.abs(amounts - y), np.abs(y) + np.abs(amounts), 0.0), 1)


def median_absolute_error(y: np.ndarray, amounts: np.ndarray, weight: np.ndarray | None) -> float:
    """No sums give a median, so this one is a function of the rows."""
    errors = np.abs(amounts - y)
    if weight is None:
        return float(np.median(errors))
    return float(np.quantile(errors, 0.5, weights=weight, method="inverted_cdf"))
