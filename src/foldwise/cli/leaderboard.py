"""The commands that check, score, list and send entries."""

import click

COMMANDS: list[click.Command] = []
