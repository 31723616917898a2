"""Views of mistaken classes: confusion, ROC, precision-recall, calibration and thresholds.

Tables count rows. Curves weigh them as the score does.
"""

from typing import Any

import numpy as np

from foldwise.report.analyses.scored import Scored
from foldwise.tasks.decisions import THRESHOLDS
from foldwise.tasks.formulas import CLIP, table
from foldwise.tasks.metrics import METRICS, Metric

_CURVE_ROWS = 60_000  # more would not move a line by a pixel
_CALLED_ROWS = 5000  # for a user's metric, which is called at every threshold
_CURVE_POINTS = 60
_CURVED_CLASSES = 7  # the page's colours
_SHOWN_CLASSES = 30
_MIX_UPS = 3
_BINS = 10


def confusion(scored: Scored) -> dict[str, Any]:
    classes = scored.task.classes
    counts = table(scored.y, scored.labels, (len(classes), len(classes)))
    rows = counts.sum(axis=1)
    with np.errstate(invalid="ignore"):
        recall, precision = np.diag(counts) / rows, np.diag(counts) / counts.sum(axis=0)
    shown = np.sort(np.argsort(-rows, kind="stable")[:_SHOWN_CLASSES])
    worst = _hardest_classes(scored)[0]
    wrong = counts - np.diag(np.diag(counts))
    mixed = np.argwhere(wrong)
    commonest = mixed[np.argsort(-wrong[tuple(mixed.T)], kind="stable")[:_MIX_UPS]]
    return {
        "confusion": {
            "classes": [classes[k] for k in shown],
            "counts": counts[np.ix_(shown, shown)],
            "rows": rows[shown],
            "recall": recall[shown],
            "precision": precision[shown],
        },
        "mix_ups": [
            {"true": classes[true], "predicted": classes[said], "rows": wrong[true, said]}
            for true, said in commonest
        ],
        "worst_class": {"class": classes[worst], "rows": rows[worst], "recall": recall[worst]},
    }


def curves(scored: Scored) -> dict[str, Any]:
    """Of the positive class, or of the hardest classes, each against the rest."""
    classes, some = scored.task.classes, scored.thinned(_CURVE_ROWS)
    curved = [1] if len(classes) == 2 else sorted(_hardest_classes(scored)[:_CURVED_CLASSES])
    found = []
    for k in curved:
        positive = some.y == k
        if some.weight[positive].any() and some.weight[~positive].any():
            own = ranking_curves(some.estimates[:, k], positive, some.weight)
            found.append({"class": classes[k], **own})
    return {"curves": found}


