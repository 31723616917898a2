"""Finding a user's own metric, transform or estimator from its `module:name`."""

import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from foldwise.errors import InputError


def names_code(text: Any) -> bool:
    return isinstance(text, str) and re.fullmatch(r"\w[\w.]*:\w[\w.]*", text) is not None


def import_object(reference: str, option: str) -> Any:
    """The module may be installed, or a file in the working folder."""
    if not names_code(reference):
        raise InputError(f"{option} {reference}: write it as module:name, such as mine:features.")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that a stray file cannot shadow a library
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise InputError(
            f"{option} {reference}: {type(error).__name__}: {error}. "
            "Name something in an installed module, or in a file in the working folder."
        ) from error
