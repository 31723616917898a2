"""--set MODEL.SETTING=VALUE: reading the values, and checking them against a model's settings."""

import ast
import numbers
from dataclasses import fields
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.training.recipe import Recipe

_WORDS = {"true": True, "false": False, "none": None}
_KIND_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "a word",
    NoneType: "none",
}


def assigned(name: str, settings: Settings) -> dict[str, Any]:
    """What --set gives this model."""
    return {
        key.partition(".")[2].replace("-", "_"): _parsed(value)
        for key, value in settings.set.items()
        if key.partition(".")[0] == name
    }


def checked(recipe: Recipe, given: dict[str, Any]) -> dict[str, Any]:
    """Settings are tried on the model now, so that a bad one stops the run before any work."""
    model_class = recipe.kind.model_class
    declared = {one.name: one.type for one in fields(model_class)}
    typed = {}
    for name, value in given.items():
        where = f"--set {recipe.name}.{name}"
        if name not in declared:
            close = get_close_matches(name, declared, 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(declared)}."
            raise InputError(f"{where}: no such setting. {hint}")
        typed[name] = _typed(value, declared[name], where)
    for value in recipe.values:
        try:
            model_class(**typed, **({recipe.tuned: value} if recipe.tuned else {})).check_settings()
        except (TypeError, ValueError) as error:
            raise InputError(f"{recipe.name}: {error}.") from error
    return typed


def _parsed(value: Any) -> Any:
    """Text that spells a Python value, such as 0.1, 256,128 or true, stands for that value."""
    if not isinstance(value, str):
        return value.item() if isinstance(value, np.generic) else value
    if value.lower() in _WORDS:
        return _WORDS[value.lower()]
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value


def _typed(value: Any, declared: Any, where: str) -> Any:
    kinds = get_args(declared) if get_origin(declared) in (UnionType, Union) else (declared,)
    kinds = tuple(str if get_origin(kind) is Literal else kind for kind in kinds)
    if type(value) in kinds:
        return value
    if float in kinds and isinstance(value, numbers.Real) and not isinstance(value, bool):
        return float(value)
    for kind in filter(get_args, kinds):  # a sequence, such as tuple[int, ...]
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_typed(item, get_args(kind)[0], where) for item in items)
    wanted = " or ".join(_KIND_NAMES.get(kind, str(kind)) for kind in kinds)
    raise InputError(f"{where} must be {wanted}, not {value!r}.")
