"""The commands that fit and apply models."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from foldwise.cli.settings import with_settings
from foldwise.options import BLEND_SETTINGS


@with_settings()
@click.command()
@click.argument("contest", metavar="DIR", type=Path)
@click.option("--out", type=Path, default="submission", show_default=True, help="Where to write.")
@click.option("--entry", type=Path, help="Also copy the entry to this file.")
def submit(contest: Path, out: Path, entry: Path | None, **options: Any) -> None:
    """Cross-validate models; write an entry and a report.

    DIR is a contest's folder, its zip, or one training file.
    """
    from foldwise import pipeline

    _show(pipeline.submit(contest, out, copy_to=entry, **options), entry)


@with_settings(*BLEND_SETTINGS)
@click.command()
@click.argument("folders", metavar="FOLDER...", type=Path, nargs=-1, required=True)
@click.option("--contest", metavar="DIR", type=Path, required=True, help="The contest's folder.")
@click.option("--out", type=Path, default="submission", show_default=True, help="Where to write.")
def blend(folders: tuple[Path, ...], contest: Path, out: Path, **options: Any) -> None:
    """Blend past runs, or any folders with an oof.csv and a predictions.csv."""
    from foldwise import pipeline

    _show(pipeline.blend(folders, contest, out, **options), None)


def _show(result: Any, entry: Path | None) -> None:
    click.echo(result.scores.to_string(float_format="{:.4f}".format))
    click.echo(f"Chosen: {result.chosen}")
    if result.entry_path:
        click.echo(f"Entry:  {entry or result.entry_path}")
    if result.report_path:
        click.echo(f"Report: {result.report_path}")
    # Python would wait for a thread that is still compiling the trees.
    if result.unfinished and sys.stdout is sys.__stdout__:
        sys.stderr.flush()
        os._exit(0)


@click.command()
@click.argument("model", type=Path)
@click.argument("test", type=Path)
@click.option("--out", type=Path, required=True, help="The entry to write.")
@click.option("--encoding", help="The file's text encoding; by default, the training file's.")
@click.option(
    "--side", type=Path, multiple=True, help="A side table, if not beside TEST. Repeatable."
)
@click.option("--probabilities", is_flag=True, help="Write probabilities in place of labels.")
@click.option("--jobs", type=click.IntRange(1), help="Cores to use; all by default.")
def predict(model: Path, test: Path, out: Path, **options: Any) -> None:
    """Write an entry for TEST from a run's model.npz."""
    from foldwise.runs import prediction

    rows = prediction.predict(model, test, out, **options)
    click.echo(f"Wrote {rows:,} rows to {out}")


@click.command()
@click.argument("contest", metavar="DIR", type=Path)
def data(contest: Path) -> None:
    """Derive X_train, Y_train and X_test from a contest's raw files."""
    from foldwise.contest.derive import write_processed

    write_processed(contest)
    click.echo(f"Wrote X_train, Y_train and X_test in {contest}")


COMMANDS: list[click.Command] = [submit, predict, blend, data]
