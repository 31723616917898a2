"""Opening a file, whether it is plain, compressed or inside a zip."""

import bz2
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip
from isal.igzip_lib import IsalError

from foldwise.contest.limits import check_limit
from foldwise.errors import InputError

File = Path | zipfile.Path

# igzip unpacks three times as fast as gzip.
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": igzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE: Any = (OSError, EOFError, zipfile.BadZipFile, zlib.error, IsalError, lzma.LZMAError)
PACKED = (*_UNPACKERS, ".zip")


@contextmanager
def _explaining(file: File) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{file}: no such file. Check the path.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{file}: cannot be read ({error}). Check the path, or download the file again."
        ) from None


def files_in(folder: File) -> list[File]:
    """A folder's or a zip's visible files; if it only wraps one folder, that folder's."""
    with _explaining(folder):
        if not folder.is_dir():
            folder = zipfile.Path(folder if isinstance(folder, Path) else folder.open("rb"))
        found = [item for item in folder.iterdir() if not item.name.startswith((".", "__", "~$"))]
    if len(found) == 1 and found[0].is_dir():
        return files_in(found[0])
    return sorted((item for item in found if item.is_file()), key=lambda item: item.name)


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
        stream = stack.enter_context(file.open("rb"))
        check_limit(str(file), "bytes unpacked", size(file))
        yield stack.enter_context(_UNPACKERS[suffix](stream)) if suffix in _UNPACKERS else stream


def size(file: File) -> int:
    with _explaining(file):
        return (
            file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size
        )


def sha256(file: File) -> str:
    with _explaining(file), file.open("rb") as stream:
        return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()
