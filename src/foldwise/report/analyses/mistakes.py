"""Where an entry is right and wrong: confusion, ROC, precision-recall, calibration, threshold."""

from typing import Any

import numpy as np

from foldwise.report.analyses.samples import sample, scored_once
from foldwise.tasks.decisions import THRESHOLDS
from foldwise.tasks.metrics import METRICS, Metric, confusion
from foldwise.training.candidates import Candidate
from foldwise.training.crossval import Study

_CURVE_CELLS = 400_000
_CURVE_POINTS = 60
_CURVED_CLASSES = 7
_SHOWN_CLASSES = 30
_BINS = 10


def describe_mistakes(study: Study, entry: Candidate, classes: list[str]) -> dict[str, Any]:
    once = scored_once(study)
    counts = confusion(study.oof_y[once], entry.labels[once], len(classes))
    places = sample(once, _CURVE_CELLS // min(len(classes), _CURVED_CLASSES), study.settings.seed)
    y, probabilities = study.oof_y[places], entry.probabilities[places]
    if len(classes) == 2:
        curved, stated, true = [1], probabilities[:, 1], y == 1
        threshold = by_threshold(study.metric, stated, y)
    else:
        present = np.unique(y)
        recall = np.diag(counts)[present] / counts[present].sum(axis=1)
        curved = sorted(present[np.argsort(recall, kind="stable")[:_CURVED_CLASSES]])
        stated, true = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
        threshold = by_confidence(stated, true)
    return {
        "confusion": _largest_classes(counts, classes),
        "mix_ups": _mix_ups(counts, classes),
        "curves": [
            {"class": classes[k], **ranking_curves(probabilities[:, k], y == k)}
            for k in curved
            if 0 < np.sum(y == k) < len(y)
        ],
        "calibration": calibration(stated, true),
        "threshold": threshold,
    }


def ranking_curves(scores: np.ndarray, positive: np.ndarray) -> dict[str, Any]:
    """The ROC and precision-recall curves, as the threshold falls through the scores."""
    order = np.argsort(-scores)
    taken = np.append(np.flatnonzero(np.diff(scores[order])) + 1, len(scores))  # ties go together
    hits = np.cumsum(positive[order])[taken - 1]
    recall, false_rate, precision = (
        hits / hits[-1],
        (taken - hits) / (~positive).sum(),
        hits / taken,
    )
    # Points evenly spaced along the curve keep its corner, however rare the class.
    kept = np.unique(np.searchsorted(recall + false_rate, np.linspace(0, 2, _CURVE_POINTS)))
    return {
        "auc": np.trapezoid(np.append(0, recall), np.append(0, false_rate)),
        "average_precision": np.diff(recall, prepend=0) @ precision,
        "share": positive.mean(),
        "false_positive_rate": np.append(0, false_rate[kept]),
        "recall": np.append(0, recall[kept]),
        "precision": np.append(precision[0], precision[kept]),
    }


def calibration(stated: np.ndarray, true: np.ndarray) -> dict[str, Any]:
    """For each tenth of the probability scale, what was stated and how often it came true."""
    tenth = np.minimum(stated * _BINS, _BINS - 1).astype(int)
    rows = np.bincount(tenth)
    said, seen = (np.bincount(tenth, one)[rows > 0] / rows[rows > 0] for one in (stated, true))
    rows = rows[rows > 0]
    error = np.average(np.abs(said - seen), weights=rows)
    return {"stated": said, "observed": seen, "rows": rows, "error": error}


def by_threshold(metric: Metric, stated: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """The contest's metric at each threshold, or accuracy and F1 if it takes probabilities."""
    passed = np.searchsorted(THRESHOLDS, stated)
    by_class = confusion(y, passed, len(THRESHOLDS) + 1)[:2]
    negative = by_class.cumsum(axis=1)[:, :-1].T
    counts = np.stack([negative, by_class.sum(axis=1) - negative], axis=-1)
    metrics = [metric] if metric.wants_labels else [METRICS["accuracy"], METRICS["f1"]]
    return {"at": THRESHOLDS, "lines": {one.title: one.from_confusion(counts) for one in metrics}}


def by_confidence(stated: np.ndarray, true: np.ndarray) -> dict[str, Any]:
    """Several classes have no one threshold; this shows how far the surer rows can be trusted."""
    at = THRESHOLDS[stated.max() > THRESHOLDS]
    kept = [true[stated > threshold] for threshold in at]
    lines = {
        "accuracy of the rows above it": [rows.mean() for rows in kept],
        "share of rows above it": [len(rows) / len(true) for rows in kept],
    }
    return {"at": at, "lines": lines}


def _largest_classes(counts: np.ndarray, classes: list[str]) -> dict[str, Any]:
    rows, labelled = counts.sum(axis=1), counts.sum(axis=0)
    shown = np.sort(np.argsort(-rows, kind="stable")[:_SHOWN_CLASSES])
    with np.errstate(invalid="ignore"):
        recall, precision = np.diag(counts) / rows, np.diag(counts) / labelled
    return {
        "classes": [classes[k] for k in shown],
        "counts": counts[np.ix_(shown, shown)],
        "rows": rows[shown],
        "recall": recall[shown],
        "precision": precision[shown],
    }


def _mix_ups(counts: np.ndarray, classes: list[str]) -> list[dict[str, Any]]:
    wrong = counts - np.diag(np.diag(counts))
    worst = np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:3], wrong.shape)
    return [
        {"true": classes[true], "predicted": classes[said], "rows": wrong[true, said]}
        for true, said in zip(*worst, strict=True)
        if wrong[true, said]
    ]
