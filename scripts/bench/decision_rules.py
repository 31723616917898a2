"""What an experienced entrant wraps around any model: a target scale, and a rule for the entry."""

import numpy as np

from .held_out import AMOUNT_METRICS, error


def is_regression(metric):
    return metric in AMOUNT_METRICS or metric == "kappa"


def on_training_scale(metric, target):
    return np.log1p(target) if metric == "rmsle" else target


def decided(metric, training_target, predicted, out_of_fold=None):
    """From values, or probabilities by sorted class, to what `held_out.error` scores."""
    predicted = np.asarray(predicted)
    classes, counts = np.unique(training_target, return_counts=True)
    if metric == "rmsle":
        return np.expm1(np.maximum(predicted, 0))
    if metric == "kappa":
        cuts = _kappa_cuts(np.asarray(training_target), np.asarray(out_of_fold), classes)
        return classes[np.searchsorted(cuts, predicted)]
    if metric == "balanced-logloss":
        return predicted / counts / (predicted / counts).sum(axis=1, keepdims=True)
    if metric == "map@3":
        return classes[np.argsort(-predicted, axis=1)[:, :3]]
    if metric in ("accuracy", "f1-micro"):
        return classes[predicted.argmax(axis=1)]
    return predicted


def _kappa_cuts(grades, values, classes):
    """Move one cut at a time to wherever kappa is highest."""
    cuts = (classes[1:] + classes[:-1]) / 2
    for place in [*range(len(cuts))] * 2:
        trials = np.tile(cuts, (41, 1))
        trials[:, place] += np.linspace(-0.5, 0.5, 41)
        trials.sort(axis=1)
        cuts = min(
            trials, key=lambda c: error("kappa", grades, classes[np.searchsorted(c, values)])
        )
    return cuts
