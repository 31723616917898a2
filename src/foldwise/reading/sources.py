"""Opening a file, whether it is plain, compressed or inside a zip."""

import bz2
import gzip
import hashlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from foldwise.errors import InputError
from foldwise.reading.limits import LIMITS, check_limit

File = Path | zipfile.Path

_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PACKED = (*_UNPACKERS, ".zip")


@contextmanager
def _explaining(file: File) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{file}: no such file. Check the path.") from None
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise damaged(file, error) from None


def damaged(file: File, error: Exception) -> InputError:
    return InputError(
        f"{file}: cannot be read ({error}). Check the path, or download the file again."
    )


def _open(file: File) -> IO[bytes]:
    try:
        return file.open("rb")
    except RuntimeError:  # how zipfile reports a password, or a method that it lacks
        raise InputError(
            f"{file}: its zip is locked by a password or packed by an unusual method. "
            "Unpack it first."
        ) from None


def items_in(folder: File) -> list[File]:
    """A folder's or a zip's visible files and folders; if it only wraps one folder, that one's."""
    with _explaining(folder):
        if not folder.is_dir():
            folder = zipfile.Path(folder if isinstance(folder, Path) else _open(folder))
        found = [item for item in folder.iterdir() if not item.name.startswith((".", "__", "~$"))]
    if len(found) == 1 and found[0].is_dir():
        return items_in(found[0])
    return sorted(found, key=lambda item: item.name)


def files_in(folder: File) -> list[File]:
    return [item for item in items_in(folder) if item.is_file()]


def unpacked_name(file: File) -> str:
    return file.stem if file.suffix.lower() in PACKED else file.name


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    """The file's unpacked bytes."""
    suffix = file.suffix.lower()
    if suffix == ".zip":
        inside = files_in(file)
        if len(inside) != 1:
            raise InputError(f"{file}: holds {len(inside)} files, not one table. Unpack it.")
        with open_bytes(inside[0]) as stream:
            yield stream
        return
    with _explaining(file), ExitStack() as stack:
        stream = stack.enter_context(_open(file))
        yield stack.enter_context(_UNPACKERS[suffix](stream)) if suffix in _UNPACKERS else stream


class LimitedText(io.TextIOWrapper):
    """Text with any line endings as \\n. It is given out in whole lines, and within the limits."""

    def __init__(self, stream: IO[bytes], encoding: str, name: str) -> None:
        super().__init__(stream, encoding)
        self._file_name, self._characters = name, 0

    def read(self, size: int | None = -1, /) -> str:
        text = super().read(size)
        rest = self.readline(LIMITS["characters in a line"] + 1)
        self._characters += len(text) + len(rest)
        check_limit(self._file_name, "characters in a line", len(rest))
        check_limit(self._file_name, "bytes unpacked", self._characters)
        if "\0" in text:  # UTF-16 and most binary files decode as UTF-8, but with these
            raise UnicodeError
        return (text + rest).removeprefix("\ufeff")

    def lines(self) -> Iterator[str]:
        while text := self.read(1 << 16):
            yield from io.StringIO(text)


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[LimitedText]:
    try:
        with open_bytes(file) as stream, LimitedText(stream, encoding, str(file)) as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"{file}: is not {encoding} text. Name its encoding with --encoding (such as gbk, "
            "cp1252 or utf-16), or save it as a UTF-8 CSV file."
        ) from None


def sha256(file: File) -> str:
    with _explaining(file), _open(file) as stream:
        return hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").hexdigest()
