"""The model.npz format: arrays, and one JSON document that says how they fit together.

Nothing is pickled. Loading builds only the dataclasses listed here, so a file cannot run code.
Their names and fields are the format: changing one needs a new FORMAT and a migration.
"""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from foldwise.contest.schema import SAVED_TYPES
from foldwise.errors import InputError

FORMAT = 1

# Modules are imported on demand, so that a model without trees never loads numba.
_HOMES = {
    "SavedModel": "foldwise.runs.prediction",
    "EntryShape": "foldwise.contest.shape",
    "Member": "foldwise.training.member",
    "Encoder": "foldwise.features.encoder",
    "Cells": "foldwise.features.access",
    **dict.fromkeys(
        ["Numbers", "Ramps", "Values", "Levels", "Cross", "Part"], "foldwise.features.terms"
    ),
    **dict.fromkeys(["TreeInputs", "Lookup"], "foldwise.features.tree_inputs"),
    "LinearScorer": "foldwise.models.linear",
    "Network": "foldwise.models.mlp",
    "Binning": "foldwise.models.trees.binning",
    "Forest": "foldwise.models.trees.forest",
    **{kind.__name__: kind.__module__ for kind in SAVED_TYPES},
}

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
            model = None if newer else _rebuild(document["model"], arrays)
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
        kind = type(value).__name__
        if kind not in _HOMES:
            raise TypeError(f"{kind} is not part of the model format")
        content = {one.name: _flatten(getattr(value, one.name), arrays) for one in fields(value)}
        return {"type": kind, "fields": content}
    if isinstance(value, dict):
        return {"items": [[key, _flatten(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [item if isinstance(item, str) else _flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(value: Any, arrays: Any) -> Any:
    match value:
        case {"array": name}:
            return arrays[name]
        case {"type": kind, "fields": dict(content)}:
            build = getattr(import_module(_HOMES[kind]), kind)
            return build(**{name: _rebuild(item, arrays) for name, item in content.items()})
        case {"items": items}:
            return {key: _rebuild(item, arrays) for key, item in items}
        case list():
            return [item if isinstance(item, str) else _rebuild(item, arrays) for item in value]
    return value