def ranking_curves(stated: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> dict[str, Any]:
    """The ROC and precision-recall curves, as the threshold falls through the probabilities."""
    stated, positive, weight = (one[weight > 0] for one in (stated, positive, weight))
    levels, level = np.unique(-stated, return_inverse=True)  # ties go together
    false_alarms, hits = table(positive, level, (2, len(levels)), weight).cumsum(axis=1)
    recall, false_rate = hits / hits[-1], false_alarms / false_alarms[-1]
    precision = hits / (hits + false_alarms)
    # Points evenly spaced along the curve keep its corner, however rare the class.
    kept = np.unique(np.searchsorted(recall + false_rate, np.linspace(0, 2, _CURVE_POINTS)))
    return {
        "auc": METRICS["auc"](positive * 1, np.column_stack([1 - stated, stated]), weight),
        "average_precision": np.diff(recall, prepend=0) @ precision,
        "share": precision[-1],
        "false_positive_rate": np.append(0, false_rate[kept]),
        "recall": np.append(0, recall[kept]),
        "precision": np.append(precision[0], precision[kept]),
    }


def calibration(scored: Scored) -> dict[str, Any]:
    """For each tenth of the probability scale, what was stated and how often it came true."""
    stated, true = _claims(scored)
    tenth = np.minimum(stated * _BINS, _BINS - 1).astype(int)
    total = np.bincount(tenth, scored.weight)
    used = total > 0
    said, seen = (
        np.bincount(tenth, one * scored.weight)[used] / total[used] for one in (stated, true)
    )
    error = np.average(np.abs(said - seen), weights=total[used])
    rows = np.bincount(tenth)[used]
    return {"calibration": {"stated": said, "observed": seen, "rows": rows, "error": error}}


def threshold(scored: Scored) -> dict[str, Any]:
    """The contest's metric at each threshold, or accuracy and F1 if it takes no labels."""
    if len(scored.task.classes) > 2:
        return {"threshold": _by_confidence(scored)}
    takes_labels = scored.metric.wants == "labels"
    metrics = [scored.metric] if takes_labels else [METRICS["accuracy"], METRICS["f1"]]
    lines = {metric.title: _by_threshold(metric, scored) for metric in metrics}
    return {"threshold": {"at": THRESHOLDS, "lines": lines}}


def places(scored: Scored) -> dict[str, Any]:
    """The share of rows whose true class is the first choice, the second, and so on."""
    hits = scored.answers == scored.y[:, None]
    return {"places": np.average(hits, axis=0, weights=scored.weight)}


def worst_rows(scored: Scored) -> dict[str, Any]:
    """The wrongly labelled rows whose true class got the least probability."""
    classes, y, labels = scored.task.classes, scored.y, scored.labels
    of_truth = scored.estimates[np.arange(len(y)), y].astype(float)
    worst = scored.costliest(-np.log(np.maximum(of_truth, CLIP)) * (labels != y))
    return {
        "worst_rows": [
            {
                "id": str(scored.ids[row]),
                "true": classes[y[row]],
                "predicted": classes[labels[row]],
                "probability": of_truth[row],
            }
            for row in worst
        ]
    }


def _hardest_classes(scored: Scored) -> np.ndarray:
    """The classes that occur, the lowest recall first; of equals, the larger."""
    rows = np.bincount(scored.y)
    present = np.flatnonzero(rows)
    recall = np.bincount(scored.y, scored.y == scored.labels)[present] / rows[present]
    return present[np.lexsort((-rows[present], recall))]


def _claims(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The probability of the positive class, or of the likeliest, and whether that was true."""
    if len(scored.task.classes) == 2:
        return scored.estimates[:, 1], scored.y == 1
    return scored.estimates.max(axis=1), scored.estimates.argmax(axis=1) == scored.y


def _by_threshold(metric: Metric, scored: Scored) -> list[float]:
    if metric.tally is None:
        some = scored.thinned(_CALLED_ROWS)
        y, stated = some.y, some.estimates[:, 1]
        weight = some.weight if np.ptp(some.weight) else None  # it need not take weights
        return [metric(y, (stated > at) * 1, weight) for at in THRESHOLDS]
    # Rows of one class between two thresholds act as one row of their total weight.
    steps = len(THRESHOLDS) + 1
    passed = np.searchsorted(THRESHOLDS, scored.estimates[:, 1])
    totals = table(scored.y, passed, (2, steps), scored.weight).ravel()
    y, passed = np.divmod(np.arange(2 * steps), steps)
    return [metric(y, (passed > step) * 1, totals) for step in range(len(THRESHOLDS))]


def _by_confidence(scored: Scored) -> dict[str, Any]:
    """Several classes have no one threshold; this shows how far the surer rows can be trusted."""
    stated, true = _claims(scored)
    passed = np.searchsorted(THRESHOLDS, stated)
    totals = table(true, passed, (2, len(THRESHOLDS) + 1), scored.weight)
    wrong, right = totals[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]  # above each threshold
    used = wrong + right > 0
    above = (wrong + right)[used]
    lines = {
        "accuracy of the rows above it": right[used] / above,
        "share of rows above it": above / totals.sum(),
    }
    return {"at": THRESHOLDS[used], "lines": lines}
