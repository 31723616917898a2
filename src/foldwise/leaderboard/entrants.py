"""Who handed in what: the entrants in a folder, and the files that may be each one's entry."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from foldwise.errors import InputError
from foldwise.reading.formats import Source
from foldwise.reading.sources import File
from foldwise.runs.history import ENTRY, RECORD

_TABLES = {"", ".csv", ".tsv", ".txt", ".parquet", ".xls", ".xlsx", ".gz", ".bz2", ".xz", ".zip"}
_BESIDE_A_RUNS_ENTRIES = {"runs", "replaced", "predictions.csv", "weights.csv"}
_SAMPLE = re.compile(r"sample[ _-]?(sub|entry).*", re.IGNORECASE)


@dataclass(frozen=True)
class Entrant:
    """`entries` are named, and the newest is first. With none, `lack` says why."""

    name: str
    entries: list[tuple[str, Source]]
    lack: str = ""
    handed_in: float = 0.0


def entrants_in(folder: Path, ignored: Sequence[Path]) -> tuple[Iterator[Entrant], list[str]]:
    """An entrant for each table, zip and folder, the earliest first, and why the rest are not."""
    items = [item for item in sorted(folder.iterdir()) if not _is_hidden(item.name)]
    items = [item for item in items if not _is_among(item, ignored)]
    kept = [item for item in items if item.is_dir() or _is_table(item)]
    if (folder / RECORD).is_file() or any(folder.glob(f"runs/*/{RECORD}")):
        kept = [item for item in kept if item.name not in _BESIDE_A_RUNS_ENTRIES]
    if not kept:
        raise InputError(f"{folder}: holds no entries. Put CSV files there, or name a file.")
    left_out = [f"{item}: left out, as it is not an entry." for item in items if item not in kept]
    kept.sort(key=lambda item: entrant_of(item, item.name, ignored).handed_in)
    # One at a time, as an entrant keeps its zips open and a process may open few files.
    return (entrant_of(item, item.name, ignored) for item in kept), left_out


def entrant_of(path: Path, name: str, ignored: Sequence[Path] = ()) -> Entrant:
    """A file is an entry. In a folder or a zip, the topmost submission.csv is; else any table."""
    if not path.is_dir() and not _is_zip(path):
        return Entrant(name, [(str(path), path)], handed_in=_saved(path)[0])
    tables = [file for file in _files_below(path, ignored) if _is_table(file)]
    tables = [file for file in tables if not _SAMPLE.fullmatch(file.name)]
    if named := [file for file in tables if file.name.lower() == ENTRY]:
        tables = [file for file in named if _depth(file) == min(map(_depth, named))]
    if not tables:
        return Entrant(name, [], f"{path}: holds no entry. Put a {ENTRY} in it.")
    tables.sort(key=lambda file: (_saved(file), str(file)), reverse=True)
    return Entrant(name, [(str(file), file) for file in tables], handed_in=_saved(tables[0])[0])


def _files_below(path: Path, ignored: Sequence[Path]) -> Iterator[File]:
    """At any depth, and inside zips."""
    if _is_zip(path):
        archive = zipfile.ZipFile(path)
        members = [name for name in archive.namelist() if not name.endswith("/")]
        members = [name for name in members if not any(map(_is_hidden, name.split("/")))]
        is_packed_entry = len(members) == 1 and members[0].lower().endswith(".csv")
        yield from [path] if is_packed_entry else (zipfile.Path(archive, name) for name in members)
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        for file in (Path(folder, name) for name in names if not _is_hidden(name)):
            if file.is_file() and not _is_among(file, ignored):
                yield from _files_below(file, ignored) if _is_zip(file) else [file]


def _is_zip(path: Path) -> bool:
    """A damaged one is not, so that the reader says what is wrong with it."""
    try:
        with zipfile.ZipFile(path):
            return path.suffix.lower() == ".zip"
    except (OSError, zipfile.BadZipFile):
        return False


def _is_hidden(name: str) -> bool:
    """As git, Python, macOS's zips and Excel leave behind."""
    return name.startswith((".", "__", "~$")) and name != "."


def _is_table(file: File) -> bool:
    return Path(file.name).suffix.lower() in _TABLES and file.name != "oof.csv"


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    return any(path.resolve() == other.resolve() for other in others)


def _depth(file: File) -> int:
    return len(Path(str(file)).parts)


def _saved(file: File) -> tuple[float, tuple[int, ...]]:
    """When the file was saved and, inside a zip, its own date."""
    if isinstance(file, Path):
        return file.stat().st_mtime if file.exists() else 0.0, ()
    return _saved(Path(str(file.root.filename)))[0], file.root.getinfo(file.at).date_time
