"""The commands that fit and apply models."""

import click

COMMANDS: list[click.Command] = []
