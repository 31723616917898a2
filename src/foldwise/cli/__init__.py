"""The `foldwise` command. Each command imports its work late, so that `--help` is instant."""

import atexit
import gc
import io
import sys
from typing import Any

import click

from foldwise.cli import leaderboard, modelling
from foldwise.errors import InputError, RunError


class _Commands(click.Group):
    """Turns expected failures into a message and an exit status."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Windows redirects output in a code page, such as cp1252, that lacks most of Unicode.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # Python would search the libraries' objects for cycles as they load, and again at its exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager closes
        except (InputError, RunError, OSError, MemoryError, KeyboardInterrupt) as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            cause = "Interrupted." if interrupted else f"Error: {str(error) or 'out of memory'}"
            click.echo("\n".join([cause, *getattr(error, "__notes__", [])]), err=True)
            sys.exit(130 if interrupted else 2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, commands=[*modelling.COMMANDS, *leaderboard.COMMANDS])
@click.version_option(package_name="foldwise")
def main() -> None:
    """From a folder of contest files to a cross-validated entry."""
