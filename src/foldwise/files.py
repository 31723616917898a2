"""Writing files safely: whole or not at all, and with users' text left as text."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from foldwise.errors import RunError

# A spreadsheet runs a cell that starts with one of these, unless it is a plain number.
_FORMULA = re.compile(r"'*\s*(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)[=+\-@]")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream that takes the place of `path` only if the block succeeds."""
    token = secrets.token_hex(4)
    draft = path.with_name(f".{path.name}.{token}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        try:
            draft.replace(path)
        except PermissionError:
            if not path.is_file():
                raise
            beside = draft.replace(path.with_name(f"{path.stem}-{token}{path.suffix}"))
            raise RunError(held_message(path, beside)) from None
    finally:
        draft.unlink(missing_ok=True)


def is_held(path: Path) -> bool:
    """Windows refuses to rename a file that a program has open, even to its own name."""
    try:
        path.replace(path)
    except (PermissionError, FileNotFoundError) as error:
        return isinstance(error, PermissionError)
    return False


def held_message(path: Path, new: Path) -> str:
    return (
        f"{path} is read-only or open in another program, such as Excel, so it was not replaced. "
        f"The new file is {new}"
    )


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def without_guard(cell: str) -> str:
    """The text that `spreadsheet_text` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
