"""Whole commands for this run's contest: the run again, or the run with a change."""

import ast
import shlex
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.contest.config import resolve_settings
from foldwise.errors import InputError
from foldwise.options import BLEND_SETTINGS, Settings
from foldwise.report.run import FinishedRun
from foldwise.training.line_up import line_up

_IN_MEMORY = "DataFrame"


class Commands:
    """Each is a shell command, or a Python call if the run was given something that has no name in
    a shell, such as a DataFrame or an estimator object.
    """

    def __init__(self, run: FinishedRun) -> None:
        self._run = run
        self._stored = self._in_effect({}) or Settings()  # what contest.toml alone gives

    def same(self, folder: str | None = None) -> str:
        """The run again, into a `folder` inside its own, so that its entry is not replaced.

        It repeats what contest.toml says, since that file may change.
        """
        return self._spelt(self._options(self._run.study.settings, Settings()), folder)

    def changed(self, folder: str, **changes: Any) -> str | None:
        """The run with other settings; None if they would be refused."""
        study = self._run.study
        settings = replace(replace(study.settings, note=None, full_report=False), **changes)
        options = self._options(settings, self._stored)
        if (in_effect := self._in_effect(options)) is None:
            return None
        try:
            line_up(replace(study, settings=in_effect))
        except InputError:
            return None
        return self._spelt(options, folder)

    def _options(self, settings: Settings, unsaid: Settings) -> dict[str, Any]:
        """Those that must be given, and any others that differ from `unsaid`."""
        options = {
            name: value
            for name, value in vars(settings).items()
            if value not in (None, (), {})
            and not value == vars(unsaid)[name] == vars(self._stored)[name]
        }
        if self._stored.holdout and not settings.holdout:  # only --folds overrules that
            options["folds"] = settings.folds
        elif settings.holdout and "folds" in options:
            options["holdout"] = settings.holdout
        return options

    def _in_effect(self, options: dict[str, Any]) -> Settings | None:
        source = pd.DataFrame() if self._run.source == _IN_MEMORY else Path(self._run.source)
        try:
            return resolve_settings(source, options)
        except InputError:
            return None

    def _spelt(self, options: dict[str, Any], folder: str | None) -> str:
        run = self._run
        options = {k: v for k, v in options.items() if k in BLEND_SETTINGS or not run.blended}
        if folder is not None:
            options["out"] = str(run.out / folder)
        in_memory = run.source == _IN_MEMORY or run.frames
        if in_memory or not all(map(_can_be_typed, options, options.values())):
            return _python_call(run, options)
        return _shell_command(run, options)


def _can_be_typed(name: str, value: Any) -> bool:
    if name == "model":
        return all(isinstance(model, str) for model in value)
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return all(_can_be_typed(name, item) for item in items)
    return value is None or isinstance(value, str | Number)


def _shell_command(run: FinishedRun, options: dict[str, Any]) -> str:
    paths = [f"./{path}" if path.startswith("-") else path for path in [run.source, *run.blended]]
    words = ["blend", *paths[1:], "--contest", paths[0]] if run.blended else ["submit", paths[0]]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        if isinstance(value, dict):
            value = tuple(f"{key}={one}" for key, one in value.items())
        elif isinstance(value, tuple) and isinstance(value[0], Number):
            value = ",".join(map(str, value))
        for one in value if isinstance(value, tuple) else [value]:
            words += [f"--{flag}", str(one)]
    return shlex.join(["foldwise", *words])


def _python_call(run: FinishedRun, options: dict[str, Any]) -> str:
    """DataFrames are called by their roles: train, test, sample, labels and extra."""
    arguments = [repr(run.blended)] if run.blended else []
    arguments.append("train" if run.source == _IN_MEMORY else repr(run.source))
    arguments += [f"{role}={role}" for role in run.frames]
    arguments += [f"{name}={_expression(value, name)}" for name, value in options.items()]
    return f"foldwise.{'blend' if run.blended else 'submit'}({', '.join(arguments)})"


def _expression(value: Any, stand_in: str) -> str:
    """Python for a value. A function or class goes by its name, and an object that cannot spell
    itself, such as a lambda, by the `stand_in`.
    """
    if isinstance(value, tuple):
        places = [""] if len(value) == 1 else [f"_{place + 1}" for place in range(len(value))]
        items = [_expression(one, stand_in + at) for one, at in zip(value, places, strict=True)]
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    text = str(getattr(value, "__name__", None) or repr(value))
    try:
        nodes = ast.walk(ast.parse(text, mode="eval"))
    except SyntaxError:
        return stand_in
    is_abridged = any(isinstance(node, ast.Constant) and node.value is ... for node in nodes)
    return stand_in if is_abridged else text
