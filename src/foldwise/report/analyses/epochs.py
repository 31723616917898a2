"""A model's curves by epoch or by round."""

from typing import Any

import numpy as np

from foldwise.training.crossval import Validated

_POINTS = 100


def by_epoch(model: Validated) -> dict[str, Any]:
    """The first fold's curves, thinned, at their `steps`. Empty if the solver has none."""
    history = model.history
    curves = {name: np.array(curve) for name, curve in history.items() if name != "rounds"}
    length = min(map(len, curves.values()), default=0)
    if not length:
        return {}
    steps = np.array(history.get("rounds", range(1, length + 1)))
    unit = "round" if "rounds" in history else "epoch"
    kept = np.linspace(0, length - 1, min(length, _POINTS)).round().astype(int)
    return {"unit": unit, "steps": steps[kept]} | {name: own[kept] for name, own in curves.items()}
