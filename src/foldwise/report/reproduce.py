"""What it takes to make a run again: command, seed, versions and input hashes."""

import platform
import shlex
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from foldwise.contest.config import resolve_settings
from foldwise.errors import InputError
from foldwise.options import Settings
from foldwise.report.run import FinishedRun

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "numba")


def describe_reproduction(run: FinishedRun) -> dict[str, Any]:
    settings = run.study.settings
    packages = [*_LIBRARIES, *map(_package, settings.model)]
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in packages}
    return {
        "command": command(run.source, settings, run.contest.test is not None),
        "seed": settings.seed,
        "time_limit": settings.time_limit,
        "versions": {"foldwise": version("foldwise"), "Python": platform.python_version()}
        | {name: number for name, number in versions.items() if number},
        "inputs": run.contest.inputs,
    }


def command(source: str, settings: Settings, has_test: bool) -> str:
    """A shell command, or a Python call if the run was given a DataFrame or an estimator."""
    in_memory = source == "DataFrame"
    defaults = stored = Settings()
    if not in_memory:
        with suppress(InputError):  # a default must be spelt out if it overruled contest.toml
            stored = resolve_settings(Path(source), {})
    given = {
        name: value
        for name, value in vars(settings).items()
        if value not in (None, ()) and not value == vars(defaults)[name] == vars(stored)[name]
    }
    if in_memory or not all(isinstance(model, str) for model in settings.model):
        arguments = ["train" if in_memory else repr(source)]
        arguments += ["test=test"] * (in_memory and has_test and "test" not in given)
        arguments += [f"{name}={value!r}" for name, value in given.items()]
        return f"foldwise.submit({', '.join(arguments)})"
    words = ["foldwise", "submit", f"./{source}" if source.startswith("-") else source]
    for name, value in given.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            for one in value if isinstance(value, tuple) else [value]:
                words += [f"--{flag}", str(one)]
    return shlex.join(words)


def _package(model: Any) -> str:
    module = model.partition(":")[0] if isinstance(model, str) else model.__module__
    return module.partition(".")[0]
