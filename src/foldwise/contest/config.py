"""A run's settings: contest.toml merged with the options given, and checked."""

import math
import numbers
import os
import tomllib
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.contest.discover import ROLES, contest_files
from foldwise.errors import InputError
from foldwise.options import Option, Settings
from foldwise.reading.sources import open_bytes

CONFIG_NAME = "contest.toml"
_OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in fields(Settings)}
_KIND_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_SPLITS = ("group", "time", "fold_column")


def resolve_settings(source: Path | pd.DataFrame, options: dict[str, Any]) -> Settings:
    """Options win over contest.toml. An option that is None or empty counts as not given."""
    where, stored = _read_config(source)
    stored.pop("baselines", None)
    stored = _checked(stored, f"{where}: ")
    _refuse_code(stored, where)
    for role in ROLES:
        if role in stored and isinstance(source, Path):
            stored[role] = _inside(source, stored[role], f"{where}: {role}")
    given = _checked(options, "")
    # An option also overrules the stored settings that it contradicts.
    for kind, other in (("numeric", "categorical"), ("categorical", "numeric")):
        stored[other] = tuple(n for n in stored.get(other, ()) if n not in given.get(kind, ()))
    if given.keys() & _SPLITS:
        stored = {key: value for key, value in stored.items() if key not in _SPLITS}
    if "folds" in given:
        stored.pop("holdout", None)
    given["set"] = stored.get("set", {}) | given.get("set", {})
    settings = Settings(**stored | given)
    if sum(getattr(settings, key) is not None for key in _SPLITS) > 1:
        raise InputError("--group, --time and --fold-column each decide the folds. Keep one.")
    return settings


def frames_apart(options: dict[str, Any]) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables that were given as DataFrames in place of files, and the other options."""
    frames = {name: one for name, one in options.items() if isinstance(one, pd.DataFrame)}
    return frames, {name: one for name, one in options.items() if name not in frames}


def _refuse_code(stored: dict[str, Any], where: str) -> None:
    """A contest's files may come from anyone, so they never run code or send data away."""
    for key in ("model", "metric", "transform", "cluster"):
        if key in stored and (key in ("transform", "cluster") or ":" in str(stored[key])):
            raise InputError(f"{where}: this {key} can only be named with --{key}. Remove it.")


def read_baselines(folder: Path) -> dict[str, float]:
    where, stored = _read_config(folder)
    baselines = stored.get("baselines", {})
    if not isinstance(baselines, dict):
        raise InputError(f'{where}: baselines must be a table, with lines such as "simple" = 0.8.')
    score = Option(float, "")
    return {name: _value(value, score, f"{where}: {name}") for name, value in baselines.items()}


def _read_config(source: Path | pd.DataFrame) -> tuple[str, dict[str, Any]]:
    for file in contest_files(source) or []:
        if file.name == CONFIG_NAME:
            with open_bytes(file) as stream:
                try:
                    return str(file), tomllib.loads(stream.read().decode("utf-8-sig"))
                except ValueError as error:
                    raise InputError(f"{file}: {error}. Save it as valid TOML in UTF-8.") from None
    return CONFIG_NAME, {}


def _inside(source: Path, name: str, where: str) -> str:
    is_listed = name in [file.name for file in contest_files(source) or []]
    is_below = (source / name).resolve().is_relative_to(source.resolve())
    if not (is_below if source.is_dir() else is_listed):
        raise InputError(f"{where} = {name!r} is not inside the contest. Move the file there.")
    return name if is_listed else str((source / name).absolute())


def _checked(values: dict[str, Any], prefix: str) -> dict[str, Any]:
    checked: dict[str, Any] = {}
    for written, value in values.items():
        key = written.replace("-", "_")
        if key not in _OPTIONS:
            close = get_close_matches(key, _OPTIONS, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Use one of {', '.join(_OPTIONS)}."
            raise InputError(f"{prefix}{written!r} is not a setting. {hint}")
        option = _OPTIONS[key]
        where = prefix + written if prefix else "--" + key.replace("_", "-")
        is_list = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1
        if value is None or (is_list and not len(value) and option.many):
            continue
        if option.kind is dict:
            checked[key] = _assignments(value, where)
        elif option.many:
            checked[key] = tuple(
                _value(one, option, where) for one in (value if is_list else [value])
            )
        else:
            checked[key] = _value(value, option, where)
    if "encoding" in checked:
        try:
            "".encode(checked["encoding"])
        except LookupError:
            raise InputError(
                f"{prefix}{checked['encoding']!r} is not an encoding. Try utf-8, gbk or cp1252."
            ) from None
    return checked


def _assignments(given: Any, where: str) -> dict[str, Any]:
    """{"trees.depth": 4}, from that, from {"trees": {"depth": 4}} or from "trees.depth=4"."""
    pairs: list[Any] = []
    if isinstance(given, dict):
        for name, own in given.items():
            if isinstance(own, dict) and "." not in name:
                pairs += [(f"{name}.{setting}", value) for setting, value in own.items()]
            else:
                pairs.append((name, own))
    else:
        texts = given if isinstance(given, list | tuple) else [given]
        pairs = [tuple(map(str.strip, str(text).split("=", 1))) for text in texts]
    for pair in pairs:
        if len(pair) != 2 or "." not in pair[0].strip("."):
            raise InputError(f"{where} {pair[0]}: write MODEL.SETTING=VALUE, as in trees.depth=4.")
    return dict(pairs)


def _value(value: Any, option: Option, where: str) -> Any:
    if option.kind is object:
        return value
    if option.kind is str and isinstance(value, os.PathLike | numbers.Real):
        value = str(value)  # positive = 1, or a column's number
    accepted = {int: numbers.Integral, float: numbers.Real}.get(option.kind, option.kind)
    if not isinstance(value, accepted) or isinstance(value, bool) != (option.kind is bool):
        raise InputError(f"{where} must be {_KIND_NAMES[option.kind]}, not {value!r}.")
    value = option.kind(value)
    if option.choices and value not in option.choices:
        raise InputError(f"{where} must be one of {', '.join(option.choices)}, not {value!r}.")
    if option.kind is float and not math.isfinite(value):
        raise InputError(f"{where} must be finite, not {value!r}.")
    if option.above is not None and value <= option.above:
        raise InputError(f"{where} must be above {option.above:g}, not {value!r}.")
    if option.below is not None and value >= option.below:
        raise InputError(f"{where} must be below {option.below:g}, not {value!r}.")
    return value
