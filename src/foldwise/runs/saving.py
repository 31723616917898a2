"""The model.npz format: arrays, and one JSON document that says how they fit together.

Nothing is pickled. Loading builds only the dataclasses tagged here, so a file cannot run code.
The tags and the classes' fields are the format: a class may move or be renamed freely, but a change
of fields needs a new FORMAT and a step in upgrades.py.
"""

import json
import pkgutil
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from foldwise.errors import InputError
from foldwise.runs.upgrades import UPGRADES, Tagged

FORMAT = 2

# Modules are imported on demand, so that a model without trees never loads numba.
TAGS = {
    "saved model": "runs.prediction:SavedModel",
    "entry shape": "contest.shape:EntryShape",
    "schema": "contest.schema:Schema",
    "join": "contest.joins:Join",
    "summary": "contest.joins:Summary",
    "derivation": "columns.derivations:Derivation",
    "expected": "columns.drift:Expected",
    "columns": "columns.table:Columns",
    "classes": "tasks.task:Classes",
    "yes/no": "tasks.task:YesNo",
    "amounts": "tasks.task:Amounts",
    "grades": "tasks.task:Grades",
    "as they are": "tasks.decisions:AsTheyAre",
    "likeliest": "tasks.decisions:Likeliest",
    "priors": "tasks.decisions:Priors",
    "top classes": "tasks.decisions:TopClasses",
    "cuts": "tasks.decisions:Cuts",
    "rescaled": "tasks.decisions:Rescaled",
    "blend": "training.blend:Blend",
    "stack": "training.stack:Stack",
    "member": "training.member:Member",
    "encoder": "features.encoder:Encoder",
    "cells": "features.access:Cells",
    "numbers": "features.terms:Numbers",
    "ramps": "features.terms:Ramps",
    "values": "features.terms:Values",
    "levels": "features.terms:Levels",
    "cross": "features.terms:Cross",
    "part": "features.terms:Part",
    "tree inputs": "features.tree_inputs:TreeInputs",
    "lookup": "features.tree_inputs:Lookup",
    "pair lookup": "features.tree_inputs:PairLookup",
    "coordinates": "features.coordinates:Coordinates",
    "target scale": "models.target_scale:TargetScale",
    "linear": "models.linear:LinearScorer",
    "network": "models.network:Network",
    "kernel": "models.kernel_ridge:KernelScorer",
    "binning": "models.trees.binning:Binning",
    "trees": "models.trees.ensemble:Ensemble",
    "votes": "models.trees.votes:Votes",
}
_TAG_OF = {f"foldwise.{home}": tag for tag, home in TAGS.items()}

# What zipfile, numpy, json and the dataclasses raise on bytes that are not what `save` wrote.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError),
    *(LookupError, RuntimeError, TypeError, ValueError),
)

Saved = TypeVar("Saved")


def save(stream: BinaryIO, model: Any) -> None:
    arrays: dict[str, np.ndarray] = {}
    document = json.dumps({"format": FORMAT, "model": _flatten(model, arrays)})
    arrays["document"] = np.frombuffer(document.encode(), np.uint8)
    # np.savez_compressed, but at the quickest level, and not for floats, which hardly shrink.
    with zipfile.ZipFile(stream, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            is_floats = array.dtype.kind == "f"
            archive.compression = zipfile.ZIP_STORED if is_floats else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def load(path: Path, kind: type[Saved]) -> Saved:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the model.npz that a run wrote.")
    stream = path.open("rb")
    try:
        with stream, np.lib.npyio.NpzFile(stream) as arrays:
            document = json.loads(arrays["document"].tobytes())
            newer = document["format"] > FORMAT
            model = None if newer else _built(_upgraded(document, arrays))
    except _DAMAGE:
        newer, model = False, None
    if newer:
        raise InputError(
            f"{path} has format {document['format']}, and this foldwise reads up to {FORMAT}. "
            "Upgrade foldwise."
        )
    if not isinstance(model, kind):
        raise InputError(
            f"{path} is truncated, damaged or not a foldwise model. Copy it again from its run."
        )
    return model


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if is_dataclass(value):
        tag = _TAG_OF[f"{type(value).__module__}:{type(value).__name__}"]
        content = {one.name: _flatten(getattr(value, one.name), arrays) for one in fields(value)}
        return {"type": tag, "fields": content}
    if isinstance(value, dict):
        return {"items": [[key, _flatten(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [item if isinstance(item, str) else _flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _upgraded(document: dict[str, Any], arrays: Any) -> Any:
    model = _parsed(document["model"], arrays)
    for version in range(document["format"], FORMAT):
        model = UPGRADES[version](model)
    return model


def _parsed(value: Any, arrays: Any) -> Any:
    """What `_flatten` was given, but with every dataclass still as its tag and fields."""
    match value:
        case {"array": name}:
            return arrays[name]
        case {"type": tag, "fields": dict(content)}:
            return Tagged(tag, {name: _parsed(item, arrays) for name, item in content.items()})
        case {"items": items}:
            return {key: _parsed(item, arrays) for key, item in items}
        case list():
            return [item if isinstance(item, str) else _parsed(item, arrays) for item in value]
    return value


def _built(value: Any) -> Any:
    match value:
        case Tagged(tag, content):
            return pkgutil.resolve_name(f"foldwise.{TAGS[tag]}")(**_built(content))
        case dict():
            return {key: _built(item) for key, item in value.items()}
        case list():
            return [item if isinstance(item, str) else _built(item) for item in value]
    return value
