"""A run in progress: its own folder and record, and putting its files at the top."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from foldwise.errors import RunError
from foldwise.files import held_message, is_held, replacing
from foldwise.runs.history import (
    ENTRY,
    LOCK,
    RECORD,
    History,
    Record,
    digest,
    lock,
    now,
    write_record,
)


class Run:
    """Write its files into `folder`, then `publish` them."""

    def __init__(self, out: Path) -> None:
        self.out = out
        (out / "runs").mkdir(parents=True, exist_ok=True)
        while True:  # mkdir decides between two runs of the same millisecond
            started = datetime.now(UTC)
            self.id = f"{started:%Y%m%d-%H%M%S}-{started.microsecond // 1000:03d}"
            self.folder = out / "runs" / self.id
            with suppress(FileExistsError):
                self.folder.mkdir()
                break
        self.record = Record(self.id, "running", now())

    def publish(
        self,
        *,
        contest: str,
        metric: str,
        chosen: str,
        cv_score: float,
        scores: dict[str, float],
        settings: dict[str, Any],
        seconds: float,
        shape: dict[str, Any] | None = None,
        class_shares: Sequence[float] | None = None,
    ) -> list[str]:
        """Copy the run's files to the top and mark it finished. Returns notes for the user."""
        paths = [path for path in sorted(self.folder.iterdir()) if path.is_file()]
        self.record = replace(
            self.record,
            contest=contest,
            metric=metric,
            chosen=chosen,
            cv_score=float(cv_score),
            scores={name: float(score) for name, score in scores.items()},
            settings=settings,
            seconds=float(seconds),
            shape=shape,
            class_shares=None if class_shares is None else [float(s) for s in class_shares],
            files={path.name: digest(path) for path in paths if path.name not in (RECORD, LOCK)},
        )
        # Recorded first, so that even a run killed between two renames owns up to its files.
        write_record(self.folder / RECORD, self.record)
        with lock(self.out):
            earlier = _published_files(self.out)
            held = {name for name in {*earlier, *self.record.files} if is_held(self.out / name)}
            if ENTRY in held and ENTRY in self.record.files:  # the top stays the earlier run's
                self._replace_top(set(), set())
                raise RunError(held_message(self.out / ENTRY, self.folder / ENTRY))
            fresh, stale = set(self.record.files) - held, earlier - set(self.record.files) - held
            foreign = [name for name in sorted(fresh - earlier) if (self.out / name).exists()]
            notes = [self._keep_foreign(name) for name in foreign]
            self._replace_top(fresh, stale)
        if ENTRY in stale:
            notes.append(f"This run has no entry. The earlier one is kept in {self.out / 'runs'}.")
        return notes + [self._held_note(name) for name in sorted(held)]

    def _held_note(self, name: str) -> str:
        if name in self.record.files:
            return f"Warning: {held_message(self.out / name, self.folder / name)}"
        return f"Warning: {self.out / name} is an earlier run's, but could not be removed."

    def _keep_foreign(self, name: str) -> str:
        kept = self.folder / "replaced" / name
        kept.parent.mkdir(exist_ok=True)
        shutil.copyfile(self.out / name, kept)
        return f"{self.out / name} was not written by a recorded run, so it is kept as {kept}."

    def _replace_top(self, fresh: set[str], stale: set[str]) -> None:
        """Write every draft, then rename them. The stack unwinds to the entry, then the record."""
        finished = replace(self.record, status="finished", ended=now())
        with ExitStack() as drafts:
            draft = drafts.enter_context(replacing(self.folder / RECORD))
            draft.write(finished.as_json())
            draft.flush()
            for name in sorted(fresh, key=lambda name: (name != ENTRY, name)):
                for abandoned in self.out.glob(f".{name}.????????.tmp"):
                    abandoned.unlink()
                draft = drafts.enter_context(replacing(self.out / name))
                with (self.folder / name).open("rb") as source:
                    shutil.copyfileobj(source, draft)
                draft.flush()  # a full disk must show before the first rename
            for name in stale:
                (self.out / name).unlink()
        self.record = finished


@contextmanager
def open_run(out: Path) -> Iterator[Run]:
    """Record a run. If it ends early, the error says what the entry at the top now is."""
    run = None
    with ExitStack() as alive:
        try:
            run = Run(out)
            alive.enter_context(FileLock(run.folder / LOCK))
            write_record(run.folder / RECORD, run.record)
            yield run
        except BaseException as error:
            if run is None or run.record.status != "finished":
                with suppress(OSError):  # on a full disk the record will read as killed
                    if run is not None:
                        cause = str(error) or type(error).__name__
                        cause = "Interrupted." if isinstance(error, KeyboardInterrupt) else cause
                        failed = replace(run.record, status="failed", ended=now(), error=cause)
                        write_record(run.folder / RECORD, failed)
                with suppress(OSError):
                    _explain_entry(error, out, run)
            raise


def _published_files(out: Path) -> set[str]:
    """The files at the top that are still exactly as some run wrote them."""
    written = {item for record in History(out).records for item in record.files.items()}
    names = {name for name, _ in written}
    present = [path for path in out.iterdir() if path.name in names and path.is_file()]
    return {path.name for path in present if (path.name, digest(path)) in written}


def _explain_entry(error: BaseException, out: Path, run: Run | None) -> None:
    entry = out / ENTRY
    if entry.is_file():
        origin = History(out).origin(entry)
        if origin and run and origin.id == run.id:
            error.add_note(f"{entry} is this run's entry, but the run did not finish.")
        else:
            source = f", from run {origin.id}" if origin else ""
            error.add_note(f"{entry} is the earlier entry{source}; this run did not replace it.")
