"""Sending a checked entry to Kaggle at most once, and keeping its score beside its run."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from foldwise.contest.shape import EntryShape
from foldwise.errors import InputError, RunError
from foldwise.leaderboard.api import check
from foldwise.leaderboard.check import Verdict, check_entry
from foldwise.leaderboard.kaggle_client import Kaggle, Refused
from foldwise.own_code import names_code
from foldwise.reading.formats import read_text_table
from foldwise.runs.history import ENTRY, History, Record, Upload, now
from foldwise.tasks.metrics import find_metric

_FAILURES = (RunError, OSError, KeyboardInterrupt)
# The code that a record names is never run. For each kind of entry, this metric asks the least.
_STAND_INS = {"label": "accuracy", "probability": "auc", "per-class": "auc", "amount": "rmse"}


def upload(
    entry: Path | None,
    competition: str,
    *,
    out: Path,
    contest: Path | None,
    message: str | None,
    timeout: float,
    again: bool,
    say: Callable[[str], None],
) -> str | None:
    """Send `entry`, or else the latest run's, and return its public score if Kaggle shows one."""
    history = History(out)
    path = entry or out / ENTRY
    if not path.is_file():
        raise InputError(f"{path} is not there. Run `foldwise submit`, or name an entry's file.")
    content = path.read_bytes()
    run = history.origin(path)
    if entry is None:
        _require_fresh(path, run, history)
    verdict = (
        _check_by_contest(path, contest, run) if contest else _check_by_history(path, run, history)
    )
    for warning in verdict.warnings:
        say(f"Warning: {warning}")
    if verdict.errors:
        raise InputError("\n".join([*verdict.errors, "Nothing was uploaded."]))

    sha256 = hashlib.sha256(content).hexdigest()
    if path.read_bytes() != content:
        raise RunError(f"{path} changed while it was being checked. Try again.")
    file = next(name for name, known in _own_first(run) if known == sha256) if run else path.name
    description = _describe(run, file) if run else file
    say(f"{path}: {description}." if run else f"{path} is from no run.")

    receipt = None if again else _awaited(history, sha256, competition)
    kaggle = Kaggle(competition, timeout)
    if receipt is None:
        details = {"sent": now(), "competition": competition, "file": file, "ref": None}
        receipt = _Receipt(history, run, sha256, details | {"message": message or description})
        _send(kaggle, _transfer(kaggle, path.name, content), receipt)
    say(f"Kaggle has it as submission {receipt.upload['ref']}. Waiting for its score.")
    return _await_score(kaggle, receipt)


@dataclass(frozen=True)
class _Receipt:
    """An upload's state, and where it is kept."""

    history: History
    run: Record | None
    sha256: str
    upload: Upload

    def note(self, **news: object) -> None:
        self.upload.update(news)
        self.history.note_upload(self.run, self.upload, self.sha256)

    @property
    def page(self) -> str:
        return f"https://www.kaggle.com/competitions/{self.upload['competition']}/submissions"


def _transfer(kaggle: Kaggle, name: str, content: bytes) -> str:
    """Sends a copy, as a run may replace the entry meanwhile."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        Path(scratch, name).write_bytes(content)
        try:
            return kaggle.transfer(Path(scratch, name))
        except _FAILURES as error:
            error.add_note("Nothing was submitted, so no entry was spent.")
            raise


def _send(kaggle: Kaggle, token: str, receipt: _Receipt) -> None:
    # Noted first: if the answer is lost, the next call must know not to send again.
    receipt.note(status="unconfirmed")
    try:
        ref = kaggle.submit(token, receipt.upload["message"])
    except Refused:
        receipt.note(status="refused")
        raise
    except _FAILURES as error:
        error.add_note(
            f"Kaggle may have received the entry. See {receipt.page} before you send it again."
        )
        raise
    receipt.note(status="pending", ref=ref)


def _await_score(kaggle: Kaggle, receipt: _Receipt) -> str | None:
    ref = receipt.upload["ref"]
    try:
        score, fault = kaggle.outcome(ref)
    except _FAILURES as error:
        error.add_note(
            f"The entry is in as submission {ref}: see {receipt.page}. "
            "The same command waits for its score without sending it again."
        )
        raise
    if fault:
        receipt.note(status="error", error=fault)
        raise RunError(f"Kaggle could not score submission {ref}: {fault}")
    receipt.note(status="scored", public_score=score)
    return score


def _require_fresh(path: Path, run: Record | None, history: History) -> None:
    remedy = f"To send it anyway, name it: foldwise upload {path} --competition ..."
    if run is None:
        raise InputError(f"{path} is not as any recorded run wrote it. {remedy}")
    if later := history.superseding(run):
        raise InputError(
            f"{path} is left over from run {run.id}: run {later.id} ({later.status}) "
            f"has not replaced it. {remedy}"
        )


def _check_by_contest(path: Path, contest: Path, run: Record | None) -> Verdict:
    """The entry's run knows the metric, which the contest's files may leave open."""
    return check(path, contest, run.metric if run and not names_code(run.metric) else None)


def _check_by_history(path: Path, run: Record | None, history: History) -> Verdict:
    """Without the contest's folder, a run's own entry shows the ids and the shape."""
    for record in [run] if run else reversed(history.records):
        own_entry = history.folder(record) / ENTRY
        if record.shape and record.metric and own_entry.is_file():
            shape = EntryShape(**record.shape)
            ids = read_text_table(own_entry).text(shape.header.index(shape.id_column))
            name = _STAND_INS[shape.kind] if names_code(record.metric) else record.metric
            return check_entry(path, shape, ids, find_metric(name), record.class_shares)
    raise InputError(
        f"No run in {history.out} has an entry to check {path} by. Give --contest DIR."
    )


def _own_first(run: Record) -> list[tuple[str, str]]:
    return sorted(run.files.items(), key=lambda item: item[0] != ENTRY)


def _describe(run: Record, file: str) -> str:
    model = Path(file).stem.removeprefix("submission-")
    name, score = (run.chosen, run.cv_score) if file == ENTRY else (model, run.scores.get(model))
    scored = "" if score is None else f", cross-validated {run.metric} {score:.5f}"
    return f"{name}{scored}, run {run.id}"


def _awaited(history: History, sha256: str, competition: str) -> _Receipt | None:
    """An earlier upload of these bytes that still awaits its score. Any other forbids a second."""
    for run, earlier in reversed(history.uploads_of(sha256)):
        if earlier["competition"].lower() != competition.lower() or earlier["status"] == "refused":
            continue
        receipt = _Receipt(history, run, sha256, earlier)
        if earlier["status"] == "pending":
            return receipt
        state = f"{earlier['status']} {earlier.get('public_score') or ''}".strip()
        raise InputError(
            f"The same entry was already sent to {competition}, as {earlier['file']}"
            f"{f' of run {run.id}' if run else ''} ({state}). "
            f"See {receipt.page}, and add --again to spend another entry."
        )
    return None
