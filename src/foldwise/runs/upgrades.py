"""From each older format of model.npz to the next. These functions never change once released."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Tagged(NamedTuple):
    """A saved object that has not been built yet."""

    tag: str
    fields: dict[str, Any]


# Format 1 named an object by its class.
_TAGS_OF_FORMAT_1 = {
    "SavedModel": "saved model",
    "EntryShape": "entry shape",
    "Recipe": "derivation",
    "TreeInputs": "tree inputs",
    "LinearScorer": "linear",
    "Forest": "trees",
}


def from_format_1(model: Tagged) -> Tagged:
    """Format 1 knew one target of classes. Its members held class counts, and it held the blend's
    weights and the class factors itself.
    """
    old = _retagged(model).fields
    shape, weights = old["shape"].fields, old["weights"]
    binary = len(shape["labels"]) == 2
    loss, outputs = ("logistic", 1) if binary else ("softmax", len(shape["labels"]))
    task = {"names": shape["columns"][:1], "classes": shape["labels"]}
    blend = {"loss": loss, "weights": np.array([*weights.values()]), "centre": np.zeros(outputs)}
    models = {name: [_member(one.fields, loss) for one in old["models"][name]] for name in weights}
    kept = {name: old[name] for name in ("schema", "shape", "chunk_rows")}
    new = {
        "task": Tagged("yes/no" if binary else "classes", task),
        "models": models,
        "combiner": Tagged("blend", blend) if len(weights) > 1 else None,
        "decisions": [Tagged("likeliest", {"factors": old["factors"]})],
    }
    return Tagged("saved model", kept | new)


def _retagged(value: Any) -> Any:
    match value:
        case Tagged(name, fields):
            return Tagged(_TAGS_OF_FORMAT_1.get(name, name.lower()), _retagged(fields))
        case dict():
            return {key: _retagged(item) for key, item in value.items()}
        case list():
            return [_retagged(item) for item in value]
    return value


def _member(old: dict[str, Any], loss: str) -> Tagged:
    counts, scorer = old["class_counts"], old["scorer"]
    constant, fitted = np.maximum(counts, 0.5) / counts.sum(), np.flatnonzero(counts)
    if scorer is None:
        constant /= constant.sum()
    if loss == "logistic":
        constant, fitted = constant[1:], np.arange(1)
    elif scorer is not None and len(fitted) == 2:
        scorer = _with_a_zero_output(scorer)
    if scorer is not None and scorer.tag == "trees":
        scorer = _compact_trees(scorer.fields)
    scale = {"mean": np.zeros(len(fitted)), "deviation": np.ones(len(fitted))}
    new = {"scorer": scorer, "loss": loss, "fitted": fitted, "constant": constant}
    return Tagged("member", {"inputs": old["inputs"], "scale": Tagged("target scale", scale)} | new)


def _with_a_zero_output(scorer: Tagged) -> Tagged:
    """A fold that met two of many classes had one score. Its sigmoid is the softmax of (0, s)."""

    def padded(own: Any) -> Any:
        if isinstance(own, list):  # a network's layers
            return [*own[:-1], padded(own[-1])]
        return np.concatenate([np.zeros_like(own), own], axis=-1)

    by_output = ("weights", "intercept", "biases", "base", "values")
    fields = {
        name: padded(own) if name in by_output else own for name, own in scorer.fields.items()
    }
    return Tagged(scorer.tag, fields)


def _compact_trees(old: dict[str, Any]) -> Tagged:
    from foldwise.models.trees.binning import Binning  # only trees pay for numba
    from foldwise.models.trees.ensemble import Ensemble

    built: dict[str, Any] = {"binning": Binning(**old["binning"].fields)}
    trees = Ensemble.of_nodes(**old | built)
    return Tagged("trees", vars(trees) | {"binning": old["binning"]})


UPGRADES: dict[int, Callable[[Tagged], Tagged]] = {1: from_format_1}
