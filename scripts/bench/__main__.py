"""`make bench`: every measurement in docs/benchmarks.md, as Markdown tables."""

import inspect
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

SECTIONS = [
    "quality",
    "census",
    "logistic",
    "trees",
    "forest",
    "models",
    "classics",
    "margins",
    "commands",
    "runs",
]
SLOW_SECTIONS = ["budget", "cluster"]


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS + SLOW_SECTIONS))
@click.option(
    "--contests", type=Path, default="data", help="Where the public data sets' folders are."
)
def main(sections, contests):
    """Run the sections named, or all but the slow ones. Leave the machine idle meanwhile."""
    folders = [folder for folder in sorted(contests.iterdir()) if folder.is_dir()]
    for name in sections or SECTIONS:
        click.echo(f"\n## {name}\n")
        started = time.monotonic()
        rows = import_module(f"{__package__}.{name}").rows
        with TemporaryDirectory() as scratch:
            given = {"scratch": Path(scratch), "folders": folders, "contests": contests}
            wanted = {k: v for k, v in given.items() if k in inspect.signature(rows).parameters}
            for index, row in enumerate(map(_readable, rows(**wanted))):
                if index == 0:
                    header = list(row)
                    click.echo(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
                click.echo(f"| {' | '.join(row.get(key, '') for key in header)} |")
        click.echo(f"{name} took {time.monotonic() - started:.0f} seconds", err=True)


def _readable(row):
    if "peer_seconds" in row:
        ours, theirs, note = row["ours_seconds"], row["peer_seconds"], row.pop("note")
        row |= {"ratio": f"{theirs / ours:.1f}x" if theirs else "", "note": note}
    return {key.replace("_", " "): _cell(key, value) for key, value in row.items()}


def _cell(key, value):
    if isinstance(value, float):
        return f"{value:.3g}" if "seconds" in key else f"{value:.{4 if value < 100 else 1}f}"
    return "" if value is None else str(value)


if __name__ == "__main__":  # Dask's workers import this file too
    main()
