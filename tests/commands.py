"""Running the command line, in this process or in a fresh one."""

import subprocess
import sys

from click.testing import CliRunner

from foldwise.cli import main

QUICK = ["--model", "logistic", "--features", "plain", "--folds", "2"]


def command(*words):
    """An error that would reach the user as a traceback is raised."""
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def fresh_process(*words, python_options=()):
    line = [sys.executable, *python_options, "-m", "foldwise", *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, check=True)


def succeeded(*words):
    result = command(*words)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(*words):
    """The message of a command that must end as bad input does."""
    result = command(*words)
    assert result.exit_code == 2, result.stderr
    return result.stderr
