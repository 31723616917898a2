"""The commands that check, score, list and send entries."""

import sys
from pathlib import Path
from typing import Any

import click

from foldwise.cli.settings import with_settings
from foldwise.errors import InputError

_ANSWERS = ("metric", "target", "id", "positive", "categorical", "encoding")
_TABLES = (*_ANSWERS, "numeric", "drop", "header", "decimal", "day_first")

_runs_folder = click.option(
    "--out", type=Path, default="submission", show_default=True, help="Where runs are written."
)
_competition = click.option(
    "--competition", metavar="SLUG", required=True, help="The end of the contest's address."
)
_timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=600,
    show_default=True,
    help="Seconds to wait for each step.",
)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, unrounded.")


def _say(note: str) -> None:
    from foldwise.leaderboard.terminal import printable

    click.echo(printable(note), err=True)


def _print_csv(text: str) -> None:
    """Names that a narrow code page lacks go out as UTF-8, marked so that Excel knows it."""
    is_utf_8 = text.isascii() or (sys.stdout.encoding or "").lower().startswith("utf")
    click.echo(text if is_utf_8 else text.encode("utf-8-sig"))


@with_settings(*_ANSWERS, "weight", "seed")
@click.command()
@click.argument("entries", metavar="ENTRY...", type=Path, nargs=-1, required=True)
@click.option("--solution", type=Path, required=True, help="The file of answers.")
@_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, unrounded.")
@click.option("--html", metavar="FILE", type=Path, help="Also write the leaderboard as a page.")
@click.option("--public-only", is_flag=True, help="Score and show only the Public rows.")
@click.option("--entry-encoding", default="utf-8", help="The entries' encoding, if not UTF-8.")
def score(
    entries: tuple[Path, ...], solution: Path, as_json: bool, as_csv: bool, **options: Any
) -> None:
    """Score and rank entries, or a folder of entrants."""
    from foldwise.leaderboard import api, display, terminal

    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")
    board = api.score(entries, solution, **options)
    warnings = [f"Warning: {warning}" for standing in board for warning in standing.warnings]
    for note in board.notes + warnings:
        _say(note)
    invalid = [standing for standing in board if standing.errors]
    reasons = [terminal.printable(error) for standing in invalid for error in standing.errors]
    if as_json:
        click.echo(display.board_as_json(board))
    elif as_csv:
        _print_csv(display.board_as_csv(board))
    elif len(invalid) < len(board):
        click.echo(display.board_as_text(board))
        reasons = []  # the table lists them
    if options["html"]:
        _say(f"Page: {options['html']}")
    if invalid:
        raise InputError("\n".join([f"invalid entries: {len(invalid)} of {len(board)}.", *reasons]))


@with_settings(*_TABLES, "train", "test", "labels", "sample", "form")
@click.command()
@click.argument("entry", type=Path)
@click.option("--contest", metavar="DIR", type=Path, required=True, help="The contest's folder.")
def check(entry: Path, contest: Path, **options: Any) -> None:
    """Find what Kaggle would refuse in an entry."""
    from foldwise.leaderboard import api

    verdict = api.check(entry, contest, **options)
    for warning in verdict.warnings:
        _say(f"Warning: {warning}")
    if verdict.errors:
        raise InputError("\n".join(verdict.errors))
    click.echo(f"{entry} is valid{', with warnings' if verdict.warnings else ''}.")


@with_settings(*_TABLES, "seed")
@click.command()
@click.argument("train", type=Path)
@click.option("--out", metavar="DIR", type=Path, required=True, help="The folder to create.")
@click.option(
    "--test-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.3,
    show_default=True,
    help="The share of rows to hold out.",
)
@click.option("--keep-ids", is_flag=True, help="Keep the file's ids, which may give labels away.")
def split(train: Path, out: Path, test_share: float, keep_ids: bool, **options: Any) -> None:
    """Turn a labelled file into a local contest."""
    from foldwise.leaderboard.split import split as split_file

    summary, *notes = split_file(train, out, test_share, keep_ids, **options)
    click.echo(summary)
    for note in notes:
        _say(note)


@click.command()
@_runs_folder
@_json
@click.option(
    "--compare", metavar="RUN RUN", nargs=2, help="Test whether the second run beats the first."
)
@click.option("--metric", metavar="MODULE:FUNCTION", help="For --compare: the runs' own metric.")
def runs(out: Path, as_json: bool, compare: tuple[str, str] | None, metric: str | None) -> None:
    """List past runs, with their settings and scores.

    A RUN is an id, its last digits, its folder or its --note.
    """
    from foldwise.leaderboard.listing import runs_as_json, runs_as_text
    from foldwise.runs.history import History

    if (compare and as_json) or (metric and not compare):
        raise click.UsageError("--compare does not go with --json, and --metric only goes with it.")
    history = History(out)
    for problem in history.unreadable:
        _say(f"Warning: {problem}")
    if compare:
        from foldwise.leaderboard import comparison

        click.echo(comparison.compare(history, compare, metric))
        return
    if not history.records:
        _say(f"No runs are recorded in {out}. `foldwise submit` makes one.")
    if as_json or history.records:
        click.echo(runs_as_json(history) if as_json else runs_as_text(history))


@click.command()
@click.argument("entry", type=Path, required=False)
@_competition
@click.option("--message", help="By default, the model and its cross-validated score.")
@_runs_folder
@click.option("--contest", metavar="DIR", type=Path, help="Check by this contest, not by a run.")
@click.option("--again", is_flag=True, help="Send an entry that was already sent.")
@_timeout
def upload(entry: Path | None, competition: str, **options: Any) -> None:
    """Send an entry to Kaggle and wait for its score.

    ENTRY is the latest run's by default.
    """
    from foldwise.leaderboard.upload import upload as send

    public = send(entry, competition, say=_say, **options)
    click.echo(f"Public score: {public or 'not published'}")


@click.command()
@_competition
@click.option("--out", metavar="DIR", type=Path, help="The folder to create.  [default: data/SLUG]")
@_timeout
def download(competition: str, out: Path | None, timeout: float) -> None:
    """Fetch a Kaggle contest's files."""
    from foldwise.leaderboard.download import download as fetch

    summary, *notes = fetch(competition, out, timeout)
    click.echo(summary)
    for note in notes:
        _say(note)


COMMANDS: list[click.Command] = [score, check, split, runs, upload, download]
