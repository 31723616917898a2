"""The commands that fit and apply models."""

import os
import sys
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from foldwise.options import Option, Settings


def _click_option(setting: Field[Any]) -> click.Option:
    option: Option = setting.metadata["option"]
    flag = setting.name.replace("_", "-")
    if option.kind is bool:
        flags = f"--{flag}/--no-{flag}" if setting.default is not False else f"--{flag}"
        return click.Option([flags], is_flag=True, default=setting.default, help=option.help)
    if option.many:
        metavar = "N,N,..." if option.kind in (int, float) else "NAME"
        return click.Option(
            [f"--{flag}"], multiple=True, metavar=metavar, help=f"{option.help} Repeatable."
        )
    kind = click.Choice(option.choices) if option.choices else option.kind
    return click.Option(
        [f"--{flag}"], type=kind, default=setting.default, show_default=True, help=option.help
    )


def _given_options(values: dict[str, Any]) -> dict[str, Any]:
    """Only what was typed, so that contest.toml is not overridden by a default."""
    context, given = click.get_current_context(), {}
    for setting in fields(Settings):
        if context.get_parameter_source(setting.name) is ParameterSource.DEFAULT:
            continue
        option, value = setting.metadata["option"], values[setting.name]
        if option.many and option.kind in (int, float):
            try:
                value = [option.kind(part) for text in value for part in text.split(",")]
            except ValueError as error:
                raise click.BadParameter(str(error), param_hint=f"--{setting.name}") from error
        given[setting.name] = value
    return given


@click.command()
@click.argument("contest", metavar="DIR", type=Path)
@click.option("--out", type=Path, default="submission", show_default=True, help="Where to write.")
@click.option("--entry", type=Path, help="Also copy the entry to this file.")
def submit(contest: Path, out: Path, entry: Path | None, **values: Any) -> None:
    """Cross-validate models; write an entry and a report.

    DIR is a contest's folder, its zip, or one training file.
    """
    from foldwise import pipeline

    options = _given_options(values)
    result = pipeline.submit(contest, out, copy_to=entry, **options)
    click.echo(result.scores.to_string(float_format="{:.4f}".format))
    click.echo(f"Chosen: {result.chosen}")
    if result.entry_path:
        click.echo(f"Entry:  {entry or result.entry_path}")
    click.echo(f"Report: {out / 'report.html'}")
    if result.unfinished:  # Python would wait for a thread that is still compiling the trees
        sys.stderr.flush()
        os._exit(0)


submit.params += map(_click_option, fields(Settings))


@click.command()
@click.argument("model", type=Path)
@click.argument("test", type=Path)
@click.option("--out", type=Path, required=True, help="The entry to write.")
@click.option("--encoding", help="The file's text encoding; by default, the training file's.")
@click.option("--jobs", type=click.IntRange(1), help="Threads to use; all cores by default.")
def predict(model: Path, test: Path, out: Path, encoding: str | None, jobs: int | None) -> None:
    """Write an entry for TEST from a run's model.npz."""
    from foldwise import prediction

    rows = prediction.predict(model, test, out, encoding=encoding, jobs=jobs)
    click.echo(f"Wrote {rows:,} rows to {out}")


@click.command()
@click.argument("contest", metavar="DIR", type=Path)
def data(contest: Path) -> None:
    """Derive X_train, Y_train and X_test from a contest's raw files."""
    from foldwise.contest.derive import write_processed

    write_processed(contest)
    click.echo(f"Wrote X_train, Y_train and X_test in {contest}")


COMMANDS: list[click.Command] = [submit, predict, data]
