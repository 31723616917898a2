"""Every run in a folder of its own, and copies of the latest one's files at the top.

A file at the top is traced to its run by its digest. There is no pointer that a kill could
leave wrong, and a file that the user wrote or edited is never mistaken for a run's.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from foldwise.errors import InputError
from foldwise.files import replacing

FORMAT = 1
ENTRY = "submission.csv"
RECORD = "run.json"
LOCK = ".lock"
OTHER_UPLOADS = "uploads.json"  # of files that no run wrote

Upload = dict[str, Any]
"""sent, competition, file, ref, status and message; later its public_score or error."""


@dataclass(frozen=True)
class Record:
    """What run.json holds. `status` is running, finished, failed or killed."""

    id: str
    status: str
    started: str
    ended: str | None = None
    error: str | None = None
    contest: str | None = None
    metric: str | None = None
    chosen: str | None = None
    cv_score: float | None = None
    seconds: float | None = None
    scores: dict[str, float | None] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    shape: dict[str, Any] | None = None
    class_shares: list[float] | None = None
    files: dict[str, str] = field(default_factory=dict)  # name: SHA-256
    uploads: list[Upload] = field(default_factory=list)

    def as_json(self) -> bytes:
        # A user's own estimator is kept as its text, and an undefined score as null.
        content = {"format": FORMAT} | {key.name: getattr(self, key.name) for key in fields(self)}
        plain = json.loads(json.dumps(content, default=str), parse_constant=lambda _: None)
        return json.dumps(plain, indent=2).encode() + b"\n"


class History:
    """The runs under one output folder, oldest first, and the records that cannot be read."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.records: list[Record] = []
        self.unreadable: list[str] = []
        for path in sorted(out.glob(f"runs/*/{RECORD}")):
            try:
                self.records.append(_current_record(path))
            except InputError as error:
                self.unreadable.append(str(error))

    def folder(self, record: Record) -> Path:
        return self.out / "runs" / record.id

    def origin(self, path: Path) -> Record | None:
        """The run that wrote these bytes: the one that holds the file, or else the latest."""
        if not path.is_file():
            return None
        sha256, home = digest(path), path.resolve().parent.name
        writers = [record for record in self.records if sha256 in record.files.values()]
        writers.sort(key=lambda run: (run.id == home, run.status == "finished", run.ended or ""))
        return writers[-1] if writers else None

    def find(self, name: str) -> Record:
        """The one run that has this note, id or folder, or whose id ends so."""
        wanted = Path(name).name
        found = [run for run in self.records if run.settings.get("note") == name]
        found = found or [run for run in self.records if wanted and run.id.endswith(wanted)]
        if len(found) != 1:
            which = f"could be {' or '.join(run.id for run in found)}" if found else "is no run"
            raise InputError(f"{name!r} {which} in {self.out}. Give an id from `foldwise runs`.")
        return found[0]

    def superseding(self, record: Record) -> Record | None:
        """The latest run that was meant to replace this one's entry, finished or not."""
        for other in reversed(self.records):
            if other.status != "finished" and (other.ended or other.started) >= record.started:
                return other
            if other.status == "finished" and (other.ended or "") > (record.ended or ""):
                return other
        return None

    def uploads_of(self, sha256: str) -> list[tuple[Record | None, Upload]]:
        """Every upload of these bytes, oldest first, with the run that keeps it."""
        found: list[tuple[Record | None, Upload]] = [
            (run, upload)
            for run in self.records
            for upload in run.uploads
            if run.files.get(upload["file"]) == sha256
        ]
        found += [(None, upload) for upload in self._other_uploads() if upload["sha256"] == sha256]
        return sorted(found, key=lambda pair: pair[1]["sent"])

    def note_upload(self, run: Record | None, upload: Upload, sha256: str) -> None:
        """Keep an upload beside its run, in place of an earlier state of the same upload."""

        def others(uploads: list[Upload]) -> list[Upload]:
            return [old for old in uploads if old["sent"] != upload["sent"]]

        (self.out / "runs").mkdir(parents=True, exist_ok=True)
        with lock(self.out):
            if run is not None:
                path = self.folder(run) / RECORD
                stored = read_record(path)
                write_record(path, replace(stored, uploads=[*others(stored.uploads), upload]))
                return
            uploads = [*others(self._other_uploads()), upload | {"sha256": sha256}]
            with replacing(self.out / "runs" / OTHER_UPLOADS) as stream:
                stream.write(json.dumps({"format": FORMAT, "uploads": uploads}, indent=2).encode())

    def _other_uploads(self) -> list[Upload]:
        path = self.out / "runs" / OTHER_UPLOADS
        if not path.exists():
            return []
        with _stored(path) as content:
            return list(content["uploads"])


def read_record(path: Path) -> Record:
    """Open a run.json of this format or an earlier one. Its folder's name is its id."""
    with _stored(path) as content:
        known = {key.name: content[key.name] for key in fields(Record) if key.name in content}
        return replace(Record(**known), id=path.parent.name)


@contextmanager
def _stored(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a file's JSON. Whatever the block finds missing in it is reported as damage."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] <= FORMAT:
            yield content
            return
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore or delete it.") from error
    raise InputError(f"{path} has format {content['format']}, above {FORMAT}. Upgrade foldwise.")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _current_record(path: Path) -> Record:
    """A live run holds its folder's lock, so a running record with a free lock was killed."""
    record = read_record(path)
    if record.status == "running":
        with suppress(OSError), FileLock(path.with_name(LOCK), timeout=0):
            record = read_record(path)
            return replace(record, status="killed") if record.status == "running" else record
    return record


def write_record(path: Path, record: Record) -> None:
    with replacing(path) as stream:
        stream.write(record.as_json())


def lock(out: Path) -> FileLock:
    """Held while the files at the top, or the uploads, are changed."""
    return FileLock(out / "runs" / LOCK)


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
