"""Setting aside some of a model's own training rows, to stop or calibrate on."""

import numpy as np


def deal(targets: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Deal each class's rows out like cards; returns every row's part."""
    classes = targets[:, 0] if targets.shape[1] == 1 else targets.argmax(axis=1)
    order = np.lexsort((rng.random(len(classes)), classes))
    part = np.empty(len(classes), dtype=np.intp)
    part[order] = np.arange(len(classes)) % parts
    return part
