"""What it takes to make a run again: command, seed, versions and input hashes."""

import platform
import sys
from importlib.metadata import version
from typing import Any

from foldwise.report.commands import Commands
from foldwise.report.run import FinishedRun

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "numba")


def describe_reproduction(run: FinishedRun, commands: Commands) -> dict[str, Any]:
    settings = run.study.settings
    own_code = [*settings.model, settings.metric, settings.transform]
    packages = [*_LIBRARIES, *map(_package, own_code)]
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in packages}
    return {
        "command": commands.same(),
        "seed": settings.seed,
        "time_limit": settings.time_limit,
        "budget": settings.budget,
        "versions": {"foldwise": version("foldwise"), "Python": platform.python_version()}
        | {name: str(number) for name, number in versions.items() if number},
        "inputs": run.contest.inputs,
    }


def _package(given: Any) -> str:
    """Of "NAME=module:Class", an object, or a pair of a name and one of those."""
    code = given[-1] if isinstance(given, tuple) else given
    if isinstance(code, str):
        module = code.rpartition("=")[2].rpartition(":")[0]
    else:
        module = getattr(code, "__module__", None) or ""
    return module.partition(".")[0]
