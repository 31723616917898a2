"""Sending a checked entry to Kaggle at most once, and keeping its score beside its run."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from foldwise.contest.shape import EntryShape
from foldwise.contest.text import read_text_table
from foldwise.errors import InputError, RunError
from foldwise.leaderboard.api import check
from foldwise.leaderboard.check import Verdict, check_entry
from foldwise.leaderboard.kaggle_client import Kaggle, Refused
from foldwise.runs.history import ENTRY, History, Record, digest, now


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
    verdict = check(path, contest) if contest else _check_by_history(path, run, history)
    for warning in verdict.warnings:
        say(f"Warning: {warning}")
    if verdict.errors:
        raise InputError("\n".join([*verdict.errors, "Nothing was uploaded."]))

    file = next(name for name, known in _own_first(run) if known == digest(path)) if run else None
    description = _describe(run, file) if run and file else path.name
    say(f"{path}: {description}." if run else f"{path} is from no run: its score is not recorded.")
    if path.read_bytes() != content:
        raise RunError(f"{path} changed while it was being checked. Try again.")

    fresh: dict[str, Any] = {"sent": now(), "competition": competition, "file": file, "ref": None}
    record = (None if again else _unsettled(run, competition, file)) or fresh

    def keep(**news: Any) -> None:
        record.update(news)
        if run:
            history.note_upload(run, record)

    kaggle = Kaggle(competition, timeout)
    try:
        if record is fresh:
            # Noted first: if the answer is lost, the next call must know not to send again.
            keep(status="unconfirmed", message=message or description)
            with TemporaryDirectory() as scratch:  # a run may replace `path` meanwhile
                Path(scratch, path.name).write_bytes(content)
                try:
                    ref = kaggle.submit(Path(scratch, path.name), message or description)
                except Refused:
                    keep(status="refused")
                    raise
            keep(status="pending", ref=ref)
        say(f"Kaggle has it as submission {record['ref']}. Waiting for its score.")
        score, fault = kaggle.outcome(record["ref"])
    except (RunError, OSError, KeyboardInterrupt) as error:
        _advise(error, record, recorded=run is not None)
        raise
    if fault:
        keep(status="error", error=fault)
        raise RunError(f"Kaggle could not score submission {record['ref']}: {fault}")
    keep(status="scored", public_score=score)
    return score


def _require_fresh(path: Path, run: Record | None, history: History) -> None:
    remedy = f"To send it anyway, name it: foldwise upload {path} --competition ..."
    if run is None:
        raise InputError(f"{path} is not as any recorded run wrote it. {remedy}")
    if later := history.unfinished_since(run):
        raise InputError(
            f"{path} is left over from run {run.id}: run {later.id} ({later.status}) "
            f"has not finished since. {remedy}"
        )


def _check_by_history(path: Path, run: Record | None, history: History) -> Verdict:
    """Without the contest's folder, a run's own entry shows the ids and the shape."""
    for record in [run] if run else reversed(history.records):
        own_entry = history.folder(record) / ENTRY
        if record.shape and record.metric and own_entry.is_file():
            shape, ids = EntryShape(**record.shape), read_text_table(own_entry).strings(0)
            return check_entry(path, shape, ids, record.metric, record.class_shares)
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


def _unsettled(run: Record | None, competition: str, file: str | None) -> dict[str, Any] | None:
    """An earlier upload of this file that still awaits its score. Any other forbids a second."""
    for earlier in reversed(run.uploads if run else []):
        if (earlier["competition"], earlier["file"]) != (competition, file):
            continue
        if earlier["status"] == "pending":
            return earlier
        if earlier["status"] != "refused":
            raise InputError(
                f"This entry was already sent to {competition} ({earlier['status']}). "
                f"See {_submissions_page(competition)}, and add --again to spend another entry."
            )
    return None


def _advise(error: BaseException, record: dict[str, Any], recorded: bool) -> None:
    page = _submissions_page(record["competition"])
    if record["ref"]:
        resume = " The same command waits for its score without sending it again." * recorded
        error.add_note(f"The entry is in as submission {record['ref']}: see {page}.{resume}")
    elif not isinstance(error, Refused):
        error.add_note(f"Kaggle may have received the entry. See {page} before you send it again.")


def _submissions_page(competition: str) -> str:
    return f"https://www.kaggle.com/competitions/{competition}/submissions"
