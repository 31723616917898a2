"""A model's own record: its setting, its path, and its curves by epoch or by round."""

from typing import Any

import numpy as np

from foldwise.training.crossval import Validated

_POINTS = 100  # more than a chart can show


def describe_model(model: Validated, score: float) -> dict[str, Any]:
    """`score` is its entry's. Paths are scored under the metric's usual decision, so their scores
    are of another kind if the entry has a fitted one, such as a moved threshold.
    """
    return {
        "name": model.name,
        "family": model.recipe.family,
        "score": score,
        "scores_agree": bool(np.isclose(score, model.validation[model.best, 1], rtol=1e-6)),
        **describe_path(model),
        "history": by_epoch(model),
        "refitted": model.refitted,
        "cut_short": model.cut_short,
        "fold_seconds": model.fold_seconds,
        "seconds": model.seconds,
    }


def describe_path(model: Validated) -> dict[str, Any]:
    return {
        "tuned": model.recipe.tuned,
        "value": model.value,
        "best": model.best,
        "path": {"values": model.recipe.values} | named_scores(model.training, model.validation),
    }


def named_scores(training: np.ndarray, validation: np.ndarray) -> dict[str, Any]:
    """Name the pairs of loss and metric, whether there is one pair or a path of them."""
    return {
        "training_loss": training.T[0],
        "validation_loss": validation.T[0],
        "training_score": training.T[1],
        "validation_score": validation.T[1],
    }


def by_epoch(model: Validated) -> dict[str, Any]:
    """The first fold's curves, thinned, at their `steps`. Empty if the solver has none."""
    history = model.history
    curves = {name: np.array(curve) for name, curve in history.items() if name != "rounds"}
    length = min(map(len, curves.values()), default=0)
    if not length:
        return {}
    steps = np.array(history.get("rounds", range(1, length + 1)))
    shown = np.linspace(0, length - 1, min(length, _POINTS)).round().astype(int)
    return {
        "unit": "round" if "rounds" in history else "epoch",
        "steps": steps[shown],
        "kept": steps[length - 1] if model.kept is None else model.kept,
    } | {name: curve[shown] for name, curve in curves.items()}
