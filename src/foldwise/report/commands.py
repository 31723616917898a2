"""Whole commands for this run's contest: the run again, or the run with a change."""

import ast
import shlex
from contextlib import suppress
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any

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
        self._run, self._stored = run, Settings()
        if run.source != _IN_MEMORY:
            with suppress(InputError):
                self._stored = resolve_settings(Path(run.source), {})

    def same(self, folder: str | None = None) -> str:
        """The run again, into a `folder` inside its own, so that its entry is not replaced."""
        return self._spelt(self._run.study.settings, folder)

    def changed(self, folder: str, **changes: Any) -> str | None:
        """The run with other settings; None if the models would refuse them."""
        study = self._run.study
        settings = replace(replace(study.settings, note=None, full_report=False), **changes)
        # An option that is left out falls back on contest.toml.
        unset = [name for name, value in changes.items() if _is_unset(value)]
        in_effect = replace(settings, **{name: getattr(self._stored, name) for name in unset})
        try:
            if self._run.models:
                line_up(replace(study, settings=in_effect))
        except InputError:
            return None
        return self._spelt(settings, folder)

    def _spelt(self, settings: Settings, folder: str | None) -> str:
        run, defaults, stored = self._run, vars(Settings()), vars(self._stored)
        # A default must be spelt out if it overruled contest.toml.
        options = {
            name: value
            for name, value in vars(settings).items()
            if not _is_unset(value)
            and not value == defaults[name] == stored[name]
            and (name in BLEND_SETTINGS or not run.blended)
        }
        if folder is not None:
            options["out"] = str(run.out / folder)
        in_memory = run.source == _IN_MEMORY or run.frames
        if in_memory or not all(map(_can_be_typed, options, options.values())):
            return _python_call(run, options)
        return _shell_command(run, options)


def _is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, tuple) and not value)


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
